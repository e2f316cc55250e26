"""Scores many codes against many guesses for the solver, a whole row at a time."""

import numpy as np

from agent.mastermind.codes import Space
from ggp.kernels.arrays import I64_1D, U8_2D, Array
from ggp.kernels.jit import kernel

PADDING = 64  # rows that lie a power of two apart would crowd each other out of the processor's cache


def outcome_number(pegs: int, score: int) -> int:
    """Numbers the scores from 0 for the win, in falling order."""
    placed, present = divmod(score, 10)
    missing = pegs - placed
    return missing * (missing + 3) // 2 - present


@kernel
def _fill(digits: U8_2D, counts: U8_2D, as_guess: I64_1D, outcomes: U8_2D) -> None:
    """`digits` is [peg, guess] and `counts` is [colour, guess]. It works out `outcome_number` in place."""
    pegs, guesses = digits.shape
    for code in range(len(as_guess)):
        own, row = as_guess[code], outcomes[code]
        for peg in range(pegs):
            digit, others = digits[peg, own], digits[peg]
            for guess in range(guesses):
                row[guess] += others[guess] != digit
        for guess in range(guesses):
            missing = row[guess]
            row[guess] = (missing * (missing + 1) >> 1) + pegs
        for color in range(len(counts)):
            count, others = counts[color, own], counts[color]
            if count:
                for guess in range(guesses):
                    row[guess] -= min(others[guess], count)


def tabulate(space: Space, digits: Array, as_guess: Array) -> Array:
    """[code, guess]: the score's number. `digits` is [guess, peg], and the codes are guesses `as_guess`."""
    counts = np.stack([(digits == color).sum(axis=1, dtype=np.uint8) for color in range(space.colors)])
    outcomes = np.zeros((len(as_guess), len(digits) + PADDING), np.uint8)
    _fill(np.ascontiguousarray(digits.T, np.uint8), counts, as_guess, outcomes)
    return outcomes
