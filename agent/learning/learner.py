"""Learns a game on the start clock and between moves, and says which evaluator the search should use.

First RAVE is tried against plain playouts. Then the network is trained, and tried against the better of those.
"""

import contextlib
import logging
import math
import time
from collections.abc import Callable
from functools import cached_property, partial

from agent.learning import store
from agent.learning.abreast import PlayoutsContest
from agent.learning.evaluator import LearntEvaluator, MixedEvaluator
from agent.learning.hidden_trial import HiddenContest
from agent.learning.network import new_network
from agent.learning.practice import Practice
from agent.learning.selfplay import BYTES_PER_WORD
from agent.learning.store import Learnt
from agent.learning.trial import Contest, Trial
from agent.search.evaluator import Evaluator, Playouts, TracedPlayouts
from agent.worlds.transparency import hides
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import RecordError

log = logging.getLogger("ggp")
MIN_SECONDS = 3.0  # of a start clock; with less, learning is left for between the moves
MIN_GROWTH = 0.5  # training goes on only if it adds this share to what is stored, since it must be tried anew
RAVE_SHARE = 0.35  # of the time, at most; its trial mostly ends after one round
MIN_RAVE_GAIN = 20.0  # goal points; a smaller gain would take too long to show
MIN_TRIAL_SHARE, MAX_TRIAL_SHARE = 0.25, 0.5  # of the time after that
TRIAL_ROUNDS = 3  # between those shares, the trial gets the time for so many
LEAST_PRACTICE, LEAST_ROUNDS = 5.0, 6  # seconds and rounds that are made up for between moves
SAVING_SECONDS = 2.0


def can_learn(start: Batch, threads: int, memory: int) -> bool:
    layout = start.engine.row_layout()
    return layout is not None and threads * layout.words * BYTES_PER_WORD < memory / 2


def untrained(start: Batch) -> Learnt:
    return Learnt(new_network(start.engine, start.rng), Trial(), Trial())


def rave_contest(learnt: Learnt, start: Batch) -> Callable[[Budget], None]:
    """Runs what is left of RAVE's trial. It is tried only where moves place things, and so keep their worth."""
    layout = start.engine.row_layout()
    is_suited = layout is not None and layout.only_places and not hides(start)
    contest = Contest(learnt.rave_trial, start, TracedPlayouts(start), Playouts(start))

    def is_over(trial: Trial) -> bool:
        is_hopeless = bool(trial.gains) and trial.gain < MIN_RAVE_GAIN
        return not is_suited or trial.is_settled or is_hopeless

    return partial(contest.run, is_over=is_over)


def network_contest(learnt: Learnt, start: Batch, move_seconds: float = 0.0) -> Contest:
    new, old = _with_network(learnt, start), _best_playouts(learnt, start)
    if hides(start):
        return HiddenContest(learnt.trial, start, new, old, move_seconds)
    if isinstance(old, Playouts):
        return PlayoutsContest(learnt.trial, start, new, old, move_seconds)
    return Contest(learnt.trial, start, new, old, move_seconds)


def _with_network(learnt: Learnt, start: Batch) -> Evaluator:
    if learnt.playout_share:
        return MixedEvaluator(learnt.network, Playouts(start), learnt.playout_share)
    return LearntEvaluator(learnt.network)


def _best_playouts(learnt: Learnt, start: Batch) -> Evaluator:
    trial = learnt.rave_trial
    return TracedPlayouts(start) if trial.shows_gain() and trial.gain >= MIN_RAVE_GAIN else Playouts(start)


def _has_had_its_chance(trial: Trial) -> bool:
    return trial.shows_gain() or trial.is_settled or len(trial.gains) >= LEAST_ROUNDS


class Learner:
    def __init__(self, start: Batch, threads: int, memory: int) -> None:
        self._start, self._threads, self._memory = start, threads, memory
        self._is_able = can_learn(start, threads, memory) and not store.is_ignored()
        self._fits_beside_tree = self._is_able and can_learn(start, threads, memory // 4)
        self._practice: Practice | None = None
        self._contest: Contest | None = None
        self._saved = time.monotonic()

    @cached_property
    def _stored(self) -> Learnt | None:
        return store.recall(self._start, self._memory // 4)

    @cached_property
    def _learnt(self) -> Learnt:
        self._stored = self._stored or untrained(self._start)
        return self._stored

    @cached_property
    def _try_rave(self) -> Callable[[Budget], None]:
        return rave_contest(self._learnt, self._start)

    def _evidence(self, budget: Budget) -> Learnt | None:
        """None where play must repeat."""
        return self._stored if self._is_able and not budget.counted else None

    def uses_network(self, budget: Budget) -> bool:
        return (learnt := self._evidence(budget)) is not None and learnt.trial.shows_gain()

    def evaluator(self, budget: Budget) -> Evaluator:
        """Plain playouts, unless there is evidence for something better."""
        if (learnt := self._evidence(budget)) is None:
            return Playouts(self._start)
        return (_with_network if learnt.trial.shows_gain() else _best_playouts)(learnt, self._start)

    def wants(self, budget: Budget) -> bool:
        if not self._is_able or budget.counted or budget.seconds_left() < MIN_SECONDS:
            return False
        return self._stored is None or self._would_grow(budget) or not _has_had_its_chance(self._stored.trial)

    def _would_grow(self, budget: Budget) -> bool:
        return (1 - MIN_TRIAL_SHARE) * budget.seconds_left() * self._threads > MIN_GROWTH * self._learnt.seconds

    def learn(self, budget: Budget) -> None:
        """Uses a start clock."""
        learnt = self._learnt
        self._try_rave(budget.share(RAVE_SHARE))
        if self._would_grow(budget):
            with contextlib.suppress(OutOfBudgetError):
                rounds = TRIAL_ROUNDS * network_contest(learnt, self._start).round_seconds(budget)
                left = budget.seconds_left()
                for_trial = min(max(rounds, MIN_TRIAL_SHARE * left), MAX_TRIAL_SHARE * left)
                Practice(learnt, self._start, self._threads, left - for_trial).run(budget)
        self._contest = network_contest(learnt, self._start)
        self._contest.run(budget.share(0.97), lambda trial: trial.is_settled)
        self._save()

    def catch_up(self, budget: Budget) -> None:
        """Between moves, does what the start clock was too short for. Beyond that, search pays better."""
        if not self._fits_beside_tree or budget.counted or self._is_done():
            return
        learnt = self._learnt
        self._try_rave(budget)
        if self._practice is None and learnt.seconds < LEAST_PRACTICE / 2 and not budget.is_spent:
            self._practice, self._contest = Practice(learnt, self._start, self._threads, LEAST_PRACTICE), None
        if self._practice is not None and self._practice.seconds_left > 0:
            self._practice.run(budget)
        if not budget.is_spent:
            self._contest = self._contest or network_contest(learnt, self._start)
            self._contest.run(budget, _has_had_its_chance)
        if self._is_done() or time.monotonic() > self._saved + SAVING_SECONDS:
            self._save()

    def _is_done(self) -> bool:
        learnt = self._learnt
        return learnt.trial.shows_gain() or (_has_had_its_chance(learnt.trial) and learnt.seconds >= LEAST_PRACTICE / 2)

    def _save(self, max_rows: int = store.MAX_ROWS) -> None:
        try:
            store.keep(self._learnt, self._start, is_trained=False, max_rows=max_rows)
            self._saved = time.monotonic()
        except RecordError as error:
            log.warning("%s; what was learnt lasts for this match only", error)
            self._saved = math.inf
