"""What a method of search is asked, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from agent.search.evaluator import Evaluator
from agent.settings import Settings
from agent.worlds.position import Position
from agent.worlds.strategy import LearntStrategy
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.errors import TooLargeError
from ggp.guarantee import UNBOUNDED

NOISE = 0.05  # a move below this share of the likeliest one's probability is left over from exploring


def mixture(weights: Mapping[int, float]) -> dict[int, float]:
    """Probabilities in proportion to the weights, without the noise."""
    least = NOISE * max(weights.values())
    total = sum(weight for weight in weights.values() if weight >= least)
    return {move: weight / total for move, weight in weights.items() if weight >= least}


@dataclass
class Decision:
    """How to move in one position. Moves are the engine's numbers, and values are expected goals."""

    method: str
    policy: dict[int, float]  # the probability of each move
    value: float | None = None
    values: dict[int, float] = field(default_factory=dict)  # of each move that was weighed
    error_bound: float = UNBOUNDED  # of `value` and the policy
    playouts: int = 0
    is_provisional: bool = False  # the next method should try to do better
    error_bounds: dict[int, float] = field(default_factory=dict)  # of `values`; the rest of those are estimates
    is_rough: bool = False  # its values are mostly those of random play, and serve only to rank the moves

    def draw(self, rng: np.random.Generator) -> int:
        odds = np.array(list(self.policy.values()))
        return list(self.policy)[rng.choice(len(odds), p=odds / odds.sum())]


@dataclass
class Valuation:
    """What a position is worth when all roles play well."""

    method: str
    values: dict[int, float]  # by role
    error_bound: float
    exploitability: float | None = None


@dataclass
class Champion:
    """What plays. The trainer may change it between two calls of a method."""

    evaluator: Evaluator
    policy: LearntStrategy | None = None  # for a hidden game


class Method(ABC):
    """One way to think. It keeps what it has worked out from move to move, and takes its own share of a budget.

    Where it is of no use it yields nothing, or raises TooLargeError or OutOfBudgetError, and the next method is tried.
    """

    gains_by_learning = False  # whether the time between its moves is well spent on training

    def __init__(self, start: Batch, settings: Settings, champion: Champion) -> None:
        self.start, self.settings, self.champion = start, settings, champion

    @abstractmethod
    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        """Yields ever better decisions. `incumbent` is a provisional one from an earlier method."""

    def abreast(self, positions: Sequence[Position], leaves: int, budget: Budget) -> list[Decision]:
        """For the arena: a quick decision in each of several matches. The budget only stops it."""
        work = leaves * self.settings.hidden_work
        found = [list(self.decide(position, Budget(budget.seconds_left, work), None)) for position in positions]
        budget.check()
        return [decisions[-1] for decisions in found]

    def solve(self, position: Position, budget: Budget) -> Valuation:
        """May also raise EndlessError or DeadEndError. What it has found is still used by `decide`."""
        raise TooLargeError

    def weigh(self, position: Position, move: int, budget: Budget) -> tuple[float, float] | None:
        """The value of a move that `decide` may have passed over, with its error bound."""
        return None

    def ponder(self, position: Position, budget: Budget) -> None:  # noqa: B027
        """Thinks on while the other roles move."""

    def renew(self) -> None:  # noqa: B027
        """The next position is from another match."""

    def shrink(self) -> None:  # noqa: B027
        """Before it is kept for a later run, drops what its proof can do without."""
