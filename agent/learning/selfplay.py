"""Plays many matches at once, each role taking the move that the network likes best, and learns from them by TD(λ)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from agent.learning.descent import descend, new_optimiser
from agent.learning.network import Network, successor_values
from agent.search.aids import ideals, settle
from agent.settings import Settings
from agent.worlds.symmetry import Symmetry
from ggp.batch import Batch, View
from ggp.budget import Budget
from ggp.kernels.arrays import Array
from ggp.kernels.bits import uniform
from ggp.kernels.jit import helper, kernel

MAX_TRIED_MOVES = 64  # in one state; of more, a random part is tried
BYTES_PER_WORD = 2 << 20  # that one thread needs for each word of a state with its features
MAX_LENGTH = 512  # a longer match is cut off, and valued by the network


class Options(NamedTuple):
    """The joint moves that are tried, by state and then by the role whose move varies."""

    parents: Array
    movers: Array
    joint: Array


class Picks(NamedTuple):
    """For each state, as places among the options."""

    made: Array  # -1 where some role has no move
    best: Array
    is_greedy: Array  # the move that is made is about as good as the best
    joint: Array  # [state, role]: its choice, or -1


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
def _list_options(view: View, chance: int, seed: Array, options: Options) -> int:
    """Tries the moves of each player with a choice, against one random move of each other role."""
    joint, listed = options.joint, 0
    roles = joint.shape[1]
    for state in range(len(view.ended)):
        base, choosers, is_stuck = listed, 0, False
        for role in range(roles):
            first = view.starts[state * roles + role]
            count = view.starts[state * roles + role + 1] - first
            is_stuck, choosers = is_stuck | (count == 0), choosers + (count > 1 and role != chance)
            joint[-1, role] = view.moves[first + int(uniform(seed) * count)] if count else 0
        for mover in range(0 if is_stuck else roles):
            first = view.starts[state * roles + mover]
            count = view.starts[state * roles + mover + 1] - first
            is_alone = not choosers and listed == base  # where no player chooses, one joint move is listed
            tried = min(count, MAX_TRIED_MOVES) if count > 1 and mover != chance else int(is_alone)
            offset = uniform(seed)
            for option in range(tried):
                options.parents[listed], options.movers[listed] = state, mover
                for role in range(roles):
                    joint[listed, role] = joint[-1, role]
                joint[listed, mover] = view.moves[first + int((option + offset) * count / tried)]
                listed += 1
    return listed


@kernel
def _choose(options: Options, values: Array, exploration: float, temperature: float, seed: Array, picks: Picks) -> None:
    first = 0
    while first < len(values):
        world, mover = options.parents[first], options.movers[first]
        last, best, made, highest = first, first, first, -np.inf
        while last < len(values) and options.parents[last] == world and options.movers[last] == mover:
            noisy = values[last, mover] + temperature * uniform(seed)
            best = last if values[last, mover] > values[best, mover] else best
            made, highest = last if noisy > highest else made, max(noisy, highest)
            last += 1
        made = first + int(uniform(seed) * (last - first)) if uniform(seed) < exploration else made
        picks.made[world], picks.best[world], picks.joint[world, mover] = made, best, options.joint[made, mover]
        picks.is_greedy[world], first = values[made, mover] >= values[best, mover] - temperature, last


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


class Prospects(NamedTuple):
    """The states after the options."""

    rows: Array  # with their features
    values: Array
    is_over: Array


@kernel
def _go_on(
    trails: Trails, rows: Array, after: Prospects, picks: Picks, first: Array, decay: float, examples: Examples
) -> None:
    """Moves each match to its chosen successor. One that is over starts again."""
    for world in range(len(rows)):
        made, step = picks.made[world], trails.lengths[world]
        trails.is_greedy[world, step], trails.lengths[world] = picks.is_greedy[world], step + (made >= 0)
        for role in range(trails.best.shape[2] if made >= 0 else 0):
            trails.best[world, step, role] = after.values[picks.best[world], role]
        is_over = made < 0 or after.is_over[made] or step + 1 == MAX_LENGTH
        for word in range(rows.shape[1]):
            trails.rows[world, step, word] = rows[world, word]
            rows[world, word] = first[0, word] if is_over else after.rows[made, word]
        if is_over:
            _finish(trails, world, decay, examples)


class SelfPlay:
    """One thread's matches and examples."""

    def __init__(self, start: Batch, network: Network, group: list[Symmetry], settings: Settings) -> None:
        self._start, self._network, self._settings = start, network, settings
        self._group = Symmetry._make(map(np.array, zip(*group, strict=True)))
        worlds, words, roles = settings.worlds, start.layout.words, len(start.sheet.roles)
        self._first = start.with_features()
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
        self._optimiser = new_optimiser(network, start.rng)
        self._steps = 0  # of descent
        self.positions = 0

    def run(self, budget: Budget, share_left: Callable[[], float], report: Callable[[], None] = lambda: None) -> None:
        """The rate falls as the share that is left of the whole course does, which settles the weights."""
        settings, examples = self._settings, self._examples
        while not budget.is_spent:
            self._play(budget)
            budget.charge(settings.worlds)
            report()
            while (self._steps + 1) * settings.step_size < settings.reuse * self.positions and examples.added[0]:
                self._steps += 1
                rate = settings.rate * min(1.0, self._steps / 30, 0.03 + 1.5 * share_left())
                data = examples.rows[: examples.added[0]], examples.targets[: examples.added[0]], settings.step_size
                descend(self._network, self._group, self._optimiser, *data, rate, settings.decay)
                budget.check()

    def _prospects(self, states: Batch, parents: Array, joint: Array, budget: Budget) -> Prospects:
        following, _ = states.successors(parents, joint, budget)
        settled, goals = settle(following, ideals(following, are_proof=False), budget)
        rows, over = following.with_features(budget), np.flatnonzero(settled)
        values = successor_values(self._network, self._rows, parents, rows, joint.shape[1])
        values[over] = goals.take(over, axis=0)
        return Prospects(rows, values, settled != 0)

    def _play(self, budget: Budget) -> None:
        """One step of every match."""
        states = self._start.with_rows(self._rows[:, : self._start.words].copy())
        view, settings, seed, chance = states.view(budget), self._settings, self._optimiser.seed, states.sheet.chance
        (worlds, roles), room = view.goals.shape, len(view.moves) + 1
        options = Options(np.empty(room, np.int64), np.empty(room, np.int64), np.empty((room, roles), np.int32))
        listed = _list_options(view, -1 if chance is None else chance, seed, options)
        after = self._prospects(states, options.parents[:listed], options.joint[:listed], budget)
        picks = Picks(np.full(worlds, -1), np.full(worlds, -1), np.ones(worlds, np.bool_), np.full((worlds, roles), -1))
        _choose(options, after.values, settings.exploration, settings.temperature, seed, picks)
        # A move that was chosen against one draw of the others' must not be valued by that draw, as if it were known.
        if len(mixed := np.flatnonzero(((view.counts() > 1).sum(axis=1) > 1) & (picks.made >= 0))):
            joint = np.where(picks.joint[mixed] < 0, view.random_moves(mixed, states.rng), picks.joint[mixed])
            made = self._prospects(states, mixed, joint.astype(np.int32), budget)
            after = Prospects._make(map(np.concatenate, zip(after, made, strict=True)))
            picks.made[mixed] = picks.best[mixed] = listed + np.arange(len(mixed))
            picks.is_greedy[mixed] = True
        _go_on(self._trails, self._rows, after, picks, self._first, settings.trace_decay, self._examples)
        self.positions += worlds
