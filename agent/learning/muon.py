"""Turns gradients into a step, by Muon (Jordan and others, 2024).

Facts go together, and so do units, so a plain gradient points nearly the same way at each step. Muon makes a step
equally long in all its directions, and the faint ones are then learnt several times as fast.
"""

import math
from typing import NamedTuple

from agent.learning.families import Families
from agent.learning.network import SCALE, Network, aligned
from ggp.kernels.arrays import F32_2D, F32_3D, Array
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, all_at, get, put, put_short, shortened, total

MOMENTUM, MEMORY = 0.9, 0.98  # what each step keeps of the gradients so far, and of their squares
LINEAR, CUBIC, QUINTIC = 3.4445, -4.775, 2.0315  # five rounds of this polynomial take most of (0, 1] to about 1
ROUNDS = 5
FEW_ROWS = 500
SHARING = 0.6  # a family's step, as a part of that of one input among so few


class Optimiser(NamedTuple):
    """One thread's. Its rows are the network's inputs, then their families, and then the heads.

    A family has no weights of its own: its step is added to those of its members.
    """

    gradients: F32_3D  # [block, row, unit]
    momenta: F32_3D
    squares: F32_2D  # [block, row]
    direction: F32_2D  # [row, unit]: of one block's step
    matrices: F32_3D  # scratch, of unit by unit
    momentum: float


def new_optimiser(network: Network, families: Families, momentum: float = MOMENTUM) -> Optimiser:
    blocks, rows = len(network.inputs), network.inputs.shape[1] + len(families.starts) - 1 + network.outputs.shape[1]
    shapes = (blocks, rows, UNITS), (blocks, rows, UNITS), (blocks, rows), (rows, UNITS), (4, UNITS, UNITS)
    return Optimiser._make([*map(aligned, shapes), momentum])


@helper
def _multiply(left: Array, right: Array, out: Array) -> None:
    """`out` may be `left`."""
    for row in range(len(left)):
        sums = all_at(0.0)
        for inner in range(UNITS):
            sums = sums + all_at(left[row, inner]) * get(right, inner)
        put(out, row, sums)


@helper
def _orthogonalise(direction: Array, matrices: Array) -> None:
    """Brings its singular values near to one, by Newton and Schulz's method on its small Gram matrix."""
    gram, factor, product, spare = matrices[0], matrices[1], matrices[2], matrices[3]
    trace = 1e-20
    for first in range(0, len(direction), UNITS):  # a part at a time stays in the cache
        for unit in range(UNITS):
            sums = get(gram, unit) if first else all_at(0.0)
            for row in range(first, min(first + UNITS, len(direction))):
                sums = sums + all_at(direction[row, unit]) * get(direction, row)
            put(gram, unit, sums)
    for unit in range(UNITS):
        trace += gram[unit, unit]
    for unit in range(UNITS):
        put(gram, unit, all_at(1 / trace) * get(gram, unit))
        put(product, unit, all_at(0.0))
        product[unit, unit] = trace**-0.5
    for _ in range(ROUNDS):
        _multiply(gram, gram, factor)
        for unit in range(UNITS):
            put(factor, unit, all_at(CUBIC) * get(gram, unit) + all_at(QUINTIC) * get(factor, unit))
            factor[unit, unit] += LINEAR
        _multiply(product, factor, product)
        _multiply(factor, gram, spare)
        _multiply(spare, factor, gram)
    _multiply(direction, product, direction)


@kernel
def take_step(network: Network, families: Families, optimiser: Optimiser, rate: float, decay: float) -> None:
    """Uses up the gradients. Threads may do this to one network at once."""
    direction, first_family = optimiser.direction, network.inputs.shape[1]
    first_output = len(direction) - network.outputs.shape[1]
    for block in range(len(network.inputs)):
        gradients, momenta, squares = optimiser.gradients[block], optimiser.momenta[block], optimiser.squares[block]
        inputs, outputs, used = network.inputs[block], network.outputs[block], 0
        for family in range(first_output - first_family):
            for bit in families.bits[families.starts[family] : families.starts[family + 1]]:
                put(gradients, first_family + family, get(gradients, first_family + family) + get(gradients, bit))
        for row in range(len(gradients)):
            gradient = get(gradients, row) + all_at(1e-12)  # keeps the sums from becoming denormal, which is slow
            momentum = all_at(optimiser.momentum) * get(momenta, row) + gradient
            squares[row] = MEMORY * squares[row] + total(gradient * gradient) / UNITS
            used += squares[row] > 1e-12 and row < first_output
            put(momenta, row, momentum)
            put(gradients, row, all_at(0.0))
            # Each row counts against its own usual size, so that rare facts are learnt too.
            usual = math.sqrt(squares[row] + (1e-4 if row < first_output else 1.0))
            put(direction, row, (gradient + all_at(optimiser.momentum) * momentum) * all_at(1 / usual))
        _orthogonalise(direction[:first_output], optimiser.matrices)
        # Where inputs are many, each is seen too seldom to move far. Their families then do more of the learning.
        length, kept = all_at(0.25 * rate * math.sqrt(min(used, FEW_ROWS))), all_at(1 - decay)
        sharing = SHARING * math.sqrt(max(used / FEW_ROWS, 1))
        for family in range(first_output - first_family):
            for bit in families.bits[families.starts[family] : families.starts[family + 1]]:
                put(direction, bit, get(direction, bit) + all_at(sharing) * get(direction, first_family + family))
        for row in range(first_family):
            weights = kept * get(inputs, row) - length * get(direction, row)
            put(inputs, row, weights)
            put_short(network.rounded[block], row, shortened(all_at(SCALE) * weights))
        for row in range(len(outputs)):
            put(outputs, row, kept * get(outputs, row) - all_at(rate / 2) * get(direction, first_output + row))
