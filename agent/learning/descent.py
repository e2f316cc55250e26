"""Fits the network to examples, by Muon (Jordan and others, 2024).

Facts go together, and so do units, so a plain gradient points nearly the same way at each step. Muon makes each step
equally long in all its directions, and the faint ones are then learnt several times as fast.
"""

import math
from typing import NamedTuple

import numpy as np

from agent.learning.network import SCALE, Network, add_up, aligned, list_bits, squashed
from agent.worlds.symmetry import Symmetry
from ggp.kernels.arrays import Array
from ggp.kernels.bits import count_bits, uniform
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, all_at, get, put, put_short, rectified, shortened, total, where_positive

MOMENTUM, MEMORY = 0.9, 0.98  # what each step keeps of the gradients so far, and of their squares
LINEAR, CUBIC, QUINTIC = 3.4445, -4.775, 2.0315  # five rounds of this polynomial take most of (0, 1] to about 1
ROUNDS = 5


class Optimiser(NamedTuple):
    """One thread's. Its rows are the network's inputs, and then its outputs."""

    gradients: Array  # [block, row, unit]
    momenta: Array
    squares: Array  # [block, row]
    seed: Array
    # The rest is scratch.
    bits: Array
    units: Array  # [block, unit]
    errors: Array  # [role]
    direction: Array  # [row, unit]
    matrices: Array  # of unit by unit


def new_optimiser(network: Network, rng: np.random.Generator) -> Optimiser:
    blocks, rows = len(network.inputs), network.inputs.shape[1] + network.outputs.shape[1]
    gradients, momenta, squares, *scratch = (
        aligned(np.zeros(shape))
        for shape in [(blocks, rows, UNITS)] * 2
        + [(blocks, rows), (blocks, UNITS), rows, (rows, UNITS), (4, UNITS, UNITS)]
    )
    return Optimiser(gradients, momenta, squares, rng.integers(1 << 62, size=1), np.zeros(rows, np.int32), *scratch)


@kernel
def _add_gradients(
    network: Network, group: Symmetry, optimiser: Optimiser, rows: Array, targets: Array, size: int
) -> None:
    """Of examples that are drawn at random, each as one of its mirror images."""
    gradients, bits, errors, outputs = optimiser.gradients, optimiser.bits, optimiser.errors, network.outputs
    (blocks, height, _), roles, first_output = gradients.shape, targets.shape[1], network.inputs.shape[1]
    phase_bits = count_bits(network.phase_mask)
    for _ in range(size):
        row, image = int(uniform(optimiser.seed) * len(rows)), int(uniform(optimiser.seed) * len(group.bits))
        phase, count = group.phases[image, rows[row, 0] & network.phase_mask], list_bits(rows, row, bits)
        kept = 0
        for place in range(count - 1):
            bits[kept], kept = group.bits[image, bits[place]], kept + (bits[place] >= phase_bits)
        for bit in range(phase_bits):
            bits[kept], kept = bit, kept + (phase >> bit & 1)
        bits[kept], count = first_output - 1, kept + 1
        for block in range(blocks):
            put(optimiser.units, block, all_at(1 / SCALE) * rectified(add_up(network, block, bits, count)))
        for role in range(roles):
            level, own = 0.0, group.roles[image, role]
            for block in range(blocks):
                level += total(get(optimiser.units, block) * get(outputs[block], phase * roles + own))
            errors[own] = squashed(level) - (targets[row, role] - network.floor) / (network.ceiling - network.floor)
        for block in range(blocks):
            units, blame = get(optimiser.units, block), all_at(0.0)
            for role in range(roles):
                place = block * height + first_output + phase * roles + role
                put(gradients, place, get(gradients, place) + all_at(errors[role]) * units)
                blame = blame + all_at(errors[role]) * get(outputs[block], phase * roles + role)
            blame = where_positive(units, blame)
            for number in range(np.uint64(count)):
                put(gradients, block * height + bits[number], get(gradients, block * height + bits[number]) + blame)


@kernel
def _multiply(left: Array, right: Array, out: Array) -> None:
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
def _step(network: Network, optimiser: Optimiser, rate: float, decay: float) -> None:
    direction, first_output = optimiser.direction, network.inputs.shape[1]
    for block in range(len(network.inputs)):
        gradients, momenta, squares = optimiser.gradients[block], optimiser.momenta[block], optimiser.squares[block]
        inputs, outputs, used = network.inputs[block], network.outputs[block], 0
        for row in range(len(gradients)):
            gradient = get(gradients, row) + all_at(1e-12)  # keeps the sums from becoming denormal, which is slow
            momentum = all_at(MOMENTUM) * get(momenta, row) + gradient
            squares[row] = MEMORY * squares[row] + total(gradient * gradient) / UNITS
            used += squares[row] > 1e-12
            put(momenta, row, momentum)
            put(gradients, row, all_at(0.0))
            # Each row counts against its own usual size, so that rare facts are learnt too.
            put(direction, row, (gradient + all_at(MOMENTUM) * momentum) * all_at(1 / math.sqrt(squares[row] + 1e-4)))
        _orthogonalise(direction[:first_output], optimiser.matrices)
        length, kept = all_at(0.25 * rate * math.sqrt(used)), all_at(1 - rate * decay)
        for row in range(first_output):
            weights = kept * get(inputs, row) - length * get(direction, row)
            put(inputs, row, weights)
            put_short(network.rounded[block], row, shortened(all_at(SCALE) * weights))
        for row in range(len(outputs)):
            put(outputs, row, kept * get(outputs, row) - all_at(rate / 2) * get(direction, first_output + row))


def descend(
    network: Network,
    group: Symmetry,
    optimiser: Optimiser,
    rows: Array,
    targets: Array,
    size: int,
    rate: float,
    decay: float,
) -> None:
    """One step, on `size` examples drawn from the rows. Threads may do this to one network at once."""
    _add_gradients(network, group, optimiser, rows, targets, size)
    _step(network, optimiser, rate, decay)
