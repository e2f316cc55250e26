"""The trainer's schedule where information is hidden: a blueprint if a table can hold the game, and else a network."""

import contextlib
import math
import time
from collections.abc import Callable
from functools import partial

from agent.hidden.blueprint.frames import find_images
from agent.hidden.blueprint.policies import TableStrategy
from agent.hidden.blueprint.training import Blueprint
from agent.learning.arena import compare
from agent.learning.hidden.actor import Actor
from agent.learning.hidden.practice import Practice, Pupil, new_pupil
from agent.learning.learnt import Learnt
from agent.settings import Settings
from agent.worlds.strategy import LearntStrategy, Strategy
from agent.worlds.survey import tells_legal_moves
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.system.threads import run_together

OUTWEIGHED = 0.1  # a network learns from about so many choices in the time of a blueprint's step
YOUNG = 0.1
ROUND = 300_000  # choices between two reports
MOMENT = 0.02  # seconds; less is too short to train in


class Tutor:
    """`report` is called after each change, on the caller's thread."""

    def __init__(self, start: Batch, settings: Settings, learnt: Learnt, report: Callable[[], None]) -> None:
        self._start, self._settings, self._learnt, self._report = start, settings, learnt, report
        self._table = TableStrategy(start, learnt.blueprint)
        self._threads: list[Practice] = []

    def strategy(self) -> LearntStrategy | None:
        """The champion. A blueprint with gaps plays only until a network has taken over."""
        blueprint, pupil = self._learnt.blueprint, self._learnt.pupil
        if pupil is not None and pupil.champion is not None and not blueprint.is_whole:
            return Actor(self._start, pupil.champion, self._settings.loyalty * pupil.temperature)
        return self._table if blueprint.covers_game else None

    def latest(self) -> Actor | None:
        """The network as it is by now, whether it plays or not."""
        pupil = self._learnt.pupil
        return Actor(self._start, pupil.average, self._settings.loyalty * pupil.temperature) if pupil else None

    def run(self, budget: Budget, probe: float, enough: float = math.inf, *, fits: bool) -> None:
        """A blueprint has `probe` seconds to become whole. A network stops once it has had `enough` in all."""
        with contextlib.suppress(OutOfBudgetError):
            if self._learnt.blueprint.is_whole or (self._learnt.pupil is None and tells_legal_moves(self._start)):
                self._fill_table(budget, max(probe, self._settings.least_probe))
            if fits and not self._learnt.blueprint.is_whole and not budget.is_spent:
                self._teach(budget, enough)

    def _fill_table(self, budget: Budget, probe: float) -> None:
        self._look_for_frames(budget)
        blueprint, settings = self._learnt.blueprint, self._settings
        while not budget.is_spent:
            # The closer to whole it is, the longer it may try.
            limit = probe * max(settings.hopeless_share, blueprint.coverage**settings.hope)
            left = (math.inf if blueprint.is_whole else limit) - budget.size_of(blueprint.steps, blueprint.seconds)
            if left < MOMENT:
                if not blueprint.covers_game:
                    blueprint.give_up()
                return
            blueprint.train(self._start, settings, budget.at_most(left / settings.threads), self._report)

    def _look_for_frames(self, budget: Budget) -> None:
        """A blueprint cannot gain frames. If it has none, and is young against this budget, it may start anew."""
        blueprint, settings = self._learnt.blueprint, self._settings
        if blueprint.images is None and YOUNG * budget.left > budget.size_of(blueprint.steps, blueprint.seconds):
            part = budget.at_most(min(settings.symmetry_share * budget.left, settings.most_symmetry))
            if (images := find_images(self._start, part)) is not None:
                self._learnt.blueprint = Blueprint(images=images)
                self._table = TableStrategy(self._start, self._learnt.blueprint)

    def _teach(self, budget: Budget, enough: float) -> None:
        start, settings, learnt = self._start, self._settings, self._learnt
        pupil = learnt.pupil = learnt.pupil or new_pupil(start, settings, budget)
        if (settings.units or 0) > pupil.actor.units:
            pupil.actor = actor = pupil.actor.widened(settings.units or 0, start.rng)
            pupil.average = actor.copy()
        self._threads = self._threads or [Practice(start[:], pupil, settings) for _ in range(settings.threads)]
        while not budget.is_spent and budget.size_of(pupil.choices, pupil.seconds) < enough:
            started, due = (
                time.process_time(),
                max(settings.actor.trial_growth * pupil.tried, settings.actor.first_trial),
            )
            try:
                if pupil.choices >= due:
                    self._try(pupil, budget)
                else:
                    jobs = [partial(each.run, until=min(due, pupil.choices + ROUND)) for each in self._threads]
                    run_together(jobs, budget)
            finally:
                pupil.seconds += time.process_time() - started
            self._report()

    def _try(self, pupil: Pupil, budget: Budget) -> None:
        """It must beat random play. Against a strategy with less training, it need only not lose.

        Strategies near an equilibrium draw with each other, and the longer training is then the harder to exploit.
        """
        start, settings, holder = self._start, self._settings, self.strategy()
        network = pupil.average.copy()
        trial = compare(start, Actor(start, network), holder or Strategy(), settings.actor.pairs, budget)
        pupil.tried, margin = pupil.choices, 2 * trial.standard_error
        is_older = pupil.champion or (holder and pupil.choices > OUTWEIGHED * self._learnt.blueprint.steps)
        if trial.gain > (-margin if is_older else margin):
            self._learnt.blueprint.give_up()
            pupil.champion, pupil.crowned = network, pupil.choices
