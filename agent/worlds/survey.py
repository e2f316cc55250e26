"""Estimates the number of a game's histories from a few random matches (Knuth, 1975)."""

import numpy as np

from agent.moves import joint_counts, random_joint_moves
from ggp.batch import Batch
from ggp.budget import UNLIMITED, Budget

MIN_PROBES = 30
MAX_STEPS = 1_000


def seems_larger(start: Batch, histories: float, budget: Budget = UNLIMITED) -> bool:
    """Where long matches are rare, the estimate tends to be too small. Raises OutOfBudgetError."""
    probes, rng = max(MIN_PROBES, start.engine.width), np.random.default_rng(0)
    states, widths = start.take(np.zeros(probes, np.int64)), np.full(probes, 1 / probes)
    for _ in range(MAX_STEPS):
        view = states.view(budget)
        widths = widths * joint_counts(view)
        if (histories := histories - widths.sum()) < 0 or not len(going := np.flatnonzero(widths)):
            return bool(histories < 0)
        states, widths = states.successors(going, random_joint_moves(view, going, rng), budget)[0], widths[going]
    return True
