"""A whole step of an environment in one kernel: the learners' moves, new starts, and play until the next choice.

Beside each block of worlds lies one of marks, with the planes that are numbered below.
"""

from typing import Any, NamedTuple

import numpy as np

from ggp.kernels.arrays import BOOL_1D, F64_2D, I64_1D, I64_2D, Array
from ggp.kernels.jit import helper, kernel
from ggp.reasoner.circuit.layout import LANES, WORDS
from ggp.reasoner.engine import MAX_MATCH_STEPS
from ggp.reasoner.lanes.memory import CircuitArrays, collect_goals, increment, seed_lanes
from ggp.reasoner.lanes.planes import Sections, advance_block, blend, count_block_goals, survey_block, write_wishes
from ggp.reasoner.lanes.vectors import has_any, load, splat, store, without

CLOCK_BITS = MAX_MATCH_STEPS.bit_length()  # the first planes count the steps, and overflow with the last one
# A world is ASKED if a learner has a choice, WAITING if it goes on without one, and FRESH in the step of its start.
REAL, OVERDUE, FORFEITED, ASKED, WAITING, FRESH, TERMINATED, TRUNCATED, OFFENDERS = range(CLOCK_BITS, CLOCK_BITS + 9)


class Conduct(NamedTuple):
    """How the episodes go, and what one call does."""

    max_steps: int
    is_learner: BOOL_1D  # [role]
    is_given: BOOL_1D  # [role]: its moves are passed; the others are drawn
    moving: int  # the plane of the worlds that move first
    restarts: bool  # those that the last call told to be over
    plays_on: bool  # at random, until no world is waiting


def new_marks(count: int, roles: int) -> Array:
    """For worlds that are all over."""
    marks = np.zeros((-(-count // LANES), OFFENDERS + roles, WORDS), np.int64)
    real = np.packbits(np.arange(len(marks) * LANES) < count, bitorder="little").view("<i8").reshape(-1, WORDS)
    marks[:, REAL] = marks[:, TERMINATED] = real
    return marks.reshape(len(marks), -1)


@helper
def _take_moves(
    sections: Sections, block: Array, mark: Array, first_moves: Array, conduct: Conduct, moves: Array, wish: Array
) -> Any:
    """Returns the worlds that move. What is not legal is drawn instead, unless a learner chose it."""
    lanes = load(mark, conduct.moving)
    for role in range(len(conduct.is_given)):
        first, size, is_legal = first_moves[role] + 2 * role, first_moves[role + 1] - first_moves[role], splat(0)
        if conduct.is_given[role]:
            write_wishes(wish, first, size, moves[role])
            for move in range(size):
                made = load(wish, first + 1 + move) & load(block, sections.legal + first_moves[role] + move)
                store(wish, first + 1 + move, made)
                is_legal = is_legal | made
        store(wish, first, without(splat(-1), is_legal))
        if conduct.is_learner[role]:
            wrong = without(load(block, sections.choosing + role), is_legal) & lanes
            store(mark, OFFENDERS + role, load(mark, OFFENDERS + role) | wrong)
            store(mark, FORFEITED, load(mark, FORFEITED) | wrong)
    return without(lanes, load(mark, FORFEITED))


@helper
def _restart(block: Array, mark: Array, start: Array, conduct: Conduct, lanes: Any) -> None:
    for plane in range(len(start) // WORDS):
        blend(block, plane, load(start, plane), lanes)
    for plane in range(len(mark) // WORDS):
        if plane != REAL:
            blend(mark, plane, splat(-(-conduct.max_steps >> plane & 1) if plane < CLOCK_BITS else 0), lanes)


@helper
def _sort(sections: Sections, block: Array, mark: Array, conduct: Conduct) -> None:
    over, choosing = load(block, sections.ended) | load(mark, FORFEITED), splat(0)
    for role in range(len(conduct.is_learner)):
        if conduct.is_learner[role]:
            choosing = choosing | load(block, sections.choosing + role)
    live = without(load(mark, REAL), over | load(mark, OVERDUE))
    told = without(load(mark, REAL), load(mark, FRESH))  # a match that is over at once still takes a step
    store(mark, ASKED, live & choosing)
    store(mark, WAITING, without(live, choosing))
    store(mark, TERMINATED, told & over)
    store(mark, TRUNCATED, without(told, over | live))


@kernel
def play(
    arrays: CircuitArrays,
    memory: I64_1D,
    sections: Sections,
    planes: I64_2D,
    start: I64_1D,
    first_moves: I64_1D,
    marks: I64_2D,
    conduct: Conduct,
    moves: I64_2D,
    seed: int,
    wish: I64_1D,
    places: I64_1D,
    goals: F64_2D,
) -> bool:
    """`moves` is by role and world, and `places` counts up to LANES. False if some role had no legal move."""
    seed_lanes(arrays, memory, seed)
    for number in range(len(planes)):
        block, mark, is_first = planes[number], marks[number], True
        wish[:] = 0
        lanes = _take_moves(sections, block, mark, first_moves, conduct, moves[:, number * LANES :], wish)
        while True:
            if has_any(advance_block(arrays, memory, sections, block, first_moves, wish, lanes)):
                return False
            store(mark, OVERDUE, load(mark, OVERDUE) | increment(mark, 0, CLOCK_BITS, lanes))
            if is_first and conduct.moving == ASKED:
                fresh = load(mark, TERMINATED) | load(mark, TRUNCATED) if conduct.restarts else splat(0)
                _restart(block, mark, start, conduct, fresh)
                store(mark, FRESH, fresh)
            survey_block(arrays, memory, sections, block)
            _sort(sections, block, mark, conduct)
            lanes = load(mark, WAITING)
            if not (conduct.plays_on and has_any(lanes)):
                break
            if is_first:
                wish[:], is_first = 0, False
                for role in range(len(conduct.is_given)):
                    store(wish, first_moves[role] + 2 * role, splat(-1))
        count_block_goals(arrays, memory, block, load(mark, TERMINATED))
        collect_goals(arrays, memory, 1, places, goals[number * LANES :])
    return True
