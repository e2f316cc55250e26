"""What the rules themselves say about places: which arguments name the same ones, and how those lie."""

import contextlib
import itertools
from collections import defaultdict

from ggp.boards.board import Key
from ggp.errors import RulesError
from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, subterms
from ggp.system.graphs import components
from ggp.why.questions import Questions

Pair = tuple[Signature, int]  # two arguments side by side, by the place of the first
Space = tuple[int, ...]  # equal for runs of arguments that name the same places


class Links:
    """Two pairs of arguments are linked if a rule gives both the same two variables.

    Single arguments would not do, since one table of successors often serves columns, rows and counters alike.
    """

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        linked: defaultdict[Pair, set[Pair]] = defaultdict(set)
        for rule in sheet.rules:
            firsts: dict[tuple[Term, Term], Pair] = {}
            atoms = [rule.head, *(literal.atom for literal in rule.body if literal.relation != gdl.DISTINCT)]
            for term in (term for atom in atoms if rule.body for term in subterms(atom)):
                for place, names in enumerate(itertools.pairwise(arguments(term))):
                    if all(map(is_variable, names)):
                        pair = signature(term), place
                        first = firsts.setdefault(names, pair)
                        linked[first].add(pair)
                        linked[pair].add(first)
        groups = components(list(linked), linked.__getitem__)
        self._group = {pair: number for number, group in enumerate(groups) for pair in group}
        changing = gdl.dependents(sheet.rules, gdl.TRUE, gdl.DOES) | set(gdl.QUERIES)
        self._static = [rule for rule in sheet.rules if rule.relation not in changing or rule.relation == gdl.ROLE]

    def space(self, shape: Signature, start: int, length: int) -> Space:
        pairs = ((shape, place) for place in range(start, start + length - 1))
        return tuple(self._group.setdefault(pair, len(self._group)) for pair in pairs)

    def runs(self, shape: Signature, space: Space) -> list[int]:
        """Where the runs of arguments start that name places of this space. They do not overlap."""
        starts: list[int] = []
        for start in range(shape[1] - len(space)):
            if self.space(shape, start, len(space) + 1) == space and (not starts or start > starts[-1] + len(space)):
                starts.append(start)
        return starts

    def static_relations(self) -> list[Signature]:
        return list(dict.fromkeys(rule.relation for rule in self._static))

    def rows(self, relation: Signature) -> list[Key]:
        """All the arguments for which a relation holds that depends on no state."""
        atom = (relation[0], *(f"?{place}" for place in range(relation[1])))
        with contextlib.suppress(RulesError):
            return list(map(arguments, Questions(self._sheet, [Rule(atom, (Literal(atom),))]).answers()))
        return []
