"""A strategy for every player of a game that is too large for a whole tree, learnt from sampled matches."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from agent.hidden.blueprint.frames import frames_of
from agent.hidden.blueprint.mccfr import Schedule, sample
from agent.hidden.blueprint.table import ROWS, RegretTable, new_table, pruned, with_room
from agent.settings import Settings
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError, Stride
from ggp.kernels.arrays import Array
from ggp.system.threads import run_together

MIN_BATCH, MAX_BATCH = 64, 4_096  # matches
BATCH_SECONDS = 0.05
MIN_ROUND, MAX_ROUND = 0.002, 0.1  # seconds; between rounds the threads are joined, so that the table can grow
# Temperatures are shares of the spread of the goals. The first holds after so many matches, and falls slowly.
TEMPERATURE, TEMPERATURE_MATCHES, COOLING = 0.045, 2e6, 0.25
DOUBT = 0.65
MIN_MATCHES = 20_000
# A half-learnt strategy is weak, but hard to exploit. That counts only against a true opponent.
MIN_COVERAGE, MIN_OPPOSED_COVERAGE, WHOLE_COVERAGE = 0.95, 0.5, 0.99
ROWS_OF_FAILURE = 10_000


@dataclass
class Blueprint:
    table: RegretTable = field(default_factory=new_table)
    matches: int = 0
    steps: int = 0
    seconds: float = 0.0  # of processor time
    coverage: float = 0.0  # the share of the latest matches that met nothing new
    spread: float = 50.0  # the standard deviation of the goals in them
    opposition: float = 0.0  # the share of them in which two players' goals had the usual sum
    images: Array | None = None  # of the moves and percepts in each frame; they never change

    @property
    def frame_count(self) -> int:
        return 1 if self.images is None else len(self.images)

    @property
    def covers_game(self) -> bool:
        """Whether it is fit for play. In a larger game, most matches soon leave the table."""
        least = MIN_OPPOSED_COVERAGE if self.opposition > 0.99 else MIN_COVERAGE
        return self.coverage >= least and self.matches >= MIN_MATCHES

    @property
    def is_whole(self) -> bool:
        """Then it plays, and no network is trained."""
        return self.covers_game and self.coverage >= WHOLE_COVERAGE

    def give_up(self) -> None:
        """Frees its memory. Its time still counts, so that a later match does not try the same again."""
        if self.table.used[ROWS] > ROWS_OF_FAILURE + 1:
            self.table, self.coverage = pruned(self.table, ROWS_OF_FAILURE), 0.0

    def schedule(self) -> Schedule:
        spread, matches = max(self.spread, 0.1), self.matches + MIN_BATCH
        cooled = (TEMPERATURE_MATCHES / matches) ** COOLING
        return Schedule(float(matches) ** 2, TEMPERATURE * spread * min(cooled, 1.5), DOUBT * spread)

    def train(
        self, start: Batch, settings: Settings, budget: Budget, report: Callable[[], None] = lambda: None
    ) -> None:
        """A unit of work is a step. `report` is called often, on this thread, while no other is at work."""
        lock, frames = threading.Lock(), frames_of(start, self.images)

        def most() -> int:
            """The matches of one batch cannot learn from each other, so a young table gets small batches."""
            return min(MAX_BATCH, MIN_BATCH + self.matches // 32)

        def run(start: Batch, stride: Stride, budget: Budget) -> None:
            part = budget.at_most(min(max(budget.size_of(self.steps, self.seconds) / 8, MIN_ROUND), MAX_ROUND))
            with contextlib.suppress(OutOfBudgetError):
                for size in stride.sizes(part, most, lambda: start.width):
                    steps, coverage, goals = sample(self.table, frames, start, size, self.schedule(), budget)
                    part.charge(max(steps, 1))
                    with lock:
                        self._count(steps, coverage, goals[:, start.sheet.players])

        jobs = [partial(run, start[:], Stride(start.width, BATCH_SECONDS)) for _ in range(settings.threads)]
        while not budget.is_spent:
            started = time.process_time()
            self.table = with_room(self.table, settings.bytes_for(settings.hidden_memory), budget)
            run_together(jobs, budget)
            self.seconds += time.process_time() - started
            report()

    def _count(self, steps: int, coverage: float, goals: Array) -> None:
        sums = goals.sum(axis=1)
        opposition = float(np.isclose(sums, np.median(sums)).mean()) if goals.shape[1] == 2 else 0.0
        self.matches, self.steps = self.matches + len(goals), self.steps + steps
        rate = len(goals) / min(self.matches, 4 * MAX_BATCH)
        self.coverage += rate * (coverage - self.coverage)
        self.spread += rate * (float(goals.std(axis=0).max()) - self.spread)
        self.opposition += rate * (opposition - self.opposition)
