"""What thinking about a turn yields."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Choice:
    move: int
    method: str
    value: float | None = None  # the expected goal
    values: dict[int, float] = field(default_factory=dict)  # of each move that was weighed
    playouts: int = 0
    possibilities: int | None = None  # how many states fit what was seen


Interim = Callable[[Choice], object]  # is given the best choice so far, in case the thinker then stalls
