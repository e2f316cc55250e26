"""Learns a game for longer than a start clock, and keeps it for later matches."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from agent.api.calls import budget_of
from agent.api.cluster import Cluster
from agent.learning import store
from agent.learning.arena import Arena, Trial
from agent.learning.crew import Crew
from agent.learning.learnt import Contender, Learnt
from agent.learning.trainer import Trainer
from agent.readiness import warm_up
from agent.settings import Settings
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, TooLargeError, UsageError
from ggp.game import Game, checked_game
from ggp.system.clusters import Connection
from ggp.system.text import printable

REPORT_SECONDS, LEAST_REPORTS = 5.0, 20  # a short training reports more often
GAUGE_SHARE = 0.1


@dataclass(frozen=True)
class Training:
    """All the training of a game so far."""

    positions: int
    seconds: float  # of processor time
    gain: float | None  # goal points over the untrained agent in quick matches; None until some were played
    margin: float | None  # twice the standard error of that
    is_used: bool  # something has won its trial, or the blueprint covers the game
    path: Path
    coverage: float | None = None  # where information is hidden, the share of the matches that the blueprint covers
    loss: float | None = None  # how far the latest values were off their targets, in goal points; a blueprint has none


def learning_start(game: Game, seed: int | None = None) -> Batch:
    """Raises CircuitError or UsageError for a game that cannot be learnt."""
    checked_game(game).need_circuit()
    if not game.sheet.players or game.is_terminal(game.initial_state):
        raise UsageError(f"{game.name} has no choice to learn")
    for role in game.roles:
        if not game.legal(game.initial_state, role):
            raise DeadEndError(printable(f"{game.name}: {role} has no legal move in the initial state"))
    return game.start(seed)


def summary(learnt: Learnt, path: Path) -> Training:
    trial, blueprint = learnt.record if learnt.champion.wins else learnt.trials["network"], learnt.blueprint
    pupil, is_used = learnt.pupil, learnt.champion.wins > 0 or blueprint.covers_game
    positions, seconds = learnt.positions + blueprint.steps, learnt.seconds + blueprint.seconds
    if pupil is not None:  # its trials are not against the untrained agent
        positions, seconds, trial = positions + pupil.choices, seconds + pupil.seconds, learnt.record
        is_used |= pupil.champion is not None
    gain, margin = (trial.gain, 2 * trial.standard_error) if trial.gains else (None, None)
    coverage = blueprint.coverage if blueprint.matches or pupil else None
    return Training(positions, seconds, gain, margin, is_used, path, coverage, pupil.loss if pupil else learnt.loss)


class _Gauge:
    """Now and then it tries the network as it stands against the untrained agent. That changes nothing that is kept."""

    def __init__(self, start: Batch, settings: Settings) -> None:
        self._start, self._settings, self._clock = start, settings, Budget.of()
        self._trial, self._tried_at, self._positions = Trial(), 0.0, 0

    def read(self, learnt: Learnt, so_far: Training) -> Training:
        is_practising, self._positions = learnt.positions > self._positions, learnt.positions
        pause = self._clock.spent - self._tried_at
        if is_practising and pause > max(REPORT_SECONDS, self._tried_at / 2):
            given, trial = (self._start, self._settings), Trial()
            sides = Contender(network=learnt.candidate.copy()), Contender()
            arena, budget = Arena(*given, *(side.evaluator(*given) for side in sides)), Budget.of(GAUGE_SHARE * pause)
            with contextlib.suppress(OutOfBudgetError):
                while not budget.is_spent:
                    arena.run(trial, budget)
            self._trial, self._tried_at = trial if len(trial.gains) > 1 else self._trial, self._clock.spent
        if self._trial.gains and (is_practising or so_far.gain is None):
            return replace(so_far, gain=self._trial.gain, margin=2 * self._trial.standard_error)
        return so_far


def train(
    game: Game,
    seconds: float | None = None,
    threads: int = 1,
    progress: Callable[[Training], None] | None = None,
    positions: int | None = None,
    seed: int | None = None,
    units: int | None = None,
    cluster: str | None = None,
    *,
    curve: bool = False,
) -> Training:
    """Goes on from what is stored, for a minute or for so many positions. It saves often, and on Ctrl-C.

    `units` widens the network to so many. `cluster` is the address of a dask scheduler, whose workers then do the work.
    With `curve`, a tenth of the time goes to quick matches, so that `progress` is told how the gain grows.
    """
    settings = Settings.of(threads=threads, positions=positions, units=units)
    settings = replace(settings, learning=True, memory=settings.memory * settings.threads)
    timed, start = budget_of(seconds, 60.0, settings.positions), learning_start(game, seed)
    warm_up(game, learns=True)
    if cluster is None:
        return _train(game, start, settings, None, timed, progress, curve)
    with contextlib.closing(Connection(cluster)) as connection:
        return _train(game, start, settings, Cluster(start, settings, connection, game.rules), timed, progress, curve)


def _train(
    game: Game,
    start: Batch,
    settings: Settings,
    crew: Crew | None,
    timed: Callable[[], Budget],
    progress: Callable[[Training], None] | None,
    curve: bool,
) -> Training:
    trainer, path = Trainer(start, settings, is_asked=True, crew=crew), store.stored_path(start, is_trained=True)
    if not trainer.fits():
        raise TooLargeError(f"the states of {game.name} have too many facts to be learnt")
    trainer.keep()  # finds out now if it cannot be kept
    budget, learnt = timed(), trainer.learnt
    pause = min(REPORT_SECONDS, budget.seconds_left() / LEAST_REPORTS)
    save_due, report_due = time.monotonic() + REPORT_SECONDS, time.monotonic() + pause

    gauge = _Gauge(game.start(0), settings) if curve and not trainer.learns_strategy else None

    def save_if_due() -> None:
        nonlocal save_due, report_due
        if (now := time.monotonic()) > report_due:
            if now > save_due:
                trainer.keep()
                save_due = now + max(REPORT_SECONDS, (time.monotonic() - now) / settings.saving_share)
            report_due = now + pause
            if progress is not None:
                progress(gauge.read(learnt, summary(learnt, path)) if gauge else summary(learnt, path))

    try:
        trainer.report = save_if_due
        trainer.run(budget)
        while trainer.lacks_record and budget.seconds_left() > 0:
            trainer.play("record", learnt.champion, Contender(), learnt.record, budget)
    finally:
        kept = trainer.keep()
        game.kept.pop("planner", None)  # it has the old champion
    return replace(summary(kept, path), loss=summary(learnt, path).loss)
