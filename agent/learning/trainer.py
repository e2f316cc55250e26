"""The one schedule of learning: for the start clock, for the time between moves, and for `ggp train`.

RAVE challenges plain playouts, the candidate network practises, and then it challenges the champion. Only a challenger
that wins its trial gets to play. A hidden game first learns a strategy, which is then the one to beat.
"""

import contextlib
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from agent.learning import store
from agent.learning.arena import Trial
from agent.learning.crew import Crew
from agent.learning.learnt import Contender, Learnt
from agent.learning.network import new_network
from agent.learning.selfplay import bytes_needed
from agent.learning.tutor import Tutor
from agent.search.evaluator import Playouts
from agent.search.method import Champion
from agent.settings import Settings
from agent.worlds.strategy import Strategy
from agent.worlds.survey import branching
from agent.worlds.transparency import hides
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import RecordError
from ggp.kernels.units import UNITS

log = logging.getLogger("ggp")
PASSES_FOR_A_TRIAL = 1_000
# Of a blueprint, so many rows are kept: by a start clock, and at the end of a match.
FIRST_ROWS, LAST_ROWS = 200_000, 1_000_000


class Trainer:
    """`is_asked` says that a user asked for this training. `report` is called often, on the caller's thread."""

    def __init__(self, start: Batch, settings: Settings, *, is_asked: bool = False, crew: Crew | None = None) -> None:
        self._start, self._settings, self._is_asked = start, settings, is_asked
        self.champion = Champion(Playouts(start, settings))
        self.report: Callable[[], None] = lambda: None
        self._hides = start.sheet.is_gdl2 and start.has_circuit and hides(start, settings)
        is_idle = self._hides and settings.only_samples  # the baseline learns no hidden game
        self._may_learn = start.has_circuit and settings.uses_store and not is_idle
        # A lone player's clocks are better spent on expectimax, until `learn` is called.
        self._waits = self._hides and len(start.sheet.players) == 1 and not is_asked
        self._crew = crew or Crew(start, settings)
        self._course = self._course_left = 0.0  # of practice; the second is 0 while none is under way
        self._is_saved = True
        if start.has_circuit and (settings.uses_store or settings.learnt):
            learnt, contender = self.learnt, self.learnt.champion
            policy = None
            if self._hides:
                # Histories count from the start, so what is stored serves only the initial state.
                own = learnt if start.is_initial() else Learnt(learnt.candidate)
                self._tutor = Tutor(start, settings, own, self._note_lesson)
                policy = self._tutor.strategy() or (self._tutor.latest() if settings.learnt else None)
            if settings.learnt and learnt.positions and not (contender.network or policy):  # it is used as it is
                contender = Contender(network=learnt.candidate)
            self.champion = Champion(contender.evaluator(start, settings), policy)

    @cached_property
    def learnt(self) -> Learnt:
        start, settings = self._start, self._settings
        if settings.learnt:
            return store.read(settings.learnt, start)
        return store.recall(start, settings.bytes_for(settings.learning_memory / 2)) or Learnt(new_network(start))

    @property
    def lacks_record(self) -> bool:
        """A champion that took over from another has not yet met the untrained agent. In a hidden game none does."""
        is_short = len(self.learnt.record.gains) < self._settings.pairs_between_moves
        return self.learnt.champion.wins > 0 and is_short and not self._hides

    @property
    def learns_strategy(self) -> bool:
        return self._hides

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
        self._waits = False
        self.run(budget.share(1 - self._settings.saving_share))
        if not (self._hides and store.stored_path(self._start, is_trained=False).exists()):
            self.save(FIRST_ROWS)
            self._is_saved &= not self._hides

    def make_up(self, budget: Budget) -> None:
        """In a move's own time. Training a blueprint or a young policy network pays better than more search."""
        if self._may_learn and self._hides and not (self._waits or self.learnt.champion.wins):
            self._tutor.run(budget, 0.0, self._settings.least_strategy, fits=self.fits())

    def _note_lesson(self) -> None:
        self._is_saved, self.champion.policy = False, self._tutor.strategy()
        self.report()

    def run(self, budget: Budget, *, between_moves: bool = False) -> None:
        """Between moves it does only what the start clock was too short for, and goes on where it was stopped."""
        settings = self._settings
        if not self._may_learn or self._waits:
            return
        if self._hides and not self.learnt.champion.wins:
            self._learn_strategy(budget, between_moves=between_moves)
            if not self.learnt.champion.wins:
                return
        is_needless = between_moves and self.champion.evaluator.is_learnt
        if budget.is_spent or is_needless or not self.fits(0.5 if between_moves else 1.0):
            return
        pairs = settings.pairs_between_moves if between_moves else settings.most_pairs
        with contextlib.suppress(OutOfBudgetError):
            if not (between_moves and self.learnt.positions):  # else the evidence decides whose trial goes on
                self._compete(budget if between_moves else budget.share(settings.rave_share), pairs, only_rave=True)
            self._practise(budget, 0.0 if self._course_left else self._course_size(budget, between_moves=between_moves))
            self._compete(budget, pairs, only_rave=bool(self._course_left))

    def _learn_strategy(self, budget: Budget, *, between_moves: bool) -> None:
        """Early on, search of sampled states may challenge it. If that wins, the rest of the time is left to it."""
        settings, learnt, whole = self._settings, self.learnt, budget.left
        probe = 0.0 if between_moves else min(settings.probe_share * whole * settings.threads, settings.most_probe)
        first, practice, trial = (min(share * whole, settings.most_trial) for share in settings.contest_shares)
        is_due = practice * settings.threads > 2 * budget.size_of(learnt.positions, learnt.seconds)
        if is_due and not between_moves and whole >= settings.least_contest and self.fits():
            self._tutor.run(budget, probe, first * settings.threads, fits=True)
            with contextlib.suppress(OutOfBudgetError):
                if not learnt.blueprint.is_whole:
                    self._practise(budget, practice)
                    for _ in range(settings.contest_rounds):
                        self._compete(budget.at_most(trial), settings.pairs_between_moves, only_rave=False)
                        if (so_far := learnt.trials["network"]).gains and so_far.gain < settings.sampling_gain:
                            break
        if not learnt.champion.wins:
            self._tutor.run(budget, probe, fits=self.fits())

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
            least = self._settings.rave_gain * (name == "rave")
            least = self._settings.sampling_gain if self._hides and not learnt.champion.wins else least
            if trial.verdict(self._settings) and trial.gain >= least:
                if (network := winner.network) is not None:  # the candidate will go on changing
                    network = network.copy()
                is_first = learnt.champion == Contender() and not self._hides
                self._crown(replace(winner, network=network), trial if is_first else Trial())

    def play(self, name: str, challenger: Contender, champion: Contender, trial: Trial, budget: Budget) -> None:
        holder = (self._tutor.latest() or Strategy()) if self._hides and not champion.wins else champion
        self._crew.play(name, challenger, holder, trial, budget)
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
