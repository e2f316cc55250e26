"""Explains why a sentence holds in a position, or why it does not."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ggp.errors import RulesError
from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.strict import in_safe_order
from ggp.gdl.terms import Term, arguments, signature, substitute, unify, variables
from ggp.reasoner.engine import Facts
from ggp.system.text import excerpt
from ggp.why.questions import Questions

MAX_DEPTH, MAX_LOOKS, MAX_RULES_SHOWN = 12, 60, 8  # each look compiles a few rules


class Reason(NamedTuple):
    text: str
    line: int | None = None
    parts: tuple["Reason", ...] = ()

    def lines(self, depth: int = 0) -> Iterator[str]:
        yield "  " * depth + self.text + (f"   [line {self.line}]" if self.line else "")
        for part in self.parts:
            yield from part.lines(depth + 1)


class Attempt(NamedTuple):
    """A rule, with values for its variables that make as many conditions hold as any do."""

    rule: Rule
    held: int

    @property
    def is_whole(self) -> bool:
        return self.held == len(self.rule.body)


class Explainer:
    def __init__(self, sheet: Sheet, facts: Facts, moves: Sequence[Term] | None = None) -> None:
        self._sheet, self._facts, self._moves = sheet, facts, moves
        self._rules = gdl.by_relation(sheet.rules)
        self._looks = 0

    def _show(self, atom: Term) -> str:
        """The name of a helper relation has a part after a space, which the author never wrote."""
        name = signature(atom)[0].partition(" ")[0]
        shown = substitute(atom, {own: own.partition("'")[0] for own in variables(atom)})
        return excerpt(self._sheet.text((name, *arguments(shown)) if arguments(atom) else name), 120)

    def _line(self, offset: int) -> int:
        return self._sheet.source.line_of(offset)

    def instances(self, atom: Term) -> list[Term]:
        """The instances of the atom that hold."""
        if signature(atom) == gdl.DISTINCT:
            return [atom] * (not variables(atom) and atom[1] != atom[2])
        answers = Questions(self._sheet, [Rule(("holds", atom), (Literal(atom),))]).answers(self._facts, self._moves)
        return sorted((answer[1] for answer in answers), key=self._sheet.text)

    def attempts(self, atom: Term, avoided: frozenset[Term] = frozenset()) -> list[Attempt]:
        """One for each rule whose head fits. An instance that rests on an avoided atom is the last choice."""
        self._looks += 1
        wanted = substitute(atom, {name: name + "'" for name in variables(atom)})
        fitting = (
            rule.bound(found)
            for rule in self._rules.get(signature(atom), ())
            if (found := unify(wanted, rule.head)) is not None
        )
        rules = [rule._replace(body=tuple(in_safe_order(rule.body))) for rule in fitting]
        questions = [
            Rule(
                (str(number), str(count), *variables(*(own.atom for own in rule.body[:count]))),
                rule.body[:count],
                rule.offset,
            )
            for number, rule in enumerate(rules)
            for count in range(1, len(rule.body) + 1)
        ]
        best = {number: (0, True, rule) for number, rule in enumerate(rules)}
        for answer in sorted(Questions(self._sheet, questions).answers(self._facts, self._moves), key=self._sheet.text):
            number, count = int(answer[0]), int(answer[1])
            if (count, True) > best[number][:2]:
                names = variables(*(own.atom for own in rules[number].body[:count]))
                bound = rules[number].bound(dict(zip(names, answer[2:], strict=True)))
                merit = count, avoided.isdisjoint(own.atom for own in bound.body)
                best[number] = (*merit, bound) if merit > best[number][:2] else best[number]
        return [Attempt(rule, count) for count, _, rule in best.values()]

    def explain(self, atom: Term) -> tuple[bool, Reason]:
        if instances := self.instances(atom):
            return True, self._holds(instances[0], frozenset())
        return False, self._fails(atom, frozenset())

    def _is_too_far(self, above: frozenset[Term], atom: Term) -> bool:
        return atom in above or len(above) >= MAX_DEPTH or self._looks >= MAX_LOOKS

    def _holds(self, atom: Term, above: frozenset[Term]) -> Reason:
        text, relation = self._show(atom), signature(atom)
        if relation in (gdl.TRUE, gdl.DOES, gdl.DISTINCT):
            return Reason(text)
        if fact := next((rule for rule in self._rules.get(relation, ()) if rule.head == atom and not rule.body), None):
            return Reason(text, self._line(fact.offset))
        if self._is_too_far(above, atom):
            return Reason(f"{text} holds")
        above |= {atom}
        whole = (attempt.rule for attempt in self.attempts(atom, above) if attempt.is_whole)
        rule = min(whole, key=lambda rule: not above.isdisjoint(literal.atom for literal in rule.body))
        parts = (
            self._holds(own.atom, above) if own.positive else Reason(f"(not {self._show(own.atom)})")
            for own in rule.body
        )
        return Reason(f"{text} holds, because", self._line(rule.offset), tuple(parts))

    def _fails(self, atom: Term, above: frozenset[Term]) -> Reason:
        text, relation = self._show(atom), signature(atom)
        if relation in (gdl.TRUE, gdl.DOES, gdl.DISTINCT) or self._is_too_far(above, atom):
            return Reason(f"{text} does not hold")
        if not (attempts := self.attempts(atom)):
            return Reason(f"{text} does not hold: no rule or fact gives it")
        parts = []
        for attempt in attempts[:MAX_RULES_SHOWN]:
            literal = attempt.rule.body[attempt.held]
            inner = (self._fails if literal.positive else self._holds)(literal.atom, above | {atom})
            is_plain = signature(literal.atom) in (gdl.TRUE, gdl.DOES, gdl.DISTINCT)
            parts.append(Reason(self.obstacle(attempt), self._line(literal.offset), () if is_plain else (inner,)))
        more = [Reason(f"and {len(attempts) - len(parts)} more rules")] * (len(attempts) > len(parts))
        return Reason(f"{text} does not hold", None, (*parts, *more))

    def obstacle(self, attempt: Attempt) -> str:
        literal = attempt.rule.body[attempt.held]
        condition = self._show(literal.atom) if literal.positive else f"(not {self._show(literal.atom)})"
        return f"the rule in line {self._line(attempt.rule.offset)} fails at {condition}"


def nearest_to_a_move(sheet: Sheet, facts: Facts, role: int) -> tuple[int, str] | None:
    """The offset of the rule that comes nearest to giving a stuck role a move, and where it fails."""
    with contextlib.suppress(RulesError):
        explainer = Explainer(sheet, facts)
        if attempts := [own for own in explainer.attempts(("legal", sheet.roles[role], "?move")) if not own.is_whole]:
            nearest = max(attempts, key=lambda attempt: attempt.held)
            return nearest.rule.offset, explainer.obstacle(nearest)
    return None


def why_illegal(sheet: Sheet, facts: Facts, role: int, move: Term) -> str:
    """In one line, by the rule that comes nearest to allowing the move. Empty if that cannot be told."""
    with contextlib.suppress(RulesError):
        explainer = Explainer(sheet, facts)
        attempts = [] if variables(move) else explainer.attempts(("legal", sheet.roles[role], move))
        if not attempts:
            return "no rule allows such a move"
        if not any(attempt.is_whole for attempt in attempts):
            return explainer.obstacle(max(attempts, key=lambda attempt: attempt.held))
    return ""
