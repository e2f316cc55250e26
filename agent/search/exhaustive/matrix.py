"""One step of a game as a table of payoffs, and its equilibrium by predictive regret matching+ (Farina et al., 2021).

A strategy is one flat array that holds the probabilities of all roles' moves, role after role.
"""

from typing import NamedTuple

import numpy as np

from ggp.kernels.arrays import F64_1D, F64_2D, I64_1D, Array
from ggp.kernels.jit import helper

TOLERANCE = 1e-8
CHECKED_EVERY = 16  # rounds


class Matrix(NamedTuple):
    counts: I64_1D  # [role]: its moves; chance is averaged out, and has one
    cells: F64_2D  # [role, joint move]: its payoff
    weights: F64_1D  # [joint move]: scratch
    gains: F64_1D  # [move of one role]: the result of `expect` and `worst_cases`
    best: F64_1D  # the strategy that `solve_matrix` found
    work: F64_2D  # four more strategies
    visits: I64_1D  # one number: how many cells `expect` has read


def new_matrix(counts: Array) -> Matrix:
    """With room for each of the steps `counts[state, role]`."""
    cells, moves = int(counts.prod(axis=1, dtype=np.int64).max()) + 1, int(counts.max(axis=0).sum()) + counts.shape[1]
    roles = counts.shape[1]
    return Matrix(
        np.zeros(roles, np.int64),
        np.zeros((roles, cells)),
        np.zeros(cells),
        np.zeros(moves),
        np.zeros(moves),
        np.zeros((4, moves)),
        np.zeros(1, np.int64),
    )


@helper
def extent(counts: Array, role: int) -> tuple[int, int, int]:
    """The role's first place in a strategy, and the numbers of joint moves of the roles before it and after it."""
    first, outer, inner = 0, 1, 1
    for other in range(role):
        first, outer = first + counts[other], outer * counts[other]
    for other in range(role + 1, len(counts)):
        inner *= counts[other]
    return first, outer, inner


@helper
def worst_cases(matrix: Matrix, role: int) -> int:
    """Fills `gains` with what each of the role's moves is sure of, and returns the best move."""
    _, outer, inner = extent(matrix.counts, role)
    count, best = matrix.counts[role], 0
    for move in range(count):
        least = np.inf
        for high in range(outer):
            for cell in range((high * count + move) * inner, (high * count + move + 1) * inner):
                least = min(least, matrix.cells[role, cell])
        matrix.gains[move] = least
        best = move if least > matrix.gains[best] else best
    return best


@helper
def expect(matrix: Matrix, role: int, strategy: Array) -> tuple[float, float]:
    """Fills `gains` with the payoffs of the role's moves against the others' strategies. Gives their mean and best."""
    weights, size, place = matrix.weights, 1, 0
    weights[0] = 1.0
    for other in range(len(matrix.counts)):
        count = matrix.counts[other]
        for high in range(size - 1 if count > 1 else -1, -1, -1):
            weight = weights[high]
            for move in range(count):
                weights[high * count + move] = weight if other == role else weight * strategy[place + move]
        size, place = size * count, place + count
    matrix.visits[0] += size
    first, outer, inner = extent(matrix.counts, role)
    count, mean, best = matrix.counts[role], 0.0, -np.inf
    for move in range(count):
        gain = 0.0
        for high in range(outer):
            for cell in range((high * count + move) * inner, (high * count + move + 1) * inner):
                gain += weights[cell] * matrix.cells[role, cell]
        matrix.gains[move], mean, best = gain, mean + strategy[first + move] * gain, max(best, gain)
    return mean, best


@helper
def _match_regrets(matrix: Matrix, role: int, round_: int) -> None:
    regret, current, average, likeliest = matrix.work[0], matrix.work[1], matrix.work[2], matrix.work[3]
    first, count = extent(matrix.counts, role)[0], matrix.counts[role]
    mean, _ = expect(matrix, role, current)
    total, top = 0.0, first
    for move in range(count):
        regret[first + move] = max(0.0, regret[first + move] + matrix.gains[move] - mean)
        matrix.gains[move] = max(0.0, regret[first + move] + matrix.gains[move] - mean)  # it predicts the next one
        total += matrix.gains[move]
    for move in range(first, first + count):
        current[move] = matrix.gains[move - first] / total if total > 0 else current[move]
        average[move] += (current[move] - average[move]) * 3 / (round_ + 3)
        top, likeliest[move] = move if average[move] > average[top] else top, 0.0
    likeliest[top] = 1.0


@helper
def solve_matrix(matrix: Matrix, rounds: int, tilt: float) -> float:
    """Leaves a strategy in `best`, and returns the sum of what the roles could gain by leaving it."""
    counts, moves = matrix.counts, 0
    for count in counts:
        for move in range(count):
            matrix.work[0, moves + move] = matrix.work[2, moves + move] = 0.0
            matrix.work[1, moves + move] = (1.0 + tilt * (0.5 - (move + 0.5) / count)) / count
        moves += count
    least = np.inf
    for round_ in range(rounds):
        for role in range(len(counts)):
            _match_regrets(matrix, role, round_)
        for candidate in range(3 if round_ % CHECKED_EVERY == CHECKED_EVERY - 1 else 0, 0, -1):
            excess = 0.0
            for role in range(len(counts)):
                mean, best = expect(matrix, role, matrix.work[candidate])
                excess += best - mean
            if excess < least:
                least = excess
                for move in range(moves):
                    matrix.best[move] = matrix.work[candidate, move]
        if least < TOLERANCE:
            break
    return least
