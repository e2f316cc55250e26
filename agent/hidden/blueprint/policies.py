"""Reads the strategy that a table has learnt."""

import numpy as np

from agent.hidden.blueprint.table import AVERAGE, VISITS, RegretTable, find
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
def _list_odds(table: RegretTable, recall: Array, view: View, keys: Array, odds: Array, visits: Array) -> None:
    roles = recall.shape[1]
    for place in range(len(view.starts) - 1):
        first, count = view.starts[place], view.starts[place + 1] - view.starts[place]
        if count > 1:
            exact, merged = set_keys(recall, place // roles, place % roles, view.moves, first, count, keys)
            visits[place // roles, place % roles] = _learnt_odds(table, exact, merged, odds, first, count)


def listed_odds(table: RegretTable, recall: Array, view: View, keys: Array) -> tuple[Array, Array]:
    """The probability of each move of the view, and [world, role] the visits behind them. Unknown sets are uniform."""
    odds, visits = np.ones(len(view.moves)), np.zeros(recall.shape[:2])
    _list_odds(table, recall, view, keys, odds, visits)
    return odds, visits
