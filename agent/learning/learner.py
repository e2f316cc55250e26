"""Learns a game on the start clock, and says which evaluator the search should use."""

import contextlib
import logging
import time
from collections.abc import Callable

from agent.learning import store
from agent.learning.descent import families_of
from agent.learning.evaluator import LearntEvaluator
from agent.learning.network import new_network
from agent.learning.selfplay import BYTES_PER_WORD, LearningSettings, SelfPlay
from agent.learning.store import Learnt
from agent.learning.trial import Trial, run_trial
from agent.search.evaluator import Evaluator, Playouts
from agent.threads import run_together
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import RecordError

log = logging.getLogger("ggp")
MIN_SECONDS = 3.0  # with less, neither learning nor its trial tells anything
SELF_PLAY_SHARE = 0.65  # of the time; the trial may take the rest
MIN_GROWTH = 0.5  # training goes on only if it adds this share to what is stored, since it must be tried anew


def can_learn(start: Batch, threads: int, memory: int) -> bool:
    return start.engine.row_layout() is not None and threads * start.engine.words * BYTES_PER_WORD < memory / 2


def untrained(start: Batch) -> Learnt:
    return Learnt(new_network(start.engine, start.rng), Trial())


def practise(
    learnt: Learnt, start: Batch, threads: int, budget: Budget, report: Callable[[], None] = lambda: None
) -> None:
    """Changes the weights in place, which voids their trial. `report` is called often, on this thread."""
    layout = start.engine.row_layout()
    assert layout is not None
    families, settings = families_of(layout), LearningSettings()
    players = [SelfPlay(start[:], learnt.network, families, settings) for _ in range(threads)]
    positions, seconds, started, learnt.trial = learnt.positions, learnt.seconds, time.monotonic(), Trial()

    def count() -> None:
        learnt.positions = positions + sum(player.positions for player in players)
        learnt.seconds = seconds + threads * (time.monotonic() - started)
        report()

    with contextlib.suppress(OutOfBudgetError):
        run_together([lambda own: players[0].run(own, count), *(player.run for player in players[1:])], budget)


class Learner:
    def __init__(self, start: Batch, threads: int, memory: int) -> None:
        self._start, self._threads = start, threads
        self._is_able = can_learn(start, threads, memory) and not store.is_ignored()
        self._learnt: Learnt | None = None

    def _recalled(self) -> Learnt:
        self._learnt = self._learnt or store.recall(self._start) or untrained(self._start)
        return self._learnt

    def evaluator(self, budget: Budget) -> Evaluator:
        """The network only on evidence, and never where play must repeat."""
        if self._is_able and not budget.counted and self._recalled().trial.shows_gain():
            return LearntEvaluator(self._recalled().network)
        return Playouts(self._start)

    def wants(self, budget: Budget) -> bool:
        if not self._is_able or budget.counted or budget.seconds_left() < MIN_SECONDS:
            return False
        return self._would_grow(budget) or not self._recalled().trial.gains

    def _would_grow(self, budget: Budget) -> bool:
        return SELF_PLAY_SHARE * budget.seconds_left() * self._threads > MIN_GROWTH * self._recalled().seconds

    def learn(self, budget: Budget) -> None:
        learnt = self._recalled()
        if self._would_grow(budget):
            practise(learnt, self._start, self._threads, budget.share(SELF_PLAY_SHARE))
        learnt.trial = run_trial(self._start, LearntEvaluator(learnt.network), budget.share(0.95))
        try:
            store.keep(learnt, self._start, is_trained=False)
        except RecordError as error:
            log.warning("%s; what was learnt lasts for this match only", error)
