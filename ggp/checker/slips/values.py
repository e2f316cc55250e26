"""Slips that show in the values which each argument can take."""

import itertools
import re
from collections.abc import Iterator

from ggp.checker.slips.slip import Rank, Slip, shown
from ggp.checker.slips.writing import successor_tables
from ggp.gdl import rules as gdl
from ggp.gdl.lint import Suggester
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, unify, variables
from ggp.reasoner.grounding.domains import Domain, Domains

MAX_ROUNDS, MAX_VALUES_SHOWN = 1_000, 6


class Values:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self.domains = sheet, Domains(sheet.rules, MAX_ROUNDS)
        self._names = Suggester(sheet.spelling)
        self._made = {
            signature(rule.head[-1]) for rule in sheet.rules if rule.relation in (gdl.INIT, gdl.NEXT, gdl.LEGAL)
        }
        self.dead: set[int] = set()  # the offsets of rules that were found unable to fire

    def slips(self) -> Iterator[Slip]:
        if not self.domains.is_complete:
            return
        rules = [rule for rule in self._sheet.rules if rule.body]
        alive = {rule.offset for rule in rules if self.domains.of_variables(rule) is not None}
        self.dead = {rule.offset for rule in rules} - alive
        fine = {own.offset for rule in rules for own in rule.body if self._fault(rule, own) is None}
        for rule in rules:
            for literal in rule.body:  # one that `or` has copied is at fault only if it is in every copy
                if literal.offset not in fine and (fault := self._fault(rule, literal)):
                    yield Slip(literal.offset, fault, Rank.CERTAIN if literal.binds else Rank.LIKELY)
        yield from self._unread_facts(rules)
        yield from self._short_tables(rules)

    def _listed(self, domain: Domain) -> str:
        names = sorted(self._names.spell(name) for name, _ in domain)
        return ", ".join(names[:MAX_VALUES_SHOWN]) + ", ..." * (len(names) > MAX_VALUES_SHOWN)

    def _fault(self, rule: Rule, literal: Literal) -> str | None:
        """Empty if the fault lies elsewhere, as when a relation never holds at all."""
        atom, outcome = literal.atom, "never holds" if literal.positive else "always holds"
        text = shown(self._sheet, atom if literal.positive else ("not", atom))
        if literal.relation == gdl.DISTINCT:
            return self._idle_test(rule, literal, text)
        if literal.relation not in self.domains.atoms:
            return ""
        earlier = rule.body[: rule.body.index(literal)] if literal.binds else rule.body
        known = self.domains.of_variables(Rule(rule.head, tuple(own for own in earlier if own is not literal)))
        if known is None:
            return ""
        if (misfit := self._misfit(atom, self.domains.atoms, dict(known))) is None:
            return None
        if literal.relation in (gdl.TRUE, gdl.DOES) and misfit[0] == atom[-1] and signature(atom[-1]) in self._made:
            return ""
        swapped = (own for own in _swaps(atom) if self._misfit(own, self.domains.atoms, dict(known)) is None)
        hint = (
            f"; with its arguments in another order, {shown(self._sheet, own)} could"
            if (own := next(swapped, None))
            else ""
        )
        part, domain = misfit
        name = signature(part)[0]
        if is_variable(part):
            cause = f"{self._names.spell(name)} is one of {self._listed(known.get(name, {}))}"
            cause = cause if name in known else "a variable is used twice"
            return f"{text} {outcome}: {cause}, but this place holds {self._listed(domain)}{hint}"
        if f"?{name}" in variables(rule.head, *(own.atom for own in rule.body)):
            hint = f"; did you mean '?{self._names.spell(name)}'?"
        hint = hint or self._names.hint(name, [own for own, _ in domain])
        return (
            f"{text} {outcome}: this place never holds '{self._names.spell(name)}', only {self._listed(domain)}{hint}"
        )

    def _misfit(self, term: Term, domain: Domain, known: dict[str, Domain]) -> tuple[Term, Domain] | None:
        """The first part of the term that cannot stand where it does, and what can."""
        if isinstance(term, str) and is_variable(term):
            return (term, domain) if known.setdefault(term, domain).keys().isdisjoint(domain) else None
        if (places := domain.get(signature(term))) is None:
            return term, domain
        misfits = (self._misfit(part, place, known) for part, place in zip(arguments(term), places, strict=True))
        return next(filter(None, misfits), None)

    def _idle_test(self, rule: Rule, literal: Literal, text: str) -> str | None:
        known, (left, right) = self.domains.of_variables(rule), arguments(literal.atom)
        # Ruling out a role that cannot occur anyway is a common precaution.
        if known is None or not (is_variable(left) or is_variable(right)) or {left, right} & {*self._sheet.roles}:
            return None
        if left == right:
            return f"{text} never holds"
        sides = [known[str(side)].keys() if is_variable(side) else {signature(side)} for side in (left, right)]
        return f"{text} always holds: the two have no value in common" if set(sides[0]).isdisjoint(sides[1]) else None

    def _unread_facts(self, rules: list[Rule]) -> Iterator[Slip]:
        """A row of a table that no rule can use, though all other rows can be. Numbers are often given in excess."""
        readers: dict[Signature, list[tuple[Term, dict[str, Domain]]]] = {}
        for rule in rules:
            for literal in rule.body:
                others = Rule(rule.head, tuple(own for own in rule.body if own is not literal))
                readers.setdefault(literal.relation, []).append((literal.atom, self.domains.of_variables(others) or {}))
        for relation, own in gdl.by_relation(self._sheet.rules).items():
            if relation in gdl.QUERIES or len(own) < 3 or len(own) * len(readers.get(relation, ())) > 200_000:
                continue
            unread = [
                rule
                for rule in own
                if not rule.body and not any(_can_read(rule.head, *use) for use in readers.get(relation, ()))
            ]
            if len(unread) == 1 and not re.search(r"\d", " ".join(map(str, arguments(unread[0].head)))):
                yield Slip(unread[0].offset, f"no rule can use {shown(self._sheet, unread[0].head)}", Rank.POSSIBLE)

    def _short_tables(self, rules: list[Rule]) -> Iterator[Slip]:
        """Values that a rule looks up among successors go further than those, as when a board was made larger."""
        sheet, relations = self._sheet, gdl.by_relation(self._sheet.rules)
        tables, uses = successor_tables(relations), gdl.dependencies(sheet.rules)
        # A relation such as "less" that is made from one table alone has that table's numbers.
        bases = {own: table for own in relations for table in tables if {table} in ({own}, uses[own] - {own})}
        for rule in rules:
            positive = [literal for literal in rule.body if literal.binds]
            for literal, other in itertools.product((own for own in positive if own.relation in bases), positive):
                if other.relation in bases or (table := bases[literal.relation]) not in tables:
                    continue
                end, known = max(map(max, tables[table])), self.domains.of_variables(Rule("", (other,))) or {}
                for name in variables(literal.atom):
                    values = {value for value, _ in known.get(name, ())}
                    if source := self._goes_further(other, values, end):
                        del tables[table]
                        message = (
                            f"'{sheet.text(table[0])}' ends at {end}, but the rule in line "
                            f"{sheet.source.line_of(rule.offset)} looks up values of {source}"
                        )
                        yield Slip(relations[table][-1].offset, message, Rank.LIKELY)
                        break

    def _goes_further(self, reader: Literal, values: set[str], end: int) -> str | None:
        """Names the table that the values come from, if it goes on past the end."""
        last = next(number for number in itertools.count(end) if str(number + 1) not in values)
        if last == end or not {str(end - 1), str(end)} <= values:
            return None
        for relation, own in gdl.by_relation(self._sheet.rules).items():
            is_table = not any(rule.body for rule in own)
            is_list = relation[1] == 1 and values <= {rule.head[1] for rule in own} and len(own) == len(values)
            if is_table and (is_list or (relation == reader.relation and last == end + 1)):
                return f"'{self._sheet.text(relation[0])}' that go on to {last}"
        return None


def _can_read(fact: Term, atom: Term, known: dict[str, Domain]) -> bool:
    bindings = unify(atom, fact)
    return bindings is not None and all(
        name not in known or signature(value) in known[name] for name, value in bindings.items()
    )


def _swaps(term: Term) -> Iterator[Term]:
    """The term with two arguments exchanged, at any depth."""
    parts = list(arguments(term)) if len(arguments(term)) < 9 else []
    for place, part in enumerate(parts):
        yield from ((term[0], *parts[:place], inner, *parts[place + 1 :]) for inner in _swaps(part))
        for other in range(place):
            swapped = parts.copy()
            swapped[place], swapped[other] = parts[other], part
            yield (term[0], *swapped)
