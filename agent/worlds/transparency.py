"""Finds out whether a game in GDL-II hides anything. If it does not, the methods for known states apply."""

import contextlib
import time
from typing import NamedTuple

import numpy as np

from agent.memo import memo
from agent.moves import joint_counts, joint_moves, random_joint_moves
from agent.worlds.keys import distinct, hashes
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.kernels.arrays import Array

SAMPLED_STEPS = 150
MAX_SECONDS, LATER_SECONDS = 1.0, 0.05  # for the first call, and for each that goes on with its work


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
    """A first guess, from a few random matches. False is the safe answer, so it is also that of a guess cut short."""
    known, key = memo(start), ("transparent", start.rows.tobytes())
    if key not in known:
        with contextlib.suppress(OutOfBudgetError):
            known[key] = _is_sample_transparent(start, known.setdefault((*key, "walk"), [start.rows]))
    return bool(known.get(key))


def _is_sample_transparent(start: Batch, walk: list[Array]) -> bool:
    """`walk` has the states so far, and so the next call goes on where the time ran out."""
    budget, seconds = None, MAX_SECONDS if len(walk) == 1 else LATER_SECONDS
    while len(walk) <= SAMPLED_STEPS:
        state = Batch(start.engine, walk[-1], np.random.default_rng(len(walk)))
        is_revealing, _, following = check_step(
            state, 16 + start.engine.width, budget or Budget.until(time.monotonic() + MAX_SECONDS)
        )
        if not is_revealing:
            return False
        walk.append(following[state.rng.integers(len(following))].rows if len(following) else start.rows)
        (budget := budget or Budget.until(time.monotonic() + seconds)).check()  # the first step may compile kernels
    return True


def hides(start: Batch) -> bool:
    return start.sheet.is_gdl2 and not seems_transparent(start)
