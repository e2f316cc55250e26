"""Plays many matches at once, each role taking the move that the network likes best, and learns from them.

A young network looks one move ahead, which gives the most positions. An older one learns more from small searches.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from agent.learning.descent import Descent
from agent.learning.evaluator import LearntEvaluator
from agent.learning.matches import MAX_LENGTH, Examples, Picks, Prospects, Trails, choose, go_on, list_options
from agent.learning.network import Network, move_parts, successor_values
from agent.learning.policy import Options, rank
from agent.search.aids import ideals, settle
from agent.search.mcts.search import TreeSearch
from agent.search.method import Champion
from agent.settings import Settings
from agent.worlds.symmetry import Symmetry
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.kernels.arrays import Array

BYTES_PER_WORD = 2 << 20  # of a state with its features: for the matches and the examples
BYTES_PER_WEIGHT = 32  # with the optimiser, the champion, and the copies for a file
TREE_BYTES, BYTES_PER_EDGE = 64 << 20, 64  # the second allows for spare room
WARMING_STEPS = 30  # the rate rises over so many
YOUTH = 75_000  # positions; they count as part of the age, so that the first steps do not wipe out the weights


def bytes_needed(start: Batch, units: int) -> int:
    """By one thread."""
    weights = units * (64 * start.layout.words + len(move_parts(start)[0]))
    return start.layout.words * BYTES_PER_WORD + weights * BYTES_PER_WEIGHT


class SelfPlay:
    """One thread's matches and examples. `age` is the positions that the network has learnt from."""

    def __init__(self, start: Batch, network: Network, group: list[Symmetry], settings: Settings, age: int = 0) -> None:
        self._start, self._network, self._settings, self._first_age = start, network, settings, age
        worlds, words, roles = settings.worlds, start.layout.words, len(start.sheet.roles)
        self._first, self._seed = start.with_features(), start.rng.integers(1 << 62, size=1)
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
        self.descent = Descent(start, network, group)
        # Only where moves place things does the policy rank them well enough, and only a large state repays that.
        self._tried = settings.tried_moves[start.layout.only_places and words >= settings.costly_words]
        own = replace(settings, threads=1, memory=min(TREE_BYTES, settings.memory // settings.threads // 8))
        self._search = TreeSearch(start, own, Champion(LearntEvaluator(start, own, network)))
        self._owed, self._steps = 0.0, 0  # examples that are yet to be drawn, and steps of descent so far
        self.positions = 0

    def run(self, budget: Budget, share_left: Callable[[], float], report: Callable[[], None] = lambda: None) -> None:
        """The rate falls as the share that is left of the whole course does, which settles the weights."""
        settings, examples = self._settings, self._examples
        while not budget.is_spent:
            age = self._first_age + self.positions
            searched = self._play(budget, may_search=age >= settings.search_age)
            positions, reuse, rate = (
                settings.worlds + searched,
                settings.reuse[searched > 0],
                settings.rates[searched > 0],
            )
            self.positions, self._owed = self.positions + positions, self._owed + reuse * positions
            budget.charge(positions)
            report()
            # What is left to learn grows ever fainter, so ever more examples are needed to see it.
            size = int(np.clip(math.sqrt(age), *settings.step_sizes))
            while self._owed >= size and (added := int(examples.added[0])):
                self._owed, self._steps = self._owed - size, self._steps + 1
                pace = min(1.0, self._steps / WARMING_STEPS, 0.03 + 1.5 * share_left())
                recent = min(added, len(examples.rows), settings.recent_steps * size)
                drawn = (added - 1 - self._start.rng.integers(recent, size=size)) % len(examples.rows)
                decay = settings.decay * size / reuse / (age + YOUTH)
                self.descent.step(examples.rows, examples.targets, drawn, pace * rate, pace * decay)
                budget.check()

    def _learn_from_search(self, roots: Batch, after: Prospects, budget: Budget) -> int:
        """The search revalues the options, and the lines that it has followed become examples. Returns how many."""
        examples = self._examples
        states, goals = self._search.surveyed(roots, self._settings.search_leaves, self._settings.least_visits, budget)
        places = (examples.added[0] + np.arange(len(states))) % len(examples.rows)
        examples.rows[places], examples.targets[places] = states.with_features(budget), goals
        examples.added[0] += len(states)
        self._search.revalue(roots.with_rows(after.rows[:, : roots.words].copy()), after.values)
        return len(states)

    def _prospects(self, states: Batch, parents: Array, joint: Array, budget: Budget) -> Prospects:
        following, _ = states.successors(parents, joint, budget)
        settled, goals = settle(following, ideals(following, are_proof=False), budget)
        rows, over = following.with_features(budget), np.flatnonzero(settled)
        values = successor_values(self._network, self._rows, parents, rows, joint.shape[1])
        values[over] = goals.take(over, axis=0)
        return Prospects(rows, values, settled != 0)

    def _play(self, budget: Budget, *, may_search: bool) -> int:
        """One step of every match. Returns the examples that search has added."""
        states = self._start.with_rows(self._rows[:, : self._start.words].copy())
        view, settings, seed, chance = states.view(budget), self._settings, self._seed, states.sheet.chance
        (worlds, roles), room = view.goals.shape, len(view.moves) + 1
        rank(self._network, self._rows, view, self._tried, chance, settings.policy_noise, seed)
        parents, movers = np.empty((2, room), np.int64)
        options = Options(parents, movers, np.empty((room, roles), np.int32), *np.empty((2, worlds), np.bool_))
        listed = list_options(view, self._tried, -1 if chance is None else chance, seed, options)
        after = self._prospects(states, parents[:listed], options.joint[:listed], budget)
        tree_bytes = BYTES_PER_EDGE * settings.search_leaves * (room + states.rows.size // 4)
        searches = may_search and tree_bytes < self._search.settings.memory
        searched = self._learn_from_search(states, after, budget) if searches else 0
        self.descent.teach_policy(self._rows, options, after.values, settings.policy_weight)
        picks = Picks(np.full(worlds, -1), np.full(worlds, -1), np.ones(worlds, np.bool_))
        exploration = np.maximum(settings.exploration, settings.opening ** (1.0 + self._trails.lengths))
        choose(options, after.values, exploration, settings.temperature, seed, picks)
        go_on(self._trails, self._rows, after, picks, self._first, settings.trace_decay, self._examples)
        return searched
