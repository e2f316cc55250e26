"""Finds what is legal but probably a slip: undefined names, mixed arities, missing keywords."""

import difflib
from collections.abc import Collection, Iterator

from ggp.gdl.goals import is_regular_goal
from ggp.gdl.rules import (
    DISTINCT,
    DOES,
    GOAL,
    INIT,
    LEGAL,
    NEXT,
    QUERIES,
    ROLE,
    SEES,
    TERMINAL,
    TRUE,
    Literal,
)
from ggp.gdl.sentences import Sentence, literals
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, subterms, to_kif
from ggp.system.text import counted, excerpt

KEYWORD_ARITIES = dict((*QUERIES, TRUE, DOES))
MAX_SUGGESTIONS = 50  # each one scans all names, so a cap keeps checking linear


class Suggester:
    def __init__(self, spelling: dict[str, str]) -> None:
        self._spelling = spelling
        self._left = MAX_SUGGESTIONS

    def spell(self, name: str) -> str:
        return self._spelling.get(name, name)

    def text(self, term: Term) -> str:
        return to_kif(term, self._spelling)

    def hint(self, name: str, candidates: Collection[str]) -> str:
        self._left -= 1
        if self._left < 0 or len(name) > 100:
            return ""
        close = difflib.get_close_matches(name, sorted(set(candidates) - {name}), n=1, cutoff=0.7)
        return f"; did you mean '{self.spell(close[0])}'?" if close else ""


def causes(sentences: list[Sentence], names: Suggester) -> Iterator[tuple[int, str]]:
    """A fact that is asked for without `true` is always false, which brings other findings with it."""
    heads = [Literal(s.head, True, s.offset) for s in sentences if s.head is not None]
    defined = {head.relation for head in heads} | {TRUE, DOES, DISTINCT}
    facts = {signature(head.atom[1]) for head in heads if head.relation in (INIT, NEXT)} - defined
    for literal in (literal for sentence in sentences for literal in literals(sentence.body)):
        if literal.relation in facts:
            facts.remove(literal.relation)
            name, meant = names.spell(literal.relation[0]), excerpt(names.text(("true", literal.atom)))
            yield literal.offset, f"'{name}' is never defined, but is a fact of the state; did you mean {meant}?"


def lint(sentences: list[Sentence], names: Suggester) -> Iterator[tuple[int, str]]:
    heads = [Literal(s.head, True, s.offset) for s in sentences if s.head is not None]
    conditions = [literal for sentence in sentences for literal in literals(sentence.body)]
    yield from _arities(sorted(heads + conditions, key=lambda literal: literal.offset), names)
    yield from _undefined(heads, conditions, names)
    yield from _never_produced(heads, conditions, names, TRUE, (INIT, NEXT), "no init or next rule makes")
    yield from _never_produced(heads, conditions, names, DOES, (LEGAL,), "no legal rule allows")
    yield from _keyword_arguments(heads, conditions, names)


def _arities(uses: list[Literal], names: Suggester) -> Iterator[tuple[int, str]]:
    first: dict[tuple[bool, str], int] = {(True, name): arity for name, arity in KEYWORD_ARITIES.items()}
    reported = set()
    for use in uses:
        for term in subterms(use.atom):
            is_relation = term is use.atom
            # Percepts are only ever compared whole, so they may reuse a name freely.
            if not is_relation and (isinstance(term, str) or use.relation == SEES):
                continue
            name, arity = signature(term)
            usual = first.setdefault((is_relation, name), arity)
            if usual != arity and (is_relation, name, arity) not in reported:
                reported.add((is_relation, name, arity))
                other = "as a keyword" if is_relation and name in KEYWORD_ARITIES else "elsewhere"
                here = f"'{names.spell(name)}' has {counted(arity, 'argument')} here"
                yield use.offset, f"{here} but {usual} {other}; the two are unrelated"


def _undefined(heads: list[Literal], conditions: list[Literal], names: Suggester) -> Iterator[tuple[int, str]]:
    known = {head.relation for head in heads} | {TRUE, DOES, DISTINCT}
    known_names = {name for name, _ in known}
    for literal in conditions:
        if literal.relation not in known:
            known.add(literal.relation)
            name, arity = literal.relation
            shape = f" with {counted(arity, 'argument')}" if name in known_names else ""
            hint = "" if shape else names.hint(name, known_names)
            yield (
                literal.offset,
                f"'{names.spell(name)}' is never defined{shape}, so it is always false{hint}",
            )
    unused = known_names - {literal.relation[0] for literal in conditions} - set(KEYWORD_ARITIES)
    for keyword in (LEGAL, TERMINAL, GOAL):
        if keyword not in known:
            yield 0, f"the rules never define '{keyword[0]}'"
    for head in heads:
        name = head.relation[0]
        if name in unused:
            unused.remove(name)
            if len(name) < 10 and name != "input" and difflib.get_close_matches(name, KEYWORD_ARITIES, 1, 0.75):
                yield head.offset, f"nothing uses '{names.spell(name)}'{names.hint(name, KEYWORD_ARITIES)}"


def _never_produced(
    heads: list[Literal],
    conditions: list[Literal],
    names: Suggester,
    reader: Signature,
    writers: tuple[Signature, ...],
    complaint: str,
) -> Iterator[tuple[int, str]]:
    made = [arguments(head.atom)[-1] for head in heads if head.relation in writers]
    if any(map(is_variable, made)):
        return
    known = {signature(term)[0] for term in made}
    reported = set()
    for literal in conditions:
        if literal.relation == reader:
            name = signature(arguments(literal.atom)[-1])[0]
            if not is_variable(name) and name not in known and name not in reported:
                reported.add(name)
                yield literal.offset, f"{complaint} '{names.spell(name)}'{names.hint(name, known)}"


def _keyword_arguments(heads: list[Literal], conditions: list[Literal], names: Suggester) -> Iterator[tuple[int, str]]:
    roles = {signature(arguments(head.atom)[0])[0] for head in heads if head.relation == ROLE}
    reported = set()
    for literal in heads + conditions:
        if literal.relation in (LEGAL, GOAL, DOES, SEES):
            role, value = arguments(literal.atom)
            name = signature(role)[0]
            if roles and not is_variable(name) and name not in roles and name not in reported:
                reported.add(name)
                yield literal.offset, f"'{names.spell(name)}' is not a role{names.hint(name, roles)}"
            if literal.relation == GOAL and not is_variable(value) and not is_regular_goal(value):
                yield literal.offset, "a goal should be a whole number from 0 to 100"
