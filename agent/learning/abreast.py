"""The network's trial where playouts are slow, as in chess.

One pass of playouts can take a good part of a second there, and matches of many passes a move would outlast any start
clock. So several matches are played abreast, and share each pass.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from agent.learning.trial import MIN_PASSES, Contest, Trial
from agent.moves import random_joint_moves
from agent.search.evaluator import Evaluator, Playouts
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import MAX_ROLLOUT_STEPS, View

SLOW_PASS = 0.03  # seconds
ROUNDS_ABREAST = 6
PASSES_FOR_A_ROUND = 30  # on average, counting the wait for the longest match
Seat = int | None  # the role that has the new evaluator, if any


class PlayoutsContest(Contest):
    """Against plain playouts. While they are quick, it is an ordinary contest."""

    def __init__(self, trial: Trial, start: Batch, new: Evaluator, old: Playouts, move_seconds: float = 0.0) -> None:
        super().__init__(trial, start, new, old, move_seconds)
        self._abreast: _MatchesAbreast | None = None
        self._finished: defaultdict[Seat, list[Array]] = defaultdict(list)

    def round_seconds(self, budget: Budget) -> float:
        one_pass = self._pass_seconds(budget)
        return PASSES_FOR_A_ROUND * one_pass if self._is_slow(one_pass) else super().round_seconds(budget)

    def _is_slow(self, one_pass: float) -> bool:
        """With a long clock for each move, whole passes are wanted."""
        return one_pass > max(SLOW_PASS, self._least_move_seconds / MIN_PASSES)

    def _play(self, seat: Seat, budget: Budget) -> Array:
        while not self._finished[seat]:
            if self._abreast is None:
                if self._match is not None or not self._is_slow(self._pass_seconds(budget)):
                    return super()._play(seat, budget)
                seats: list[Seat] = [None] if seat is None else [*self._start.sheet.players]
                self._abreast = _MatchesAbreast(self._start, self._new, ROUNDS_ABREAST * seats)
            for own, goals in zip(self._abreast.seats, self._abreast.play(budget), strict=True):
                self._finished[own].append(goals)
            self._abreast = None
        return self._finished[seat].pop()


class _MatchesAbreast:
    """Both sides look one move ahead. A tree on one side alone would win matches by its proofs, with any evaluator."""

    def __init__(self, start: Batch, evaluator: Evaluator, seats: list[Seat]) -> None:
        self.seats, self._evaluator = seats, evaluator
        self._states, self._steps = start.take(np.zeros(len(seats), np.int64)), np.zeros(len(seats), np.int64)
        roles = range(len(start.sheet.roles))
        self._is_new = np.array([[role == seat for role in roles] for seat in seats])  # [match, role]
        self._is_old = np.isin(roles, start.sheet.players) & ~self._is_new

    def play(self, budget: Budget) -> Array:
        """[match, role]: the goals. After an OutOfBudgetError, the next call goes on from the last whole step."""
        while True:
            view = self._states.view()
            is_live = view.counts().all(axis=1) & (self._steps < MAX_ROLLOUT_STEPS)
            if not is_live.any():
                return view.goals
            budget.check()
            has_choice = view.counts() > 1
            needs_no_pass = is_live & ~(has_choice & self._is_old).any(axis=1)  # these catch up with the others first
            matches = np.flatnonzero(needs_no_pass if needs_no_pass.any() else is_live)
            joint = random_joint_moves(view, matches, self._states.rng)
            for sides, judge in ((self._is_new, self._by_evaluator), (self._is_old, self._by_playouts)):
                if choosers := np.argwhere((has_choice & sides)[matches]).tolist():
                    self._choose(view, matches, choosers, partial(judge, budget=budget), joint)
            rows = self._states.rows.copy()
            rows[matches] = self._states.successors(matches, joint)[0].rows
            self._states = self._states.with_rows(rows)
            self._steps[matches] += 1

    def _by_evaluator(self, states: Batch, budget: Budget) -> Array:
        view = states.view(budget, moves=False)
        return np.where(view.ended[:, None], view.goals, self._evaluator.values(states, budget))

    def _by_playouts(self, states: Batch, budget: Budget) -> Array:
        return states.rollouts(1, budget)[0]

    def _choose(
        self, view: View, matches: Array, choosers: list[list[int]], judge: Callable[[Batch], Array], joint: Array
    ) -> None:
        """A chooser is a place in `joint`, and gets its best move there. Of too many for the lanes, some are tried."""
        rng, room = self._states.rng, max(2, self._states.engine.width // len(choosers))
        options = [rng.permutation(view.legal(matches[place], role))[:room] for place, role in choosers]
        places, roles = np.repeat(choosers, list(map(len, options)), axis=0).T
        tried = random_joint_moves(view, matches[places], rng)
        tried[np.arange(len(tried)), roles] = np.concatenate(options)
        values = judge(self._states.successors(matches[places], tried)[0])
        for (place, role), moves in zip(choosers, options, strict=True):
            joint[place, role] = moves[values[(places == place) & (roles == role), role].argmax()]
