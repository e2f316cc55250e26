"""A strategy for every player of a game that is too large for a whole tree, learnt from sampled matches."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from agent.hidden.blueprint.mccfr import Roots, Schedule, sample
from agent.hidden.blueprint.table import RegretTable, new_table, with_room
from agent.search.threads import run_together
from agent.worlds.recall import blank_recall
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError

MIN_BATCH, MAX_BATCH = 64, 4_096  # matches
BATCH_SECONDS = 0.05
ROUND_SECONDS = 0.1  # between rounds the threads are joined, so that the table can grow
# Temperatures are shares of the spread of the goals. The first holds after so many matches, and falls slowly.
TEMPERATURE, TEMPERATURE_MATCHES, COOLING = 0.045, 2e6, 0.25
DOUBT = 0.65
MIN_MATCHES = 20_000
# A half-learnt strategy is weaker than tree search, but harder to exploit. That counts only against a true opponent.
MIN_COVERAGE, MIN_OPPOSED_COVERAGE = 0.95, 0.5


@dataclass
class Blueprint:
    table: RegretTable = field(default_factory=new_table)
    matches: int = 0
    steps: int = 0
    seconds: float = 0.0  # times the threads
    coverage: float = 0.0  # the share of the latest matches that met nothing new
    spread: float = 50.0  # the standard deviation of the goals in them
    opposition: float = 0.0  # the share of them in which two players' goals had the usual sum

    @property
    def covers_game(self) -> bool:
        """Whether it is fit for play. In a larger game, most matches soon leave the table."""
        least = MIN_OPPOSED_COVERAGE if self.opposition > 0.99 else MIN_COVERAGE
        return self.coverage >= least and self.matches >= MIN_MATCHES

    def schedule(self) -> Schedule:
        spread, matches = max(self.spread, 0.1), self.matches + MIN_BATCH
        cooled = (TEMPERATURE_MATCHES / matches) ** COOLING
        return Schedule(float(matches) ** 2, TEMPERATURE * spread * min(cooled, 1.5), DOUBT * spread)

    def train(
        self, start: Batch, threads: int, memory: int, budget: Budget, report: Callable[[], None] = lambda: None
    ) -> None:
        """Until the budget is spent. `report` is called often, on this thread, while no other is at work."""
        lock = threading.Lock()
        samplers = [_Sampler(self, start[:], lock) for _ in range(1 if budget.counted else threads)]
        while not budget.is_spent:
            started = time.monotonic()
            self.table = with_room(self.table, memory, budget)
            end = started if budget.counted else started + min(ROUND_SECONDS, self.seconds / 8)
            run_together([partial(sampler.run, end) for sampler in samplers], budget)
            self.seconds += len(samplers) * (time.monotonic() - started)
            report()


class _Sampler:
    """One thread's part of the training."""

    def __init__(self, blueprint: Blueprint, start: Batch, lock: threading.Lock) -> None:
        self._blueprint, self._start, self._lock = blueprint, start, lock
        self._limit, self._no_prior = MIN_BATCH, new_table(1)

    def run(self, end: float, budget: Budget) -> None:
        """One batch at least."""
        with contextlib.suppress(OutOfBudgetError):
            self._sample(budget)
            while time.monotonic() < end:
                self._sample(budget)

    def _sample(self, budget: Budget) -> None:
        blueprint, start, started = self._blueprint, self._start, time.monotonic()
        # The matches of one batch cannot learn from each other, so a young table gets small batches.
        size = min(self._limit, MIN_BATCH + blueprint.matches // 32)
        states, recall = start.take(np.zeros(size, np.int64)), blank_recall(size, len(start.sheet.roles))
        roots = Roots(states, states.view(budget), recall, start.rng.choice(start.sheet.players, size))
        steps, coverage, goals = sample(blueprint.table, self._no_prior, roots, blueprint.schedule(), budget)
        budget.charge(size)
        if budget.counted or size < start.engine.width or time.monotonic() - started < BATCH_SECONDS:
            self._limit = min(2 * size, MAX_BATCH)
        goals = goals[:, start.sheet.players]
        sums = goals.sum(axis=1)
        opposition = float(np.isclose(sums, np.median(sums)).mean()) if goals.shape[1] == 2 else 0.0
        with self._lock:
            blueprint.matches, blueprint.steps = blueprint.matches + size, blueprint.steps + steps
            rate = size / min(blueprint.matches, 4 * MAX_BATCH)
            blueprint.coverage += rate * (coverage - blueprint.coverage)
            blueprint.spread += rate * (float(goals.std(axis=0).max()) - blueprint.spread)
            blueprint.opposition += rate * (opposition - blueprint.opposition)
