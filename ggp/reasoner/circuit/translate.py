"""Turns ground atoms into wires, with least fixed points where the ground rules form cycles."""

import heapq
from collections import defaultdict

from ggp.errors import CircuitError, NegationCycleError
from ggp.graphs import components
from ggp.reasoner.circuit.graph import FALSE, TRUE, Graph
from ggp.reasoner.grounding.program import GroundProgram

MAX_NODES = 3_000_000
CONSTANT_TERM = 0  # in a linear equation, the term without an atom


def evaluation_order(program: GroundProgram) -> list[list[int]]:
    """All atoms, grouped into cycles, each group after those that it reads."""
    order = components(program.bodies, program.conditions)
    for atoms in order:
        if len(atoms) == 1 and atoms[0] not in program.conditions(atoms[0]):
            continue
        negated = {-atom for atom in atoms}
        if not all(negated.isdisjoint(body) for atom in atoms for body in program.bodies.get(atom, ())):
            raise NegationCycleError
    return order


class Translator:
    """Gives wires to atoms in one setting of the inputs. An atom with no rules and no wire is false."""

    def __init__(self, graph: Graph, program: GroundProgram, order: list[list[int]]) -> None:
        self._graph, self._bodies, self._order = graph, program.bodies, order
        self._wires: dict[int, int] = {}  # for both signs of each atom

    def assign(self, atom: int, wire: int) -> None:
        self._wires[atom], self._wires[-atom] = wire, wire ^ 1

    def wire(self, atom: int) -> int:
        return self._wires.get(atom, FALSE)

    def translate(self, wanted: set[int]) -> None:
        """`wanted` must hold everything that its atoms read, and its inputs must be assigned."""
        wire_of = self._wires.__getitem__
        for atoms in self._order:
            atom = atoms[0]
            if atom not in wanted or atom in self._wires:
                continue
            bodies = self._bodies.get(atom, ())
            if len(atoms) > 1:
                self._solve_cycle(atoms)
            elif len(bodies) == 1 and len(bodies[0]) == 1 and bodies[0][0] != atom:
                self.assign(atom, wire_of(bodies[0][0]))
            else:
                self.assign(atom, self._graph.any_of_all([map(wire_of, b) for b in bodies if atom not in b]))

    def _solve_cycle(self, atoms: list[int]) -> None:
        inside = set(atoms)
        equations: dict[int, dict[frozenset[int], int]] = {}  # atom to {atoms of the cycle: coefficient}
        for atom in atoms:
            products = defaultdict(list)
            for body in self._bodies[atom]:
                if atom not in body:
                    outside = [self._wires[literal] for literal in body if literal not in inside]
                    products[frozenset(inside.intersection(body))].append(outside)
            terms = {needs: self._graph.any_of_all(factors) for needs, factors in products.items()}
            equations[atom] = {needs: wire for needs, wire in terms.items() if wire != FALSE}
        if all(len(needs) <= 1 for terms in equations.values() for needs in terms):
            linear = {
                atom: {min(needs, default=CONSTANT_TERM): wire for needs, wire in terms.items()}
                for atom, terms in equations.items()
            }
            values = self._eliminate(linear)
        else:
            values = self._unroll(equations)
        for atom in atoms:
            self.assign(atom, values[atom])

    def _eliminate(self, rows: dict[int, dict[int, int]]) -> dict[int, int]:
        """Gaussian elimination over AND and OR, sparsest atom first. A term that feeds itself drops out."""
        graph = self._graph
        readers = defaultdict(set)
        for atom, row in rows.items():
            for other in row:
                readers[other].add(atom)

        def fill(atom: int) -> int:
            return len(rows[atom]) * len(readers[atom])

        queue = sorted((fill(atom), atom) for atom in rows)
        solved = []
        while queue:
            expected, atom = heapq.heappop(queue)
            if fill(atom) > expected:
                heapq.heappush(queue, (fill(atom), atom))
                continue
            solved.append(atom)
            for other in rows[atom]:
                readers[other].discard(atom)
            for reader in sorted(readers[atom]):
                row = rows[reader]
                factor = row.pop(atom)
                for other, coefficient in rows[atom].items():
                    if other != reader:
                        row[other] = graph.either(row.get(other, FALSE), graph.both(factor, coefficient))
                        readers[other].add(reader)
            self._check_size()
        values = {CONSTANT_TERM: TRUE}
        for atom in reversed(solved):
            values[atom] = graph.any([graph.both(wire, values[other]) for other, wire in rows[atom].items()])
        return values

    def _unroll(self, equations: dict[int, dict[frozenset[int], int]]) -> dict[int, int]:
        """Each round settles at least one more atom, so as many rounds as atoms reach the fixed point."""
        values = dict.fromkeys(equations, FALSE)
        for _ in equations:
            before = dict(values)
            for atom, terms in equations.items():
                products = [[wire, *(values[other] for other in needs)] for needs, wire in terms.items()]
                values[atom] = self._graph.any_of_all(products)
            if values == before:
                break
            self._check_size()
        return values

    def _check_size(self) -> None:
        if len(self._graph.gates) > MAX_NODES:
            raise CircuitError("its recursive rules need too many gates")
