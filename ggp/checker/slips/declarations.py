"""Checks `base` and `input`. We ignore them, but many other players build on them."""

from collections.abc import Iterator

from ggp.checker.slips.exploring import Survey
from ggp.checker.slips.slip import Slip, shown
from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.strict import HINTS, hint_rules
from ggp.gdl.terms import Term, arguments
from ggp.why.questions import Questions


def declaration_slips(sheet: Sheet, found: Survey) -> Iterator[Slip]:
    rules = sheet.rules + hint_rules(sheet.rules, sheet.sentences)
    changing = gdl.dependents(rules, gdl.TRUE, gdl.DOES)
    for relation in HINTS:
        name, own = relation[0], [rule for rule in rules if rule.relation == relation]
        readers = [literal for rule in own for literal in rule.body if literal.relation in changing - {relation}]
        for literal in readers[:1]:
            yield Slip(
                literal.offset, f"'{name}' depends on the state or on moves here, so other players cannot list it"
            )
        # A faulty rule is left out, and has its own finding. What it would have given must not be missed as well.
        if not own or readers or any("does not affect play" in finding.message for finding in sheet.findings):
            continue
        facts = frozenset[Term]().union(*(ply.facts for ply in found.plies))
        seen = frozenset((name, *item) for item in (((fact,) for fact in facts) if name == "base" else found.legal))
        atom = (name, *(f"?{place}" for place in range(relation[1])))
        question = Rule(atom, (Literal(("true", atom)), Literal(atom, False)))
        if missed := sorted(Questions(sheet, [question], rules).answers(seen), key=sheet.text):
            *role, item = (shown(sheet, part) for part in arguments(missed[0]))
            what = f"the legal move {item} of {role[0]}" if role else f"the fact {item}"
            more = f" and {len(missed) - 1:,} more" if len(missed) > 1 else ""
            yield Slip(own[0].offset, f"'{name}' misses {what}{more}, so players that rely on it will go wrong")
