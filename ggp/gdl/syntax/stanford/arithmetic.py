"""Stanford's arithmetic and comparisons. Its reasoner is written in JavaScript, and numbers behave as they do there."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ggp.gdl.terms import Term

FOLDS: dict[str, Callable[[float, float], float]] = {  # these take any number of arguments
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "quotient": np.divide,
    "remainder": np.fmod,
    "max": max,
    "min": min,
    "pow": np.power,
}
UNARY: dict[str, Callable[[float], float]] = {
    "abs": abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": lambda number: np.floor(number + 0.5),
}
TESTS: dict[str, Callable[..., bool]] = {
    "leq": operator.le,
    "less": operator.lt,
    "symleq": operator.le,
    "symless": operator.lt,
}
HOLDS = "1"  # the result of a test
_FROM_MATH = ("max", "min", "pow", *UNARY)
_NAMED = {"blank": 0.0, "false": 0.0, "true": 1.0, "infinity": math.inf, "neginfinity": -math.inf}
_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.ASCII)
_IN_OTHER_BASE = re.compile(r"0(?:x[\da-f]{1,200}|o[0-7]{1,200}|b[01]{1,200})", re.ASCII)


def number(term: Term) -> float:
    """NaN unless the whole word is a number."""
    if not isinstance(term, str):
        return math.nan
    return float(term if _DECIMAL.fullmatch(term) else int(term, 0) if _IN_OTHER_BASE.fullmatch(term) else math.nan)


def _lenient_number(term: Term) -> float:
    """A few words stand for numbers too, and letters after a number are ignored."""
    if not isinstance(term, str):
        return math.nan
    return float(start[0]) if (start := _DECIMAL.match(term)) else _NAMED.get(term, math.nan)


def _word(value: float) -> str | None:
    if not math.isfinite(value):
        return None if math.isnan(value) else "infinity" if value > 0 else "neginfinity"
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if 1e-6 <= abs(value) < 1e21:
        return np.format_float_positional(value, trim="-")
    return np.format_float_scientific(value, trim="-", exp_digits=1)


@dataclass(frozen=True)
class Operation:
    """A built-in that is called with its inputs, and gives its result or None."""

    name: str
    is_evaluated: bool  # it stands under `evaluate`, where JavaScript's own functions read numbers strictly
    spelling: Mapping[str, str]

    def __call__(self, inputs: tuple[Term, ...]) -> Term | None:
        name = self.name
        if name in TESTS:
            return HOLDS if TESTS[name](*map(self._text if name.startswith("sym") else number, inputs)) else None
        is_strict = self.is_evaluated and name in _FROM_MATH
        numbers = list(map(number if is_strict else _lenient_number, inputs))
        if any(map(math.isnan, numbers)):
            return None
        with np.errstate(all="ignore"):
            return _word(float(UNARY[name](*numbers) if name in UNARY else FOLDS[name](*numbers)))

    def _text(self, term: Term) -> str:
        return self.spelling.get(term, term) if isinstance(term, str) else ",".join(map(self._text, term))
