"""The network's trial where playouts are slow, as in chess.

One pass of playouts can take a good part of a second there, and matches of many passes a move would outlast any start
clock. So several matches are played abreast, and share each pass.
"""

from collections import defaultdict

import numpy as np

from agent.learning.trial import MIN_PASSES, TREE_BYTES, TYPICAL_MOVES, Contest, Trial
from agent.moves import random_joint_moves
from agent.search.evaluator import Evaluator, Playouts
from agent.search.mcts.search import TreeSearch
from ggp.arrays import Array
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.reasoner.batches import MAX_ROLLOUT_STEPS, View

SLOW_PASS = 0.03  # seconds
ROUNDS_ABREAST = 3
Seat = int | None  # the role that has the new evaluator, if any


class PlayoutsContest(Contest):
    """Against plain playouts. While they are quick, it is an ordinary contest."""

    def __init__(self, trial: Trial, start: Batch, new: Evaluator, old: Playouts, move_seconds: float = 0.0) -> None:
        super().__init__(trial, start, new, old, move_seconds)
        self._abreast: _Matches | None = None
        self._finished: defaultdict[Seat, list[Array]] = defaultdict(list)

    def round_seconds(self, budget: Budget) -> float:
        one_pass = self._pass_seconds(budget)
        return TYPICAL_MOVES * one_pass / ROUNDS_ABREAST if self._is_slow(one_pass) else super().round_seconds(budget)

    def _is_slow(self, one_pass: float) -> bool:
        """With a long clock for each move, whole passes are wanted."""
        return one_pass > max(SLOW_PASS, self._least_move_seconds / MIN_PASSES)

    def _play(self, seat: Seat, budget: Budget) -> Array:
        while not self._finished[seat]:
            if self._abreast is None:
                if self._match is not None or not self._is_slow(one_pass := self._pass_seconds(budget)):
                    return super()._play(seat, budget)
                seats: list[Seat] = [None] if seat is None else [*self._start.sheet.players]
                self._abreast = _Matches(self._start, self._new, ROUNDS_ABREAST * seats, one_pass)
            for own, goals in zip(self._abreast.seats, self._abreast.play(budget), strict=True):
                self._finished[own].append(goals)
            self._abreast = None
        return self._finished[seat].pop()


class _Matches:
    """The other players try their moves by playouts, without a tree. The evaluator gets as much time as they do."""

    def __init__(self, start: Batch, evaluator: Evaluator, seats: list[Seat], one_pass: float) -> None:
        self.seats, self._move_seconds = seats, one_pass / len(seats)
        self._states, self._steps = start.take(np.zeros(len(seats), np.int64)), np.zeros(len(seats), np.int64)
        self._searches = [TreeSearch(start, evaluator, 1, TREE_BYTES // ROUNDS_ABREAST) for _ in seats]
        self._by_playouts = np.array(
            [[role in start.sheet.players and role != seat for role in range(len(start.sheet.roles))] for seat in seats]
        )

    def play(self, budget: Budget) -> Array:
        """[match, role]: the goals. Raises OutOfBudgetError, and the next call then goes on from the last whole step."""
        while True:
            view = self._states.view()
            is_live = view.counts().all(axis=1) & (self._steps < MAX_ROLLOUT_STEPS)
            if not is_live.any():
                return view.goals
            budget.check()
            asks = self._by_playouts & (view.counts() > 1)
            needs_none = is_live & ~asks.any(axis=1)  # these go first, so that all wait for the same pass
            matches = np.flatnonzero(needs_none if needs_none.any() else is_live)
            joint = random_joint_moves(view, matches, self._states.rng)
            if asks[matches].any():
                self._choose_by_playouts(view, matches, asks[matches], joint, budget)
            for place, match in enumerate(matches.tolist()):
                if (seat := self.seats[match]) is not None and view.counts()[match, seat] > 1:
                    joint[place, seat] = self._choose_by_search(match, seat, budget)
            rows = self._states.rows.copy()
            rows[matches] = self._states.successors(matches, joint)[0].rows
            self._states = self._states.with_rows(rows)
            self._steps[matches] += 1

    def _choose_by_search(self, match: int, seat: int, budget: Budget) -> int:
        search = self._searches[match]
        search.move_to(self._states.take(slice(match, match + 1)), budget)
        search.search(budget.at_most(self._move_seconds))
        budget.check()
        return search.decision(seat).draw(self._states.rng)

    def _choose_by_playouts(self, view: View, matches: Array, asks: Array, joint: Array, budget: Budget) -> None:
        """Changes `joint`. Of more moves than there are lanes, a random part is tried."""
        rng, choosers = self._states.rng, np.argwhere(asks).tolist()
        room = max(2, self._states.engine.width // len(choosers))
        options = [rng.permutation(view.legal(matches[place], role))[:room] for place, role in choosers]
        places, roles = np.repeat(choosers, list(map(len, options)), axis=0).T
        tried = random_joint_moves(view, matches[places], rng)
        tried[np.arange(len(tried)), roles] = np.concatenate(options)
        means, _ = self._states.successors(matches[places], tried)[0].rollouts(1, budget)
        for (place, role), moves in zip(choosers, options, strict=True):
            joint[place, role] = moves[means[(places == place) & (roles == role), role].argmax()]
