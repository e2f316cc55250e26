"""Quick matches between searches with two evaluators, which tell whether the new one plays better."""

import contextlib
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from agent.moves import random_joint_moves
from agent.search.evaluator import Evaluator
from agent.search.mcts.search import TreeSearch
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import MAX_ROLLOUT_STEPS

MIN_MOVE_SECONDS = 0.004
MIN_PASSES = 2  # a move lasts at least so many passes of playouts, or playouts would have no chance
TYPICAL_MOVES = 100  # in a match
TREE_BYTES = 32 << 20
ENOUGH, CERTAIN = 1.3, 2.4  # standard errors: to show a gain, and to settle the question
MIN_ROUNDS = 2
ASSUMED_SPREAD = 30.0  # goal points; it counts as one more round, since a few rounds often agree by luck


@dataclass
class Trial:
    """A round gives the new evaluator each seat once."""

    gains: list[float] = field(default_factory=list)  # [round]: its mean goal, less that of the old one in its place

    @property
    def gain(self) -> float:
        return statistics.fmean(self.gains or [0])

    @property
    def standard_error(self) -> float:
        rounds = max(1, len(self.gains))
        return math.sqrt((ASSUMED_SPREAD**2 + sum((gain - self.gain) ** 2 for gain in self.gains)) / rounds / rounds)

    def shows_gain(self) -> bool:
        return len(self.gains) >= MIN_ROUNDS and self.gain > ENOUGH * self.standard_error

    @property
    def is_settled(self) -> bool:
        return len(self.gains) > MIN_ROUNDS and abs(self.gain) > CERTAIN * self.standard_error


class Contest:
    """Plays the rounds of a trial. It can be interrupted at any moment, and taken up again."""

    def __init__(self, trial: Trial, start: Batch, new: Evaluator, old: Evaluator, move_seconds: float = 0.0) -> None:
        self.trial, self._start, self._new, self._old = trial, start, new, old
        self._least_move_seconds = max(move_seconds, MIN_MOVE_SECONDS)
        self._match: QuickMatch | None = None
        self._round: list[Array] = []  # the goals of its matches so far
        self._sums: set[float] = set()

    def run(self, budget: Budget, is_over: Callable[[Trial], bool] = lambda _: False) -> None:
        players = self._start.sheet.players
        with contextlib.suppress(OutOfBudgetError):
            while not is_over(self.trial):
                budget.check()
                # After the new one has had every seat, a match without it shows what the old one gets.
                self._count(self._play([*players, None][len(self._round)], budget))

    def _play(self, seat: int | None, budget: Budget) -> Array:
        """The goals of a match in which the new evaluator has this seat."""
        if self._match is None:
            players = self._start.sheet.players
            self._match = self._new_match({role: self._new if role == seat else self._old for role in players})
        # It is timed anew, since native code may have arrived.
        goals, self._match = self._match.play(self._time_for_passes(budget), budget), None
        return goals

    def _new_match(self, evaluators: dict[int, Evaluator]) -> "QuickMatch":
        return QuickMatch(self._start, evaluators)

    def round_seconds(self, budget: Budget) -> float:
        """A guess, from the pace of playouts at present. Raises OutOfBudgetError."""
        return len(self._start.sheet.players) * TYPICAL_MOVES * self._time_for_passes(budget)

    def _pass_seconds(self, budget: Budget) -> float:
        started = time.monotonic()
        self._old.values(self._start, budget)
        return time.monotonic() - started

    def _time_for_passes(self, budget: Budget) -> float:
        return max(self._least_move_seconds, MIN_PASSES * self._pass_seconds(budget))

    def _count(self, goals: Array) -> None:
        players = self._start.sheet.players
        self._round.append(goals)
        self._sums.add(round(goals[players].sum(), 6))
        # If the goals always have one sum, equal players share it evenly over all seats, and no match need show that.
        if len(self._round) >= len(players) + (len(self._sums) > 1 or len(players) == 1):
            own = statistics.fmean(each[seat] for each, seat in zip(self._round, players, strict=False))
            self.trial.gains.append(own - float(goals[players].mean()))
            self._round = []


class QuickMatch:
    def __init__(self, start: Batch, evaluators: dict[int, Evaluator]) -> None:
        self._state, self._steps = start, 0
        self._searches = {role: TreeSearch(start, evaluator, 1, TREE_BYTES) for role, evaluator in evaluators.items()}

    def play(self, move_seconds: float, budget: Budget) -> Array:
        """Each role's goal. Raises OutOfBudgetError, and the next call then goes on from the last whole step."""
        only, rng = np.zeros(1, np.int64), self._state.rng
        while (view := self._state.view()).counts().all() and self._steps < MAX_ROLLOUT_STEPS:
            joint = random_joint_moves(view, only, rng)
            for role in self._searches:
                if view.counts()[0, role] > 1:
                    joint[0, role] = self._choose(role, move_seconds, budget)
                budget.check()
            self._step(joint)
            self._steps += 1
        goals: Array = view.goals[0]
        return goals

    def _choose(self, role: int, seconds: float, budget: Budget) -> int:
        search = self._searches[role]
        search.move_to(self._state, budget)
        search.search(budget.at_most(seconds))
        return search.decision(role).draw(self._state.rng)

    def _step(self, joint: Array) -> None:
        self._state = self._state.successors(np.zeros(1, np.int64), joint)[0]
