"""What thinking about a turn yields."""

from dataclasses import dataclass, field

import numpy as np

from ggp.arrays import Array


@dataclass
class Choice:
    move: int
    method: str
    value: float | None = None  # the expected goal
    values: dict[int, float] = field(default_factory=dict)  # of each move that was weighed
    playouts: int = 0
    possibilities: int | None = None  # how many states fit what was seen


def drawn(probabilities: Array, rng: np.random.Generator) -> int:
    weights = probabilities.astype(np.float64)
    return int(rng.choice(len(weights), p=weights / weights.sum()))
