"""Grounds large relations only for the arguments that some rule could ask about (magic sets).

Each way of calling such a relation gets its own copy of the rules, behind a guard that holds for the arguments passed.
"""

import math

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.terms import Signature, Term, arguments, variables
from ggp.reasoner.grounding.domains import Domains, size
from ggp.reasoner.grounding.splitting import GUARD
from ggp.reasoner.join_order import JoinOrder, Mask

LARGE = 20_000  # combinations of the values that a relation's arguments can take


def with_large_relations_on_demand(rules: list[Rule], domains: Domains) -> list[Rule]:
    own_rules = gdl.by_relation(rules)
    large = {
        relation
        for relation, own in own_rules.items()
        if relation not in gdl.QUERIES
        and any(rule.body for rule in own)
        and math.prod(map(size, domains.atoms.get(relation, []))) > LARGE
    }
    joins, recursive = JoinOrder(rules), gdl.recursive_literals(rules)
    calls: set[tuple[Signature, Mask]] = set()
    pending: list[tuple[Rule, Mask | None]] = [(rule, None) for rule in rules if rule.relation not in large]
    rewritten = []
    while pending:
        rule, head_mask = pending.pop()
        body = [] if head_mask is None else [Literal(_guard(rule.head, head_mask))]
        known = set(variables(*(literal.atom for literal in body)))
        for literal in joins.order(rule.body, known, [lit for lit in rule.body if (rule, lit) in recursive])[0]:
            if literal.relation in large:
                mask = tuple(known.issuperset(variables(argument)) for argument in arguments(literal.atom))
                rewritten.append(Rule(_guard(literal.atom, mask), tuple(body)))
                if (literal.relation, mask) not in calls:
                    calls.add((literal.relation, mask))
                    pending += [(own, mask) for own in own_rules[literal.relation]]
                literal = literal._replace(atom=_copy(literal.atom, mask))
            body.append(literal)
            known.update(variables(literal.atom))
        rewritten.append(Rule(rule.head if head_mask is None else _copy(rule.head, head_mask), tuple(body)))
    return rewritten[::-1]


def _copy(atom: Term, mask: Mask) -> Term:
    return (f"copy {atom[0]} {mask}", *arguments(atom))


def _guard(atom: Term, mask: Mask) -> Term:
    name = f"{GUARD}{atom[0]} {mask}"
    given = [argument for argument, is_given in zip(arguments(atom), mask, strict=True) if is_given]
    return (name, *given) if given else name
