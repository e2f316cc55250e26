"""What tree search asks of a way to value its leaves, and the way that needs no knowledge: playouts."""

from abc import ABC, abstractmethod

import numpy as np

from agent.memo import memo
from ggp.arrays import Array
from ggp.batch import Batch
from ggp.budget import Budget

MIN_DECISIVE_PRECISION = 0.2
PLAYOUT_SHARE = 0.55  # of the search's time; the number of playouts for a leaf follows from it


class Evaluator(ABC):
    """Each thread of a search works with a shallow copy."""

    search_name = "tree search"
    effort = 1  # the units of work that one leaf costs
    noise = 1.0  # search explores so many times as much as usual
    playouts = 0  # made so far

    @abstractmethod
    def values(self, states: Batch, budget: Budget) -> Array:
        """float [state, role]: the expected goals."""

    def gains(self, states: Batch, parents: Array, following: Batch) -> Array:
        """float [successor, role]: how much better it seems than its parent. With no rows, the search learns that."""
        return np.zeros((0, len(states.sheet.roles)))

    def tune(self, share: float) -> None:  # noqa: B027
        """Is told what share of the search's time it has lately taken."""


class Playouts(Evaluator):
    """Decisive playouts take a win and avoid a loss, where moves that look like wins do tend to end the match."""

    def __init__(self, start: Batch) -> None:
        if "win precision" not in (known := memo(start)):
            known["win precision"] = start.engine.win_precision()
        self.is_decisive = known["win precision"] >= MIN_DECISIVE_PRECISION
        self._width = start.engine.width
        self.effort = max(1, self._width // 32)
        self.noise = 2.0 if self.effort == 1 else 1.0

    def values(self, states: Batch, budget: Budget) -> Array:
        means, made = states.rollouts(self.effort, budget, decisive=self.is_decisive)
        self.playouts += made
        return means

    def tune(self, share: float) -> None:
        excess = share / max(1 - share, 1e-9) * (1 - PLAYOUT_SHARE) / PLAYOUT_SHARE
        self.effort = min(max(round(self.effort / np.clip(excess, 0.5, 2) ** 0.5), 2), -(-self._width // 2))
