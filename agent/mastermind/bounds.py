"""Lower bounds on the total number of guesses for a set of codes, and the table that remembers them."""

from typing import NamedTuple

from ggp.arrays import Array
from ggp.bits import count_bits
from ggp.jit import helper

IMPOSSIBLE = 1 << 24
UNLIMITED = 64  # as a number of guesses left
KEY, VALUE, GUESS = range(3)  # columns of the memo; a guess of -1 marks the value as only a lower bound


class Problem(NamedTuple):
    """Codes are numbered in rising order."""

    outcomes: Array  # [code, code]: the score's number; 0 is the win
    digits: Array  # [code, peg]
    salts: Array  # [code]: a random key; a set's key is their XOR
    permutations: Array  # [permutation, peg]
    colors: int
    repeats: bool
    memo: Array
    seen: Array  # [guess]: a bit for each outcome that the last surveyed set can give


@helper
def ideal_total(codes: int, parts: int, branching: int, left: int) -> int:
    """The least total for codes in `parts` parts, if each later guess wins one and splits the rest ideally."""
    total = 0
    while codes > 0:
        if left <= 0 or parts <= 0:
            return IMPOSSIBLE
        total += codes
        codes -= parts
        parts *= branching
        left -= 1
    return total


@helper
def survey(problem: Problem, codes: Array) -> tuple[int, int]:
    """Fills `seen`. Returns the most parts, the win aside, that any guess makes, and the first such guess."""
    seen = problem.seen
    for guess in range(len(seen)):
        seen[guess] = 0
    for code in codes:
        row = problem.outcomes[code]
        for guess in range(len(seen)):
            seen[guess] |= 1 << row[guess]
    best = 0
    for guess in range(len(seen)):
        best = max(best, count_bits(seen[guess] & -2) << 16 | 0xFFFF - guess)
    return best >> 16, 0xFFFF - (best & 0xFFFF)


@helper
def recall(problem: Problem, codes: Array, left: int) -> int:
    """The set's row in the memo, filled with a first bound if it was not there."""
    key = min(left, UNLIMITED // 2)
    for code in codes:
        key ^= problem.salts[code]
    row = key & len(problem.memo) - 1
    entry = problem.memo[row]
    if entry[KEY] == key:
        return int(row)
    count = len(codes)
    branching, widest = survey(problem, codes)
    inside, best_inside = -1, 0
    for code in codes:
        if count_bits(problem.seen[code]) - 1 > inside:
            inside, best_inside = count_bits(problem.seen[code]) - 1, code
    by_inside = count + ideal_total(count - 1, inside, branching, left - 1)
    by_outside = count + ideal_total(count, branching, branching, left - 1)
    entry[KEY], entry[VALUE], entry[GUESS] = key, min(by_inside, by_outside), -1
    # Parts of one or two codes meet their bound.
    if by_inside <= by_outside and inside >= count - 2 and by_inside < IMPOSSIBLE:
        entry[GUESS] = best_inside
    elif by_outside <= by_inside and branching == count and by_outside < IMPOSSIBLE:
        entry[GUESS] = widest
    return int(row)
