"""Reads moves off percepts, so that following a match need not try thousands of moves to find the one made."""

from collections.abc import Iterable

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, arguments, is_variable, unify, variables


class Clue:
    """What percepts say of one role's move: it has one of the shapes in each group."""

    def __init__(self) -> None:
        self.groups: list[set[Term]] = []

    def allows(self, move: Term) -> bool:
        return all(any(_has_shape(move, shape) for shape in group) for group in self.groups)

    def spelt_out(self) -> list[Term] | None:
        """The moves that it allows, if they can be told without a list of the legal ones."""
        for group in self.groups:
            if not variables(*group):
                return list(filter(self.allows, group))
        return None


class Clues:
    """For the percepts of one role."""

    def __init__(self, sheet: Sheet, role: int) -> None:
        self._roles, self._viewer = sheet.roles, sheet.roles[role]
        self._rules = [rule for rule in sheet.rules if rule.relation == gdl.SEES]

    def by_role(self, percepts: Iterable[Term]) -> dict[int, Clue]:
        """A role has a clue where every rule that can give some percept names a move of that role."""
        clues: dict[int, Clue] = {}
        for percept in percepts:
            if variables(percept):
                continue
            unifiers = ((rule, unify(rule.head, ("sees", self._viewer, percept))) for rule in self._rules)
            causes = [_demanded(rule.bound(bindings)) for rule, bindings in unifiers if bindings is not None]
            for number, role in enumerate(self._roles):
                if causes and all(role in cause for cause in causes):
                    clues.setdefault(number, Clue()).groups.append({cause[role] for cause in causes})
        return clues


def _demanded(rule: Rule) -> dict[Term, Term]:
    """By role, the shape of the move that the body asks for."""
    made = (arguments(literal.atom) for literal in rule.body if literal.positive and literal.relation == gdl.DOES)
    return {pair[0]: pair[1] for pair in made}


def _has_shape(term: Term, shape: Term) -> bool:
    """A variable stands for anything, even where it occurs twice."""
    if isinstance(shape, str):
        return shape == term or is_variable(shape)
    return not isinstance(term, str) and len(term) == len(shape) and all(map(_has_shape, term, shape))
