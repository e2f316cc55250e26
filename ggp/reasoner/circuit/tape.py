"""Lays a netlist out as a tape: gates fused to three inputs, in an order that reuses few slots."""

from typing import NamedTuple

import numpy as np

from ggp.kernels.arrays import I32_1D, I32_2D, I64_1D, Array, stable_order
from ggp.kernels.sweeps import Sweep
from ggp.reasoner.circuit.layout import CHOOSE_OPEN, DRAW, MOVE, PARENT
from ggp.reasoner.circuit.netlist import LEAF, TABLE, WITH_INVERTED, copies, fused, postorder

IN_THE_ORDER_MADE = DRAW, CHOOSE_OPEN  # the chooser makes its gates in a better order than a walk would find
NOWHERE = -1
Blocks = list[tuple[list[int], int]]  # wires that lie side by side, and the first of their slots


class Pins(NamedTuple):
    """Wires, and the slots in which they come in or must end up."""

    wires: Array
    slots: Array


class Part(NamedTuple):
    """Some gates of the stage MOVE that run before its others."""

    outputs: Pins
    guard: int = 0  # if given, the part is skipped while that slot is false in every lane


def pins(blocks: Blocks) -> Pins:
    wires = [wire for own, _ in blocks for wire in own]
    slots = [slot for own, first in blocks for slot in range(first, first + len(own))]
    return Pins(np.array(wires, np.int32), np.array(slots, np.int32))


class TapeWriter:
    """Some stages of one phase, among which are all their parents. Gates that no output reads are left out."""

    def __init__(
        self,
        job: int,
        netlist: Array,
        inputs: Pins,
        stages: dict[int, Pins],
        parts: list[Part],
    ) -> None:
        def renumbered(own: Pins) -> Pins:
            return Pins(2 * numbers[own.wires >> 1] + (own.wires & 1), own.slots)

        roots = np.concatenate([outputs.wires >> 1 for outputs in (*stages.values(), *(each for each, _ in parts))])
        self._job = job
        self._netlist, numbers, depths = fused(job, netlist, roots)
        self._outputs = {stage: renumbered(outputs) for stage, outputs in stages.items()}
        self._parts, self._depths = [Part(renumbered(outputs), guard) for outputs, guard in parts], depths
        is_read = (numbers[inputs.wires >> 1] != 0) & (netlist[inputs.wires >> 1, TABLE] == LEAF)
        self._inputs = Pins(2 * numbers[inputs.wires[is_read] >> 1], inputs.slots[is_read])
        self._orders: dict[int, Array] = {}
        seen = {NOWHERE: (self._netlist[:, TABLE] == LEAF).astype(np.int8)}
        for stage, outputs in sorted(self._outputs.items()):
            before = seen[PARENT.get(stage, NOWHERE)]
            order = postorder(job, self._netlist, outputs.wires >> 1, seen.setdefault(stage, before.copy()), depths)
            if stage in IN_THE_ORDER_MADE:
                order = postorder(job, self._netlist, np.sort(order), before.copy(), depths)
            self._orders[stage] = order
        read_later = {stage: np.zeros(len(self._netlist), np.bool_) for stage in seen}
        for stage, order in sorted(self._orders.items(), reverse=True):
            by_parent = read_later[PARENT.get(stage, NOWHERE)]
            by_parent |= read_later[stage]
            by_parent[self._netlist[order, :TABLE]] = by_parent[self._outputs[stage].wires >> 1] = True
        self._kept: dict[int, Array] = {}  # the gates that are no outputs, and that a later stage reads
        for stage, order in self._orders.items():
            read_later[stage][self._outputs[stage].wires >> 1] = False
            self._kept[stage] = order[read_later[stage][order]]
        self.kept_slots = sum(map(len, self._kept.values()))

    def programs(self, first_kept: int, first_scratch: int) -> list[Array]:
        """For each stage, rows of a truth table, three operand slots and a result slot.

        No two stages share a slot that a later one reads, so others may run between a stage and its parent.
        """
        # A place is twice a node's slot, plus one if the slot holds its inverse.
        places = {NOWHERE: np.full(len(self._netlist), NOWHERE, np.int32)}
        places[NOWHERE][self._inputs.wires >> 1] = 2 * self._inputs.slots
        places[NOWHERE][0] = 0
        programs = {}
        for stage, kept in sorted(self._kept.items()):
            own = places[PARENT.get(stage, NOWHERE)].copy()
            own[kept] = 2 * np.arange(first_kept, first_kept + len(kept))
            first_kept += len(kept)
            if stage == MOVE and self._parts:
                programs[stage] = self._write_in_parts([*self._parts, Part(self._outputs[stage])], own, first_scratch)
                continue
            programs[stage], places[stage] = self._write(self._orders[stage], self._outputs[stage], own, first_scratch)
        return list(programs.values())

    def _write_in_parts(self, parts: list[Part], places: Array, first_scratch: int) -> Array:
        """A part leaves nothing for later ones but its outputs."""
        tapes = []
        for outputs, guard in parts:
            if not len(nodes := outputs.wires >> 1):
                continue
            order = postorder(self._job, self._netlist, nodes, (places != NOWHERE).view(np.int8), self._depths)
            tape, _ = self._write(order, outputs, places, first_scratch)
            places[np.setdiff1d(order, nodes)] = NOWHERE
            tapes += [np.array([[-len(tape), guard, 0, 0, 0]], np.int32), tape] if guard and len(tape) else [tape]
        return np.vstack(tapes)

    def _write(self, order: Array, outputs: Pins, places: Array, first_scratch: int) -> tuple[Array, Array]:
        nodes, targets = outputs.wires >> 1, 2 * outputs.slots + (outputs.wires & 1)
        is_wanted = places[nodes] != targets
        nodes, targets = nodes[is_wanted], targets[is_wanted]
        is_direct = np.zeros(len(nodes), np.bool_)
        is_direct[np.unique(nodes, return_index=True)[1]] = True
        is_direct &= places[nodes] == NOWHERE
        places[nodes[is_direct]] = targets[is_direct]
        # Any other output is a copy, which counts as a further node.
        nodes, targets = nodes[~is_direct], targets[~is_direct]
        turns = _readers_first(places[nodes] >> 1, targets >> 1, first_scratch)
        size, rows = len(places) + len(nodes), np.vstack([self._netlist[order], copies(nodes[turns])])
        results = np.concatenate([order, np.arange(len(places), size)])
        places = np.concatenate([places, targets[turns]])
        # An output may take the slot of an earlier value. If that is still to be read, the output waits until the end.
        last_reads = _last_reads(rows, size)
        busy_until = np.full(first_scratch, NOWHERE)
        last_reads[0] = last_reads[order] = NOWHERE
        earlier = np.flatnonzero(last_reads != NOWHERE)
        busy_until[places[earlier] >> 1] = last_reads[earlier]
        waiting = results[busy_until[np.maximum(places[results], 0) >> 1] > np.arange(len(rows))]
        rows = np.vstack([rows, copies(waiting)])
        results = np.concatenate([results, np.arange(size, size + len(waiting))]).astype(np.int32)
        places = np.concatenate([places, places[waiting]])
        places[waiting] = NOWHERE
        tape, free = np.empty((len(rows), 5), np.int32), np.empty(len(rows), np.int32)
        if len(rows):
            last_reads = _last_reads(rows, len(places))
            _place(self._job, rows, results, last_reads, WITH_INVERTED, first_scratch, places, free, tape)
        return tape, places[: len(self._netlist)]


def _readers_first(sources: Array, targets: Array, slots: int) -> Array:
    """An order for copies between slots, in which a counter moves along without overwriting itself."""
    readers = np.full(slots, len(sources))
    readers[sources] = np.arange(len(sources))
    ahead, distances = np.append(readers[targets], len(sources)), np.append(np.ones_like(sources, np.int64), 0)
    for _ in range(len(sources).bit_length()):
        ahead, distances = ahead[ahead], distances + distances[ahead]
    return stable_order(distances[:-1])


def _last_reads(rows: Array, nodes: int) -> Array:
    last = np.full(nodes, NOWHERE, np.int64)
    np.maximum.at(last, rows[:, :TABLE].ravel(), np.arange(len(rows)).repeat(3))
    return last


@Sweep
def _place(
    rows: I32_2D,
    results: I32_1D,
    last_reads: I64_1D,
    with_inverted: I32_2D,
    first_scratch: int,
    places: I32_1D,
    free: I32_1D,
    tape: I32_2D,
) -> None:
    """Gives each result without a place a slot, which is free again after its last reader."""
    top, spare = first_scratch, 0
    for row in range(len(rows)):
        inverted = 0
        for column in range(3):
            operand = rows[row, column]
            slot, inverted = places[operand] >> 1, inverted | (places[operand] & 1) << column
            tape[row, 1 + column] = slot
            if slot >= first_scratch and last_reads[operand] == row:
                free[spare], last_reads[operand] = slot, NOWHERE
                spare += 1
        table, result = with_inverted[rows[row, TABLE], inverted], results[row]
        if places[result] == NOWHERE:
            if not spare:
                free[0], spare, top = top, 1, top + 1
            spare -= 1
            # A gate that is false where all its operands are needs no NOT on processors without three-input logic.
            places[result] = 2 * free[spare] + (table & 1)
        tape[row, 0], tape[row, 4] = table ^ 0xFF * (places[result] & 1), places[result] >> 1
