"""Plays by the average strategy that a table has learnt."""

import math
from collections.abc import Sequence

import numpy as np

from agent.hidden.blueprint.table import AVERAGE, VISITS, RegretTable, find
from agent.hidden.blueprint.training import Blueprint
from agent.search.method import NOISE
from agent.worlds.recall import own_recall, remember, set_keys
from agent.worlds.strategy import News, Strategy, lone_view
from ggp.batch import Batch, View
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.kernels.jit import helper, kernel

LOYALTY = 0.5  # goal points, for each root of a set's visits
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
def _weigh(table: RegretTable, keys: Array, role: int, memory: Array, worlds: Array, view: View, odds: Array) -> float:
    """Returns the visits behind the last odds."""
    visits = 0.0
    for state in range(len(worlds)):
        first = view.starts[state * view.goals.shape[1] + role]
        count = view.starts[state * view.goals.shape[1] + role + 1] - first
        if count > 1:
            exact, merged = set_keys(memory, worlds[state], 0, view.moves, first, count, keys)
            visits = _learnt_odds(table, exact, merged, odds, first, count)
    return visits


class TableStrategy(Strategy):
    """It follows the blueprint as that goes on learning. A set that the table lacks has even odds."""

    label = "the blueprint"

    def __init__(self, start: Batch, blueprint: Blueprint) -> None:
        self.blueprint, self._keys = blueprint, start.move_keys()

    def blank(self, role: int, worlds: int) -> Array:
        return own_recall(role, ()).repeat(worlds, axis=0)

    def remember(self, role: int, memory: Array, worlds: Array, news: News) -> None:
        remember(memory, worlds, self._keys, news.joint[:, role, None].copy(), news.keys[:, role, None].copy())

    def recalled(self, role: int, history: Sequence[Step]) -> Array:
        return own_recall(role, history)

    def weigh(self, role: int, memory: Array, worlds: Array, view: View, odds: Array) -> None:
        _weigh(self.blueprint.table, self._keys, role, memory, worlds, view, odds)

    def prior(self, role: int, memory: Array, moves: Array) -> tuple[Array, float]:
        """The more the table has learnt here, the less a search can add."""
        odds, view = np.ones(len(moves), np.float32), lone_view(moves, 0, 1)
        visits = _weigh(self.blueprint.table, self._keys, 0, memory, np.zeros(1, np.int64), view, odds)
        return odds, LOYALTY * math.sqrt(visits)
