"""Lays a graph out as a tape: gates fused to three inputs, in an order that reuses few slots."""

from collections import Counter
from itertools import chain

import numpy as np

from ggp.arrays import Array
from ggp.reasoner.circuit.graph import A, B, C, Graph, evaluate, postorder
from ggp.reasoner.circuit.layout import PARENT, STAGES

Outputs = list[tuple[int, int]]  # a wire and the slot that it must end up in
_ROWS = np.arange(8)
# [table, mask]: the table that gives the same results when the operands in the mask are inverted.
_WITH_INVERTED = ((np.arange(256)[:, None, None] >> (_ROWS[:, None] ^ _ROWS) & 1) << _ROWS).sum(axis=2)


class TapeWriter:
    """The programs of one phase, as rows of a table, three operand slots and a result slot.

    Gates that no output reads are left out. Node 0, the constant, pads every gate to three operands.
    """

    def __init__(self, graph: Graph, inputs: dict[int, int], stages: dict[int, Outputs], first_free: int) -> None:
        self._operands: dict[int, tuple[int, ...]] = {}
        self._tables: dict[int, int] = {}
        self._fuse(graph, [wire for outputs in stages.values() for wire, _ in outputs])
        self._inputs = {0: 0, **{wire >> 1: slot for wire, slot in inputs.items()}}
        self._stages = stages
        self.slots = first_free
        self.first_scratch: list[int] = []

    def _fuse(self, graph: Graph, roots: list[int]) -> None:
        """Merges each gate into its only reader, where the result has at most three inputs."""
        gates, operands, tables = graph.gates, self._operands, self._tables
        order = [node for node in graph.cone(roots) if gates[node]]
        readers = Counter([wire >> 1 for node in order for wire in set(gates[node][:3])])
        readers.update(wire >> 1 for wire in roots)
        private = {node for node in order if readers[node] == 1}
        for node in order:
            gate = gates[node]
            left, right = gate[0] >> 1, gate[1] >> 1
            if len(gate) == 2 and left not in private and right not in private:  # the common case, made quick
                operands[node], tables[node] = (left, right, 0), (A ^ -(gate[0] & 1)) & (B ^ -(gate[1] & 1)) & 0xFF
                continue
            direct = (right, left) if len(gate) == 2 else (gate[2] >> 1, right, left)
            leaves = {0, *direct}
            merged = []
            for child in direct:
                if child in private and len(wider := leaves.union(operands[child])) <= 5:  # with 0 and the child
                    wider.discard(child)
                    leaves = wider
                    merged.append(child)
            a, b, c = operands[node] = (*sorted(leaves), 0, 0, 0)[1:4]
            columns = {a: A, b: B, c: C, 0: 0}
            for child in merged:
                a, b, c = operands[child]
                columns[child] = evaluate(tables[child], columns[a], columns[b], columns[c])
            a, b = columns[left] ^ -(gate[0] & 1), columns[right] ^ -(gate[1] & 1)
            if len(gate) == 2:
                tables[node] = a & b & 0xFF
            else:
                tables[node] = evaluate(gate[3], a, b, columns[gate[2] >> 1] ^ -(gate[2] & 1))

    def programs(self) -> list[Array]:
        orders: dict[int, list[int]] = {}
        available: dict[int, set[int]] = {}
        for stage in range(STAGES):
            available[stage] = set(available[PARENT[stage]] if stage in PARENT else self._inputs)
            roots = [wire >> 1 for wire, _ in self._stages[stage]]
            orders[stage] = postorder(roots, self._operands.__getitem__, available[stage])
        read_later: dict[int, set[int]] = {stage: set() for stage in range(STAGES)}
        for stage, parent in sorted(PARENT.items(), reverse=True):
            read_later[parent] |= read_later[stage]
            read_later[parent].update(wire >> 1 for wire, _ in self._stages[stage])
            read_later[parent].update(chain.from_iterable(map(self._operands.__getitem__, orders[stage])))
        homes: dict[int, tuple[dict[int, int], int]] = {}
        start = ({node: 2 * slot for node, slot in self._inputs.items()}, self.slots)
        programs = []
        for stage in range(STAGES):
            inherited, first_free = homes[PARENT[stage]] if stage in PARENT else start
            places = dict(inherited)
            kept = list(filter(read_later[stage].__contains__, orders[stage]))
            rows, first_free = self._write(orders[stage], self._stages[stage], places, kept, first_free)
            homes[stage] = places, first_free
            programs.append(rows)
            self.first_scratch.append(first_free)
        return programs

    def _write(
        self, order: list[int], outputs: Outputs, places: dict[int, int], kept: list[int], first_free: int
    ) -> tuple[Array, int]:
        """`places` gives twice each node's slot, plus one if the slot holds its inverse."""
        computed = set(order)
        copies = []
        for wire, slot in outputs:
            if wire >> 1 in computed and wire >> 1 not in places:
                places[wire >> 1] = 2 * slot + (wire & 1)
            else:
                copies.append((wire, slot))
        for node in kept:
            if node not in places:
                places[node] = 2 * first_free
                first_free += 1
        self._place_scratch(order, places, first_free)
        operands = chain.from_iterable(map(self._operands.__getitem__, order))
        read = np.fromiter(map(places.__getitem__, operands), np.int32).reshape(-1, 3)
        written = np.fromiter(map(places.__getitem__, order), np.int32)
        tables = _WITH_INVERTED[np.fromiter(map(self._tables.__getitem__, order), np.int32), (read & 1) @ (1, 2, 4)]
        gates = np.column_stack([tables ^ 0xFF * (written & 1), read >> 1, written >> 1])
        moved = [(A ^ 0xFF * ((places[wire >> 1] ^ wire) & 1), places[wire >> 1] >> 1, 0, 0, to) for wire, to in copies]
        return np.vstack([gates, np.array(moved, np.int32).reshape(-1, 5)]).astype(np.int32), first_free

    def _place_scratch(self, order: list[int], places: dict[int, int], first_free: int) -> None:
        """Gives each node without a place a slot, which is free again after the node's last reader."""
        operands = self._operands
        last_reader = {operand: node for node in order for operand in operands[node] if operand not in places}
        free: list[int] = []
        top = first_free
        for node in order:
            for operand in operands[node]:
                if last_reader.get(operand) == node:
                    free.append(places[operand])
            if node not in places:
                if not free:
                    free.append(2 * top)
                    top += 1
                places[node] = free.pop()
        self.slots = max(self.slots, top)
