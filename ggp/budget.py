"""How long to think: until a deadline, or for a count of work so that play can be repeated."""

import math
import time
from collections.abc import Callable


class OutOfBudgetError(Exception):
    pass


class Budget:
    """A unit of work is a playout, or one step of one state in an exact search."""

    def __init__(self, seconds_left: Callable[[], float], work: int | None = None) -> None:
        self.seconds_left = seconds_left
        self.counted = work is not None
        self.work_left = math.inf if work is None else float(work)

    @classmethod
    def until(cls, deadline: float, work: int | None = None) -> "Budget":
        return cls(lambda: deadline - time.monotonic(), work)

    def share(self, fraction: float) -> "Budget":
        """A part of what is left. With a count, the clock remains only as the last resort."""
        if self.counted:
            return Budget(self.seconds_left, int(self.work_left * fraction))
        deadline = time.monotonic() + self.seconds_left() * fraction
        return Budget(lambda: min(self.seconds_left(), deadline - time.monotonic()))

    @property
    def is_spent(self) -> bool:
        return self.work_left <= 0 or self.seconds_left() <= 0

    def check(self) -> None:
        if self.seconds_left() <= 0:
            raise OutOfBudgetError

    def spend(self, work: int, per_second: float = math.inf) -> None:
        """Raises rather than let the work start, if it no longer fits. Work that cannot be stopped names its pace."""
        self.work_left -= work
        if self.work_left < 0 or self.seconds_left() <= work / per_second:
            raise OutOfBudgetError

    def affords(self, per_second: float) -> int:
        """About how much work is left, at a given pace."""
        return int(self.work_left if self.counted else min(self.seconds_left(), 1e6) * per_second)
