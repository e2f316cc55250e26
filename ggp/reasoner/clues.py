"""Reads moves off percepts, so that following a match need not try thousands of moves to find the one made."""

from collections.abc import Iterable

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, arguments, unify, variables


class Clues:
    """For the percepts of one role."""

    def __init__(self, sheet: Sheet, role: int) -> None:
        self._roles, self._viewer = sheet.roles, sheet.roles[role]
        self._rules = [rule for rule in sheet.rules if rule.relation == gdl.SEES]

    def moves(self, percepts: Iterable[Term]) -> dict[int, set[Term]]:
        """For some roles, the only moves that can have led to the percepts."""
        implied: dict[int, set[Term]] = {}
        for percept in percepts:
            if variables(percept):
                continue
            unifiers = ((rule, unify(rule.head, ("sees", self._viewer, percept))) for rule in self._rules)
            causes = [_demanded(rule.bound(bindings)) for rule, bindings in unifiers if bindings is not None]
            for number, role in enumerate(self._roles):
                if causes and all(role in cause for cause in causes):
                    moves = {cause[role] for cause in causes}
                    implied[number] = implied.get(number, moves) & moves
        return implied


def _demanded(rule: Rule) -> dict[Term, Term]:
    """By role, the moves that the body spells out in full."""
    made = (literal.atom for literal in rule.body if literal.positive and literal.relation == gdl.DOES)
    return {arguments(atom)[0]: arguments(atom)[1] for atom in made if not variables(atom)}
