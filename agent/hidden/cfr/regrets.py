"""Predictive CFR+ (Farina, Kroer and Sandholm, 2021) with alternating updates, and exact best responses.

Arrays have an element for each sequence. A strategy gives a move's probability at its information set,
and a plan gives the product of its role's probabilities up to and including that move.
"""

import numpy as np

from agent.hidden.cfr.sequence_form import SequenceForm
from agent.search.aids import TILT
from ggp.budget import Budget
from ggp.kernels.arrays import F64_1D, F64_2D, I64_1D, Array
from ggp.kernels.jit import helper, kernel

WORK_BETWEEN_CHECKS = 2_000_000


@helper
def _realise(form: SequenceForm, role: int, strategy: Array, plan: Array) -> None:
    for number in range(len(form.set_roles)):
        if form.set_roles[number] == role:
            for sequence in range(form.set_starts[number], form.set_starts[number + 1]):
                plan[sequence] = plan[form.set_parents[number]] * strategy[sequence]


@helper
def _gains(form: SequenceForm, role: int, plan: Array, gain: Array) -> None:
    """What each of the role's sequences earns at the ends that follow it directly."""
    for sequence in range(len(gain)):
        gain[sequence] = 0.0
    for end in range(len(form.ends)):
        payoff = form.payoffs[end, role]
        for other in range(form.ends.shape[1]):
            if other != role:
                payoff *= plan[form.ends[end, other]]
        gain[form.ends[end, role]] += payoff


@kernel
def _iterate(form: SequenceForm, players: I64_1D, first: int, rounds: int, work: F64_2D) -> None:
    strategy, plan, average, regret, gain = work[0], work[1], work[2], work[3], work[4]
    for round_ in range(first, first + rounds):
        for role in players:
            _gains(form, role, plan, gain)
            for number in range(len(form.set_roles) - 1, -1, -1):
                if form.set_roles[number] != role:
                    continue
                start, stop = form.set_starts[number], form.set_starts[number + 1]
                expected = total = 0.0
                for sequence in range(start, stop):
                    expected += strategy[sequence] * gain[sequence]
                gain[form.set_parents[number]] += expected
                for sequence in range(start, stop):
                    regret[sequence] = max(0.0, regret[sequence] + gain[sequence] - expected)
                    # The last regret predicts the next.
                    strategy[sequence] = max(0.0, regret[sequence] + gain[sequence] - expected)
                    total += strategy[sequence]
                for sequence in range(start, stop):
                    strategy[sequence] = strategy[sequence] / total if total > 0 else 1.0 / (stop - start)
            _realise(form, role, strategy, plan)
        for sequence in range(len(plan)):
            average[sequence] += (plan[sequence] - average[sequence]) * 3 / (round_ + 3)


@kernel
def _evaluate(form: SequenceForm, strategy: F64_1D, plan: F64_1D, gain: F64_1D, values: F64_2D) -> None:
    """values[0] gets each role's expected goal, and values[1] that of its best response."""
    for role in range(form.ends.shape[1]):
        _realise(form, role, strategy, plan)
    for role in range(form.ends.shape[1]):
        _gains(form, role, plan, gain)
        for sequence in range(len(gain)):
            values[0, role] += gain[sequence] * plan[sequence]
        for number in range(len(form.set_roles) - 1, -1, -1):
            if form.set_roles[number] == role:
                best = gain[form.set_starts[number]]
                for sequence in range(form.set_starts[number], form.set_starts[number + 1]):
                    best = max(best, gain[sequence])
                gain[form.set_parents[number]] += best
        values[1, role] = gain[0]


@kernel
def _move_gains(form: SequenceForm, strategy: F64_1D, plan: F64_1D, gain: F64_1D, out: F64_1D) -> None:
    """What each move earns from there on, weighted by how often chance and the others lead to it."""
    for role in range(form.ends.shape[1]):
        _gains(form, role, plan, gain)
        for number in range(len(form.set_roles) - 1, -1, -1):
            if form.set_roles[number] == role:
                for sequence in range(form.set_starts[number], form.set_starts[number + 1]):
                    out[sequence] = gain[sequence]
                    gain[form.set_parents[number]] += strategy[sequence] * gain[sequence]


class RegretSolver:
    def __init__(self, form: SequenceForm, players: list[int], is_constant_sum: bool) -> None:
        self._form, self._players = form, np.array(players, np.int64)
        self._sizes = np.diff(form.set_starts)
        self._work = np.ones((5, form.set_starts[-1]))
        weights = np.ones(self._work.shape[1] - 1)
        if not is_constant_sum:
            # From an even mix no signal ever gains a meaning. The seed is fixed, so that partners agree.
            weights += TILT * np.random.default_rng(0).random(len(weights))
        sets = np.repeat(np.arange(len(self._sizes)), self._sizes)
        self._work[0, 1:] = weights / np.bincount(sets, weights)[sets]
        self._work[3] = 0
        self.rounds = 0
        self.evaluate(self._work[0], self._work[1])

    def strategy(self) -> Array:
        """The average one; where that never goes, the current one."""
        average = self._work[2, 1:]
        totals = (
            np.repeat(np.add.reduceat(average, self._form.set_starts[:-1] - 1), self._sizes)
            if len(average)
            else average
        )
        return np.append(1.0, np.where(totals > 1e-12, average / np.maximum(totals, 1e-12), self._work[0, 1:]))

    def evaluate(self, strategy: Array, plan: Array | None = None) -> tuple[Array, float]:
        """Each role's expected goal, and the exploitability: the players' mean gain from a best response."""
        values = np.zeros((2, self._form.ends.shape[1]))
        _evaluate(
            self._form,
            strategy,
            np.ones(len(strategy)) if plan is None else plan,
            np.zeros(len(strategy)),
            values,
        )
        return values[0], max(0.0, float((values[1] - values[0])[self._players].sum()) / max(1, len(self._players)))

    def move_values(self, strategy: Array, odds: Array) -> tuple[Array, Array]:
        """The expected goal after each move, NaN where play never gets; and how often the others lead there."""
        plan, scratch, goals, reach = np.ones((4, len(strategy)))
        self.evaluate(strategy, plan)
        _move_gains(self._form, strategy, plan, scratch, goals)
        counting = self._form._replace(payoffs=np.repeat(odds[:, None], self._form.ends.shape[1], axis=1))
        _move_gains(counting, strategy, plan, scratch, reach)
        return goals / np.where(reach > 0, reach, np.nan), reach

    def run(self, budget: Budget, tolerance: float) -> bool:
        """Whether the exploitability fell below the tolerance."""
        cost = len(self._players) * (len(self._form.ends) + 3 * self._work.shape[1]) + 1
        while not budget.is_spent:
            rounds = max(1, min(WORK_BETWEEN_CHECKS // cost, self.rounds))
            _iterate(self._form, self._players, self.rounds, rounds, self._work)
            self.rounds += rounds
            budget.charge(rounds * cost / 100)
            is_due = rounds > 4 or self.rounds % 8 == 0
            if is_due and self.evaluate(self.strategy())[1] < tolerance:
                return True
        return False
