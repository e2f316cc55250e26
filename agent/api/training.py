"""Learns a game for longer than a start clock, and keeps it for later matches."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent.hidden.blueprint.training import Blueprint
from agent.learning import store
from agent.learning.hidden_learner import train_blueprint
from agent.learning.learner import RAVE_SHARE, can_learn, network_contest, rave_contest, untrained
from agent.learning.practice import Practice
from agent.learning.store import Learnt
from agent.warm_up import warm_up
from agent.worlds.transparency import hides
from ggp.batch import Batch, whole_number
from ggp.budget import Budget, checked_seconds
from ggp.errors import DeadEndError, RecordError, TooLargeError, UsageError
from ggp.game import Game, checked_game
from ggp.player import DEFAULT_MEMORY
from ggp.system.text import printable

TRIAL_SHARE, MAX_TRIAL_SECONDS = 0.25, 60.0
TRIAL_MOVES = 3_000  # a trial's time is shared among about so many moves
REPORT_SECONDS = 5.0
SAVING_SHARE = 0.05  # of the time, at most


@dataclass(frozen=True)
class Training:
    """All the training of a game so far."""

    positions: int
    seconds: float  # times the threads
    gain: float | None  # goal points over the untrained agent in quick matches; None until some were played
    margin: float | None  # twice the standard error of that
    is_used: bool  # the gain is evidence enough, or the blueprint covers the game
    path: Path
    coverage: float | None = None  # where information is hidden, the share of the matches that the blueprint covers


def learning_start(game: Game) -> Batch:
    """Raises CircuitError or UsageError for a game that cannot be learnt."""
    checked_game(game).circuit.make().go_native()
    start = game.start()
    if not game.sheet.players or game.is_terminal(game.initial_state):
        raise UsageError(f"{game.name} has no choice to learn")
    for role in game.roles:
        if not game.legal(game.initial_state, role):
            raise DeadEndError(printable(f"{game.name}: {role} has no legal move in the initial state"))
    return start


def summary(learnt: Learnt, path: Path) -> Training:
    trial = learnt.trial
    gain, margin = (trial.gain, 2 * trial.standard_error) if trial.gains else (None, None)
    blueprint = learnt.blueprint or Blueprint()
    is_used, coverage = trial.shows_gain() or blueprint.covers_game, blueprint.coverage if blueprint.matches else None
    return Training(learnt.positions + blueprint.steps, learnt.all_seconds, gain, margin, is_used, path, coverage)


def train(
    game: Game, seconds: float = 60.0, threads: int = 1, progress: Callable[[Training], None] | None = None
) -> Training:
    """Goes on from what is stored. It saves every few seconds, and when it is interrupted."""
    seconds, threads = checked_seconds(seconds), whole_number(threads, "threads", 1)
    start = learning_start(game)
    if not can_learn(start, threads, DEFAULT_MEMORY * threads):
        raise TooLargeError(f"the states of {game.name} have too many facts to be learnt")
    warm_up(game)
    set_aside_if_unreadable(start)
    learnt = store.recall(start) or untrained(start)
    path, started = store.keep(learnt, start, is_trained=True), time.monotonic()  # finds out now if it cannot be kept
    budget = Budget.until(started + seconds)
    save_due = report_due = started + REPORT_SECONDS

    def save_if_due() -> None:
        nonlocal save_due, report_due
        if (now := time.monotonic()) > report_due:
            if now > save_due:
                store.keep(learnt, start, is_trained=True)
                save_due = now + (time.monotonic() - now) / SAVING_SHARE
            report_due = now + REPORT_SECONDS
            if progress is not None:
                progress(summary(learnt, path))

    try:
        if hides(start):
            learnt.blueprint = learnt.blueprint or Blueprint()
            train_blueprint(learnt.blueprint, start, threads, DEFAULT_MEMORY // 5, budget, save_if_due)
        if not budget.is_spent:
            trial_seconds = min(TRIAL_SHARE * budget.seconds_left(), MAX_TRIAL_SECONDS)
            rave_contest(learnt, start)(budget.share(RAVE_SHARE))
            Practice(learnt, start, threads, budget.seconds_left() - trial_seconds).run(budget, save_if_due)
            network_contest(learnt, start, trial_seconds / TRIAL_MOVES).run(budget)
    finally:
        store.keep(learnt, start, is_trained=True)
        game.kept.pop("planner", None)  # its tree has the old evaluator
    return summary(learnt, path)


def set_aside_if_unreadable(start: Batch) -> None:
    """It may be hours of work in a later format, so it is not written over."""
    if (path := store.stored_path(start, is_trained=True)).exists():
        try:
            store.read(path, start)
        except RecordError as error:
            aside = path.rename(path.with_suffix(f".{time.time_ns()}.unread"))
            store.log.warning("%s; it is now %s", error, printable(aside.name))
