"""Goals as numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from ggp.gdl import rules as gdl
from ggp.gdl.places import Place, filled
from ggp.gdl.rules import Rule
from ggp.gdl.terms import Term, is_variable
from ggp.graphs import reachable

LARGEST = 1e15  # whole numbers up to here are exact as floats
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)


@lru_cache(maxsize=1 << 12)
def goal_value(term: Term) -> float:
    """An int if it is whole. What is no number counts as 0."""
    if not (isinstance(term, str) and _NUMBER.fullmatch(term)):
        return 0
    value = max(-LARGEST, min(float(term), LARGEST))
    return int(value) if value.is_integer() else value


def is_regular_goal(term: Term) -> bool:
    """Whether it is a whole number from 0 to 100, as GDL asks."""
    return isinstance(term, str) and term.isascii() and term.isdigit() and goal_value(term) <= 100


def score(goals: Iterable[Term]) -> float:
    """What a role gets if these goals hold for it."""
    return max(map(goal_value, goals), default=0)


def goal_range(rules: list[Rule]) -> tuple[float, float]:
    """No score is lower or higher. Found without grounding, by following values from one argument place to another."""
    sources: defaultdict[Place, set[Place]] = defaultdict(set)
    constants: defaultdict[Place, set[Term]] = defaultdict(set)

    for rule in rules + gdl.FEEDBACK:
        bound = {part: place for literal in rule.body if literal.binds for place, part in filled(literal.atom)}
        for place, part in filled(rule.head):
            if is_variable(part):
                sources[place].add(bound[part])
            else:
                constants[place].add(part)
    values = [
        goal_value(part) for place in reachable([(gdl.GOAL, 1)], sources.__getitem__) for part in constants[place]
    ]
    return min([0, *values]), max([0, *values])
