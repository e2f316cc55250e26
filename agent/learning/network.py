"""A network with one hidden layer, from the facts and features of a state to each role's expected goal.

A successor differs from its parent in a few of these, so its hidden layer is the parent's plus a few rows of weights,
which are rounded to 16 bits (as in Nasu's NNUE). The units come in blocks, so that more can be added later. Each phase
of the game has an output layer of its own.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ggp.batch import Batch
from ggp.kernels.arrays import Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, all_short, get, get_short, put_short, rectified, total

SCALE = 512  # of the rounded weights; it leaves a unit the range from -64 to 64, far more than any needs


class Network(NamedTuple):
    inputs: Array  # [block, bit of a row, unit]; the last row is the bias
    rounded: Array  # the same in 16 bits, for play
    outputs: Array  # [block, phase * roles + role, unit]
    phase_mask: int  # picks the phase out of a row's first word
    floor: float  # the goals that the outputs 0 and 1 stand for
    ceiling: float

    @property
    def units(self) -> int:
        return len(self.inputs) * UNITS

    def with_weights(self, inputs: Array, outputs: Array) -> "Network":
        """It holds copies of them."""
        rounded = aligned(np.rint(inputs * SCALE).astype(np.int32), np.int16)
        return self._replace(inputs=aligned(inputs), rounded=rounded, outputs=aligned(outputs))

    def widened(self, units: int, rng: np.random.Generator) -> "Network":
        """A copy with at least so many units. The new ones start with no say, so it gives the same values."""
        added = max(0, -(-(units - self.units) // UNITS))
        inputs = np.concatenate([self.inputs, rng.normal(0, 0.05, (added, *self.inputs.shape[1:]))])
        return self.with_weights(inputs, np.pad(self.outputs, ((0, added), (0, 0), (0, 0))))


def aligned(values: Array, kind: type = np.float32) -> Array:
    """A copy that starts on a cache line, so that no vector is read across two."""
    block: Array = np.empty(values.size + 32, kind)
    copy = block[-block.ctypes.data % 64 // block.itemsize :][: values.size].reshape(values.shape)
    copy[...] = values
    return copy


def new_network(start: Batch) -> Network:
    layout, goals, rng = start.layout, start.goal_analysis, start.rng
    inputs = rng.normal(0, 0.05, (1, 64 * layout.words + 1, UNITS))
    outputs = np.tile(rng.normal(0, 0.05, (1, len(start.sheet.roles), UNITS)), (1, layout.phases, 1))
    ceiling = max(float(goals.ceilings[0].max()), goals.floor + 1)
    empty = Network(inputs, inputs, outputs, (1 << layout.phase_bits) - 1, float(goals.floor), ceiling)
    return empty.with_weights(inputs, outputs)


@helper
def list_bits(rows: Array, row: int, bits: Array) -> int:
    """Lists those that are set, and then the bias. Returns how many that makes."""
    count = 0
    for word in range(rows.shape[1]):
        left = rows[row, word]
        while left:
            bits[count], count = 64 * word + lowest_bit(left), count + 1
            left &= left - 1
    bits[count] = 64 * rows.shape[1]
    return count + 1


@helper
def add_up(network: Network, block: int, bits: Array, count: int) -> Any:
    """The rounded units of one block, before they are cut off at zero."""
    sums, first = all_short(0), block * network.rounded.shape[1]
    for place in range(np.uint64(count)):
        sums = sums + get_short(network.rounded, first + bits[place])
    return sums


@helper
def squashed(level: float) -> float:
    """From 0 to 1. This curve is shaped like the logistic one, and needs no exponential."""
    return 0.5 + 0.5 * level / math.sqrt(4 + level * level)


@kernel
def _evaluate(
    network: Network, before: Array, parents: Array, rows: Array, bits: Array, bases: Array, values: Array
) -> None:
    """`bits` and `bases` are scratch: for a list of bits with their signs, and for the parent's units."""
    (blocks, size, _), roles, current = network.rounded.shape, values.shape[1], -1
    for row in range(len(rows)):
        if parents[row] != current:
            current, count = parents[row], list_bits(before, parents[row], bits[0])
            for block in range(blocks):
                put_short(bases, block, add_up(network, block, bits[0], count))
        changes, head = np.uint64(0), (rows[row, 0] & network.phase_mask) * roles
        for word in range(rows.shape[1]):
            left = rows[row, word] ^ before[current, word]
            while left:
                bit = lowest_bit(left)
                bits[0, changes], bits[1, changes] = 64 * word + bit, 2 * (rows[row, word] >> bit & 1) - 1
                left, changes = left & left - 1, changes + np.uint64(1)
        for block in range(blocks):
            sums = get_short(bases, block)
            for place in range(changes):
                sums = sums + all_short(bits[1, place]) * get_short(network.rounded, block * size + bits[0, place])
            units = rectified(sums)
            for role in range(roles):
                values[row, role] += total(units * get(network.outputs, block * network.outputs.shape[1] + head + role))
    for row in range(len(rows)):
        for role in range(roles):
            values[row, role] = network.floor + squashed(values[row, role] / SCALE) * (network.ceiling - network.floor)


def successor_values(network: Network, before: Array, parents: Array, rows: Array, roles: int) -> Array:
    """[row, role]: the expected goals, where each row follows `before[parents[row]]`."""
    values, (blocks, size, _) = np.zeros((len(rows), roles)), network.rounded.shape
    _evaluate(
        network, before, parents, rows, np.empty((2, size), np.int32), np.empty((blocks, UNITS), np.int16), values
    )
    return values
