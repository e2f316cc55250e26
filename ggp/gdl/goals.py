"""Goals as numbers."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ggp.gdl import rules as gdl
from ggp.gdl.places import ANY_SYMBOL, Vocabulary
from ggp.gdl.terms import Term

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


def goal_range(vocabulary: Vocabulary) -> tuple[float, float]:
    """No score is lower or higher."""
    if (ANY_SYMBOL, 0) in (shapes := vocabulary.at((gdl.GOAL, 1))):
        return -LARGEST, LARGEST
    values = [0 if arity else goal_value(name) for name, arity in shapes]
    return min([0, *values]), max([0, *values])
