"""A network with one hidden layer, from the facts and features of a state to each role's expected goal.

A successor differs from its parent in a few of these, so its hidden layer is the parent's plus a few rows of weights,
which are rounded to 16 bits (as in Nasu's NNUE). The units come in blocks, so that more can be added later. Each phase
of the game has an output layer of its own.
"""

import itertools
import math
from collections import defaultdict
from typing import Any, NamedTuple, cast

import numpy as np

from ggp.batch import Batch
from ggp.gdl.terms import symbol_paths
from ggp.kernels.arrays import F32_3D, F64_2D, I16_2D, I16_3D, I32_2D, I64_1D, I64_2D, Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, all_short, get, get_short, put_short, rectified, total

SCALE = 512  # of the rounded weights; it leaves a unit the range from -64 to 64, far more than any needs
MANY_MOVES, MAX_WHOLE_MOVES = 2_000, 10_000  # past the first, moves share parts; past the second, they have only those
MAX_PARTS = 8


class Network(NamedTuple):
    inputs: F32_3D  # [block, bit of a row, unit]; the last row is the bias
    rounded: I16_3D  # the same in 16 bits, for play
    outputs: F32_3D  # [block, head, unit]: for values by phase and then role, and then for the policy
    parts: I32_2D  # [move]: the heads that add up to its guess; -1 fills the rest
    phase_mask: int  # picks the phase out of a row's first word
    floor: float  # the goals that the outputs 0 and 1 stand for
    ceiling: float

    @property
    def units(self) -> int:
        return len(self.inputs) * UNITS

    def take(self, inputs: Array, outputs: Array) -> None:
        """Its weights become these."""
        self.inputs[...], self.outputs[...] = inputs, outputs
        self.rounded[...] = np.rint(inputs * SCALE).astype(np.int32)

    def with_weights(self, inputs: Array, outputs: Array) -> "Network":
        """A copy with these weights, which may have another number of blocks."""
        copy = self._replace(
            rounded=aligned(inputs.shape, np.int16), inputs=aligned(inputs.shape), outputs=aligned(outputs.shape)
        )
        copy.take(inputs, outputs)
        return copy

    def copy(self) -> "Network":
        return self.with_weights(self.inputs, self.outputs)

    def widened(self, units: int, rng: np.random.Generator) -> "Network":
        """A copy with at least so many units. The new ones start with no say, so it gives the same values."""
        added = max(0, -(-(units - self.units) // UNITS))
        inputs = np.concatenate([self.inputs, rng.normal(0, 0.05, (added, *self.inputs.shape[1:]))])
        return self.with_weights(inputs, np.pad(self.outputs, ((0, added), (0, 0), (0, 0))))


def aligned(shape: tuple[int, ...], kind: type = np.float32) -> Array:
    """Zeros that start on a cache line, so that no vector is read across two."""
    block: Array = np.zeros(math.prod(shape) + 32, kind)
    return block[-block.ctypes.data % 64 // block.itemsize :][: math.prod(shape)].reshape(shape)


def move_parts(start: Batch) -> tuple[list[str], Array]:
    """The names of the policy's heads, and [move, part]: the numbers of a move's own.

    Where moves are very many, each is too rare to be learnt alone. Its parts are then the pairs of symbols that stand
    side by side in it, such as the two that name a square.
    """
    if "move parts" not in (memo := start.memo()):
        count, numbers = start.move_count, defaultdict[tuple[object, ...], int](itertools.count().__next__)
        listed = []
        for move in range(count):
            role, term = start.mover(move), start.move(move)
            words = term if tuple not in map(type, term) else [symbol for _, symbol in symbol_paths(term)]
            last = min(len(words) - 1, MAX_PARTS) if count > MANY_MOVES and not isinstance(term, str) else 0
            own = [numbers[role, words[0], n, words[n], words[n + 1]] for n in range(1, last)]
            listed.append([numbers[role, start.move_text(move)], *own] if count <= MAX_WHOLE_MOVES or not own else own)
        parts = np.array(list(itertools.zip_longest(*listed, fillvalue=-1)), np.int32, ndmin=2).T.copy()
        memo["move parts"] = [" ".join(map(str, name)) for name in numbers], parts
    return cast(tuple[list[str], Array], memo["move parts"])


def new_network(start: Batch) -> Network:
    layout, goals, rng = start.layout, start.goal_analysis, start.rng
    inputs = rng.normal(0, 0.05, (1, 64 * layout.words + 1, UNITS))
    outputs = np.tile(rng.normal(0, 0.05, (1, len(start.sheet.roles), UNITS)), (1, layout.phases, 1))
    ceiling = max(float(goals.ceilings[0].max()), goals.floor + 1)
    names, parts = move_parts(start)
    parts, outputs = (
        np.where(parts < 0, -1, parts + outputs.shape[1]),
        np.pad(outputs, ((0, 0), (0, len(names)), (0, 0))),
    )
    empty = Network(inputs, inputs, outputs, parts, (1 << layout.phase_bits) - 1, float(goals.floor), ceiling)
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
    network: Network, before: I64_2D, parents: I64_1D, rows: I64_2D, bits: I32_2D, bases: I16_2D, values: F64_2D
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
