"""Finds the facts that are set up once and then only carried along, such as the walls of a maze."""

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.terms import arguments, is_variable, signature, variables


def _only_carries(rule: Rule) -> bool:
    fluent = rule.head[1]
    is_general = list(arguments(fluent)) == variables(fluent)
    return is_general and [literal[:2] for literal in rule.body] == [(("true", fluent), True)]


def with_permanent_facts_static(rules: list[Rule]) -> list[Rule]:
    """Asks `init` in place of `true` for them, so that the grounder can rule out what they forbid."""
    makers = [rule for rule in rules if rule.relation == gdl.NEXT]
    if any(is_variable(rule.head[1]) for rule in makers):
        return rules
    permanent = {signature(rule.head[1]) for rule in makers}
    permanent -= {signature(rule.head[1]) for rule in makers if not _only_carries(rule)}

    def settled(literal: Literal) -> Literal:
        is_permanent = literal.relation == gdl.TRUE and signature(literal.atom[1]) in permanent
        return literal._replace(atom=("init", literal.atom[1])) if is_permanent else literal

    return [rule._replace(body=tuple(map(settled, rule.body))) for rule in rules]
