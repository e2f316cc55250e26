"""Stops rules that make terms or answers without end, and names the rule."""

from typing import NoReturn

from ggp.gdl.findings import Source
from ggp.gdl.terms import Term
from ggp.reasoner.interpreter.tabling import Fixpoint

MAX_ANSWERS = 1_000_000  # to one question about one state
MAX_CHAIN = 5_000  # rules, each of which asks the next
MAX_DEPTH = 20_000
MAX_RECURSIVE_DEPTH = 300  # of a term that a recursion builds within one state
MAX_SYMBOLS = 100_000  # in one term
MAX_REMEMBERED = 500_000
MAX_BUILT = 300_000  # terms that one such recursion builds; a large one counts as several
MAX_COMPUTED = 3_000_000  # results of arithmetic in one such recursion
SYMBOLS_PER_TERM = 100


class Limits:
    """Generated code calls it. `offset` is that of the rule in the text."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._sizes: dict[int, tuple[int, int, Term]] = {}  # by a term's id: its depth, its symbols, and itself

    def too_many(self, offset: int) -> NoReturn:
        raise self._source.error(offset, f"this rule passes the limit of {MAX_ANSWERS:,} answers in one state")

    def too_long(self, offset: int) -> NoReturn:
        raise self._source.error(offset, f"this rule rests on a chain of rules that passes the limit of {MAX_CHAIN:,}")

    def computed(self, offset: int, recursion: Fixpoint) -> bool:
        recursion.sums += 1
        if recursion.sums > MAX_COMPUTED:
            raise self._source.error(offset, f"this rule works out over {MAX_COMPUTED:,} numbers in one state")
        return True

    def built(self, term: Term, offset: int, recursion: Fixpoint | None) -> Term:
        """Checks a term before anything hashes it, which for one that doubles again and again would never end."""
        depth, symbols = self._measure(term)
        limit = MAX_DEPTH if recursion is None else MAX_RECURSIVE_DEPTH
        if depth > limit or symbols > MAX_SYMBOLS:
            excess = (
                f"nests deeper than the limit of {limit:,}" if depth > limit else f"has over {MAX_SYMBOLS:,} symbols"
            )
            raise self._source.error(offset, f"this rule builds ever larger terms: one {excess}")
        if recursion is not None:
            recursion.work += 1 + symbols // SYMBOLS_PER_TERM
            if recursion.work > MAX_BUILT:
                raise self._source.error(offset, f"this rule builds over {MAX_BUILT:,} terms in one state")
        return term

    def _measure(self, term: Term) -> tuple[int, int]:
        """Most parts were measured when they were built, so this seldom looks deep."""
        if len(self._sizes) > MAX_REMEMBERED:
            self._sizes = {}
        sizes, waiting, depth, symbols = self._sizes, [term], 0, 1
        while waiting:
            depth, symbols, height = 1, 0, len(waiting)
            for part in waiting[-1]:
                if type(part) is str:
                    symbols += 1
                elif known := sizes.get(id(part)):
                    depth, symbols = max(depth, known[0] + 1), symbols + known[1]
                else:
                    waiting.append(part)
            if len(waiting) == height:
                done = waiting.pop()
                sizes[id(done)] = depth, symbols, done
        return depth, symbols
