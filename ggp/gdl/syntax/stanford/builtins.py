"""The arithmetic and counting of Stanford's language, as tables over the values that can reach each use."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ggp.gdl.findings import Source
from ggp.gdl.places import Place, Vocabulary
from ggp.gdl.rules import Literal
from ggp.gdl.sentences import Sentence
from ggp.gdl.terms import Term, is_variable

LEAST_RANGE, MAX_RANGE = 128, 10_000  # numbers are worked out up to twice the largest in the rules
MAX_ROWS, MAX_COUNTED, MAX_NESTING = 200_000, 2_000, 4
FOLDS: dict[str, Callable[[float, float], float]] = {  # these take any number of arguments
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "quotient": operator.truediv,
    "remainder": math.fmod,
    "max": max,
    "min": min,
    "pow": math.pow,
}
UNARY: dict[str, Callable[[float], float]] = {
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda number: math.floor(number + 0.5),
}
TESTS = {"leq": operator.le, "less": operator.lt, "symleq": operator.le, "symless": operator.lt}
COUNT = "countofall"
UNSUPPORTED = frozenset(
    (
        *("setofall", "map", "exists", "matches", "submatches", "hastype", "symbolize", "newsymbolize", "readstring"),
        *("stringify", "stringappend", "stringjoin", "timestamp", "first", "last", "rest", "sort", "append", "reverse"),
        *("revappend", "length", "listify", "delistify", "maximum", "minimum", "range", "midrange", "sum", "median"),
        *("mean", "variance", "stddev", "sqrt", "exp", "log", "sin", "cos", "tan", "random", "bitand", "bitior"),
        *("bitlsh", "bitnot", "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "clz32", "cosh"),
        *("expm1", "fround", "hypot", "imul", "log1p", "log2", "log10", "sign", "sinh", "tanh", "trunc"),
    )
)
BUILT_INS = frozenset((*FOLDS, *UNARY, *TESTS, COUNT, "evaluate", "member", "mutex", "setofall"))


@dataclass
class Use:
    """One use of a built-in. `name` is the relation that will be its table."""

    function: str
    name: str
    arity: int  # of its inputs; for a count, of what is counted
    offset: int
    rows: dict[tuple[Term, ...], Term | None] = field(default_factory=dict)  # None for inputs with no result

    @property
    def inputs(self) -> str:
        """The relation whose rule tells which values can reach it."""
        return f"{self.name} inputs"

    def results(self) -> set[Term]:
        if self.function == COUNT:
            return set(map(str, range(len(self.rows) + 1)))
        return {result for result in self.rows.values() if result is not None}


def _number(term: Term) -> float:
    try:
        return float(term) if isinstance(term, str) and term[-1].isdigit() and "_" not in term else math.nan
    except ValueError:
        return math.nan


def _value(function: str, inputs: tuple[Term, ...]) -> float:
    """NaN if there is none. A test gives 1 if it holds."""
    numbers = list(map(_number, inputs))
    if function.startswith("sym"):
        return 1.0 if all(isinstance(word, str) for word in inputs) and TESTS[function](*map(str, inputs)) else math.nan
    if any(map(math.isnan, numbers)):
        return math.nan
    if function in TESTS:
        return 1.0 if TESTS[function](*numbers) else math.nan
    try:
        return float(UNARY[function](*numbers) if function in UNARY else FOLDS[function](*numbers))
    except (ArithmeticError, ValueError):
        return math.nan


class Tables:
    """Fills the uses' rows. A result may feed its own input, as a counter's does, so that stops at a bound."""

    def __init__(self, source: Source, vocabulary: Vocabulary, uses: list[Use]) -> None:
        self._source, self._uses = source, {use.name: use for use in uses}
        self._vocabulary = vocabulary
        self.bound = LEAST_RANGE
        self.unbounded: list[Use] = []

    def fill(self, words: Iterator[str]) -> None:
        largest = max((abs(number) for number in map(_number, words) if math.isfinite(number)), default=0)
        self.bound = int(min(MAX_RANGE, max(LEAST_RANGE, 2 * largest)))
        results: dict[str, set[Term]] = {name: set() for name in self._uses}
        seen: dict[str, list[set[Term]]] = {name: [set() for _ in range(use.arity)] for name, use in self._uses.items()}
        is_growing, rows = True, 0
        for rounds in itertools.count():
            if not is_growing:
                return
            is_growing = False
            for name, use in self._uses.items():
                domains = [self._domain(((use.inputs, use.arity), place), results, use) for place in range(use.arity)]
                rows += math.prod(map(len, domains)) - len(use.rows)
                if rows > MAX_ROWS or (use.function == COUNT and math.prod(map(len, domains)) > MAX_COUNTED):
                    limit = MAX_ROWS if rows > MAX_ROWS else MAX_COUNTED
                    raise self._source.error(use.offset, f"'{use.function}' has more cases than the limit of {limit:,}")
                # Without a cycle, every value has arrived after as many rounds as there are uses.
                for inputs in _new_combinations(domains, seen[name]) if use.arity else [()] * (not use.rows):
                    use.rows[inputs] = self._result(use, inputs, is_cyclic=rounds > len(self._uses))
                    is_growing = True
                seen[name], results[name] = domains, use.results()

    def _result(self, use: Use, inputs: tuple[Term, ...], is_cyclic: bool) -> Term | None:
        if use.function == COUNT or not math.isfinite(value := _value(use.function, inputs)):
            return None
        if is_cyclic and abs(value) > self.bound:
            self.unbounded += [use] * (use not in self.unbounded)
            return None
        return str(int(value)) if value.is_integer() else repr(value)

    def _domain(self, place: Place, results: dict[str, set[Term]], use: Use, depth: int = 0) -> set[Term]:
        found: set[Term] = set()
        for name, arity in self._vocabulary.at(place):
            if not arity:
                found |= results.get(name, {name})
            elif use.function == COUNT:
                if depth == MAX_NESTING:
                    raise self._source.error(use.offset, f"'{COUNT}' cannot count terms that nest without bound")
                parts = [self._domain(((name, arity), part), results, use, depth + 1) for part in range(arity)]
                found.update((name, *own) for own in itertools.islice(itertools.product(*parts), MAX_COUNTED + 1))
        return found


def _new_combinations(domains: list[set[Term]], seen: list[set[Term]]) -> Iterator[tuple[Term, ...]]:
    for place in range(len(domains)):
        choices = [*seen[:place], domains[place] - seen[place], *domains[place + 1 :]]
        yield from itertools.product(*(sorted(choice, key=str) for choice in choices))


def table_facts(use: Use) -> Iterator[Sentence]:
    """For a count, these number the things that may be counted."""
    if use.function == COUNT:
        for number, inputs in enumerate(use.rows or [("none",) * use.arity], 1):
            yield Sentence((f"{use.name} item", str(number - 1), str(number), *inputs), use.offset)
            yield Sentence((f"{use.name} after", str(number - 1), str(number)), use.offset)
        yield Sentence((f"{use.name} last", str(len(use.rows))), use.offset)
    else:
        rows = [(*inputs, result) for inputs, result in use.rows.items() if result is not None]
        for row in rows or [("none",) * (use.arity + 1)]:  # a table with no row would look undefined
            yield Sentence((use.name, *row), use.offset)


def counting_rules(use: Use, context: list[Term], counted: list[Term]) -> Iterator[Sentence]:
    """Goes through the items in order, and adds one for each that holds. The caller defines `holds` and `asked`."""
    assert all(map(is_variable, context))

    def atom(kind: str, *parts: Term, positive: bool = True) -> Literal:
        return Literal((f"{use.name} {kind}", *parts), positive, use.offset)

    before, after, so_far, more = "? before", "? after", "? count", "? more"
    tally = atom("tally", *context, before, so_far)
    hit = [atom("holds", "all", *context, *counted), atom("item", before, after, *counted)]
    rules = [
        (atom("hit", *context, after), hit),
        (atom("tally", *context, "0", "0"), [atom("asked", "all", *context)]),
        (
            atom("tally", *context, after, more),
            [tally, atom("after", before, after), atom("hit", *context, after), atom("after", so_far, more)],
        ),
        (
            atom("tally", *context, after, so_far),
            [tally, atom("after", before, after), atom("hit", *context, after, positive=False)],
        ),
        (Literal((use.name, *context, so_far)), [atom("last", before), tally]),
    ]
    return (Sentence(head.atom, use.offset, list(body)) for head, body in rules)
