"""A formula of gates that simplifies as it grows, as `circuit.graph` does, but at the pace of compiled code.

A literal is twice a node's number, plus one if it is inverted. Node 0 is false.
"""

from typing import NamedTuple

import numpy as np

from ggp.errors import TooLargeError
from ggp.kernels.arrays import I8_1D, I32_2D, I64_1D, I64_2D, Array
from ggp.kernels.bits import mix
from ggp.kernels.jit import kernel
from ggp.kernels.keys import slot_of
from ggp.reasoner.circuit.graph import FALSE, A, B, C

TABLE = 3
BOTH = 3  # of `Cone.needs`


class Cone(NamedTuple):
    """A part of a formula, with its nodes numbered anew."""

    gates: Array  # [node]: three earlier nodes and a truth table, which is 0 for an input
    needs: Array  # [node]: bit 0 if something relies on its being false, and bit 1 if on its being true
    required: Array  # literals
    inputs: Array  # the nodes that were asked for


@kernel
def _wire(
    netlist: I32_2D, order: I64_1D, values: I64_1D, last: I64_2D, gates: I32_2D, slots: I64_2D, count: int
) -> int:
    """Gives each node in the order its literal. `last` has the operands that it had before. Gives the new count."""
    for node in order:
        first, second, third = values[netlist[node, 0]], values[netlist[node, 1]], values[netlist[node, 2]]
        if first == last[node, 0] and second == last[node, 1] and third == last[node, 2]:
            continue
        last[node, 0], last[node, 1], last[node, 2] = first, second, third
        low, high = min(first, second, third) >> 1, max(first, second, third) >> 1
        middle, table = (first >> 1) + (second >> 1) + (third >> 1) - low - high, 0
        for row in range(8):  # the table over the distinct nodes, highest first
            index = 0
            for place in range(3):
                operand = values[netlist[node, place]]
                column = 3 if operand < 2 else 0 if operand >> 1 == high else 1 if operand >> 1 == middle else 2
                index |= ((row >> column ^ operand) & 1) << place
            table |= (netlist[node, TABLE] >> index & 1) << row
        is_inverted = table & 1
        table ^= 0xFF * is_inverted
        if table in (0, A, B, C):
            values[node] = 2 * (0 if not table else high if table == A else middle if table == B else low) + is_inverted
            continue
        high *= (table ^ table >> 1) & 0x55 != 0  # an operand that makes no difference is dropped
        middle *= (table ^ table >> 2) & 0x33 != 0
        low *= (table ^ table >> 4) & 0x0F != 0
        key = mix(mix(1, high << 32 | middle), low << 8 | table)
        slot = slot_of(slots, key)
        if not slots[slot, 1]:
            if count == len(gates):
                return -1
            gates[count, 0], gates[count, 1], gates[count, 2], gates[count, TABLE] = high, middle, low, table
            slots[slot, 0], slots[slot, 1], count = key, count, count + 1
        values[node] = 2 * slots[slot, 1] + is_inverted
    return count


@kernel
def mark_operands(gates: I32_2D, needs: I8_1D) -> None:
    """Passes `Cone.needs` on from each gate to its operands."""
    for node in range(len(needs) - 1, 0, -1):
        table, own = gates[node, TABLE], needs[node]
        for place in range(3 if own else 0):
            mask = 0x55 if place == 0 else 0x33 if place == 1 else 0x0F
            without, held = table & mask, table >> (1 << place) & mask
            needs[gates[node, place]] |= own * (held & ~without != 0) | (own >> 1 | own << 1 & 2) * (
                without & ~held != 0
            )


class BooleanFormula:
    """Raises TooLargeError past `most` nodes."""

    def __init__(self, most: int) -> None:
        self._gates, self.size = np.zeros((most, 4), np.int32), 1
        self._slots = np.zeros((1 << (most * 4 // 3).bit_length(), 2), np.int64)

    def inputs(self, count: int) -> Array:
        self.size += count
        if self.size > len(self._gates):
            raise TooLargeError
        return 2 * np.arange(self.size - count, self.size)

    def wire(self, netlist: Array, order: Array, values: Array, last: Array) -> None:
        """Fills in the `values` of some nodes of a netlist. `last` begins as -1, and lets it skip what is unchanged."""
        if (size := _wire(netlist, order, values, last, self._gates, self._slots, self.size)) < 0:
            raise TooLargeError
        self.size = size

    def gates(self, table: int, *operands: Array | int) -> Array:
        """One for each row of the operands side by side."""
        literals = np.column_stack(np.broadcast_arrays(*operands, FALSE)[:3])
        return self._wired(table, np.arange(literals.size).reshape(-1, 3), literals.ravel())

    def running_or(self, literals: Array) -> Array:
        """False, and then for each literal whether it or an earlier one holds."""
        places = 1 + np.arange(len(literals))
        operands = np.column_stack([places, np.where(places > 1, places + len(places) - 1, 0), 0 * places])
        return np.append(FALSE, self._wired(A | B, operands, np.append(FALSE, literals)))

    def any(self, literals: Array) -> int:
        return int(self.running_or(literals)[-1])

    def _wired(self, table: int, operands: Array, literals: Array) -> Array:
        netlist = np.zeros((len(literals) + len(operands), 4), np.int32)
        netlist[len(literals) :, :TABLE], netlist[:, TABLE] = operands, table & 0xFF
        values = np.append(literals, np.zeros(len(operands), np.int64)).astype(np.int64)
        self.wire(netlist, np.arange(len(literals), len(netlist)), values, np.full((len(netlist), 3), -1))
        return values[len(literals) :]

    def cone(self, required: Array, inputs: Array) -> Cone:
        """The part that decides whether all the required literals hold. It keeps those inputs in any case."""
        needs = np.zeros(self.size, np.int8)
        np.bitwise_or.at(needs, required >> 1, 2 >> (required & 1))
        needs[inputs >> 1] = needs[0] = BOTH
        mark_operands(self._gates, needs)
        numbers, gates = np.cumsum(needs > 0, dtype=np.int32) - 1, self._gates[: self.size][needs > 0]
        gates[:, :TABLE] = numbers[gates[:, :TABLE]]
        return Cone(gates, needs[needs > 0], 2 * numbers[required >> 1] + (required & 1), numbers[inputs >> 1])
