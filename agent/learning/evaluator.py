"""The network as tree search's evaluator."""

from agent.learning.network import Network, state_values, successor_values
from agent.search.evaluator import Evaluator
from ggp.arrays import Array
from ggp.batch import Batch
from ggp.budget import Budget


class LearntEvaluator(Evaluator):
    """It values the leaves, and gives each of their moves its first value."""

    search_name = "tree search with a learnt evaluator"
    noise = 0.5

    def __init__(self, network: Network) -> None:
        self._network = network

    def values(self, states: Batch, budget: Budget) -> Array:
        return state_values(self._network, states.rows, len(states.sheet.roles))

    def gains(self, states: Batch, parents: Array, following: Batch) -> Array:
        roles = len(states.sheet.roles)
        gains = successor_values(self._network, states.rows, parents, following.rows, roles)
        gains -= state_values(self._network, states.rows, roles).take(parents, axis=0)
        return gains
