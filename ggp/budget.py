"""How long to work: until a deadline, or for a count of work so that play can be repeated."""

import math
import numbers
import time
from collections.abc import Callable, Iterator

from ggp.errors import UsageError


class OutOfBudgetError(Exception):
    pass


class Budget:
    """A unit of work is a playout, or one step of one state in an exhaustive search."""

    def __init__(
        self, seconds_left: Callable[[], float], work: int | None = None, parent: "Budget | None" = None
    ) -> None:
        self.seconds_left = seconds_left
        self.counted = work is not None
        self._work, self._parent = math.inf if work is None else float(work), parent

    @classmethod
    def until(cls, deadline: float, work: int | None = None) -> "Budget":
        return cls(lambda: deadline - time.monotonic(), work)

    def share(self, fraction: float) -> "Budget":
        """A part of what is left, whose work is charged here too. With a count, the clock is only the last resort."""
        if self.counted:
            return Budget(self.seconds_left, int(self.work_left * fraction), self)
        return self.at_most(self.seconds_left() * fraction)

    def at_most(self, seconds: float) -> "Budget":
        """It goes by the clock alone."""
        deadline = time.monotonic() + seconds
        return Budget(lambda: min(self.seconds_left(), deadline - time.monotonic()))

    @property
    def work_left(self) -> float:
        return self._work if self._parent is None else min(self._work, self._parent.work_left)

    @property
    def is_spent(self) -> bool:
        return self.work_left <= 0 or self.seconds_left() <= 0

    def check(self, seconds: float = 0.0) -> None:
        """For use inside slow work, which it stops by raising unless more than so many seconds are left."""
        if self.seconds_left() <= seconds:
            raise OutOfBudgetError

    def slices(self, items: int, size: int) -> Iterator[slice]:
        """Cuts slow work into parts, and checks the time between them."""
        for first in range(0, items, size):
            if first:
                self.check()
            yield slice(first, first + size)

    def charge(self, work: float) -> None:
        self._work -= work
        if self._parent is not None:
            self._parent.charge(work)

    def spend(self, work: int, per_second: float = math.inf) -> None:
        """Raises rather than let the work start, if it no longer fits. Work that cannot be stopped names its pace."""
        if work > self.work_left or self.seconds_left() <= work / per_second:
            raise OutOfBudgetError
        self.charge(work)

    def affords(self, per_second: float) -> int:
        """About how much work is left, at a given pace."""
        return int(self.work_left if self.counted else min(self.seconds_left(), 1e6) * per_second)


UNLIMITED = Budget(lambda: math.inf)


def checked_seconds(seconds: object, name: str = "seconds") -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, numbers.Real) or not 0 < float(seconds) <= 1e6:
        raise UsageError(f"{name} must be a number above 0 and up to 1000000, not {repr(seconds)[:40]}")
    return float(seconds)
