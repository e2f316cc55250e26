"""How long to work: until a deadline, or for a count of work so that play can be repeated."""

import contextlib
import math
import numbers
import time
from collections.abc import Callable, Iterator

from ggp.errors import UsageError

WORK_PER_SECOND = 1e6  # what a count stands for, where a plan is made in seconds
_stood_still = 0.0  # seconds


def _now() -> float:
    return time.monotonic() - _stood_still


@contextlib.contextmanager
def off_the_clock() -> Iterator[None]:
    """For a wait that an install has only once. It does not count against lengths of time, but deadlines stay."""
    global _stood_still
    started = time.monotonic()
    yield
    _stood_still += time.monotonic() - started


class OutOfBudgetError(Exception):
    pass


class Budget:
    """A unit of work is a playout, a position of training, or one step of one state in an exhaustive search.

    Plans go by `left`, `spent` and `affords`. With a count those never read the clock, so the plan repeats.
    """

    def __init__(
        self, seconds_left: Callable[[], float], work: int | None = None, parent: "Budget | None" = None
    ) -> None:
        self.seconds_left = seconds_left
        self.counted = work is not None
        self._work, self._parent = math.inf if work is None else float(work), parent
        self._began, self._charged = _now(), 0.0

    @classmethod
    def until(cls, deadline: float, work: int | None = None) -> "Budget":
        return cls(lambda: deadline - time.monotonic(), work)

    @classmethod
    def of(cls, seconds: float = math.inf, work: int | None = None) -> "Budget":
        """From now on."""
        end = _now() + seconds
        return cls(lambda: end - _now(), work)

    def share(self, fraction: float) -> "Budget":
        """A part of what is left."""
        return self.count(int(self.work_left * fraction)) if self.counted else self.at_most(self.left * fraction)

    def at_most(self, seconds: float) -> "Budget":
        if self.counted:
            return self.count(math.ceil(min(seconds * WORK_PER_SECOND, self.work_left)))
        end = _now() + seconds
        return Budget(lambda: min(self.seconds_left(), end - _now()))

    def count(self, work: int) -> "Budget":
        """A part whose work is charged here too. The clock is only its last resort."""
        return Budget(self.seconds_left, work, self)

    def while_(self, is_wanted: Callable[[], bool]) -> "Budget":
        """The same, but its time is up as soon as the work is no longer wanted."""
        work = int(self.work_left) if self.counted else None
        return Budget(lambda: self.seconds_left() if is_wanted() else 0.0, work, self)

    @property
    def work_left(self) -> float:
        return min(self._work - self._charged, math.inf if self._parent is None else self._parent.work_left)

    @property
    def left(self) -> float:
        """In seconds, or in those that the count stands for."""
        return self.work_left / WORK_PER_SECOND if self.counted else self.seconds_left()

    @property
    def spent(self) -> float:
        """Since it was made, on the scale of `left`."""
        return self.size_of(self._charged, _now() - self._began)

    def size_of(self, work: float, seconds: float) -> float:
        """Work that took so many seconds, on the scale of `left`."""
        return work / WORK_PER_SECOND if self.counted else seconds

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
        self._charged += work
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


class Stride:
    """Sizes the batches of some work: as large as pays, but so that each takes about `seconds` at most."""

    def __init__(self, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds

    def sizes(self, budget: Budget, most: Callable[[], int], least: Callable[[], int] = lambda: 1) -> Iterator[int]:
        """Until the budget is spent. Slow batches shrink no further than `least`. The caller charges the work."""
        while not budget.is_spent:
            size, started = most() if budget.counted else min(most(), self._size), time.monotonic()
            yield math.ceil(min(size, budget.work_left))
            if (seconds := time.monotonic() - started) < self._seconds / 2:
                self._size = max(self._size, 2 * size)
            elif seconds > 2 * self._seconds:
                self._size = max(self._size // 2, least())


def checked_seconds(seconds: object, name: str = "seconds") -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, numbers.Real) or not 0 < float(seconds) <= 1e6:
        raise UsageError(f"{name} must be a number above 0 and up to 1000000, not {repr(seconds)[:40]}")
    return float(seconds)
