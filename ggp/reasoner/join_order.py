"""Chooses the order of the literals in a rule body, from estimates of how many answers each gives."""

import math
from collections import Counter
from collections.abc import Collection, Iterable

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.terms import Signature, Term, arguments, signature, variables

Mask = tuple[bool, ...]  # for each argument, whether it is bound
UNKNOWN_FAN_OUT = 6.0  # per free argument, where nothing better is known
MAX_NESTING = 500  # further down a chain of rules, the guess stands


class JoinOrder:
    def __init__(self, rules: list[Rule], computed: Collection[str] = ()) -> None:
        """A computed relation gives its last argument, and waits until the others are known."""
        self._computed = computed
        self._rules = gdl.by_relation(rules)
        self._fan_outs: dict[tuple[Signature, Mask], float] = {}
        self._initial = Counter(signature(r.head[1]) for r in self._rules.get(gdl.INIT, ()) if not r.body)
        self._nesting = 0
        self._derived = {rule.relation for rule in rules if rule.body}

    def order(
        self, body: Iterable[Literal], bound: Collection[str], recursive: Collection[Literal] = ()
    ) -> tuple[list[Literal], float]:
        """The literals in running order, and an estimate of the number of answers."""
        known = set(bound)
        waiting = {literal: frozenset(variables(literal.atom)) for literal in body}
        ordered = []
        answers = 1.0
        while waiting:
            tests = [literal for literal, names in waiting.items() if names <= known]
            if any(literal.relation == gdl.TRUE for literal in waiting):
                # The state may cut a recursion short, so it is asked first.
                tests = [literal for literal in tests if literal not in recursive]
            if tests:
                tests.sort(key=lambda literal: (literal in recursive, literal.relation in self._derived))
                answers *= 0.5 if any(literal.binds for literal in tests) else 1.0
            else:
                binders = [literal for literal, names in waiting.items() if literal.binds and not names <= known]
                tests = [min(binders, key=lambda literal: self._cost(literal, known, literal in recursive))]
                answers *= self._fan_out(tests[0].atom, known)
            for literal in tests:
                ordered.append(literal)
                known |= waiting.pop(literal)
        return ordered, answers

    def _cost(self, literal: Literal, known: set[str], recursive: bool) -> float:
        if literal.relation[0] in self._computed:
            return 1.0 if known.issuperset(variables(*arguments(literal.atom)[:-1])) else math.inf
        # A derived relation costs more than its answers, and a recursive call should come well bound.
        penalty = 4 if recursive else 2 if literal.relation in self._derived else 1
        if penalty > 1 and known.isdisjoint(variables(literal.atom)):
            penalty *= 30 if known else 4  # it would multiply the answers so far, and recursion hides how much
        return penalty * self._fan_out(literal.atom, known)

    def _fan_out(self, atom: Term, known: set[str]) -> float:
        relation = signature(atom)
        if relation == gdl.DOES:
            return 0.4
        if relation == gdl.TRUE:
            return self._fluent_fan_out(atom[1], known)
        mask = tuple(known.issuperset(variables(argument)) for argument in arguments(atom))
        if (relation, mask) not in self._fan_outs:
            # A recursive call meets this guess; one with inputs is most often a function of them.
            self._fan_outs[relation, mask] = 1.0 if any(mask) else UNKNOWN_FAN_OUT ** min(len(mask), 20)
            if self._nesting < MAX_NESTING:
                self._nesting += 1
                self._fan_outs[relation, mask] = min(self._relation_fan_out(relation, mask), 1e30)
                self._nesting -= 1
        return self._fan_outs[relation, mask]

    def _fluent_fan_out(self, fluent: Term, known: set[str]) -> float:
        if isinstance(fluent, str):
            return 50.0
        free = sum(not known.issuperset(variables(argument)) for argument in fluent[1:])
        size = self._initial[signature(fluent)] or min(3.0 ** (len(fluent) - 1), 20.0)
        return float(size ** (free / (len(fluent) - 1)))

    def _relation_fan_out(self, relation: Signature, mask: Mask) -> float:
        def given(rule: Rule) -> tuple[Term, ...]:
            return tuple(term for term, bound in zip(arguments(rule.head), mask, strict=True) if bound)

        rules = self._rules.get(relation, [])
        keys = [given(rule) for rule in rules if not rule.body]
        total = len(keys) / len(set(keys)) if keys else 0.0
        for rule in rules:
            if rule.body:
                recursive = [literal for literal in rule.body if literal.relation == relation]
                total += self.order(rule.body, variables(*given(rule)), recursive)[1]
        return total
