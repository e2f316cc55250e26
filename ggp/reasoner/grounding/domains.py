"""Estimates which values each argument can take, so that rule splitting can compare its options."""

import math
from collections import defaultdict
from typing import TypeAlias

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Rule
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature

# For each name that can stand at a place, the domains of its arguments.
Domain: TypeAlias = dict[Signature, list["Domain"]]
MAX_DEPTH = 8
MAX_ROUNDS = 150


def size(domain: Domain) -> float:
    return sum(math.prod(map(size, places)) if places else 1.0 for places in domain.values())


def _common(left: Domain, right: Domain) -> Domain:
    return {
        name: [_common(a, b) for a, b in zip(places, right[name], strict=True)] if places else places
        for name, places in left.items()
        if name in right
    }


class Domains:
    def __init__(self, rules: list[Rule], max_rounds: int = MAX_ROUNDS) -> None:
        self.atoms: Domain = {}
        self.keeps_growing = False  # terms nest deeper with each step, perhaps without end
        self._changed = False
        readers: dict[Signature, list[Rule]] = defaultdict(list)
        pending = rules + gdl.FEEDBACK
        for rule in pending:
            for relation in {literal.relation for literal in rule.body}:
                readers[relation].append(rule)
        for _ in range(max_rounds):
            grown = dict.fromkeys(rule.relation for rule in pending if self._apply(rule))
            pending = list({id(rule): rule for relation in grown for rule in readers[relation]}.values())
            if not pending or self.keeps_growing:
                break
        self.is_complete = not pending and not self.keeps_growing  # else some values are missing

    def of_variables(self, rule: Rule) -> dict[str, Domain] | None:
        """None if some condition can never hold."""
        found: dict[str, Domain] = {}
        fits = all(self._bind(literal.atom, self.atoms, found) for literal in rule.body if literal.binds)
        return found if fits else None

    def _bind(self, term: Term, domain: Domain, found: dict[str, Domain]) -> bool:
        if isinstance(term, str) and is_variable(term):
            found[term] = _common(found[term], domain) if term in found else domain
            return bool(found[term])
        places = domain.get(signature(term))
        return places is not None and all(
            self._bind(argument, place, found) for argument, place in zip(arguments(term), places, strict=True)
        )

    def _apply(self, rule: Rule) -> bool:
        self._changed = False
        found = self.of_variables(rule)
        if found is not None:
            self._add(rule.head, self.atoms, found, 0)
        return self._changed

    def _places(self, domain: Domain, name: Signature) -> list[Domain]:
        if name not in domain:
            domain[name] = [{} for _ in range(name[1])]
            self._changed = True
        return domain[name]

    def _add(self, term: Term, domain: Domain, found: dict[str, Domain], depth: int) -> None:
        if isinstance(term, str) and is_variable(term):
            self._merge(found[term], domain, depth)
        else:
            for argument, place in zip(arguments(term), self._places(domain, signature(term)), strict=True):
                self._add(argument, place, found, depth + 1)

    def _merge(self, source: Domain, target: Domain, depth: int) -> None:
        if depth > MAX_DEPTH:
            self.keeps_growing = True
            return
        for name, places in list(source.items()):
            if places or name not in target:
                for inner, place in zip(places, self._places(target, name), strict=True):
                    self._merge(inner, place, depth + 1)
