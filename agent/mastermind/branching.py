"""Branch and bound over guesses, on an explicit stack so that it can pause for progress and Ctrl-C."""

from typing import Annotated, NamedTuple

import numpy as np

from agent.mastermind.bounds import (
    GUESS,
    GUESS_BITS,
    GUESS_MASK,
    IMPOSSIBLE,
    UNLIMITED,
    VALUE,
    Problem,
    ideal_total,
    recall,
    survey,
)
from agent.mastermind.symmetry import is_lowest, narrow
from ggp.kernels.arrays import I64_1D, I64_2D, I64_3D, U32_2D, Array
from ggp.kernels.bits import count_bits
from ggp.kernels.jit import helper, kernel

MAX_LEVELS = UNLIMITED + 2
ESTIMATE_UNIT = 256  # estimates are whole numbers, of which this many make one guess
FRAME = np.dtype(
    [
        (name, np.int64)
        for name in (
            "first",  # its codes are sets[level, first : first + count]
            "count",
            "left",  # guesses
            "best",  # only totals below this matter
            "best_guess",
            "branching",
            "candidates",  # -1 until they are listed
            "dropped",  # the least lower bound of a guess that was left off that list
            "tried",
            "total",  # a lower bound for the guess being tried
            "parts",  # of that guess, that are still to be solved
            "symmetries",
        )
    ]
)
FIRST, COUNT, BOUND = range(3)


class Stack(NamedTuple):
    frames: Annotated[Array, FRAME, 1]
    sets: U32_2D  # [level, code]
    candidates: I64_2D  # [level, place]: a rank, packed over a guess; each list has as many places as it may hold
    estimates: I64_1D  # [number of codes]: their likely total, to rank guesses by; if empty, they go by lower bounds
    margin: float  # guesses for each code; a guess that is estimated to cost that much more than the best is dropped
    gaps: I64_1D  # [1]: how often a dropped guess might have been better, which spoils the proof
    parts: I64_3D  # [level, part, column]
    groups: I64_3D  # [level, symmetry, column]
    sizes: I64_1D  # [outcome]


@helper
def _count_parts(problem: Problem, sizes: Array, codes: Array, guess: int) -> None:
    for outcome in range(len(sizes)):
        sizes[outcome] = 0
    for code in codes:
        sizes[problem.outcomes[code, guess]] += 1


@helper
def _lower_bound(sizes: Array, count: int, branching: int, left: int) -> int:
    bound = count
    for outcome in range(1, len(sizes)):
        bound += ideal_total(sizes[outcome], 1, branching, left)
    return bound


@helper
def _insert(listed: Array, count: int, candidate: int) -> int:
    """Keeps the list sorted. If it is full, the last one falls off. Returns the new length."""
    place = count
    while place and listed[place - 1] > candidate:
        if place < len(listed):
            listed[place] = listed[place - 1]
        place -= 1
    if place < len(listed):
        listed[place] = candidate
    return min(count + 1, len(listed))


@helper
def _list_candidates(problem: Problem, stack: Stack, level: int, codes: Array) -> None:
    frame, listed = stack.frames[level], stack.candidates[level]
    branching, _ = survey(problem, codes)
    absent = (1 << problem.colors) - 1 if problem.repeats else 0
    for code in codes:
        for digit in problem.digits[problem.as_guess[code]]:
            absent &= ~(1 << digit)
    absent &= absent - 1
    count, offered, least, left = 0, 0, IMPOSSIBLE, frame.left - 1
    for guess in range(len(problem.seen)):
        wins, parts = problem.seen[guess] & 1, count_bits(problem.seen[guess] & -2)
        if wins + parts < 2 or len(codes) + ideal_total(len(codes) - wins, parts, branching, left) >= frame.best:
            continue
        if not is_lowest(problem, stack.groups[level, : frame.symmetries], guess, absent):
            continue
        _count_parts(problem, stack.sizes, codes, guess)
        rank = bound = _lower_bound(stack.sizes, len(codes), branching, left)
        if bound >= frame.best:
            continue
        if len(stack.estimates):
            rank = 0
            for outcome in range(1, len(stack.sizes)):
                rank += stack.estimates[stack.sizes[outcome]]
        count = _insert(listed, count, rank << GUESS_BITS | guess)
        offered, least = offered + 1, min(least, bound)
    if len(stack.estimates):
        while count and listed[count - 1] - listed[0] >> GUESS_BITS > ESTIMATE_UNIT * (2 + stack.margin * len(codes)):
            count -= 1
    elif count:
        least = listed[count - 1] >> GUESS_BITS
    frame.dropped = least if offered > count else IMPOSSIBLE
    frame.branching, frame.candidates, frame.tried, frame.parts = branching, count, 0, 0


@helper
def _has_candidate(stack: Stack, level: int) -> bool:
    frame = stack.frames[level]
    if frame.tried == frame.candidates:
        return False
    return len(stack.estimates) > 0 or bool(stack.candidates[level, frame.tried] >> GUESS_BITS < frame.best)


@helper
def _try_guess(problem: Problem, stack: Stack, level: int, codes: Array) -> None:
    """Splits the codes by the next candidate, and tightens its bound with what is known of each part."""
    frame, sizes, parts, below = stack.frames[level], stack.sizes, stack.parts[level], stack.sets[level + 1]
    guess, left = stack.candidates[level, frame.tried] & GUESS_MASK, frame.left - 1
    _count_parts(problem, sizes, codes, guess)
    frame.tried, frame.total, frame.parts = frame.tried + 1, _lower_bound(sizes, len(codes), frame.branching, left), 0
    if frame.total >= frame.best:
        return
    end, count = 0, 0
    for outcome in range(len(sizes)):
        size, sizes[outcome] = sizes[outcome], end
        if outcome and size > 2:
            place = count
            while place and parts[place - 1, COUNT] < size:
                parts[place, FIRST], parts[place, COUNT] = parts[place - 1, FIRST], parts[place - 1, COUNT]
                place -= 1
            parts[place, FIRST], parts[place, COUNT] = end, size
            count += 1
        end += size
    for code in codes:
        below[sizes[problem.outcomes[code, guess]]] = code
        sizes[problem.outcomes[code, guess]] += 1
    for part in range(count):
        first, size = parts[part, FIRST], parts[part, COUNT]
        entry = problem.memo[recall(problem, below[first : first + size], left)]
        frame.total += entry[VALUE] - ideal_total(size, 1, frame.branching, left)
        if frame.total >= frame.best:
            return
        if entry[GUESS] < 0:
            open_part = parts[frame.parts]
            open_part[FIRST], open_part[COUNT], open_part[BOUND] = first, size, entry[VALUE]
            frame.parts += 1
    if frame.parts:
        group = stack.groups[level, : frame.symmetries]
        stack.frames[level + 1].symmetries = narrow(problem, group, problem.digits[guess], stack.groups[level + 1])


@kernel
def search(problem: Problem, stack: Stack, level: int, work: int) -> int:
    """Goes on from a level for about `work` guesses. Returns the level, or -1 when frame 0 has its answer."""
    while work > 0:
        frame = stack.frames[level]
        codes = stack.sets[level, frame.first : frame.first + frame.count]
        if frame.candidates < 0:
            if level == 0:
                entry = problem.memo[recall(problem, codes, frame.left)]
                if entry[GUESS] >= 0:
                    frame.best, frame.best_guess = entry[VALUE], entry[GUESS]
                    return -1
            _list_candidates(problem, stack, level, codes)
        elif frame.total < frame.best and frame.parts:
            part, child = stack.parts[level, frame.parts - 1], stack.frames[level + 1]
            child.first, child.count, child.left = part[FIRST], part[COUNT], frame.left - 1
            child.best, child.best_guess, child.candidates = frame.best - frame.total + part[BOUND], -1, -1
            level += 1
            continue
        elif frame.total < frame.best:
            frame.best, frame.best_guess = frame.total, stack.candidates[level, frame.tried - 1] & GUESS_MASK
        if _has_candidate(stack, level):
            _try_guess(problem, stack, level, codes)
            work -= 1
            continue
        stack.gaps[0] += frame.dropped < frame.best
        entry = problem.memo[recall(problem, codes, frame.left)]
        if frame.best_guess >= 0 or (entry[GUESS] < 0 and entry[VALUE] < frame.best):
            entry[VALUE], entry[GUESS] = frame.best, frame.best_guess
        if level == 0:
            return -1
        level -= 1
        parent = stack.frames[level]
        parent.parts -= 1
        parent.total += frame.best - stack.parts[level, parent.parts, BOUND]
    return level
