"""What the rules themselves say about places: which arguments name the same ones, and how those lie."""

import contextlib
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ggp.boards.board import Key
from ggp.errors import RulesError
from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, subterms
from ggp.system.graphs import components
from ggp.why.questions import Questions

Run = tuple[Signature, int]  # arguments side by side, by the place of the first


class CellSpace(NamedTuple):
    """Equal for runs of arguments that name the same places."""

    length: int
    groups: tuple[int, ...]


class Links:
    """Two runs of arguments are linked if a rule gives both the same variables.

    One table of successors often serves columns, rows and counters alike. So longer runs are linked pair by pair, and
    single arguments are not linked through relations that depend on no state.
    """

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        changing = gdl.dependents(sheet.rules, gdl.TRUE, gdl.DOES) | set(gdl.QUERIES)
        self._static = [rule for rule in sheet.rules if rule.relation not in changing or rule.relation == gdl.ROLE]
        self._pairs, self._singles = _groups(sheet, 2), _groups(sheet, 1, set(self.static_relations()))
        self._types = _groups(sheet, 1)
        words = dict.fromkeys(word for rule in sheet.rules for word in subterms(rule.head) if isinstance(word, str))
        self.mentions: dict[Term, int] = {word: place for place, word in enumerate(words)}
        self._rows: dict[Signature, list[Key]] = {}

    def space(self, shape: Signature, start: int, length: int) -> CellSpace:
        groups = self._singles if length == 1 else self._pairs
        runs = ((shape, place) for place in range(start, start + max(1, length - 1)))
        return CellSpace(length, tuple(groups.setdefault(run, len(groups)) for run in runs))

    def runs(self, shape: Signature, space: CellSpace) -> list[int]:
        """Where the runs of arguments start that name places of this space. They do not overlap."""
        starts: list[int] = []
        for start in range(shape[1] - space.length + 1):
            if self.space(shape, start, space.length) == space and (not starts or start >= starts[-1] + space.length):
                starts.append(start)
        return starts

    def joined_runs(self, relation: Signature, space: CellSpace) -> list[int]:
        """The same for a relation that depends on no state. Single arguments need only be of the places' type."""
        if space.length > 1:
            return self.runs(relation, space)
        own = {self._types.get(run, -1) for run, group in self._singles.items() if (group,) == space.groups}
        return [place for place in range(relation[1]) if self._types.get((relation, place)) in own]

    def is_table(self, relation: Signature) -> bool:
        return not any(rule.body for rule in self._static if rule.relation == relation)

    def static_relations(self) -> list[Signature]:
        return list(dict.fromkeys(rule.relation for rule in self._static))

    def rows(self, relation: Signature) -> list[Key]:
        """All the arguments for which a relation holds that depends on no state."""
        if relation not in self._rows:
            atom, self._rows[relation] = (relation[0], *(f"?{place}" for place in range(relation[1]))), []
            with contextlib.suppress(RulesError):
                answers = Questions(self._sheet, [Rule(atom, (Literal(atom),))]).answers()
                self._rows[relation] = list(map(arguments, answers))
        return self._rows[relation]


def _groups(sheet: Sheet, length: int, left_out: Collection[Signature] = ()) -> dict[Run, int]:
    """A number for each run, which those that are linked share."""
    linked: defaultdict[Run, set[Run]] = defaultdict(set)
    for rule in sheet.rules:
        firsts: dict[Key, Run] = {}
        atoms = [rule.head, *(literal.atom for literal in rule.body if literal.relation != gdl.DISTINCT)]
        for term in (
            term for atom in atoms if rule.body and signature(atom) not in left_out for term in subterms(atom)
        ):
            for place in range(len(arguments(term)) - length + 1):
                if all(map(is_variable, names := arguments(term)[place : place + length])):
                    run = signature(term), place
                    first = firsts.setdefault(names, run)
                    linked[first].add(run)
                    linked[run].add(first)
    return {run: number for number, group in enumerate(components(list(linked), linked.__getitem__)) for run in group}
