"""Plays by the average strategy that a table has learnt."""

import math

import numpy as np

from agent.hidden.blueprint.frames import Frames, blank_memory, frames_of, least_frames, remember
from agent.hidden.blueprint.table import AVERAGE, COUNT, VISITS, RegretTable, find
from agent.hidden.blueprint.training import Blueprint
from agent.search.method import NOISE
from agent.worlds.recall import set_keys
from agent.worlds.strategy import LearntStrategy, News, lone_view
from ggp.batch import Batch, View
from ggp.kernels.arrays import F32_1D, F64_1D, I64_1D, I64_3D, Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import helper, kernel

LOYALTY = 0.5  # goal points, for each root of a set's visits
TRUSTED_VISITS = 2_000.0  # an exact set with so many counts as much as its merged set


@helper
def _blend(table: RegretTable, node: int, share: float, odds: Array) -> None:
    """Adds that share of the set's average strategy, by the numbers of the table's moves."""
    first, count, total = node + 1, int(table.rows[node, COUNT]), 0.0
    for row in range(first, first + count):
        total += table.rows[row, AVERAGE]
    for row in range(first, first + count):
        odds[table.moves[row]] += share * (table.rows[row, AVERAGE] / total if total > 0 else 1 / count)


@helper
def _learnt_odds(table: RegretTable, exact: int, merged: int, odds: Array) -> float:
    """Adds each move's probability, if the table has the set, and returns the visits behind them."""
    own, shared = find(table, exact), find(table, merged)
    own_visits, shared_visits = table.rows[own, VISITS], table.rows[shared, VISITS]
    share = own_visits / (own_visits + min(shared_visits, TRUSTED_VISITS) + 1e-9)
    _blend(table, shared, 1 - share, odds)
    _blend(table, own, share, odds)
    return float(max(own_visits, shared_visits))


@helper
def _drop_noise(odds: Array, first: int, last: int) -> None:
    highest = total = 0.0
    for listed in range(first, last):
        highest = max(highest, odds[listed])
    for listed in range(first, last):
        odds[listed] *= odds[listed] >= NOISE * highest
        total += odds[listed]
    for listed in range(first, last):
        odds[listed] = odds[listed] / total if total > 0 else 1 / (last - first)


@kernel
def _weigh(
    table: RegretTable,
    frames: Frames,
    role: int,
    memory: I64_3D,
    worlds: I64_1D,
    view: View,
    room: F64_1D,
    odds: F32_1D,
) -> float:
    """Adds to odds of zero, and returns the visits behind the last. `room` has a zero for each move."""
    visits = 0.0
    for state in range(len(worlds)):
        place = state * view.goals.shape[1] + role
        first, last = view.starts[place], view.starts[place + 1]
        left = least_frames(memory, worlds[state])[0] if last - first > 1 else 0
        while left:
            frame, left = lowest_bit(left), left & left - 1
            keys = set_keys(memory, worlds[state], frame, view.moves, first, last - first, frames.move_keys[frame])
            visits = _learnt_odds(table, keys[0], keys[1], room)
            for listed in range(first, last):
                image = frames.moves[frame, view.moves[listed]]
                odds[listed], room[image] = odds[listed] + room[image], 0
        _drop_noise(odds, first, last)
    return visits


class TableStrategy(LearntStrategy):
    """It follows the blueprint as that goes on learning. A set that the table lacks has even odds."""

    label = "the blueprint"

    def __init__(self, start: Batch, blueprint: Blueprint) -> None:
        super().__init__(start)
        self.blueprint, self.frames = blueprint, frames_of(start, blueprint.images)

    def blank(self, role: int, worlds: int) -> Array:
        return blank_memory(self.frames, role, worlds)

    def remember(self, role: int, memory: Array, worlds: Array, news: News) -> None:
        remember(self.frames, role, memory, worlds, news)

    def weigh(self, role: int, memory: Array, worlds: Array, view: View, odds: Array) -> None:
        _weigh(self.blueprint.table, self.frames, role, memory, worlds, view, np.zeros(self._start.move_count), odds)

    def prior(self, role: int, memory: Array, moves: Array) -> tuple[Array, float]:
        """The more the table has learnt here, the less a search can add."""
        odds, room, view = np.zeros(len(moves), np.float32), np.zeros(self._start.move_count), lone_view(moves, 0, 1)
        visits = _weigh(self.blueprint.table, self.frames, 0, memory, np.zeros(1, np.int64), view, room, odds)
        return odds, LOYALTY * math.sqrt(visits)
