"""Short cuts that search takes from the engine's analysis of the goals."""

import numpy as np

from ggp.batch import Batch
from ggp.budget import Budget
from ggp.kernels.arrays import F64_2D, I8_1D, I64_1D, Array
from ggp.kernels.jit import helper, kernel

# Roles with something to gain together can be stuck at an even mix, so regret matching starts this far from one.
TILT = 0.1


def ceiling(batch: Batch, role: int, step: int) -> float:
    """No match that ends at or after the step gives the role more."""
    ceilings = batch.goal_analysis.ceilings
    return float(ceilings[min(step, len(ceilings) - 1), role])


def ideals(batch: Batch, *, are_proof: bool = True) -> Array:
    """[mover, role]. Nothing beats an outcome that gives the mover at least this, and each other role at most this.

    A mover's highest goal alone is no proof: between equals it picks what is worst for the others.
    """
    goals, chance = batch.goal_analysis, batch.sheet.chance
    found: Array = goals.rival_floors.copy() if are_proof else np.full_like(goals.rival_floors, np.inf)
    # A role that can only lose looks for the longest loss.
    np.fill_diagonal(found, np.where(goals.ceilings[0] > goals.floor, goals.ceilings[0], np.inf))
    if chance is not None:
        found[:, chance] = np.inf
    return found


@helper
def is_ideal(ideals: Array, mover: int, outcomes: Array, row: int) -> bool:
    found = True
    for role in range(outcomes.shape[1]):
        own, ideal = outcomes[row, role], ideals[mover, role]
        found &= own >= ideal if role == mover else own <= ideal
    return found


def settle(states: Batch, ideals: Array, budget: Budget) -> tuple[Array, Array]:
    """Finds the states that have ended, and those in which the one role with a choice can win at once.

    Gives 1 for the former, 2 for the latter and 0 for all others, and the goals.
    """
    ended, goals, _, _ = states.view(budget, moves=False)
    movers, reached = states.try_wins()
    settled = ended.astype(np.int8)
    _take_wins(ideals, movers, reached, settled, goals)
    return settled, goals


@kernel
def _take_wins(ideals: F64_2D, movers: I64_1D, reached: F64_2D, settled: I8_1D, goals: F64_2D) -> None:
    for state in range(len(settled)):
        mover = movers[state]  # goals of 0 may stand for a match that goes on
        if not settled[state] and reached[state, mover] > 0 and is_ideal(ideals, mover, reached, state):
            settled[state] = 2
            for role in range(goals.shape[1]):
                goals[state, role] = reached[state, role]
