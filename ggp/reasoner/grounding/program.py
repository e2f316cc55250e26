"""Rules without variables, as the grounder hands them to the circuit's compiler."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ggp.gdl.terms import Signature, Term

ALWAYS = 1 << 40  # the atom that stands for every fact
NEVER = ALWAYS + 1  # an atom without rules


@dataclass
class GroundProgram:
    """Atoms are positive numbers, and a negative number is a negated atom."""

    bodies: dict[int, list[tuple[int, ...]]]
    atoms: dict[Signature, dict[tuple[Term, ...], int]] = field(default_factory=dict)  # by their arguments

    @cached_property
    def _conditions(self) -> dict[int, list[int]]:
        return {atom: [abs(literal) for body in bodies for literal in body] for atom, bodies in self.bodies.items()}

    def conditions(self, atom: int) -> Sequence[int]:
        return self._conditions.get(atom, ())

    def atom(self, relation: Signature, *parts: Term) -> int:
        return self.atoms[relation].get(parts, NEVER)
