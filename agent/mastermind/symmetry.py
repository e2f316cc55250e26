"""Skips guesses that are the same as a lower one up to a symmetry of the guesses made so far.

A symmetry is a row: the number of a permutation of the places, then the image of each colour, or -1 for a
colour that no guess has used yet.
"""

from agent.mastermind.bounds import Problem
from ggp.kernels.arrays import I8_1D, I64_2D, Array
from ggp.kernels.jit import helper, kernel


@helper
def narrow(problem: Problem, group: Array, digits: Array, kept: Array) -> int:
    """Writes the symmetries that also fix the guess with these digits to `kept`, and returns their number."""
    count = 0
    for member in range(len(group)):
        row = kept[count]
        taken = 0
        row[0] = group[member, 0]
        for color in range(problem.colors):
            row[1 + color] = group[member, 1 + color]
            taken |= 1 << row[1 + color] if row[1 + color] >= 0 else 0
        fits = True
        for peg in range(len(digits)):
            source, image = digits[problem.permutations[row[0], peg]], digits[peg]
            if row[1 + source] < 0 and not taken >> image & 1:
                row[1 + source] = image
                taken |= 1 << image
            fits &= row[1 + source] == image
        count += fits
    return count


@kernel
def narrow_from_python(problem: Problem, group: I64_2D, digits: I8_1D, kept: I64_2D) -> int:
    return narrow(problem, group, digits, kept)


@helper
def is_lowest(problem: Problem, group: Array, guess: int, absent: int) -> bool:
    """`absent` has a bit for each colour that a lower one can replace, since no code that fits has either."""
    digits = problem.digits[guess]
    for digit in digits:
        if absent >> digit & 1:
            return False
    for member in range(len(group)):
        row = group[member]
        places, unused = problem.permutations[row[0]], 0
        for peg in range(len(digits)):
            source = digits[places[peg]]
            image = row[1 + source]
            if image < 0:
                for earlier in range(peg):  # up to here the image equals the guess
                    if digits[places[earlier]] == source:
                        image = digits[earlier]
            if image < 0:
                while row[1 + unused] >= 0:
                    unused += 1
                image, unused = unused, unused + 1
            if image != digits[peg]:
                if image < digits[peg]:
                    return False
                break
    return True
