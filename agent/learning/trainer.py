"""The one schedule of learning: for the start clock, for the time between moves, and for `ggp train`.

A hidden game first tries a blueprint. Else RAVE challenges plain playouts, the candidate network practises, and then
it challenges the champion. Only a challenger that wins its trial gets to play.
"""

import contextlib
import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from agent.hidden.blueprint.table import pruned
from agent.hidden.blueprint.training import Blueprint
from agent.learning import store
from agent.learning.arena import Trial
from agent.learning.crew import Crew
from agent.learning.learnt import Contender, Learnt
from agent.learning.network import new_network
from agent.learning.selfplay import bytes_needed
from agent.search.evaluator import Playouts
from agent.search.method import Champion
from agent.settings import Settings
from agent.worlds.survey import branching
from agent.worlds.transparency import hides
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import RecordError
from ggp.kernels.units import UNITS

log = logging.getLogger("ggp")
MOMENT = 0.02  # seconds; less is too short to train in
PASSES_FOR_A_TRIAL = 1_000
# Of a blueprint, so many rows are kept: once it is given up, by a start clock, and at the end of a match.
ROWS_OF_FAILURE, FIRST_ROWS, LAST_ROWS = 100_000, 200_000, 1_000_000


class Trainer:
    """`is_asked` says that a user asked for this training. `report` is called often, on the caller's thread."""

    def __init__(self, start: Batch, settings: Settings, *, is_asked: bool = False, crew: Crew | None = None) -> None:
        self._start, self._settings, self._is_asked = start, settings, is_asked
        self.champion = Champion(Playouts(start, settings))
        self.report: Callable[[], None] = lambda: None
        self._hides = start.sheet.is_gdl2 and start.has_circuit and hides(start, settings)
        # A lone player's clocks are better spent on expectimax, and the baseline learns no hidden game.
        is_idle = self._hides and (len(start.sheet.players) == 1 or settings.only_samples)
        self._may_learn = start.has_circuit and settings.uses_store and (is_asked or not is_idle)
        self._crew = crew or Crew(start, settings)
        self._course = self._course_left = 0.0  # of practice; the second is 0 while none is under way
        self._is_saved = True
        if start.has_circuit and (settings.uses_store or settings.learnt):
            learnt, contender = self.learnt, self.learnt.champion
            if settings.learnt and learnt.positions and contender.network is None:  # a named file is used as it is
                contender = Contender(network=learnt.candidate)
            # Histories count from the start, so a stored blueprint serves only the initial state.
            self._blueprint = learnt.blueprint if start.is_initial() else Blueprint()
            self.champion = Champion(contender.evaluator(start, settings), self._blueprint)

    @cached_property
    def learnt(self) -> Learnt:
        start, settings = self._start, self._settings
        if settings.learnt:
            return store.read(settings.learnt, start)
        return store.recall(start, settings.bytes_for(settings.learning_memory / 2)) or Learnt(new_network(start))

    def fits(self, part: float = 1.0, units: int = 0) -> bool:
        """Whether self-play does, in that part of its memory, with a network of so many units or the usual."""
        needed = self._settings.threads * bytes_needed(self._start, units or self._settings.units or UNITS)
        return needed < self._settings.bytes_for(part * self._settings.learning_memory)

    def wants(self, budget: Budget) -> bool:
        """Of a start clock."""
        if not self._may_learn or self._hides:
            return self._may_learn
        if not self.fits() or budget.left < self._settings.least_start:
            return False
        return self._would_grow(budget.left) or bool(self._challengers(self._settings.pairs_between_moves))

    def _would_grow(self, seconds: float) -> bool:
        settings = self._settings
        return self._is_asked or seconds * settings.threads > settings.least_growth * self.learnt.seconds

    def learn(self, budget: Budget) -> None:
        """Uses a start clock, and saves at once what there is time for."""
        self.run(budget.share(1 - self._settings.saving_share))
        if not (self._hides and store.stored_path(self._start, is_trained=False).exists()):
            self.save(FIRST_ROWS)
            self._is_saved &= not self._hides

    def make_up(self, budget: Budget) -> None:
        """In a move's own time. While a blueprint is young, training it pays better than search."""
        if self._may_learn and self._hides:
            self._train_blueprint(budget, 0.0, self._settings.least_blueprint)

    def run(self, budget: Budget, *, between_moves: bool = False) -> None:
        """Between moves it does only what the start clock was too short for, and goes on where it was stopped."""
        settings = self._settings
        if self._may_learn and self._hides:
            probe = min(settings.probe_share * budget.left * settings.threads, settings.most_probe)
            self._train_blueprint(budget, 0.0 if between_moves else probe, math.inf)
        is_needless = between_moves and self.champion.evaluator.is_learnt
        if not self._may_learn or budget.is_spent or is_needless or not self.fits(0.5 if between_moves else 1.0):
            return
        pairs = settings.pairs_between_moves if between_moves else settings.most_pairs
        with contextlib.suppress(OutOfBudgetError):
            if not (between_moves and self.learnt.positions):  # else the evidence decides whose trial goes on
                self._compete(budget if between_moves else budget.share(settings.rave_share), pairs, only_rave=True)
            self._practise(budget, 0.0 if self._course_left else self._course_size(budget, between_moves=between_moves))
            self._compete(budget, pairs, only_rave=bool(self._course_left))

    def _train_blueprint(self, budget: Budget, probe: float, enough: float) -> None:
        """Until it has had `enough` seconds, or `probe` seconds without covering the game."""
        blueprint, settings, steps = self._blueprint, self._settings, self._blueprint.steps
        while not budget.is_spent:
            is_hopeless = blueprint.coverage < settings.hopeless_coverage
            limit = max(probe, settings.least_probe) * (settings.hopeless_share if is_hopeless else 1)
            left = (enough if blueprint.covers_game else limit) - budget.size_of(blueprint.steps, blueprint.seconds)
            if left < MOMENT:
                if not blueprint.covers_game and blueprint.steps > steps:
                    blueprint.table = pruned(blueprint.table, ROWS_OF_FAILURE)
                return
            self._is_saved = False
            blueprint.train(self._start, settings, budget.at_most(left / settings.threads), self.report)

    def _course_size(self, budget: Budget, *, between_moves: bool) -> float:
        """By the clock, it leaves time for the trial."""
        settings, (usual, most) = self._settings, self._settings.trial_shares
        if between_moves:  # more practice would void a trial that the start clock left open, so that goes first
            is_on_trial = self._challengers(settings.pairs_between_moves).keys() - {"rave"}
            is_young = self.learnt.seconds < settings.least_practice / 2
            return settings.least_practice / settings.threads * (is_young and not is_on_trial)
        if budget.counted:
            return budget.left
        self._start.rollouts(1, one_pass := budget.share(1.0))
        slow = min(max(PASSES_FOR_A_TRIAL * one_pass.spent, settings.least_trial), most * budget.left)
        size = budget.left - max(min(usual * budget.left, settings.most_trial), slow)
        return size * self._would_grow(size)

    def _practise(self, budget: Budget, size: float) -> None:
        """Begins a course of that size, if any, or goes on with the one under way."""
        learnt, settings = self.learnt, self._settings
        if size > 0:
            whole = budget.size_of(learnt.positions, learnt.seconds) + size * self._crew.threads()
            units = [units for least, units in settings.widths if whole >= least and self.fits(0.5, units)]
            learnt.candidate = learnt.candidate.widened(settings.units or max(units, default=0), self._start.rng)
            beginning = budget.at_most(min(settings.symmetry_share * size, settings.most_symmetry))
            self._crew.begin(learnt, beginning)
            self._course = self._course_left = max(size - beginning.spent, size / 2)
        if not self._course_left or budget.is_spent:
            return
        part, left = budget.at_most(self._course_left), self._course_left

        def note_change() -> None:
            """The candidate's trials are void once it has changed."""
            self._course_left = left - part.spent
            for name in ("network", "mix"):
                learnt.trials[name], self._is_saved = Trial(), False
                self._crew.arenas.pop(name, None)
            self.report()

        with contextlib.suppress(OutOfBudgetError):
            self._crew.practise(learnt, part, lambda: self._course_left / self._course, note_change)
        if left - part.spent < 1e-6:
            self._course_left = 0.0
            self._crew.end()

    @cached_property
    def _mixes(self) -> dict[str, float]:
        is_wide = not self._hides and branching(self._start) >= self._settings.mix_moves
        return {"network": 0.0} | ({"mix": self._settings.mix} if is_wide else {})

    def _challengers(self, pairs: int) -> dict[str, Contender]:
        """Those whose trial is open, and shorter than that."""
        learnt, champion, settings, found = self.learnt, self.learnt.champion, self._settings, {}
        rave = learnt.trials["rave"]
        # RAVE is tried only where moves place things, and so keep their worth.
        is_suited = self._start.layout.only_places and not self._hides and champion == Contender()
        if is_suited and (not rave.gains or rave.gain >= settings.rave_gain):
            found["rave"] = Contender(0, 1, uses_rave=True)
        for name, mix in self._mixes.items() if learnt.positions else ():
            if (learnt.positions, mix) > (champion.positions, champion.mix):
                found[name] = Contender(learnt.positions, champion.wins + 1, False, mix, learnt.candidate)
        is_open = {name: learnt.trials[name].verdict(settings) is None for name in found}
        return {name: each for name, each in found.items() if is_open[name] and len(learnt.trials[name].gains) < pairs}

    def _compete(self, budget: Budget, pairs: int, *, only_rave: bool) -> None:
        """Wave after wave, for the challenger with the most evidence."""
        learnt = self.learnt
        while budget.seconds_left() > 0:
            listed = {name: each for name, each in self._challengers(pairs).items() if name == "rave" or not only_rave}
            if not listed:
                return
            name = max(listed, key=lambda name: learnt.trials[name].wealth()[-1])
            trial, winner, self._is_saved = learnt.trials[name], listed[name], False
            self.play(name, winner, learnt.champion, trial, budget)
            if trial.verdict(self._settings) and (name != "rave" or trial.gain >= self._settings.rave_gain):
                if (network := winner.network) is not None:  # the candidate will go on changing
                    network = network.with_weights(network.inputs, network.outputs)
                self._crown(replace(winner, network=network), trial if learnt.champion == Contender() else Trial())

    def play(self, name: str, challenger: Contender, champion: Contender, trial: Trial, budget: Budget) -> None:
        self._crew.play(name, challenger, champion, trial, budget)
        self.report()

    def _crown(self, winner: Contender, record: Trial) -> None:
        self.learnt.crown(winner, record)
        self.champion.evaluator, self._crew.arenas = winner.evaluator(self._start, self._settings), {}

    def keep(self, max_rows: int = store.MAX_ROWS) -> Learnt:
        """Gives all that is now stored. A better champion from another run takes over. Raises RecordError."""
        kept = store.keep(self.learnt, self._start, is_trained=self._is_asked, max_rows=max_rows)
        if kept.champion > self.learnt.champion:
            self._crown(kept.champion, kept.record)
        return kept

    def save(self, max_rows: int = LAST_ROWS) -> None:
        """For a match, which goes on whatever the disk does."""
        if not self._is_saved:
            self._is_saved = True
            try:
                self.keep(max_rows)
            except RecordError as error:
                log.warning("%s; what was learnt lasts for this match only", error)
