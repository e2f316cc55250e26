"""Plays many matches at once, each role taking the move that the network likes best, and learns from them by TD(λ)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agent.learning.descent import Families, descend, new_optimiser
from agent.learning.network import Network, successor_values
from agent.search.aids import ideals, settle
from ggp.batch import Batch
from ggp.budget import UNLIMITED, Budget
from ggp.kernels.arrays import Array
from ggp.kernels.bits import uniform
from ggp.kernels.jit import helper, kernel
from ggp.reasoner.batches import View

MAX_TRIED_MOVES = 64  # in one state; of more, a random part is tried
BYTES_PER_WORD = 2 << 20  # that one thread needs for each word of a state with its features
MAX_LENGTH = 512  # a longer match is cut off, and valued by the network


@dataclass(frozen=True)
class LearningSettings:
    worlds: int = 256
    exploration: float = 0.08  # the share of random moves
    temperature: float = 10.0  # goal points of noise on each move's value
    trace_decay: float = 0.7  # λ
    rate: float = 0.002
    sharing: float = 0.7  # the rate of shared weights, as a part of that
    examples: int = 1 << 15  # that are kept
    step_size: int = 512  # examples; each is used once on average, since new ones teach more


class Trails(NamedTuple):
    """The matches under way."""

    rows: Array  # [world, step, word]
    best: Array  # [world, step, role]: the values after the best move
    is_greedy: Array  # [world, step]: the move that was made was about as good
    lengths: Array  # [world]


class Examples(NamedTuple):
    rows: Array
    targets: Array  # [example, role]
    added: Array  # one number: of all that were ever added


@kernel
def _list_options(view: View, chance: int, seed: Array, movers: Array, parents: Array, joint: Array) -> int:
    """Tries the moves of one player in each state, drawn from those with a choice. The others move at random."""
    roles, listed = joint.shape[1], 0
    for state in range(len(movers)):
        mover, choosers, is_stuck = -1, 0, False
        for role in range(roles):
            first = view.starts[state * roles + role]
            count = view.starts[state * roles + role + 1] - first
            is_stuck |= count == 0
            joint[listed, role] = view.moves[first + int(uniform(seed) * count)] if count else 0
            choosers += count > 1 and role != chance
            mover = role if count > 1 and role != chance and uniform(seed) * choosers < 1 else mover
        movers[state] = mover
        first = view.starts[state * roles + max(mover, 0)]
        count = 0 if is_stuck else 1 if mover < 0 else view.starts[state * roles + mover + 1] - first
        tried, offset = min(count, MAX_TRIED_MOVES), uniform(seed)
        for option in range(tried):
            parents[listed + option] = state
            for role in range(roles):
                joint[listed + option, role] = joint[listed, role]
            if mover >= 0:
                joint[listed + option, mover] = view.moves[first + int((option + offset) * count / tried)]
        listed += tried
    return listed


@kernel
def _choose(
    trails: Trails,
    movers: Array,
    parents: Array,
    values: Array,
    exploration: float,
    temperature: float,
    seed: Array,
    chosen: Array,
) -> None:
    first = 0
    while first < len(parents):
        world, last, best, made, highest = parents[first], first, first, first, -np.inf
        mover = max(movers[world], 0)
        while last < len(parents) and parents[last] == world:
            noisy = values[last, mover] + temperature * uniform(seed)
            best = last if values[last, mover] > values[best, mover] else best
            made, highest = last if noisy > highest else made, max(noisy, highest)
            last += 1
        chosen[world] = first + int(uniform(seed) * (last - first)) if uniform(seed) < exploration else made
        step = trails.lengths[world]
        trails.is_greedy[world, step] = values[chosen[world], mover] >= values[best, mover] - temperature
        for role in range(values.shape[1]):
            trails.best[world, step, role] = values[best, role]
        trails.lengths[world], first = step + 1, last


@helper
def _finish(trails: Trails, world: int, decay: float, examples: Examples) -> None:
    """Turns a match into examples. A state's target leans on what came later, unless a poor move came between."""
    room = len(examples.rows)
    for step in range(trails.lengths[world] - 1, -1, -1):
        place = examples.added[0] % room
        later = decay if step + 1 < trails.lengths[world] and trails.is_greedy[world, step] else 0.0
        for role in range(examples.targets.shape[1]):
            following = examples.targets[place - 1, role]
            examples.targets[place, role] = (1 - later) * trails.best[world, step, role] + later * following
        for word in range(examples.rows.shape[1]):
            examples.rows[place, word] = trails.rows[world, step, word]
        examples.added[0] += 1
    trails.lengths[world] = 0


@kernel
def _go_on(
    trails: Trails,
    rows: Array,
    following: Array,
    settled: Array,
    chosen: Array,
    first: Array,
    decay: float,
    examples: Examples,
) -> None:
    """Moves each match to its chosen successor. One that is over starts again."""
    for world in range(len(rows)):
        is_over = chosen[world] < 0 or settled[chosen[world]] != 0 or trails.lengths[world] == MAX_LENGTH
        for word in range(rows.shape[1]):
            if chosen[world] >= 0:
                trails.rows[world, trails.lengths[world] - 1, word] = rows[world, word]
            rows[world, word] = first[0, word] if is_over else following[chosen[world], word]
        if is_over:
            _finish(trails, world, decay, examples)


class SelfPlay:
    """One thread's matches and examples."""

    def __init__(self, start: Batch, network: Network, families: Families, settings: LearningSettings) -> None:
        self._start, self._network, self._families, self._settings = start, network, families, settings
        worlds, words, roles = settings.worlds, len(network.inputs) // 64, len(start.sheet.roles)
        self._first = start.engine.with_features(start.rows, UNLIMITED)
        self._rows = self._first.repeat(worlds, axis=0)
        self._trails = Trails(
            np.zeros((worlds, MAX_LENGTH, words), np.int64),
            np.zeros((worlds, MAX_LENGTH, roles), np.float32),
            np.zeros((worlds, MAX_LENGTH), np.bool_),
            np.zeros(worlds, np.int64),
        )
        self._examples = Examples(
            np.zeros((settings.examples, words), np.int64),
            np.zeros((settings.examples, roles), np.float32),
            np.zeros(1, np.int64),
        )
        self._optimiser = new_optimiser(network, families, start.rng)
        self._steps = 0  # of descent
        self.positions = 0

    def run(self, budget: Budget, share_left: Callable[[], float], report: Callable[[], None] = lambda: None) -> None:
        """The rate falls as the share that is left of the whole course does, which settles the weights."""
        settings, examples = self._settings, self._examples
        while not budget.is_spent:
            self._play(budget)
            budget.charge(settings.worlds)
            report()
            while (self._steps + 1) * settings.step_size < self.positions and examples.added[0]:
                self._steps += 1
                rate = settings.rate * min(1.0, self._steps / 100, 0.03 + 1.5 * share_left())
                data = *self.examples(), settings.step_size
                descend(self._network, self._families, self._optimiser, *data, rate, rate * settings.sharing)
                budget.check()

    def examples(self) -> tuple[Array, Array]:
        """The rows and the targets that are kept."""
        kept = slice(int(self._examples.added[0]))
        return self._examples.rows[kept], self._examples.targets[kept]

    def _play(self, budget: Budget) -> None:
        """One step of every match."""
        states = self._start.with_rows(self._rows[:, : self._start.engine.words].copy())
        rows, trails, settings, seed = self._rows, self._trails, self._settings, self._optimiser.seed
        worlds, roles, chance = len(states), len(states.sheet.roles), states.sheet.chance
        movers, parents = np.empty(worlds, np.int64), np.empty(worlds * MAX_TRIED_MOVES, np.int64)
        joint = np.empty((len(parents) + 1, roles), np.int32)
        listed = _list_options(states.view(budget), -1 if chance is None else chance, seed, movers, parents, joint)
        parents = parents[:listed]
        following, _ = states.successors(parents, joint[:listed], budget)
        settled, goals = settle(following, ideals(following, are_proof=False), budget)
        after = states.engine.with_features(following.rows, budget)
        values = successor_values(self._network, rows, parents, after, roles)
        over = np.flatnonzero(settled)
        values[over] = goals.take(over, axis=0)
        chosen = np.full(worlds, -1)
        _choose(trails, movers, parents, values, settings.exploration, settings.temperature, seed, chosen)
        _go_on(trails, rows, after, settled, chosen, self._first, settings.trace_decay, self._examples)
        self.positions += worlds
