"""What an engine must answer, in terms of plain terms. Roles are numbered in the order of the rules."""

import hashlib
import math
import time
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Protocol, TypeAlias

from ggp.gdl.terms import Term, to_kif

Facts: TypeAlias = frozenset[Term]
MAX_MATCH_STEPS = 100_000
TIMED_STEPS = 8


class Engine(Protocol):
    """`next` and `sees` may assume that the moves are legal."""

    def legal(self, facts: Facts, role: int) -> Collection[Term]: ...

    def next(self, facts: Facts, moves: Sequence[Term]) -> Facts: ...

    def sees(self, facts: Facts, moves: Sequence[Term], role: int) -> Collection[Term]: ...

    def is_terminal(self, facts: Facts) -> bool: ...

    def goals(self, facts: Facts, role: int) -> Collection[Term]: ...


@lru_cache(maxsize=1 << 14)
def _key(percept: Term) -> int:
    text = to_kif(percept).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


def percept_key(percepts: Iterable[Term]) -> int:
    """A 64-bit hash of a set of percepts: the XOR of their own hashes, so that lanes can compute it too."""
    key = 0
    for percept in set(percepts):
        key ^= _key(percept)
    return key


def quicker(first: Engine, second: Engine, initial: Facts, roles: int) -> Engine:
    """The first, unless the second plays the opening of a match in less time. A circuit can be that large."""

    def seconds(engine: Engine, limit: float) -> float:
        facts, started = initial, time.perf_counter()
        for _ in range(TIMED_STEPS):
            options = [engine.legal(facts, role) for role in range(roles)]
            if time.perf_counter() - started > limit:
                return math.inf
            goes_on = all(options) and not engine.is_terminal(facts)
            facts = engine.next(facts, [min(moves, key=hash) for moves in options]) if goes_on else initial
        return time.perf_counter() - started

    best = min(seconds(first, math.inf) for _ in range(2))
    return second if any(seconds(second, best) < best for _ in range(2)) else first
