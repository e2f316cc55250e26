"""Rewrites that keep the rules' meaning and let the grounder rule out more instances."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

from ggp.gdl import rules as gdl
from ggp.gdl.rules import Literal, Rule
from ggp.gdl.terms import Signature, Term, arguments, is_variable, signature, variables

MANY_VARIABLES = 6  # a rule with fewer has too few instances to be worth joining
JOINED_LENGTHS = range(2, 50)  # of a body


def _only_carries(rule: Rule) -> bool:
    fluent = rule.head[1]
    is_general = list(arguments(fluent)) == variables(fluent)
    return is_general and [literal[:2] for literal in rule.body] == [(("true", fluent), True)]


def permanent_shapes(rules: list[Rule]) -> set[Signature]:
    """Of the facts that are only ever carried along, such as the walls of a maze."""
    makers = [rule for rule in rules if rule.relation == gdl.NEXT]
    if any(is_variable(rule.head[1]) for rule in makers):
        return set()
    changing = {signature(rule.head[1]) for rule in makers if not _only_carries(rule)}
    return {signature(rule.head[1]) for rule in makers} - changing


def with_permanent_facts_static(rules: list[Rule]) -> list[Rule]:
    """Asks `init` in place of `true` for permanent facts."""
    permanent = permanent_shapes(rules)

    def settled(literal: Literal) -> Literal:
        is_permanent = literal.relation == gdl.TRUE and signature(literal.atom[1]) in permanent
        return literal._replace(atom=("init", literal.atom[1])) if is_permanent else literal

    return [rule._replace(body=tuple(map(settled, rule.body))) for rule in rules]


def with_unasked_instances_cut(rules: list[Rule]) -> list[Rule]:
    """Where every use of a relation fixes some arguments, restricts its rules to the values that are used."""
    uses: defaultdict[Signature, list[tuple[Term, ...]]] = defaultdict(list)
    for rule in rules:
        for literal in rule.body:
            uses[literal.relation].append(arguments(literal.atom))
    narrowed = []
    for relation, own in gdl.by_relation(rules).items():
        places = [place for place in range(relation[1]) if not any(variables(use[place]) for use in uses[relation])]
        if relation in gdl.QUERIES or not places or not any(rule.body for rule in own):
            narrowed += own
            continue
        name = f"asked {relation}"  # the space keeps it apart from the author's names
        narrowed += dict.fromkeys(Rule((name, *(use[place] for place in places))) for use in uses[relation])
        for rule in own:
            asked = Literal((name, *(arguments(rule.head)[place] for place in places)))
            narrowed.append(rule._replace(body=(asked, *rule.body)))
    return narrowed


def with_alternatives_joined(rules: list[Rule]) -> list[Rule]:
    """Rules that differ in one literal, as those from an `or` do, become one rule and a relation for the choice."""
    numbers = itertools.count()
    while True:
        left, joined = dict(enumerate(rules)), list[Rule]()
        for alike in _alike_but_for_one_literal(rules):
            if len(places := {number: place for number, place in alike.items() if number in left}) > 1:
                number, place = next(iter(places.items()))
                head, body, _ = rules[number]
                name, names = f"one of {next(numbers)}", variables(body[place].atom)
                choice = (name, *names) if names else name
                joined.append(Rule(head, (*body[:place], Literal(choice), *body[place + 1 :])))
                joined += [Rule(choice, (left.pop(number).body[place],)) for number, place in places.items()]
        if not joined:
            return rules
        rules = [*left.values(), *joined]


def _alike_but_for_one_literal(rules: list[Rule]) -> Iterable[dict[int, int]]:
    """Groups of rules by number, each with the place of the positive literal in which it differs."""
    groups: defaultdict[object, dict[int, int]] = defaultdict(dict)
    for number, rule in enumerate(rules):
        body = [literal[:2] for literal in rule.body]
        if len(body) in JOINED_LENGTHS and len(variables(*(atom for atom, _ in body))) >= MANY_VARIABLES:
            for place, literal in enumerate(rule.body):
                if literal.binds:
                    rest = (*body[:place], *body[place + 1 :])
                    groups[rule.head, rest, frozenset(variables(literal.atom))][number] = place
    return groups.values()
