"""Splits a large relation by the arguments that its rules really use.

An argument is idle in a rule that only checks it against a list of values. "These two squares differ" has a rule that
ignores the ranks and one that ignores the files. "This line is clear but for that square" ignores the square, unless it
is on the line. Each such case becomes a small relation of its own, a variant, and callers ask every variant.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.terms import Signature, Term, arguments, is_variable, symbol_paths, variables
from ggp.reasoner.grounding.domains import Domain, Domains, size
from ggp.system.graphs import components, reachable

LARGE = 4_000  # combinations of the values that a relation's arguments can take
MAX_VARIANTS = 8  # of one relation
MAX_ALTERNATIVES = 32  # that one rule turns into


class Variant(NamedTuple):
    name: str
    lists: tuple[tuple[str, ...], ...]  # for each argument, the lists that it must be in if it is idle

    def atom(self, whole: Term) -> Term:
        used = [argument for argument, lists in zip(arguments(whole), self.lists, strict=True) if not lists]
        return (self.name, *used) if used else self.name

    def checks(self, whole: Term) -> list[tuple[str, Term]]:
        return [
            (name, argument) for argument, lists in zip(arguments(whole), self.lists, strict=True) for name in lists
        ]

    def call(self, whole: Term) -> list[Literal]:
        return [Literal(self.atom(whole)), *map(Literal, self.checks(whole))]


def without_idle_arguments(rules: list[Rule], domains: Domains) -> list[Rule]:
    own_rules = gdl.by_relation(rules)
    derived = {rule.relation for rule in rules if rule.body}
    large = {relation for relation in derived if math.prod(map(size, domains.atoms.get(relation, []))) > LARGE}
    if large <= set(gdl.QUERIES):
        return rules
    lists = {
        name: {rule.head[1] for rule in own}
        for (name, arity), own in own_rules.items()
        if arity == 1 and (name, arity) not in derived
    }
    variants, uses = _Variants(lists, domains, gdl.dependents(rules, gdl.TRUE, gdl.DOES)), gdl.dependencies(rules)
    rewritten: list[Rule] = []
    for relations in components(own_rules, uses.__getitem__):
        members = [rule for relation in relations for rule in own_rules.get(relation, ())]
        negates_itself = any(not lit.positive and lit.relation in relations for rule in members for lit in rule.body)
        split = None
        if derived.issuperset(relations) and set(gdl.QUERIES).isdisjoint(relations) and not negates_itself:
            split = variants.split(relations, members, 1 if large.isdisjoint(relations) else MAX_VARIANTS)
        rewritten += split or [each for rule in members for each in variants.alternatives(rule)]
    needed = reachable(gdl.QUERIES, gdl.dependencies(rewritten).__getitem__)
    return [rule for rule in rewritten if rule.relation in needed]


class _Variants:
    def __init__(self, lists: dict[str, set[Term]], domains: Domains, changing: set[Signature]) -> None:
        self._lists, self._domains, self._changing = lists, domains, changing
        self._variants: dict[Signature, list[Variant]] = {}

    def split(self, relations: list[Signature], rules: list[Rule], most: int) -> list[Rule] | None:
        """For relations that may call each other: the rules of their variants, and those that join them up again.

        None if they need too many variants, or have no idle argument.
        """
        variants = {relation: list[Variant]() for relation in relations}
        self._variants |= variants
        made: dict[Rule, None] = {}
        known = -1
        while known < (known := sum(map(len, variants.values()))) and max(map(len, variants.values())) <= most:
            for alternative in [each for rule in rules for each in self.alternatives(rule)]:
                own = variants[alternative.relation]
                variant, narrowed = self._narrowed(alternative)
                own += [variant] * (variant not in own)
                made[narrowed] = None
        if max(map(len, variants.values())) > most or not any(any(v.lists) for own in variants.values() for v in own):
            for relation in relations:
                del self._variants[relation]
            return None
        for (name, arity), own in variants.items():
            whole = (name, *(f"?{place}" for place in range(arity))) if arity else name
            made |= {Rule(whole, tuple(variant.call(whole))): None for variant in own}
        return list(made)

    def alternatives(self, rule: Rule) -> Iterator[Rule]:
        """The rule once for each choice of the variants that it calls."""
        options, count = [], 1
        for literal in rule.body:
            variants = self._variants.get(literal.relation)
            if variants is None or (literal.positive and not self._pays(rule, literal, count * len(variants))):
                options.append([[literal]])
            elif literal.positive:
                options.append([variant.call(literal.atom) for variant in variants])
                count *= len(variants)
            elif all(self._always_passes(rule, *check) for v in variants for check in v.checks(literal.atom)):
                options.append([[Literal(variant.atom(literal.atom), False) for variant in variants]])
            else:
                options.append([[literal]])
        for choice in itertools.product(*options):
            yield Rule(rule.head, tuple(dict.fromkeys(lit._replace(offset=0) for part in choice for lit in part)))

    def _pays(self, rule: Rule, literal: Literal, alternatives: int) -> bool:
        """A static test of variables that another literal ties together anyway is cheapest as it stands."""
        names = set(variables(literal.atom))
        is_test = sum(names <= set(variables(other.atom)) for other in rule.body) > 1
        is_kept = is_test and literal.relation not in self._changing and len(self._variants[literal.relation]) > 1
        return alternatives <= MAX_ALTERNATIVES and not is_kept

    def _always_passes(self, rule: Rule, name: str, argument: Term) -> bool:
        if not is_variable(argument):
            return argument in self._lists[name]
        values: Domain = (self._domains.of_variables(rule) or {}).get(str(argument), {})
        return self._domains.is_complete and all(not arity and value in self._lists[name] for value, arity in values)

    def _narrowed(self, rule: Rule) -> tuple[Variant, Rule]:
        checks = defaultdict(list)
        for literal in rule.body:
            if literal.positive and literal.relation[0] in self._lists and literal.relation[1] == 1:
                checks[literal.atom[1]].append(literal)
        mentions = Counter(symbol for _, symbol in symbol_paths(rule.head))
        mentions.update(name for literal in rule.body for name in variables(literal.atom))
        idle = {name: own for name, own in checks.items() if is_variable(name) and mentions[str(name)] == 1 + len(own)}
        lists = tuple(tuple(sorted(lit.relation[0] for lit in idle.get(term, ()))) for term in arguments(rule.head))
        dropped = {literal for term in arguments(rule.head) for literal in idle.get(term, ())}
        variant = Variant(f"variant {rule.relation} {lists}", lists)  # the space keeps it apart from the author's names
        return variant, Rule(variant.atom(rule.head), tuple(lit for lit in rule.body if lit not in dropped))
