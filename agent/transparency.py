"""Finds out whether a game in GDL-II hides anything. If it does not, the methods for known states apply."""

import contextlib
import time
from typing import NamedTuple

import numpy as np

from agent.keys import distinct, hashes
from agent.memo import memo
from agent.moves import joint_counts, joint_moves, random_joint_moves
from ggp.arrays import Array
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError

SAMPLED_STEPS = 150
MAX_SECONDS = 1.0


class HiddenMoveError(TooLargeError):
    """A method for known states met a step after which some player cannot tell the state."""


class StepCheck(NamedTuple):
    is_revealing: bool
    tried_all: bool
    following: Batch


def reveals(parents: Array, joint: Array, following: Batch, percepts: Array, budget: Budget) -> bool:
    """Whether, among these steps, each player's own move and percepts tell it the next state, if the match goes on."""
    states = hashes(following.rows)

    def tells(role: int, steps: Array | slice) -> bool:
        alike, firsts = distinct(hashes(parents[steps], joint[steps, role], percepts[steps, role]))
        return bool((states[steps] == states[steps][firsts][alike]).all())

    doubted = [role for role in following.sheet.players if not tells(role, slice(None))]
    if not doubted:
        return True
    going_on = ~following.view(budget, moves=False).ended
    return all(tells(role, going_on) for role in doubted)


def check_step(state: Batch, limit: int, budget: Budget) -> StepCheck:
    """Tries every joint move in one state, or `limit` random ones if there are more."""
    view = state.view()
    sizes = joint_counts(view)
    if tried_all := bool(sizes[0] <= limit):
        parents, joint = joint_moves(view, sizes)
    else:
        parents = np.zeros(limit, np.int64)
        joint = random_joint_moves(view, parents, state.rng)
    following, percepts = state.successors(parents, joint, budget, percepts=True)
    return StepCheck(reveals(parents, joint, following, percepts, budget), tried_all, following)


def seems_transparent(start: Batch) -> bool:
    """A first guess, from a few random matches. False is certain, but True is not."""
    known, key = memo(start), ("transparent", start.rows.tobytes())
    if key not in known:
        known[key] = _is_sample_transparent(Batch(start.engine, start.rows, np.random.default_rng(0)))
    return bool(known[key])


def _is_sample_transparent(start: Batch) -> bool:
    state, budget = start, Budget.until(time.monotonic() + MAX_SECONDS)
    with contextlib.suppress(OutOfBudgetError):
        for _ in range(SAMPLED_STEPS):
            is_revealing, _, following = check_step(state, 16 + start.engine.width, budget)
            if not is_revealing:
                return False
            state = following[start.rng.integers(len(following))] if len(following) else start
    return True


def hides(start: Batch) -> bool:
    return start.sheet.is_gdl2 and not seems_transparent(start)
