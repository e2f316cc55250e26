"""Rewrites a sentence with disjunctions as plain rules, in space linear in its size."""

import itertools
from collections.abc import Iterator

from ggp.gdl.rules import DISTINCT, Literal, Rule, bound_variables
from ggp.gdl.sentences import Condition, Disjunction, literals
from ggp.gdl.terms import Term, arguments, unify, variables

EXPAND_UP_TO = 8  # past this many copies of a body, helper relations are cheaper
MAX_RULES_PER_SENTENCE = 20_000


class TooManyRulesError(Exception):
    pass


def always_bound(conditions: list[Condition]) -> set[str]:
    """The variables that get a value whichever options are taken."""
    bound = bound_variables(condition for condition in conditions if isinstance(condition, Literal))
    for choice in conditions:
        if isinstance(choice, Disjunction) and choice.options:
            bound |= set.intersection(*[always_bound(option) for option in choice.options])
    return bound


def unbound_tests(conditions: list[Condition], outer: set[str]) -> list[str]:
    """The variables that a negation or `distinct` may meet without a value."""
    bound = outer | always_bound(conditions)
    missing = []
    for condition in conditions:
        if isinstance(condition, Disjunction):
            missing += [name for option in condition.options for name in unbound_tests(option, bound)]
        else:
            missing += [name for name in variables(condition.atom) if name not in bound]
    return missing


def _mentioned(conditions: list[Condition]) -> set[str]:
    return set(variables(*(literal.atom for literal in literals(conditions))))


def _copies(conditions: list[Condition]) -> int:
    product = 1
    for choice in conditions:
        if isinstance(choice, Disjunction):
            product *= sum([_copies(option) for option in choice.options])
    return product


def _without_equalities(rule: Rule) -> Rule | None:
    """Applies each (not (distinct a b)) as a unifier. None if the rule can never fire."""
    while True:
        equality = next((lit for lit in rule.body if not lit.positive and lit.relation == DISTINCT), None)
        if equality is None:
            return rule
        bindings = unify(*arguments(equality.atom))
        if bindings is None:
            return None
        rule = rule._replace(body=tuple(lit for lit in rule.body if lit != equality)).bound(bindings)


def flatten(head: Term, body: list[Condition], offset: int) -> list[Rule]:
    """Plain rules with the same meaning. The sentence must be safe."""
    # A space cannot occur in a symbol, so helper names never clash with the author's.
    names = (f"or {offset} {number}" for number in itertools.count())
    rules: list[Rule] = []
    pending = [(head, body)]
    for _ in range(MAX_RULES_PER_SENTENCE):
        if not pending:
            return rules
        head, body = pending.pop()
        plain = [condition for condition in body if isinstance(condition, Literal)]
        choices = [condition for condition in body if isinstance(condition, Disjunction)]
        if choices:
            pending += reversed(_remove_a_choice(head, plain, choices, names, offset))
        elif rule := _without_equalities(Rule(head, tuple(plain), offset)):
            rules.append(rule)
    raise TooManyRulesError


def _remove_a_choice(
    head: Term, plain: list[Literal], choices: list[Disjunction], names: Iterator[str], offset: int
) -> list[tuple[Term, list[Condition]]]:
    if len(choices) > 1 and _copies([*choices]) > EXPAND_UP_TO:
        bound = bound_variables(plain)
        ready = [literal for literal in plain if bound.issuperset(variables(literal.atom))]
        waiting = [literal for literal in plain if not bound.issuperset(variables(literal.atom))]
        for choice in choices:
            rest: list[Condition] = [*waiting, *(other for other in choices if other is not choice)]
            needed = _mentioned(rest).union(variables(head))
            known = bound | always_bound([choice])
            if not unbound_tests([choice], bound) and (_mentioned([choice]) & needed) <= known:
                helper = (next(names), *sorted(known & needed))
                atom: Term = helper if len(helper) > 1 else helper[0]
                definitions = [(atom, [*ready, *option]) for option in choice.options]
                return [*definitions, (head, [Literal(atom, True, offset), *rest])]
    return [(head, [*plain, *option, *choices[1:]]) for option in choices[0].options]
