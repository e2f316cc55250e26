"""Quick matches between a search with the network and one with playouts, which tell whether what was learnt helps."""

import contextlib
import itertools
import math
import statistics
import time
from dataclasses import dataclass, field

import numpy as np

from agent.moves import random_joint_moves
from agent.search.evaluator import Evaluator, Playouts
from agent.search.mcts.search import TreeSearch
from ggp.arrays import Array
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.reasoner.batches import MAX_ROLLOUT_STEPS

MIN_MOVE_SECONDS = 0.004
MIN_PASSES = 2  # a move lasts at least so many passes of playouts, or playouts would have no chance
TREE_BYTES = 32 << 20
ENOUGH, CERTAIN = 1.3, 2.4  # standard errors: to take the network, and to end the trial early
MIN_ROUNDS = 2
ASSUMED_SPREAD = 30.0  # goal points; it counts as one more round, since a few rounds often agree by luck


@dataclass
class Trial:
    """A round gives the network each seat once."""

    gains: list[float] = field(default_factory=list)  # [round]: its mean goal, less that of playouts in its place

    @property
    def gain(self) -> float:
        return statistics.fmean(self.gains or [0])

    @property
    def standard_error(self) -> float:
        rounds = max(1, len(self.gains))
        return math.sqrt((ASSUMED_SPREAD**2 + sum((gain - self.gain) ** 2 for gain in self.gains)) / rounds / rounds)

    def shows_gain(self, errors: float = ENOUGH) -> bool:
        return len(self.gains) >= MIN_ROUNDS and self.gain > errors * self.standard_error

    @property
    def is_settled(self) -> bool:
        return len(self.gains) > MIN_ROUNDS and abs(self.gain) > CERTAIN * self.standard_error


def run_trial(
    start: Batch, learnt: Evaluator, budget: Budget, *, move_seconds: float = 0.0, ends_early: bool = True
) -> Trial:
    trial, playouts, players = Trial(), Playouts(start), start.sheet.players
    sums: set[float] = set()
    with contextlib.suppress(OutOfBudgetError):
        started = time.monotonic()
        playouts.values(start, budget)
        seconds = max(move_seconds, MIN_MOVE_SECONDS, MIN_PASSES * (time.monotonic() - started))
        while not (ends_early and trial.is_settled):
            budget.check()
            own = [play_match(start, {seat: learnt}, playouts, seconds, budget) for seat in players]
            sums.update(round(goals[players].sum(), 6) for goals in own)
            if len(sums) == 1 and len(players) > 1:  # then equal players share the sum evenly, over all seats
                usual = min(sums) / len(players)
            else:
                usual = play_match(start, {}, playouts, seconds, budget)[players].mean()
            trial.gains.append(statistics.fmean(goals[seat] for goals, seat in zip(own, players, strict=True)) - usual)
    return trial


def play_match(start: Batch, seated: dict[int, Evaluator], other: Evaluator, seconds: float, budget: Budget) -> Array:
    """Each role's goal, with so many seconds a move. Raises OutOfBudgetError."""
    state, only, players = start, np.zeros(1, np.int64), start.sheet.players
    searches = {role: TreeSearch(start, seated.get(role, other), 1, TREE_BYTES) for role in players}
    for step in itertools.count():
        view = state.view()
        counts = view.counts()[0]
        if not counts.all() or step == MAX_ROLLOUT_STEPS:
            break
        joint = random_joint_moves(view, only, start.rng)
        for role in players:
            budget.check()
            if counts[role] > 1:
                searches[role].move_to(state, budget)
                searches[role].search(Budget.until(time.monotonic() + min(seconds, budget.seconds_left())))
                joint[0, role] = searches[role].decision(role).draw(start.rng)
        state, _ = state.successors(only, joint)
    goals: Array = view.goals[0]
    return goals
