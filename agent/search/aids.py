"""Short cuts that search takes from the engine's analysis of the goals."""

import numpy as np

from ggp.arrays import Array
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.jit import kernel

# Roles with something to gain together can be stuck at an even mix, so regret matching starts this far from one.
TILT = 0.1


def ceiling(batch: Batch, role: int, step: int) -> float:
    """No match that ends at or after the step gives the role more."""
    ceilings = batch.engine.goal_analysis.ceilings
    return float(ceilings[min(step, len(ceilings) - 1), role])


def settle(states: Batch, budget: Budget) -> tuple[Array, Array]:
    """Finds the states that have ended, and those in which the one role with a choice can win at once.

    Gives 1 for the former, 2 for the latter and 0 for all others, and the goals.
    """
    ended, goals, _, _ = states.view(budget, moves=False)
    movers, reached = states.engine.try_wins(states.rows, states.rng)
    settled = ended.astype(np.int8)
    _take_wins(states.engine.goal_analysis.ceilings[0], movers, reached, settled, goals)
    return settled, goals


@kernel
def _take_wins(best: Array, movers: Array, reached: Array, settled: Array, goals: Array) -> None:
    for state in range(len(settled)):
        if not settled[state] and 0 < best[movers[state]] <= reached[state, movers[state]]:
            settled[state] = 2
            for role in range(goals.shape[1]):
                goals[state, role] = reached[state, role]
