"""The network as tree search's evaluator."""

import numpy as np

from agent.learning.network import Network, successor_values
from agent.learning.policy import rank
from agent.search.evaluator import Appraisal, Evaluator, Playouts
from agent.settings import Settings
from ggp.batch import Batch, View
from ggp.budget import Budget
from ggp.kernels.arrays import Array


class LearntEvaluator(Playouts):
    """It values the leaves, and gives each of their moves its first value.

    With a `mix`, all these are moved by that share towards the result of playouts from the leaf.
    """

    is_learnt = True
    tune = Evaluator.tune

    def __init__(self, start: Batch, settings: Settings, network: Network, mix: float = 0.0) -> None:
        super().__init__(start, settings)
        self._network, self._mix, self._heeds_features = network, mix, False
        self.label = " with a learnt evaluator" + " and playouts" * bool(mix)
        self.trust, self.effort = (settings.mixed_tree, self.effort) if mix else (settings.learnt_tree, 1)

    def fit(self, work: float) -> None:
        super().fit(work if self._mix else 0)

    def _rows(self, states: Batch, budget: Budget) -> Array:
        """Features can take most of the time, so a network that was trained without them is spared that."""
        # Self-play may give it such weights at any time.
        self._heeds_features = self._heeds_features or bool(self._network.inputs[:, 64 * states.words : -1].any())
        if self._heeds_features:
            return states.with_features(budget)
        return np.pad(states.rows, ((0, 0), (0, states.layout.words - states.words)))

    def rank(self, leaves: Batch, view: View, most: int, budget: Budget) -> Array:
        counts = view.counts()
        if counts.max(initial=0) <= most and (counts > 1).sum(axis=1).max(initial=0) <= 1:
            return super().rank(leaves, view, most, budget)
        return rank(self._network, self._rows(leaves, budget), view, most, leaves.sheet.chance)

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        rows = self._rows(leaves.with_rows(np.concatenate([leaves.rows, successors.rows])), budget)
        owners = np.concatenate([np.arange(len(leaves)), parents])
        values = successor_values(self._network, rows, owners, rows, len(leaves.sheet.roles))
        if self._mix:
            means = super().appraise(leaves, parents, successors, budget).values
            values += self._mix * (means - values[: len(leaves)])[owners]
        return Appraisal(values[: len(leaves)], values[len(leaves) :])
