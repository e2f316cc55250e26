"""What tree search asks of a way to value its leaves, and the ways that need no knowledge: playouts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from agent.memo import memo
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import GROUP, NO_TRACES, Traces

MIN_DECISIVE_PRECISION = 0.2
PLAYOUT_SHARE = 0.55  # of the search's time; the number of playouts for a leaf follows from it


@dataclass(frozen=True)
class TreeSettings:
    """How far the search trusts an evaluator. Values run from 0 to 1."""

    exploration: float = 0.3
    spread: float = 0.0  # in the long run, a move this much worse than another gets about a third as many visits
    prior_visits: float = 2.0  # the weight of the guess at a move's value
    tolerance: float = 0.4  # a move this much worse than the best does not count in its node's value
    doubt: float = 0.25  # taken off a move's value after one visit, in finding the best; less with more visits
    learning_rate: float = 0.002  # of the guesses, where the evaluator makes none


class Appraisal(NamedTuple):
    values: Array  # [leaf, role]: the expected goals
    guesses: Array = np.zeros((0, 0))  # [successor, role], likewise
    traces: Traces = NO_TRACES


class Evaluator(ABC):
    """Each thread of a search works with a shallow copy."""

    search_name = "tree search"
    settings = TreeSettings()
    effort = 1  # the units of work that one leaf costs
    playouts = 0  # made so far

    @abstractmethod
    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        """Each successor follows the leaf that `parents` names."""

    def values(self, states: Batch, budget: Budget) -> Array:
        return self.appraise(states, np.zeros(0, np.int64), states.take(slice(0)), budget).values

    def tune(self, share: float) -> None:  # noqa: B027
        """Is told what share of the search's time it has lately taken."""


def _likes_decisive(start: Batch) -> bool:
    """Decisive playouts take a win and avoid a loss. They pay where moves that look like wins tend to end the match."""
    if "win precision" not in (known := memo(start)):
        known["win precision"] = start.engine.win_precision()
    return bool(known["win precision"] >= MIN_DECISIVE_PRECISION)


class Playouts(Evaluator):
    def __init__(self, start: Batch) -> None:
        self.is_decisive, self._width = _likes_decisive(start), start.engine.width
        self.effort = max(1, self._width // 32)
        if self.effort == 1:
            self.settings = replace(self.settings, exploration=2 * self.settings.exploration)

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        means, made = leaves.rollouts(self.effort, budget, decisive=self.is_decisive)
        self.playouts += made
        return Appraisal(means)

    def tune(self, share: float) -> None:
        excess = share / max(1 - share, 1e-9) * (1 - PLAYOUT_SHARE) / PLAYOUT_SHARE
        self.effort = min(max(round(self.effort / np.clip(excess, 0.5, 2) ** 0.5), 2), -(-self._width // 2))


class TracedPlayouts(Evaluator):
    """Playouts that also tell which moves they made, for RAVE. They need a circuit."""

    search_name = "tree search with RAVE"
    settings = TreeSettings(exploration=0.15, prior_visits=10.0)
    effort = GROUP

    def __init__(self, start: Batch) -> None:
        self._is_decisive = _likes_decisive(start)

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        means, traces = leaves.engine.traced_rollouts(leaves.rows, leaves.rng, budget, self._is_decisive)
        self.playouts += GROUP * len(traces.surprises)
        return Appraisal(means, traces=traces)
