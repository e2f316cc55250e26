"""Which facts the rules can ever make. Random matches seldom get to the far end of a board."""

import contextlib
from functools import cached_property

from ggp.boards.samples import Samples, is_flat
from ggp.errors import RulesError
from ggp.gdl import rules as gdl
from ggp.gdl.places import filled
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term, signature
from ggp.reasoner.grounding.domains import Domains
from ggp.reasoner.interpreter.doubt import Doubtful, DoubtfulRules

MAX_WORK = 60_000  # facts, over all steps


class Reach:
    """Both answers err on the side of too many. The first is quick, and the second is closer."""

    def __init__(self, sheet: Sheet, samples: Samples) -> None:
        self._sheet, self._samples = sheet, samples
        self._domains = Domains(list(sheet.rules)).atoms.get(gdl.TRUE, [{}])[0]

    def values(self, shape: Signature, place: int) -> set[Term]:
        """The symbols that one argument can be."""
        return {name for places in [self._domains.get(shape)] if places for name, arity in places[place] if not arity}

    def indices(self, shape: Signature, place: int) -> list[set[Term]]:
        """The tables of single values that rules run through for one argument, as they do to visit every cell."""
        rules, asked = self._sheet.rules, set[Signature]()
        for rule in rules:
            own = {part for literal in rule.body for where, part in filled(literal.atom) if where == (shape, place)}
            asked.update(each.relation for each in rule.body if each.relation[1] == 1 and each.atom[1] in own)
        return [{rule.head[1] for rule in rules if rule.relation == name and not rule.body} for name in asked]

    def facts(self, shape: Signature) -> set[Term] | None:
        """None if the rules are too rich to tell."""
        return self._facts and {fact for fact in self._facts if signature(fact) == shape and is_flat(fact)}

    @cached_property
    def _facts(self) -> set[Term] | None:
        """Makes every move that may be legal at once, again and again, until nothing new comes of it."""
        state, work = Doubtful.among(Doubtful(facts, facts) for facts in self._samples.states), 0
        with contextlib.suppress(RulesError):
            rules = DoubtfulRules(self._sheet)
            while (work := work + len(state.maybe)) < MAX_WORK:
                if (wider := Doubtful.among([state, rules.next(state)])) == state:
                    return set(state.maybe)
                state = wider
        return None
