"""Lays a graph out as a tape: gates fused to three inputs, in an order that reuses few slots."""

from collections import Counter

from ggp.reasoner.circuit.graph import A, B, C, Graph, evaluate, postorder
from ggp.reasoner.circuit.layout import PARENT, STAGES

Outputs = list[tuple[int, int]]  # a wire and the slot that it must end up in
Row = tuple[int, int, int, int, int]


class TapeWriter:
    """The programs of one phase. Gates that no output reads are left out."""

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
        gates = graph.gates
        order = [node for node in graph.cone(roots) if gates[node]]
        readers = Counter([wire >> 1 for node in order for wire in set(gates[node][:3])])
        readers.update(wire >> 1 for wire in roots)
        operands, tables = self._operands, self._tables
        for node in order:
            gate = gates[node]
            direct = [wire >> 1 for wire in gate[:3]]
            if len(gate) == 2 and readers[direct[0]] > 1 and readers[direct[1]] > 1:  # the common case, made quick
                operands[node], tables[node] = tuple(direct), (A ^ -(gate[0] & 1)) & (B ^ -(gate[1] & 1)) & 0xFF
                continue
            leaves = dict.fromkeys(leaf for leaf in direct if leaf)
            merged = []
            for child in reversed(list(leaves)):
                if readers[child] == 1 and child in operands:
                    wider = dict.fromkeys([*(leaf for leaf in leaves if leaf != child), *operands[child]])
                    if len(wider) <= 3:
                        leaves = wider
                        merged.append(child)
            ordered = operands[node] = tuple(sorted(leaves))
            columns = dict(zip(ordered, (A, B, C), strict=False))
            for child in merged:
                columns[child] = evaluate(tables[child], *[*map(columns.get, operands[child]), 0, 0][:3])
            values = [columns.get(wire >> 1, 0) ^ -(wire & 1) for wire in gate[:3]]
            tables[node] = values[0] & values[1] & 0xFF if len(gate) == 2 else evaluate(gate[3], *values)

    def programs(self) -> list[list[Row]]:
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
            read_later[parent].update(operand for node in orders[stage] for operand in self._operands[node])
        homes: dict[int, tuple[dict[int, int], int]] = {}
        start = ({node: 2 * slot for node, slot in self._inputs.items()}, self.slots)
        programs = []
        for stage in range(STAGES):
            inherited, first_free = homes[PARENT[stage]] if stage in PARENT else start
            places = dict(inherited)
            kept = [node for node in orders[stage] if node in read_later[stage]]
            rows, first_free = self._write(orders[stage], self._stages[stage], places, kept, first_free)
            homes[stage] = places, first_free
            programs.append(rows)
            self.first_scratch.append(first_free)
        return programs

    def _write(
        self, order: list[int], outputs: Outputs, places: dict[int, int], kept: list[int], first_free: int
    ) -> tuple[list[Row], int]:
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
        last_reader = {operand: node for node in order for operand in self._operands[node]}
        free: list[int] = []
        top = first_free
        rows = []
        for node in order:
            operands = self._operands[node]
            for operand in operands:
                if last_reader[operand] == node and places[operand] >= 2 * first_free:
                    free.append(places[operand])
            if node not in places:
                if not free:
                    free.append(2 * top)
                    top += 1
                places[node] = free.pop()
            a, b, c = [*(places[operand] for operand in operands), 0, 0][:3]
            table = evaluate(self._tables[node], A ^ -(a & 1), B ^ -(b & 1), C ^ -(c & 1))
            rows.append((table ^ 0xFF * (places[node] & 1), a >> 1, b >> 1, c >> 1, places[node] >> 1))
        for wire, slot in copies:
            place = places[wire >> 1] ^ wire & 1
            rows.append((A ^ 0xFF * (place & 1), place >> 1, 0, 0, slot))
        self.slots = max(self.slots, top)
        return rows, first_free
