"""The consistency-based guesser: keeps the hypotheses that agree with what was seen, and picks probes.

It knows no game. GDL-II play gets its outcomes from the circuit, the numeric game from a scoring function.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:  # importing ggp would slow the console game's start
    from ggp.kernels.arrays import Array

Criterion = Literal["parts", "entropy", "knuth"]
PAIRS_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Guesser:
    hypotheses: Array
    outcomes: Callable[[Array, Array], Array]  # (probes, hypotheses) -> [probe, hypothesis] of integers
    weights: Array | None = None  # None: all equally likely

    def __len__(self) -> int:
        return len(self.hypotheses)

    def told(self, probe: Any, outcome: int) -> Guesser:
        """What remains once the probe had this outcome."""
        agrees = self.outcomes(np.asarray([probe]), self.hypotheses)[0] == outcome
        return replace(
            self,
            hypotheses=self.hypotheses[agrees],
            weights=None if self.weights is None else self.weights[agrees],
        )

    def splits(self, probes: Array) -> Array:
        """[probe, outcome]: the weight of the hypotheses that give it. Outcomes must be small and not negative."""
        step = max(1, PAIRS_AT_ONCE // len(self))
        parts = []
        for first in range(0, len(probes), step):
            outcomes = self.outcomes(probes[first : first + step], self.hypotheses)
            kinds = int(outcomes.max()) + 1
            cells = (outcomes + np.arange(0, len(outcomes) * kinds, kinds)[:, None]).ravel()
            weights = None if self.weights is None else np.tile(self.weights, len(outcomes))
            parts.append(np.bincount(cells, weights, len(outcomes) * kinds).reshape(-1, kinds))
        width = max(part.shape[1] for part in parts)
        return np.concatenate(
            [part if part.shape[1] == width else np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts]
        )

    def ranked(self, probes: Array, *keys: Criterion | Array) -> Array:
        """Places among the probes, best first by the first key, then by the next. In an array, higher is better."""
        splits = self.splits(probes)
        columns = [_merits(splits, key) if isinstance(key, str) else key for key in keys]
        return np.lexsort([-column.astype(np.float64) for column in reversed(columns)])


def _merits(splits: Array, criterion: Criterion) -> Array:
    """Higher is better: most parts (Kooi), most entropy (Neuwirth), or the smallest worst part (Knuth)."""
    if criterion == "parts":
        merit: Array = np.count_nonzero(splits, axis=1)
    elif criterion == "knuth":
        merit = -splits.max(axis=1)
    else:
        merit = np.round(-(splits * np.log(splits + (splits == 0))).sum(axis=1) / splits.sum(axis=1), 10)
    return merit
