"""The network as tree search's evaluator."""

import numpy as np

from agent.learning.network import Network, successor_values
from agent.search.evaluator import Appraisal, Evaluator, Playouts
from agent.settings import Settings
from ggp.batch import Batch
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
        self._network, self._mix = network, mix
        self.label = " with a learnt evaluator" + " and playouts" * bool(mix)
        self.trust, self.effort = (settings.mixed_tree, self.effort) if mix else (settings.learnt_tree, 1)

    def fit(self, work: float) -> None:
        super().fit(work if self._mix else 0)

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        rows = leaves.with_rows(np.concatenate([leaves.rows, successors.rows])).with_features(budget)
        owners = np.concatenate([np.arange(len(leaves)), parents])
        values = successor_values(self._network, rows, owners, rows, len(leaves.sheet.roles))
        if self._mix:
            means = super().appraise(leaves, parents, successors, budget).values
            values += self._mix * (means - values[: len(leaves)])[owners]
        return Appraisal(values[: len(leaves)], values[len(leaves) :])
