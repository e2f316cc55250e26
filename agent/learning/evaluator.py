"""The network as tree search's evaluator."""

import numpy as np

from agent.learning.network import Network, successor_values
from agent.search.evaluator import Appraisal, Evaluator, Playouts, TreeSettings
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.kernels.arrays import Array


class LearntEvaluator(Evaluator):
    """It values the leaves, and gives each of their moves its first value."""

    search_name = "tree search with a learnt evaluator"
    # Close to minimax, since a network's errors do not average out as those of playouts do.
    settings = TreeSettings(exploration=0.03, spread=0.15, prior_visits=1.5, tolerance=0.03, doubt=0.04)

    def __init__(self, network: Network) -> None:
        self._network = network

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        network, engine, roles = self._network, leaves.engine, len(leaves.sheet.roles)
        rows = engine.with_features(np.concatenate([leaves.rows, successors.rows]), budget)
        values = successor_values(network, rows, np.concatenate([np.arange(len(leaves)), parents]), rows, roles)
        return Appraisal(values[: len(leaves)], values[len(leaves) :])


class MixedEvaluator(LearntEvaluator):
    """Moves the value of each leaf, and those of its moves with it, towards the result of playouts."""

    search_name = "tree search with a learnt evaluator and playouts"
    settings = TreeSettings(exploration=0.15, prior_visits=1.5, tolerance=0.2, doubt=0.1)

    def __init__(self, network: Network, playouts: Playouts, share: float) -> None:
        super().__init__(network)
        self._share, self._is_decisive, self.effort = share, playouts.is_decisive, playouts.effort

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        values, guesses, _ = super().appraise(leaves, parents, successors, budget)
        means, made = leaves.rollouts(self.effort, budget, decisive=self._is_decisive)
        self.playouts += made
        shifts = self._share * (means - values)
        return Appraisal(values + shifts, guesses + shifts[parents])
