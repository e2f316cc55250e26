"""Gates for a ground program that is too large to simplify: an AND for each rule, and an OR for each atom."""

import numpy as np

from ggp.kernels.arrays import I32_1D, I32_2D, I64_1D, Array
from ggp.kernels.sweeps import Sweep
from ggp.reasoner.circuit.graph import FALSE, TRUE, Graph
from ggp.reasoner.grounding.program import GroundProgram


class BulkGates:
    """Equal gates are shared and constants fold, as in the graph, but through a hash table of its own."""

    def __init__(self, graph: Graph, program: GroundProgram) -> None:
        self._graph, self._program = graph, program
        self._known = np.zeros((2 << len(program.literals).bit_length(), 3), np.int32)  # two operands and a wire
        self._made = np.empty((len(program.literals) + program.rules, 2), np.int32)
        self._body = np.empty(int(np.diff(program.literal_starts).max()) + 1, np.int32)

    def translate(self, atoms: Array, wires: Array) -> None:
        """Fills in `wires` for both signs of each atom. What an atom reads must come before it."""
        program, gates = self._program, self._graph.gates
        rules = program.rule_starts, program.literal_starts, program.literals
        count = _translate(program.rules, atoms, *rules, wires, self._known, self._body, len(gates), self._made)
        gates.extend(zip(*self._made[:count].T.tolist(), strict=True))


@Sweep
def _translate(
    atoms: I32_1D,
    rule_starts: I64_1D,
    literal_starts: I64_1D,
    literals: I32_1D,
    wires: I32_1D,
    known: I32_2D,
    body: I32_1D,
    first_node: int,
    made: I32_2D,
) -> int:
    count = 0
    for atom in atoms:
        none_holds = TRUE  # of its rules so far
        for rule in range(rule_starts[atom], rule_starts[atom + 1]):
            length = literal_starts[rule + 1] - literal_starts[rule]
            for place in range(length):  # sorted, so that equal bodies make equal gates
                wire = wires[literals[literal_starts[rule] + place]]
                while place and body[place - 1] > wire:
                    body[place] = body[place - 1]
                    place -= 1
                body[place] = wire
            result = TRUE
            for place in range(length + 1):  # the last turn joins the rule to the others
                a, b = (result, body[place]) if place < length else (result ^ 1, none_holds)
                a, b = min(a, b), max(a, b)
                if a <= TRUE or a >> 1 == b >> 1:
                    result = b if a in (TRUE, b) else FALSE
                    continue
                at = (a * 0x9E3779B1 + b * 0x85EBCA6B >> 11) % len(known)
                if known[at, 0] != a or known[at, 1] != b:  # a gate that loses its place is only made again
                    known[at, 0], known[at, 1], known[at, 2] = a, b, 2 * (first_node + count)
                    made[count, 0], made[count, 1] = a, b
                    count += 1
                result = known[at, 2]
            none_holds = result
        wires[atom], wires[-atom] = none_holds ^ 1, none_holds
    return count
