"""Gates for the least fixed point of ground rules that form a cycle."""

import heapq
from collections import defaultdict
from typing import NamedTuple, TypeAlias

from ggp.errors import CircuitError
from ggp.reasoner.circuit.graph import FALSE, Graph

MAX_NODES = 3_000_000
# For each atom, its terms: the atoms of the cycle that a term needs, and the wire for its other conditions.
Equations: TypeAlias = dict[int, dict[frozenset[int], int]]
Matrix: TypeAlias = tuple[tuple[tuple[int, int], ...], ...]  # for each row, its columns and their wires
_CONSTANT: frozenset[int] = frozenset()


class _Pivot(NamedTuple):
    row: int
    readers: list[tuple[int, int]]  # later rows, each with the wire on which it reads this one
    reads: dict[int, int]  # later rows, each with the wire on which this one reads it


class CycleSolver:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._pivots: dict[Matrix, list[_Pivot]] = {}

    def solve(self, equations: Equations) -> dict[int, int]:
        """A wire for each atom."""
        is_linear = all(len(needs) <= 1 for terms in equations.values() for needs in terms)
        return self._substitute(equations) if is_linear else self._unroll(equations)

    def _substitute(self, equations: Equations) -> dict[int, int]:
        """Paths from different squares differ only in the constant terms, and so share one elimination."""
        graph = self._graph
        atoms = _in_canonical_order(equations)
        numbers = {frozenset([atom]): number for number, atom in enumerate(atoms)}
        matrix = tuple(
            tuple(sorted((numbers[needs], wire) for needs, wire in equations[atom].items() if needs)) for atom in atoms
        )
        if matrix not in self._pivots:
            self._pivots[matrix] = self._eliminate(matrix)
        values = [equations[atom].get(_CONSTANT, FALSE) for atom in atoms]
        for row, readers, _ in self._pivots[matrix]:
            for reader, wire in readers if values[row] != FALSE else ():
                values[reader] = graph.either(values[reader], graph.both(wire, values[row]))
        for row, _, reads in reversed(self._pivots[matrix]):
            for other, wire in reads.items():
                values[row] = graph.either(values[row], graph.both(wire, values[other]))
        self._check_size()
        return dict(zip(atoms, values, strict=True))

    def _eliminate(self, matrix: Matrix) -> list[_Pivot]:
        """Gaussian elimination over AND and OR, sparsest row first. A term that feeds itself drops out."""
        graph, rows = self._graph, list(map(dict, matrix))
        readers = defaultdict(set)
        for number, row in enumerate(rows):
            for other in row:
                readers[other].add(number)

        def fill(number: int) -> int:
            return len(rows[number]) * len(readers[number])

        queue = sorted((fill(number), number) for number in range(len(rows)))
        pivots = []
        while queue:
            expected, number = heapq.heappop(queue)
            if fill(number) > expected:
                heapq.heappush(queue, (fill(number), number))
                continue
            for other in rows[number]:
                readers[other].discard(number)
            factors = [(reader, rows[reader].pop(number)) for reader in sorted(readers[number])]
            for reader, factor in factors:
                for other, wire in rows[number].items():
                    if other != reader:
                        rows[reader][other] = graph.either(rows[reader].get(other, FALSE), graph.both(factor, wire))
                        readers[other].add(reader)
            pivots.append(_Pivot(number, factors, rows[number]))
            self._check_size()
        return pivots

    def _unroll(self, equations: Equations) -> dict[int, int]:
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


def _in_canonical_order(equations: Equations) -> list[int]:
    """The atoms of a linear system by the wires around them, which do not depend on how the grounder numbered them."""
    ranks = dict.fromkeys(equations, 0)
    for _ in range(2):
        keys = {
            atom: tuple(sorted((wire, ranks[other]) for needs, wire in terms.items() for other in needs))
            for atom, terms in equations.items()
        }
        places = {key: place for place, key in enumerate(sorted(set(keys.values())))}
        ranks = {atom: places[key] for atom, key in keys.items()}
    return sorted(equations, key=ranks.__getitem__)
