"""Turns ground atoms into wires."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.bulk import BulkGates
from ggp.reasoner.circuit.cycles import CycleSolver, Equations
from ggp.reasoner.circuit.graph import FALSE, TRUE, Graph
from ggp.reasoner.grounding.program import GroundProgram

MAX_SIMPLIFIED = 1_800_000  # literals, a rule counting as two; more would take too long in Python


class Workshop:
    """What the translators of one program into one graph share."""

    def __init__(self, graph: Graph, program: GroundProgram) -> None:
        self.graph, self.program, self.cycles = graph, program, CycleSolver(graph)

    @cached_property
    def bulk(self) -> BulkGates:
        return BulkGates(self.graph, self.program)


class Translator:
    """Gives wires to atoms in one setting of the inputs. An atom with no rules and no wire is false."""

    def __init__(self, workshop: Workshop) -> None:
        self._workshop, self._graph, self._program = workshop, workshop.graph, workshop.program
        positive = np.where(self._program.facts(), TRUE, FALSE)
        self._array = np.concatenate([positive, positive[:0:-1] ^ 1]).astype(
            np.int32
        )  # negated atoms count from its end
        self._wires = self._array.data
        self._is_done = np.zeros(self._program.size, np.bool_)

    def assign(self, atom: int, wire: int) -> None:
        if atom:
            self._wires[atom], self._wires[-atom] = wire, wire ^ 1

    def wire(self, atom: int) -> int:
        return self._wires[atom]

    def translate(self, wanted: Array) -> None:
        """The mask `wanted` must hold everything that its atoms read, and its inputs must be assigned."""
        program, wire_of, wanted = self._program, self._wires.__getitem__, wanted & ~self._is_done
        self._is_done |= wanted
        is_large = len(program.literals) + 2 * program.rules > MAX_SIMPLIFIED
        for atoms, is_cycle in program.in_order(wanted):
            if is_cycle:
                for atom, wire in self._workshop.cycles.solve(self._equations(atoms.tolist())).items():
                    self.assign(atom, wire)
            elif is_large:
                self._workshop.bulk.translate(atoms, self._array)
            else:
                for atom in atoms.tolist():
                    bodies = program.bodies(atom)
                    if len(bodies) == 1 and len(bodies[0]) == 1:
                        self.assign(atom, wire_of(bodies[0][0]))
                    else:
                        self.assign(atom, self._graph.any_of_all([map(wire_of, body) for body in bodies]))

    def _equations(self, atoms: list[int]) -> Equations:
        inside, equations = set(atoms), Equations()
        for atom in atoms:
            products = defaultdict(list)
            for body in self._program.bodies(atom):
                if atom not in body:
                    outside = [self._wires[literal] for literal in body if literal not in inside]
                    products[frozenset(inside.intersection(body))].append(outside)
            terms = {needs: self._graph.any_of_all(factors) for needs, factors in products.items()}
            equations[atom] = {needs: wire for needs, wire in terms.items() if wire != FALSE}
        return equations
