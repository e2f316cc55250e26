"""Branch and bound over guesses, on an explicit stack so that it can pause for progress and Ctrl-C."""

from typing import NamedTuple

import numpy as np

from agent.mastermind.bounds import GUESS, VALUE, Problem, ideal_total, recall, survey
from agent.mastermind.symmetry import is_lowest, narrow
from ggp.arrays import Array
from ggp.bits import count_bits
from ggp.jit import helper, kernel

MAX_LEVELS = 24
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
            "tried",
            "total",  # a lower bound for the guess being tried
            "parts",  # of that guess, that are still to be solved
            "symmetries",
        )
    ]
)
FIRST, COUNT, BOUND = range(3)


class Stack(NamedTuple):
    frames: Array
    sets: Array  # [level, code]
    candidates: Array  # [level, place]: a lower bound, shifted up 16 bits, over a guess
    parts: Array  # [level, part, column]
    groups: Array  # [level, symmetry, column]
    sizes: Array  # [outcome]


@helper
def _count_parts(problem: Problem, sizes: Array, codes: Array, guess: int) -> None:
    for outcome in range(len(sizes)):
        sizes[outcome] = 0
    for code in codes:
        sizes[problem.outcomes[guess, code]] += 1


@helper
def _list_candidates(problem: Problem, stack: Stack, level: int, codes: Array) -> None:
    frame, listed = stack.frames[level], stack.candidates[level]
    branching, _ = survey(problem, codes)
    absent = (1 << problem.colors) - 1 if problem.repeats else 0
    for code in codes:
        for digit in problem.digits[code]:
            absent &= ~(1 << digit)
    absent &= absent - 1
    count, left = 0, frame.left - 1
    for guess in range(len(problem.seen)):
        wins, parts = problem.seen[guess] & 1, count_bits(problem.seen[guess] & -2)
        if wins + parts < 2 or len(codes) + ideal_total(len(codes) - wins, parts, branching, left) >= frame.best:
            continue
        if not is_lowest(problem, stack.groups[level, : frame.symmetries], guess, absent):
            continue
        _count_parts(problem, stack.sizes, codes, guess)
        bound = len(codes)
        for outcome in range(1, len(stack.sizes)):
            bound += ideal_total(stack.sizes[outcome], 1, branching, left)
        if bound < frame.best:
            place = count
            while place and listed[place - 1] > bound << 16 | guess:
                listed[place] = listed[place - 1]
                place -= 1
            listed[place] = bound << 16 | guess
            count += 1
    frame.branching, frame.candidates, frame.tried, frame.parts = branching, count, 0, 0


@helper
def _try_guess(problem: Problem, stack: Stack, level: int, codes: Array) -> None:
    """Splits the codes by the next candidate, and tightens its bound with what is known of each part."""
    frame, sizes, parts, below = stack.frames[level], stack.sizes, stack.parts[level], stack.sets[level + 1]
    candidate = stack.candidates[level, frame.tried]
    guess, left = candidate & 0xFFFF, frame.left - 1
    frame.tried, frame.total, frame.parts = frame.tried + 1, candidate >> 16, 0
    _count_parts(problem, sizes, codes, guess)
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
        below[sizes[problem.outcomes[guess, code]]] = code
        sizes[problem.outcomes[guess, code]] += 1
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
        stack.frames[level + 1].symmetries = narrow(problem, group, guess, stack.groups[level + 1])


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
            frame.best, frame.best_guess = frame.total, stack.candidates[level, frame.tried - 1] & 0xFFFF
        if frame.tried < frame.candidates and stack.candidates[level, frame.tried] >> 16 < frame.best:
            _try_guess(problem, stack, level, codes)
            work -= 1
            continue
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
