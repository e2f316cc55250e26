"""Learns a game with hidden information: a blueprint where that can cover the game, and else the network."""

import time
from collections.abc import Callable
from functools import cached_property

from agent.hidden.blueprint.table import pruned
from agent.hidden.blueprint.training import Blueprint
from agent.learning import store
from agent.learning.learner import MIN_GROWTH, SAVING_SECONDS, Learner
from ggp.batch import Batch
from ggp.budget import Budget

PROBE_SHARE, MAX_PROBE = 0.25, 60.0  # of the time, and in seconds; a blueprint must cover the game by then
GLANCE_SHARE, HOPELESS_COVERAGE = 0.35, 0.001
LEAST_PROBE, LEAST_TRAINING = 3.0, 15.0  # seconds that are made up for during a match
MOMENT = 0.02  # seconds
ROWS_OF_FAILURE = 100_000  # are kept of a blueprint that was given up
SAVING_SHARE, SAVED_ROWS_PER_SECOND = 0.04, 1.5e6  # of a start clock; a cautious pace
MIN_SAVED_ROWS, MAX_SAVED_ROWS = 200_000, 1_000_000


def train_blueprint(
    blueprint: Blueprint, start: Batch, threads: int, memory: int, budget: Budget, report: Callable[[], None]
) -> None:
    """Leaves most of the budget if the game turns out to be too large."""
    probe = max(min(PROBE_SHARE * budget.seconds_left() * threads, MAX_PROBE), LEAST_PROBE)
    if _probe_left(blueprint, LEAST_PROBE) > 0 or _probe_left(blueprint, probe / 2) > 0:
        while (left := _probe_left(blueprint, probe)) > 0 and not budget.is_spent:
            blueprint.train(start, threads, memory, budget.at_most(left / threads), report)
        _shrink_if_given_up(blueprint)
    if blueprint.covers_game:
        blueprint.train(start, threads, memory, budget, report)


def _probe_left(blueprint: Blueprint, probe: float) -> float:
    """In seconds. It ends early where hardly a match stays in the table."""
    if blueprint.covers_game:
        return 0.0
    return _left(blueprint, probe * (GLANCE_SHARE if blueprint.coverage < HOPELESS_COVERAGE else 1))


def _left(blueprint: Blueprint, seconds: float) -> float:
    """A moment is too short to train in, and would never be used up."""
    return seconds - blueprint.seconds if seconds - blueprint.seconds > MOMENT else 0.0


def _shrink_if_given_up(blueprint: Blueprint) -> None:
    if not blueprint.covers_game and _probe_left(blueprint, LEAST_PROBE) <= 0:
        blueprint.table = pruned(blueprint.table, ROWS_OF_FAILURE)


class HiddenLearner(Learner):
    """A lone player learns only under `ggp train`, since its clocks are better spent on expectimax."""

    def __init__(self, start: Batch, threads: int, memory: int) -> None:
        super().__init__(start, threads, memory)
        self._has_blueprint = start.engine.row_layout() is not None and not store.is_ignored()
        self._is_initial = start.engine.is_initial(start.rows[0])

    @cached_property
    def _blueprint(self) -> Blueprint:
        """Histories count from the start, so what is stored serves only the initial state."""
        if not self._is_initial:
            return Blueprint()
        self._learnt.blueprint = self._learnt.blueprint or Blueprint()
        return self._learnt.blueprint

    def may_train(self, budget: Budget) -> bool:
        return self._has_blueprint and not budget.counted and len(self._start.sheet.players) > 1

    def blueprint(self, budget: Budget) -> Blueprint | None:
        """None unless it covers the game, and where play must repeat."""
        if not self.may_train(budget) and (not self._has_blueprint or budget.counted or self._stored is None):
            return None
        return self._blueprint if self._blueprint.covers_game else None

    def learn(self, budget: Budget) -> None:
        if not self.may_train(budget):
            return
        blueprint, seconds = self._blueprint, budget.seconds_left()
        before, rows = blueprint.matches, int(SAVING_SHARE * seconds * SAVED_ROWS_PER_SECOND)
        # A match stores only a part of a large table, which must not take the place of a long training.
        if not blueprint.covers_game or seconds * self._threads > MIN_GROWTH * blueprint.seconds:
            training = budget.at_most(seconds - min(SAVING_SHARE * seconds, MAX_SAVED_ROWS / SAVED_ROWS_PER_SECOND))
            train_blueprint(blueprint, self._start, self._threads, self._memory // 3, training, lambda: None)
        if not blueprint.covers_game and self.wants(budget):
            super().learn(budget)
        elif blueprint.matches > before:
            self._save(min(max(rows, MIN_SAVED_ROWS), MAX_SAVED_ROWS))

    def make_up(self, budget: Budget) -> bool:
        """Whether it trained the blueprint. While that is young, this pays better than search."""
        if not self.may_train(budget) or budget.is_spent:
            return False
        blueprint = self._blueprint
        missing = _left(blueprint, LEAST_TRAINING) if blueprint.covers_game else _probe_left(blueprint, LEAST_PROBE)
        if missing > 0:
            blueprint.train(self._start, self._threads, self._memory // 3, budget.at_most(missing / self._threads))
            _shrink_if_given_up(blueprint)
        return missing > 0

    def catch_up(self, budget: Budget) -> None:
        while self.make_up(budget):
            if time.monotonic() > self._saved + SAVING_SECONDS:
                self._save(MIN_SAVED_ROWS)
        if not self.may_train(budget) or budget.is_spent:
            return
        if self._blueprint.covers_game:
            self._blueprint.train(self._start, self._threads, self._memory // 3, budget)
        else:
            super().catch_up(budget)
