"""Lower bounds on the total number of guesses for a set of codes, and the table that remembers them."""

from typing import NamedTuple

from ggp.kernels.arrays import I8_2D, I64_1D, I64_2D, U8_2D, Array
from ggp.kernels.bits import count_bits
from ggp.kernels.jit import helper

IMPOSSIBLE = 1 << 24
UNLIMITED = 64  # as a number of guesses left
FEW = 20  # codes; a larger set is hardly ever told apart by one guess
MANY = 50
GUESS_BITS = 20  # a guess is packed below the number that it is sorted by
GUESS_MASK = (1 << GUESS_BITS) - 1
KEY, VALUE, GUESS = range(3)  # columns of the memo; a guess of -1 marks the value as only a lower bound


class Problem(NamedTuple):
    """The codes that may be the secret, and the guesses, which include them. Each are numbered in rising order."""

    outcomes: U8_2D  # [code, guess]: the score's number; 0 is the win
    as_guess: I64_1D  # [code]: its number among the guesses
    digits: I8_2D  # [guess, peg]
    salts: I64_1D  # [code]: a random key; a set's key is their XOR
    permutations: I64_2D  # [permutation, peg]
    colors: int
    repeats: bool
    memo: I64_2D
    seen: I64_1D  # [guess]: a bit for each outcome that the last surveyed set can give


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
        best = max(best, count_bits(seen[guess] & -2) << GUESS_BITS | GUESS_MASK - guess)
    return best >> GUESS_BITS, GUESS_MASK - (best & GUESS_MASK)


@helper
def _widest_inside(problem: Problem, codes: Array) -> tuple[int, int]:
    """The most parts, the win aside, that one of the codes makes of them, and the first such guess."""
    most, widest = -1, 0
    for own in codes:
        guess, seen = problem.as_guess[own], 0
        for code in codes:
            seen |= 1 << problem.outcomes[code, guess]
        if count_bits(seen) - 1 > most:
            most, widest = count_bits(seen) - 1, guess
    return most, widest


@helper
def recall(problem: Problem, codes: Array, left: int) -> int:
    """The set's row in the memo, filled with a first bound if it was not there."""
    key = min(left, UNLIMITED // 2)
    for code in codes:
        key ^= problem.salts[code]
    # Large sets are few and dear, so they have half of the memo, where small ones cannot push them out.
    row = (key & len(problem.memo) - 2) + (len(codes) > MANY)
    entry = problem.memo[row]
    if entry[KEY] == key:
        return int(row)
    count = len(codes)
    entry[KEY] = key
    if count <= FEW:
        # If a code splits the others into parts of one, and at most one of two, no guess does better.
        inside, guess = _widest_inside(problem, codes)
        total = count + ideal_total(count - 1, inside, inside, left - 1)
        if inside >= count - 2 and total < IMPOSSIBLE:
            entry[VALUE], entry[GUESS] = total, guess
            return int(row)
    branching, widest = survey(problem, codes)
    inside = 0
    for code in codes:
        inside = max(inside, count_bits(problem.seen[problem.as_guess[code]]) - 1)
    by_inside = count + ideal_total(count - 1, inside, branching, left - 1)
    by_outside = count + ideal_total(count, branching, branching, left - 1)
    entry[VALUE], entry[GUESS] = min(by_inside, by_outside), -1
    if by_outside <= by_inside and branching == count and by_outside < IMPOSSIBLE:  # it tells all codes apart
        entry[GUESS] = widest
    return int(row)
