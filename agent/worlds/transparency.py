"""Finds out whether a game in GDL-II hides anything. If it does not, the methods for known states apply."""

import contextlib
import math

import numpy as np

from agent.settings import Settings
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.kernels.arrays import Array
from ggp.kernels.keys import determines, hashes

SAMPLED_STEPS = 150
MAX_SECONDS, LATER_SECONDS = 1.0, 0.05  # for the first call, and for each that goes on with its work


class HiddenMoveError(TooLargeError):
    """A method for known states met a step after which some player cannot tell the state."""


def reveals(parents: Array, joint: Array, following: Batch, percepts: Array, budget: Budget) -> bool:
    """Whether, among these steps, each player's own move and percepts tell it the next state, if the match goes on."""
    states = hashes(following.rows)

    def tells(role: int, steps: Array | slice) -> bool:
        return determines(hashes(parents[steps], joint[steps, role], percepts[steps, role]), states[steps])

    doubted = [role for role in following.sheet.players if not tells(role, slice(None))]
    if not doubted:
        return True
    going_on = ~following.view(budget, moves=False).ended
    return all(tells(role, going_on) for role in doubted)


def check_step(state: Batch, limit: int, budget: Budget) -> tuple[bool, bool, Batch]:
    """Whether one state's joint moves reveal the next, whether all were tried and not just `limit`, and the results."""
    view = state.view()
    sizes = view.joint_counts()
    if tried_all := bool(sizes[0] <= limit):
        parents, joint = view.joint_moves(sizes)
    else:
        parents = np.zeros(limit, np.int64)
        joint = view.random_moves(parents, state.rng)
    following, percepts = state.successors(parents, joint, budget, percepts=True)
    return reveals(parents, joint, following, percepts, budget), tried_all, following


def hides(start: Batch, settings: Settings) -> bool:
    """A first guess, from a few random matches. True is the safe answer, so it is also that of a guess cut short."""
    known, key = start.memo(), ("hides", start.rows.tobytes())
    if key not in known:
        walk = known.setdefault((*key, "walk"), [start.rows])
        seconds = math.inf if settings.is_counted else MAX_SECONDS if len(walk) == 1 else LATER_SECONDS
        with contextlib.suppress(OutOfBudgetError):
            known[key] = _sample_hides(start, walk, seconds)
    return bool(known.get(key, True))


def _sample_hides(start: Batch, walk: list[Array], seconds: float) -> bool:
    """`walk` has the states so far, and so the next call goes on where the time ran out."""
    budget = None
    while len(walk) <= SAMPLED_STEPS:
        state = start.with_rows(walk[-1], np.random.default_rng(len(walk)))
        is_revealing, _, following = check_step(state, 16 + start.width, budget or Budget.of(max(seconds, MAX_SECONDS)))
        if not is_revealing:
            return True
        walk.append(following[state.rng.integers(len(following))].rows if len(following) else start.rows)
        (budget := budget or Budget.of(seconds)).check()  # the first step may compile kernels
    return False
