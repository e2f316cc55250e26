"""The network's trial in a game with hidden information.

It learns with all cards on the table, so its values can mislead where information matters. Only matches in which the
information is really hidden can show whether it helps.
"""

import contextlib

import numpy as np

from agent.hidden.ismcts import InformationSetSearch
from agent.hidden.sampling import LearntSampledSearch, SampledSearch
from agent.learning.evaluator import LearntEvaluator
from agent.learning.trial import TREE_BYTES, Contest, QuickMatch
from agent.moves import random_joint_moves, restricted
from agent.search.evaluator import Evaluator
from agent.search.method import Decision, Method
from agent.worlds.belief import Belief, merged
from agent.worlds.position import Information, Position
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.kernels.arrays import Array

SLOWNESS = 3.0  # a move takes so many times as long as where the state is known
PARTICLES = 1_000


class HiddenContest(Contest):
    """Search of sampled states with the network, against information-set tree search."""

    def _new_match(self, evaluators: dict[int, Evaluator]) -> QuickMatch:
        return _HiddenMatch(self._start, evaluators)

    def _time_for_passes(self, budget: Budget) -> float:
        return SLOWNESS * super()._time_for_passes(budget)


class _HiddenMatch(QuickMatch):
    """Beliefs are small samples. To keep them quick, players are told their legal moves."""

    def __init__(self, start: Batch, evaluators: dict[int, Evaluator]) -> None:
        super().__init__(start, evaluators)
        self._beliefs = dict.fromkeys(evaluators, Belief(start, np.ones(1)))
        self._methods = {role: self._method(role, evaluator) for role, evaluator in evaluators.items()}

    def _method(self, role: int, evaluator: Evaluator) -> Method:
        if isinstance(evaluator, LearntEvaluator):
            return LearntSampledSearch(self._searches[role])
        return InformationSetSearch(1, TREE_BYTES, lambda: SampledSearch(self._searches[role]))

    def _choose(self, role: int, seconds: float, budget: Budget) -> int:
        moves = sorted(self._state.view().legal(0, role).tolist())
        position = Position(role, self._beliefs[role], (), moves, Information.HIDDEN)
        decisions = [Decision("", dict.fromkeys(moves, 1.0))]
        with contextlib.suppress(OutOfBudgetError):
            decisions += self._methods[role].decide(position, budget.at_most(seconds), None)
        return decisions[-1].draw(self._state.rng)

    def _step(self, joint: Array) -> None:
        self._state, seen = self._state.successors(np.zeros(1, np.int64), joint, percepts=True)
        for role, belief in self._beliefs.items():
            view, parents = restricted(belief.states.view(), {role: joint[:, role]}), belief.sample(PARTICLES)
            parents = parents[view.counts()[parents].all(axis=1)]
            drawn = random_joint_moves(view, parents, self._state.rng)
            states, percepts = belief.states.successors(parents, drawn, percepts=True)
            rows = np.concatenate([self._state.rows, states.rows[percepts[:, role] == seen[0, role]]])
            self._beliefs[role] = self._with_legal_moves(role, merged(states.with_rows(rows), np.ones(len(rows))))

    def _with_legal_moves(self, role: int, belief: Belief) -> Belief:
        moves, view = self._state.view().legal(0, role), belief.states.view()
        fits = restricted(view, {role: moves}).counts()[:, role] == len(moves)
        return merged(belief.states.take(fits), belief.weights[fits])
