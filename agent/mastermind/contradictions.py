"""Finds a smallest set of scores that no code fits."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np

from agent.mastermind.codes import History, MastermindError, Space

if TYPE_CHECKING:
    from ggp.kernels.arrays import Array

MAX_SCORES = 64  # each has a bit of one word


def smallest_contradiction(space: Space, history: History) -> list[int]:
    """Places in a history that no code fits."""
    if len(history) > MAX_SCORES:
        raise MastermindError(f"these scores cannot all be true, and {len(history):,} are too many to say which")
    kind = np.min_scalar_type((1 << len(history)) - 1)
    broken = np.zeros(len(space), kind)  # for each code, a bit for each score that it does not give
    for place, (guess, score) in enumerate(history):
        broken |= (space.scores(np.array([guess]), space.codes)[0] != score).astype(kind) << kind.type(place)
    patterns = np.unique(broken)
    assert patterns[0], "some code fits every score"
    patterns = patterns[np.argsort(np.bitwise_count(patterns), kind="stable")]
    return sorted(next(found for size in itertools.count(1) if (found := _ruling_out(patterns, size)) is not None))


def _ruling_out(patterns: Array, size: int) -> list[int] | None:
    """At most so many scores, such that each pattern breaks one. The first pattern gives the fewest choices."""
    if not len(patterns):
        return []
    first = int(patterns[0]) if size else 0
    for place in range(first.bit_length()):
        if first >> place & 1:
            others = _ruling_out(patterns[patterns & (1 << place) == 0], size - 1)
            if others is not None:
                return [place, *others]
    return None
