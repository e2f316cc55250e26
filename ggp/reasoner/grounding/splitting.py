"""Splits long rule bodies by variable elimination, so that they ground to far fewer rules.

The literals that share a variable move to a helper rule, which projects the variable away. Guards keep
the helper from having instances that the rest of the body would never use: a guard holds wherever a
literal outside the helper *could* hold, so it steers the grounder and costs no gate.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.terms import Signature, Term, arguments, signature, substitute, variables
from ggp.reasoner.grounding.domains import Domains, size

GUARD = "guard "  # the space keeps these names apart from the author's
UNKNOWN_SIZE = 10.0
MANY = 100_000  # estimated instances; from here on it pays to work out a part of a body beforehand
SAVING = 8  # if that part has so many times fewer
FEW = 2  # negations

Names: TypeAlias = frozenset[str]
Body: TypeAlias = dict[Literal, Names]  # with each literal's variables


@dataclass
class _Helper:
    head: Term
    part: tuple[Literal, ...]
    guards: list[Literal]


class Splitter:
    """Rules that need the same helper share it."""

    def __init__(self, domains: Domains, static_sizes: dict[Signature, int]) -> None:
        self._domains = domains
        self._helpers: defaultdict[object, list[_Helper]] = defaultdict(list)
        self._numbers = itertools.count()
        self._guards: dict[object, Rule] = {}
        self._sizes: dict[str, float] = {}  # of the variables of the rule in hand
        self._density = {gdl.DISTINCT: 1.0}  # for each static relation, the share of its domain that holds
        for relation, count in static_sizes.items():
            places = domains.atoms.get(relation, [])
            self._density[relation] = min(1.0, count / max(1.0, math.prod(map(size, places))))

    def split(self, rules: Iterable[Rule]) -> list[Rule]:
        shortened = list(map(self._shortened, rules))
        helpers = [Rule(each.head, (*each.part, *each.guards)) for alike in self._helpers.values() for each in alike]
        read = {literal.relation for rule in helpers for literal in rule.body}
        return [*(guard for guard in self._guards.values() if guard.relation in read), *helpers, *shortened]

    def _shortened(self, rule: Rule) -> Rule:
        self._sizes = {name: size(domain) for name, domain in (self._domains.of_variables(rule) or {}).items()}
        body = {Literal(literal.atom, literal.positive): frozenset(variables(literal.atom)) for literal in rule.body}
        in_head = frozenset(variables(rule.head))
        while True:
            eliminating = self._cheapest_part(body, in_head)
            if not (part := self._smaller_part(eliminating or body, in_head) or eliminating):
                return Rule(rule.head, tuple(body))
            body = {literal: names for literal, names in body.items() if literal not in part}
            shared = _union(part.values()) & _union([in_head, *body.values()])
            body[self._helper(part, shared, body)] = shared

    def _helper(self, part: Body, shared: Names, rest: Body) -> Literal:
        """A helper that is shared keeps the guards that all its users have, which must include the widest."""
        ordered = variables(*(literal.atom for literal in part))
        plain, passed = _renaming(ordered), [name for name in ordered if name in shared]
        scopes = {literal: names & shared for literal, names in rest.items() if literal.binds and names & shared}
        guards = {_renamed(self._guard(literal, names), plain): names for literal, names in scopes.items()}
        widest = {own for own in guards.values() if not any(own < other for other in guards.values())}
        if self._instances(part) >= MANY:  # the narrow ones cost more than they save
            guards = {guard: own for guard, own in guards.items() if own in widest}
        renamed = tuple(_renamed(literal, plain) for literal in part)
        alike = self._helpers[renamed, tuple(plain[name] for name in passed), frozenset(map(len, widest))]
        helper = next((each for each in alike if widest <= set(map(guards.get, each.guards))), None)
        if helper is None:
            head = _atom(f"part {next(self._numbers)}", [str(plain[name]) for name in passed])
            alike.append(helper := _Helper(head, renamed, list(guards)))
        helper.guards = [guard for guard in helper.guards if guard in guards]
        return Literal(_atom(signature(helper.head)[0], passed))

    def _guard(self, literal: Literal, names: Names) -> Literal:
        ordered = variables(literal.atom)
        plain, passed = _renaming(ordered), [name for name in ordered if name in names]
        head, source = _atom(f"{GUARD}{len(self._guards)}", [str(plain[n]) for n in passed]), _renamed(literal, plain)
        rule = self._guards.setdefault((source, arguments(head)), Rule(head, (source,)))
        return Literal(_atom(rule.relation[0], passed))

    def _instances(self, part: Body) -> float:
        instances = math.prod(self._sizes.get(name, UNKNOWN_SIZE) for name in _union(part.values()))
        for literal in part:
            if literal.positive and arguments(literal.atom):
                instances *= self._density.get(literal.relation, 1.0)
        return instances

    def _cheapest_part(self, body: Body, in_head: Names) -> Body:
        """The literals around one variable that is not in the head, or none."""
        everything = _union(body.values())
        options = []
        for name in sorted(everything - in_head):
            part = {literal: names for literal, names in body.items() if name in names}
            if (inside := _union(part.values())) == everything:
                continue
            if len(part) > 1 or self._instances(part) < MANY:  # else other rules may share the plain projection
                part |= {lit: names for lit, names in body.items() if lit.relation in self._density and names <= inside}
            options.append({literal: body[literal] for literal in body if literal in part})
        return min(options, key=self._instances, default={})

    def _smaller_part(self, part: Body, in_head: Names) -> Body:
        """Some literals of a large part that have far fewer instances, or none.

        Among the rules of one atom, the circuit finds common factors by itself, unless many are negations.
        """
        changing = {literal: names for literal, names in part.items() if literal.relation not in self._density}
        is_factored = _union(part.values()) - in_head and sum(not literal.positive for literal in changing) <= FEW
        if (instances := self._instances(part)) < MANY or is_factored:
            return {}
        options = [
            {literal: names for literal, names in part.items() if names <= first | second}
            for (one, first), (other, second) in itertools.combinations(changing.items(), 2)
            if one.binds or other.binds
        ]
        best = min(options, key=self._instances, default={})
        return best if len(best) < len(part) and SAVING * self._instances(best) <= instances else {}


def _atom(name: str, parts: list[str]) -> Term:
    return (name, *parts) if parts else name


def _renaming(names: list[str]) -> dict[str, Term]:
    return {name: f"?{place}" for place, name in enumerate(names)}


def _renamed(literal: Literal, names: dict[str, Term]) -> Literal:
    return literal._replace(atom=substitute(literal.atom, names))


def _union(sets: Iterable[Names]) -> Names:
    return frozenset().union(*sets)
