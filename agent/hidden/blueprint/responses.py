"""A table in which one player learns a response, while the others keep to a given policy."""

import numpy as np

from agent.hidden.blueprint.table import ANSWERS, COUNT, ODDS, REGRET, UPDATES, RegretTable, add, find
from agent.worlds.recall import set_keys
from ggp.batch import View
from ggp.kernels.arrays import Array
from ggp.kernels.jit import kernel


@kernel
def _list_keys(recall: Array, view: View, keys: Array, found: Array) -> None:
    roles = recall.shape[1]
    for place in range(len(view.starts) - 1):
        first, count = view.starts[place], view.starts[place + 1] - view.starts[place]
        found[place, 0], found[place, 1] = set_keys(
            recall, place // roles, place % roles, view.moves, first, count, keys
        )


def listed_keys(recall: Array, view: View, keys: Array) -> Array:
    """[world, role]: the exact and the merged key."""
    found = np.empty(recall.shape, np.int64)
    _list_keys(recall, view, keys, found.reshape(-1, 2))
    return found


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
