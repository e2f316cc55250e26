"""Rules without variables, as the grounder hands them to the circuit's compiler. There may be millions."""

import itertools
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ggp.errors import NegationCycleError
from ggp.gdl import rules as gdl
from ggp.gdl.terms import Signature, Term
from ggp.kernels.arrays import Array
from ggp.reasoner.grounding.edges import Edges

NEVER, ALWAYS = 0, 1  # an atom without rules, and the atom that stands for every fact


class GroundProgram:
    """Atoms are numbers below `size`, and a negative number is a negated atom. The rules are sorted by their heads."""

    def __init__(
        self,
        size: int,
        heads: Array,
        lengths: Array,
        literals: Array,
        atoms: dict[Signature, dict[tuple[Term, ...], int]],
    ) -> None:
        self.size, self.rules, self.literals = size, len(heads), literals
        self.atoms = atoms  # of GDL's own relations, by their arguments
        self.rule_starts = np.searchsorted(heads, np.arange(size + 1))  # [atom]
        self.literal_starts = np.concatenate([[0], np.cumsum(lengths)])  # [rule]
        self._readers = heads.repeat(lengths)  # [literal]
        self._conditions = Edges(self.literal_starts[self.rule_starts], np.abs(literals))

    def atom(self, relation: Signature, *parts: Term) -> int:
        return self.atoms[relation].get(parts, NEVER)

    def bodies(self, atom: int) -> list[list[int]]:
        rule_starts, literal_starts, literals = self._lists
        starts = literal_starts[rule_starts[atom] : rule_starts[atom + 1] + 1]
        return [literals[first:last].tolist() for first, last in itertools.pairwise(starts)]

    @cached_property
    def _lists(self) -> tuple[memoryview, memoryview, memoryview]:
        """Python reads single items of these faster than of arrays."""
        return self.rule_starts.data, self.literal_starts.data, self.literals.data

    def read_by(self, atoms: Iterable[int]) -> Array:
        """A mask of these atoms and all that they depend on within a step."""
        return self._conditions.reachable(atoms)

    def influencing(self, atoms: Iterable[int]) -> Array:
        """The same over any number of steps."""
        return Edges.between(self.size, *self._over_time).reachable(atoms)

    def influenced_by(self, atoms: Iterable[int]) -> Array:
        return Edges.between(self.size, *self._over_time[::-1]).reachable(atoms)

    @cached_property
    def _over_time(self) -> tuple[Array, Array]:
        """Atoms, and those that they read. A fact reads what made it."""
        facts = self.atoms[gdl.TRUE]
        made = np.array([list(facts.values()), [self.atom(gdl.NEXT, *fact) for fact in facts]], np.int32)
        return np.concatenate([self._readers, made[0]]), np.concatenate([self._conditions.targets, made[1]])

    @cached_property
    def _components(self) -> tuple[Array, Array]:
        """The atoms that have rules, each after those that it reads; and for each the number of its cycle, or -1."""
        order, components = self._conditions.components(self._readers)
        is_inside = components[self._readers] == components[self._conditions.targets]
        if (self.literals[is_inside] < 0).any():
            raise NegationCycleError
        is_cyclic = np.zeros(self.size, np.bool_)
        is_cyclic[self._readers[is_inside]] = True
        order = order[np.diff(self._conditions.starts)[order] > 0]
        return order, np.where(is_cyclic[order], components[order], -1)

    def facts(self) -> Array:
        """A mask of the atoms that always hold."""
        return np.asarray((np.diff(self.rule_starts) > 0) & (np.diff(self._conditions.starts) == 0))

    def in_order(self, wanted: Array) -> Iterator[tuple[Array, bool]]:
        """Runs of the wanted atoms, facts aside, and whether a run is a cycle. Raises NegationCycleError."""
        order, cycles = (array[wanted[self._components[0]]] for array in self._components)
        cuts = np.flatnonzero(np.diff(cycles, prepend=-2, append=-2)).tolist() if len(order) else []
        return ((order[first:last], bool(cycles[first] >= 0)) for first, last in itertools.pairwise(cuts))
