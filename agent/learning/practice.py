"""A course of self-play on all threads, which can be interrupted and taken up again."""

import contextlib
import time
from collections.abc import Callable
from functools import partial

from agent.learning.descent import families_of
from agent.learning.mixing import playout_share
from agent.learning.selfplay import LearningSettings, SelfPlay
from agent.learning.store import Learnt
from agent.learning.trial import Trial
from agent.search.threads import run_together
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError


class Practice:
    """It changes the weights in place, which voids their trial."""

    def __init__(self, learnt: Learnt, start: Batch, threads: int, seconds: float) -> None:
        families, settings = families_of(start), LearningSettings()
        self._players = [SelfPlay(start[:], learnt.network, families, settings) for _ in range(threads)]
        self._start, self._families = start, families
        self._learnt, self._before = learnt, (learnt.positions, learnt.seconds)
        self._seconds = self.seconds_left = max(seconds, 1e-9)

    def run(self, budget: Budget, report: Callable[[], None] = lambda: None) -> None:
        """Until the course or the budget is at an end. `report` is called often, on this thread."""
        learnt, players, end = self._learnt, self._players, time.monotonic() + self.seconds_left
        learnt.trial = Trial()

        def share_left() -> float:
            return max(0.0, end - time.monotonic()) / self._seconds

        def count() -> None:
            self.seconds_left = share_left() * self._seconds
            learnt.positions = self._before[0] + sum(player.positions for player in players)
            learnt.seconds = self._before[1] + len(players) * (self._seconds - self.seconds_left)

        def count_and_report() -> None:
            count()
            report()

        first, *others = (partial(player.run, share_left=share_left) for player in players)
        own = budget if budget.counted else budget.at_most(self.seconds_left)
        with contextlib.suppress(OutOfBudgetError):
            run_together([partial(first, report=count_and_report), *others], own)
        count()
        if not self.seconds_left:
            learnt.playout_share = playout_share(learnt.network, self._families, self._start, budget)
