"""Turns a fixed test of many values, such as "these nine all differ", into an automaton that reads one at a time.

No splitting helps a test that ties every variable to every other, and it has an instance for each combination. But what
is left of the test after some values is often the same whatever their order, and these remainders are the states.
"""

import contextlib
import math
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.terms import Signature, Term, arguments, is_variable, substitute, variables
from ggp.reasoner.grounding.domains import Domains, size
from ggp.reasoner.grounding.grounder import fixed_facts
from ggp.system.graphs import components, reachable

LEAST_VARIABLES, LEAST_INSTANCES = 6, 500_000  # of a test that is worth it
LARGE = 20_000  # combinations of arguments; a larger relation is read from its rules, and not listed
MAX_TRANSITIONS = 50_000


class _Junction(NamedTuple):
    is_and: bool
    parts: frozenset["Test"]


Test: TypeAlias = Literal | _Junction
HOLDS, FAILS = _Junction(True, frozenset()), _Junction(False, frozenset())


class _UnsuitedError(Exception):
    pass


def _joined(is_and: bool, parts: Iterable[Test]) -> Test:
    flat: set[Test] = set()
    for part in parts:
        if part == (FAILS if is_and else HOLDS):
            return part
        flat |= part.parts if isinstance(part, _Junction) and part.is_and == is_and else {part}
    return flat.pop() if len(flat) == 1 else _Junction(is_and, frozenset(flat))


def with_wide_tests_stepwise(rules: list[Rule], domains: Domains) -> list[Rule]:
    changing, tests = gdl.dependents(rules, gdl.TRUE, gdl.DOES), _Tests(rules, domains)
    rewritten = []
    for number, rule in enumerate(rules):
        own = [rule]
        if values := _wide_test(rule, changing, domains):
            with contextlib.suppress(_UnsuitedError):
                own = _stepwise(f"{number}", rule, values, changing, tests)
        rewritten += own
    if len(rewritten) == len(rules):
        return rules
    needed = reachable(gdl.QUERIES, gdl.dependencies(rewritten).__getitem__)
    return [rule for rule in rewritten if rule.relation in needed]


def _wide_test(rule: Rule, changing: set[Signature], domains: Domains) -> dict[str, list[str]]:
    """Variables that the state gives and that are all tested against each other, with their values; or none."""
    given = variables(*(literal.atom for literal in rule.body if literal.binds and literal.relation in changing))
    tied = {name: {name} for name in given if name not in variables(rule.head)}
    if len(tied) < LEAST_VARIABLES or not domains.is_complete or not (found := domains.of_variables(rule)):
        return {}
    for names in (set(variables(literal.atom)) for literal in rule.body if literal.relation not in changing):
        for name in names if names <= tied.keys() else ():
            tied[name] |= names
    for group in components(tied, lambda name: sorted(tied[name])):
        is_wide = len(group) >= LEAST_VARIABLES and math.prod(size(found[name]) for name in group) >= LEAST_INSTANCES
        if is_wide and all(len(tied[name]) == len(group) and not any(found[name].values()) for name in group):
            return {name: sorted(value for value, _ in found[name]) for name in given if name in group}
    return {}


def _stepwise(
    name: str, rule: Rule, values: dict[str, list[str]], changing: set[Signature], tests: "_Tests"
) -> list[Rule]:
    """A rule for each variable, which reads its value off the state and passes on only what the later ones need."""
    fixed = [literal for literal in rule.body if literal.relation not in changing]
    test = [literal for literal in fixed if values.keys() >= {*variables(literal.atom)}]
    left, rules, unread = [literal for literal in rule.body if literal not in test], [], set(values)
    passed, state = list[Literal](), "0"  # spaces keep the new names apart from the author's
    for place, (variable, transitions) in enumerate(zip(values, tests.automaton(test, values), strict=True)):
        unread.remove(variable)
        ready = [literal for literal in left if literal.binds and unread.isdisjoint(variables(literal.atom))]
        own = [literal for literal in ready if literal in fixed or variable in variables(literal.atom)]
        left, table = [literal for literal in left if literal not in own], f"transition {name} {place}"
        body = (*passed, *own, Literal((table, state, variable, state := f"?state {place}")))
        needed = variables(rule.head, *(literal.atom for literal in left))
        kept = [known for known in variables(*(literal.atom for literal in body)) if known in needed]
        passed = [Literal((f"read {name} {place}", state, *kept))]
        rules += [*(Rule((table, *row)) for row in transitions), Rule(passed[0].atom, body)]
    return [*rules, rule._replace(body=(*passed, *left))]


class _Tests:
    def __init__(self, rules: list[Rule], domains: Domains) -> None:
        self._rules, self._domains, self._given = rules, domains, cache(self._work_out)
        self._facts = cache(self._list)

    @cached_property
    def _own_rules(self) -> dict[Signature, list[Rule]]:
        return gdl.by_relation(self._rules)

    def automaton(self, literals: list[Literal], values: dict[str, list[str]]) -> list[list[tuple[str, str, str]]]:
        """For each variable, the transitions from a state by a value to a state. The first and last state is "0"."""
        layers: list[list[tuple[Test, str, Test]]] = []
        states = [self._given(_joined(True, [self._unfolded(literal, ()) for literal in literals]), "", "")]
        for variable, own in values.items():
            if sum(map(len, layers)) + len(states) * len(own) > MAX_TRANSITIONS:
                raise _UnsuitedError
            layers.append([(state, value, self._given(state, variable, value)) for state in states for value in own])
            states = list(dict.fromkeys(after for _, _, after in layers[-1] if after != FAILS))
        numbers: dict[Test, int] = {HOLDS: 0}
        tables = []
        for layer in reversed(layers):  # backwards, to leave out the states that lead nowhere
            later, numbers = numbers, {}
            useful = [(before, value, str(later[after])) for before, value, after in layer if after in later]
            tables.append([(str(numbers.setdefault(state, len(numbers))), value, to) for state, value, to in useful])
        return tables[::-1]

    def _unfolded(self, literal: Literal, callers: tuple[Signature, ...]) -> Test:
        relation, is_positive = literal.relation, literal.positive
        own = self._own_rules.get(relation, [])
        if not any(rule.body for rule in own) or math.prod(map(size, self._domains.atoms.get(relation, []))) <= LARGE:
            return Literal(literal.atom, is_positive)
        ways = []
        for rule in own:
            pairs = list(zip(arguments(rule.head), arguments(literal.atom), strict=True))
            bindings = {str(formal): actual for formal, actual in pairs if is_variable(formal)}
            if relation in callers or not bindings.keys() >= {*variables(rule.head, *(lit.atom for lit in rule.body))}:
                raise _UnsuitedError
            pairs = [(substitute(formal, bindings), actual) for formal, actual in pairs]
            body = [Literal(substitute(lit.atom, bindings), lit.positive) for lit in rule.body]
            body += [Literal(("distinct", *pair), False) for pair in pairs if pair[0] != pair[1]]
            parts = [
                self._unfolded(Literal(lit.atom, lit.positive == is_positive), (*callers, relation)) for lit in body
            ]
            ways.append(_joined(is_positive, parts))
        return _joined(not is_positive, ways)

    def _work_out(self, test: Test, variable: str, value: str) -> Test:
        """What is left of the test once the variable has that value."""
        if isinstance(test, _Junction):
            return _joined(test.is_and, (self._given(part, variable, value) for part in test.parts))
        if variables(atom := substitute(test.atom, {variable: value})):
            return Literal(atom, test.positive)
        parts = arguments(atom)
        holds = parts[0] != parts[1] if test.relation == gdl.DISTINCT else parts in self._facts(test.relation)
        return HOLDS if holds == test.positive else FAILS

    def _list(self, relation: Signature) -> set[tuple[Term, ...]]:
        needed = reachable([relation], gdl.dependencies(self._rules).__getitem__)
        return fixed_facts([rule for rule in self._rules if rule.relation in needed], relation)
