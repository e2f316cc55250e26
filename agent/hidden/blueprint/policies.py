"""Reads the strategy that a table has learnt, and writes a given one into it for a response to learn against."""

import numpy as np

from agent.hidden.blueprint.table import ANSWERS, AVERAGE, COUNT, ODDS, REGRET, UPDATES, VISITS, RegretTable, add, find
from agent.search.method import NOISE
from agent.worlds.recall import set_keys
from ggp.batch import View
from ggp.kernels.arrays import Array
from ggp.kernels.jit import helper, kernel

TRUSTED_VISITS = 2_000.0  # an exact set with so many counts as much as its merged set


@helper
def _blend(table: RegretTable, node: int, share: float, odds: Array, first: int, count: int) -> None:
    """Moves the odds by that share towards the set's average strategy."""
    total = 0.0
    for move in range(count):
        total += table.rows[node + 1 + move, AVERAGE]
    for move in range(count if total > 0 else 0):
        odds[first + move] += share * (table.rows[node + 1 + move, AVERAGE] / total - odds[first + move])


@helper
def _learnt_odds(table: RegretTable, exact: int, merged: int, odds: Array, first: int, count: int) -> float:
    """Writes each move's probability from `odds[first]` on, and returns the visits behind them."""
    own, shared = find(table, exact), find(table, merged)
    own_visits, shared_visits = table.rows[own, VISITS], table.rows[shared, VISITS]
    for move in range(count):
        odds[first + move] = 1 / count
    if shared:
        _blend(table, shared, 1.0, odds, first, count)
    if own:
        _blend(table, own, own_visits / (own_visits + min(shared_visits, TRUSTED_VISITS) + 1e-9), odds, first, count)
    highest = total = 0.0
    for move in range(first, first + count):
        highest = max(highest, odds[move])
    for move in range(first, first + count):
        odds[move] *= odds[move] >= NOISE * highest
        total += odds[move]
    for move in range(first, first + count):
        odds[move] /= total
    return float(max(own_visits, shared_visits))


@kernel
def _list_keys(recall: Array, view: View, keys: Array, found: Array) -> None:
    roles = recall.shape[1]
    for place in range(len(view.starts) - 1):
        first, count = view.starts[place], view.starts[place + 1] - view.starts[place]
        exact, merged = set_keys(recall, place // roles, place % roles, view.moves, first, count, keys)
        found[place, 0], found[place, 1] = exact, merged


def listed_keys(recall: Array, view: View, keys: Array) -> Array:
    """[world, role]: the exact and the merged key."""
    found = np.empty(recall.shape, np.int64)
    _list_keys(recall, view, keys, found.reshape(-1, 2))
    return found


@kernel
def _list_odds(table: RegretTable, sets: Array, starts: Array, odds: Array, visits: Array) -> None:
    for place in range(len(sets)):
        first, count = starts[place], starts[place + 1] - starts[place]
        if count > 1:
            visits[place] = _learnt_odds(table, sets[place, 0], sets[place, 1], odds, first, count)


def listed_odds(table: RegretTable, recall: Array, view: View, keys: Array) -> tuple[Array, Array]:
    """The probability of each move of the view, and [world, role] the visits behind them. Unknown sets are uniform."""
    odds, visits = np.ones(len(view.moves)), np.zeros(recall.shape[:2])
    _list_odds(table, listed_keys(recall, view, keys).reshape(-1, 2), view.starts, odds, visits.ravel())
    return odds, visits


@kernel
def _list_best(table: RegretTable, keys: Array, best: Array) -> None:
    for world in range(len(keys)):
        node = find(table, keys[world, 0]) or find(table, keys[world, 1])
        highest = -np.inf
        for row in range(node + 1, node + 1 + int(table.rows[node, COUNT])):
            if table.rows[node, UPDATES] and table.rows[row, REGRET] > highest:
                best[world], highest = table.moves[row], table.rows[row, REGRET]


def best_moves(table: RegretTable, keys: Array) -> Array:
    """[world]: the move that has done best in the set with these two keys, or -1 if nothing was learnt there."""
    best = np.full(len(keys), -1)
    _list_best(table, np.ascontiguousarray(keys), best)
    return best


@kernel
def copy_answer(table: RegretTable, exact: int, merged: int, moves: Array, odds: Array) -> None:
    """Sets the odds of a role that does not learn. A set gets the mean of its answers."""
    for key in (exact, merged):
        node = find(table, key) or add(table, key, moves, 0, len(moves))
        if node:
            table.rows[node, ANSWERS] += 1
            rate = 1 / table.rows[node, ANSWERS]
            for move in range(len(moves)):
                table.rows[node + 1 + move, ODDS] += rate * (odds[move] - table.rows[node + 1 + move, ODDS])
