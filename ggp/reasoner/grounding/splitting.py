"""Splits long rule bodies by variable elimination, so that they ground to far fewer rules.

The literals that share a variable move to a helper rule, which projects the variable away. Guards keep
the helper from having instances that the rest of the body would never use: a guard holds wherever a
literal outside the helper *could* hold, so it steers the grounder and costs no gate.
"""

import itertools
import math
from collections.abc import Iterable

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.terms import Signature, Term, arguments, variables
from ggp.reasoner.grounding.domains import Domains, size

GUARD = "guard "  # the space keeps these names apart from the author's
UNKNOWN_SIZE = 10.0


class Splitter:
    def __init__(self, domains: Domains, static_sizes: dict[Signature, int]) -> None:
        self._domains = domains
        self._numbers = itertools.count()
        self._density = {gdl.DISTINCT: 1.0}  # for each static relation, the share of its domain that holds
        for relation, count in static_sizes.items():
            places = domains.atoms.get(relation, [])
            self._density[relation] = min(1.0, count / max(1.0, math.prod(map(size, places))))

    def split(self, rule: Rule) -> list[Rule]:
        sizes = {name: size(domain) for name, domain in (self._domains.of_variables(rule) or {}).items()}
        body = {literal: frozenset(variables(literal.atom)) for literal in rule.body}
        in_head = set(variables(rule.head))
        rules = []
        while part := self._cheapest_part(body, in_head, sizes):
            inside = _union(body[literal] for literal in part)
            for literal in part:
                del body[literal]
            guards = []
            for literal, names in body.items():
                if literal.binds and names & inside:
                    guards.append(Literal(self._atom(GUARD, names & inside)))
                    rules.append(Rule(guards[-1].atom, (literal,)))
            shared = inside & (in_head | _union(body.values()))
            helper = self._atom("part ", shared)
            rules.append(Rule(helper, (*part, *guards)))
            body[Literal(helper)] = shared
        return [*rules, Rule(rule.head, tuple(body))]

    def _atom(self, prefix: str, names: frozenset[str]) -> Term:
        name = f"{prefix}{next(self._numbers)}"
        return (name, *sorted(names)) if names else name

    def _cheapest_part(
        self, body: dict[Literal, frozenset[str]], in_head: set[str], sizes: dict[str, float]
    ) -> list[Literal]:
        everything = _union(body.values())
        options = []
        for name in sorted(everything - in_head):
            inside = _union(names for names in body.values() if name in names)
            if inside == everything:
                continue
            part = [
                literal
                for literal, names in body.items()
                if name in names or (literal.relation in self._density and names <= inside)
            ]
            instances = math.prod(sizes.get(other, UNKNOWN_SIZE) for other in inside)
            for literal in part:
                if literal.positive and arguments(literal.atom):
                    instances *= self._density.get(literal.relation, 1.0)
            options.append((instances, part))
        return min(options, key=lambda option: option[0])[1] if options else []


def _union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*sets)
