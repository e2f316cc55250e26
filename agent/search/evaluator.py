"""What tree search asks of a way to value its leaves, and the ways that need no knowledge: playouts."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from agent.settings import Settings, TreeSettings
from ggp.batch import GROUP, NO_TRACES, Batch, Traces, View
from ggp.budget import Budget
from ggp.kernels.arrays import Array


class Appraisal(NamedTuple):
    values: Array  # [leaf, role]: the expected goals
    guesses: Array = np.zeros((0, 0))  # [successor, role], likewise
    traces: Traces = NO_TRACES


class Evaluator(ABC):
    """Each thread of a search works with a shallow copy."""

    label = ""  # follows the name of the method that uses it
    is_learnt = False
    trust = TreeSettings()
    lasting_visits = 0.0  # the weight that a move's first value still has in the final choice
    effort = 1  # the units of work that one leaf costs
    playouts = 0  # made so far

    @abstractmethod
    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        """Each successor follows the leaf that `parents` names."""

    def rank(self, leaves: Batch, view: View, most: int, budget: Budget) -> Array:
        """With a policy, brings the `most` best moves to the front of the view's lists, and guesses the gains."""
        return np.zeros(0, np.float32)

    def values(self, states: Batch, budget: Budget) -> Array:
        return self.appraise(states, np.zeros(0, np.int64), states.take(slice(0)), budget).values

    def tune(self, share: float) -> None:  # noqa: B027
        """By the clock, it is told what share of the search's time it has lately taken."""

    def fit(self, work: float) -> None:  # noqa: B027
        """By count, it is told the work that one move has."""


class Playouts(Evaluator):
    def __init__(self, start: Batch, settings: Settings) -> None:
        self._settings, self._width, self.trust = settings, start.width, settings.playout_tree
        self.effort = max(1, start.width // 32)
        if self.effort == 1:
            self.trust = self.trust._replace(exploration=2 * self.trust.exploration)

    def is_decisive(self, states: Batch) -> bool:
        """Such playouts take a win and avoid a loss. They pay where moves that look like wins tend to end the match."""
        return states.win_precision() >= self._settings.decisive_precision

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        means, made = leaves.rollouts(self.effort, budget, decisive=self.is_decisive(leaves))
        self.playouts += made
        return Appraisal(means)

    def tune(self, share: float) -> None:
        excess = share / max(1 - share, 1e-9) * (1 / self._settings.playout_share - 1)
        self.effort = min(max(round(self.effort / np.clip(excess, 0.5, 2) ** 0.5), 2), -(-self._width // 2))

    def fit(self, work: float) -> None:
        """A small count must still buy a leaf for each move."""
        self.effort = max(1, min(math.isqrt(int(max(work, 0))) // 3, self._width // 32))


class TracedPlayouts(Playouts):
    """Playouts that also tell which moves they made, for RAVE. They need a circuit, and come in groups of one size."""

    label = " with RAVE"
    tune, fit = Evaluator.tune, Evaluator.fit

    def __init__(self, start: Batch, settings: Settings) -> None:
        super().__init__(start, settings)
        self.trust, self.effort = settings.rave_tree, GROUP

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        means, traces = leaves.traced_rollouts(budget, decisive=self.is_decisive(leaves))
        self.playouts += GROUP * len(traces.surprises)
        return Appraisal(means, traces=traces)
