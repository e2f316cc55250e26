"""The arithmetic and counting of Stanford's language, as tables over the values that can reach each use."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ggp.gdl.findings import Source
from ggp.gdl.places import Place, Vocabulary
from ggp.gdl.rules import Literal
from ggp.gdl.sentences import Sentence
from ggp.gdl.syntax.stanford.arithmetic import FOLDS, TESTS, UNARY, Operation, number
from ggp.gdl.terms import Term, is_variable
from ggp.system.graphs import reachable

LEAST_RANGE, MAX_RANGE = 128, 10_000  # a counter's table goes up to twice the largest number in the rules
MAX_ROWS, MAX_COUNTED, MAX_NESTING = 200_000, 2_000, 4
COUNT = "countofall"
UNSUPPORTED = frozenset(
    (
        *("setofall", "map", "exists", "matches", "submatches", "hastype", "symbolize", "newsymbolize", "readstring"),
        *("stringify", "stringappend", "stringjoin", "timestamp", "first", "last", "rest", "sort", "append", "reverse"),
        *("revappend", "length", "listify", "delistify", "maximum", "minimum", "range", "midrange", "sum", "median"),
        *("mean", "variance", "stddev", "sqrt", "exp", "log", "sin", "cos", "tan", "random", "bitand", "bitior"),
        *("bitlsh", "bitnot", "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "clz32", "cosh"),
        *("expm1", "fround", "hypot", "imul", "log1p", "log2", "log10", "sign", "sinh", "tanh", "trunc"),
        *("stringmin", "readstringall", "stringifyall", "maketimestamp", "getyear", "getmonth", "getdate", "gethour"),
        *("getminute", "getsecond", "f16round", "sumprecise", "true"),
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
    operation: Operation | None  # None for a count
    rows: dict[tuple[Term, ...], Term | None] = field(default_factory=dict)  # None for inputs with no result

    @property
    def inputs(self) -> str:
        """The relation whose rule tells which values can reach it."""
        return f"{self.name} inputs"

    def results(self) -> set[Term]:
        if self.function == COUNT:
            return set(map(str, range(len(self.rows) + 1)))
        return {result for result in self.rows.values() if result is not None}


class Tables:
    """Fills the uses' rows. A result may feed its own input, as a counter's does, so that stops at a bound.

    Such a table is `open`, and so is each that takes its results: the rows are only a start.
    """

    def __init__(self, source: Source, vocabulary: Vocabulary, uses: list[Use]) -> None:
        self._source, self._uses = source, {use.name: use for use in uses}
        self._vocabulary = vocabulary
        self.bound = LEAST_RANGE
        self.open: set[str] = set()
        self._readers: dict[str, set[str]] = {name: set() for name in self._uses}

    def fill(self, words: Iterable[str]) -> None:
        largest = max((abs(value) for value in map(number, words) if math.isfinite(value)), default=0)
        self.bound = int(min(MAX_RANGE, max(LEAST_RANGE, 2 * largest)))
        self._fill_rows()
        self.open = reachable(self.open, self._readers.__getitem__)
        for use in (use for name, use in self._uses.items() if name in self.open and use.function == COUNT):
            raise self._source.error(use.offset, f"'{COUNT}' over the values of a counter is not supported")

    def _fill_rows(self) -> None:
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
                if rows > MAX_ROWS and rounds > len(self._uses):
                    self.open = {name for name, use in self._uses.items() if use.operation}
                    return
                if rows > MAX_ROWS or (use.function == COUNT and math.prod(map(len, domains)) > MAX_COUNTED):
                    limit = MAX_ROWS if rows > MAX_ROWS else MAX_COUNTED
                    raise self._source.error(use.offset, f"'{use.function}' has more cases than the limit of {limit:,}")
                # Without a cycle, every value has arrived after as many rounds as there are uses.
                for inputs in _new_combinations(domains, seen[name]) if use.arity else [()] * (not use.rows):
                    use.rows[inputs] = self._result(use, inputs, is_cyclic=rounds > len(self._uses))
                    is_growing = True
                seen[name], results[name] = domains, use.results()

    def _result(self, use: Use, inputs: tuple[Term, ...], is_cyclic: bool) -> Term | None:
        result = use.operation(inputs) if use.operation else None
        if is_cyclic and result and abs(number(result)) > self.bound:
            self.open.add(use.name)
            return None
        return result

    def _domain(self, place: Place, results: dict[str, set[Term]], use: Use, depth: int = 0) -> set[Term]:
        found: set[Term] = set()
        for name, arity in self._vocabulary.at(place):
            if not arity:
                found |= results.get(name, {name})
                self._readers.get(name, set()).add(use.name)
            elif use.function in (COUNT, "symleq", "symless"):
                if depth == MAX_NESTING:
                    raise self._source.error(use.offset, f"'{use.function}' cannot take terms that nest without bound")
                parts = [self._domain(((name, arity), part), results, use, depth + 1) for part in range(arity)]
                if math.prod(map(len, parts)) > MAX_COUNTED:
                    raise self._source.error(
                        use.offset, f"'{use.function}' has more cases than the limit of {MAX_COUNTED:,}"
                    )
                found.update((name, *own) for own in itertools.product(*parts))
        return found


def _new_combinations(domains: list[set[Term]], seen: list[set[Term]]) -> Iterator[tuple[Term, ...]]:
    for place in range(len(domains)):
        choices = [*seen[:place], domains[place] - seen[place], *domains[place + 1 :]]
        yield from itertools.product(*(sorted(choice, key=str) for choice in choices))


def table_facts(use: Use) -> Iterator[Sentence]:
    """For a count, these number the things that may be counted."""
    if use.function == COUNT:
        for place, inputs in enumerate(use.rows or [("none",) * use.arity], 1):
            yield Sentence((f"{use.name} item", str(place - 1), str(place), *inputs), use.offset)
            yield Sentence((f"{use.name} after", str(place - 1), str(place)), use.offset)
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
