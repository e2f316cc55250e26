"""Does the work that the trainer orders, self-play and trials, on this machine's threads."""

import time
from collections.abc import Callable
from functools import partial

from agent.learning.arena import Arena, Trial
from agent.learning.learnt import Contender, Learnt
from agent.learning.selfplay import SelfPlay
from agent.settings import Settings
from agent.worlds.strategy import Strategy
from agent.worlds.symmetry import symmetries
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.system.threads import run_together


class Crew:
    def __init__(self, start: Batch, settings: Settings) -> None:
        self._start, self._settings = start, settings
        self._players: list[SelfPlay] = []
        self.arenas: dict[str, Arena] = {}  # of the trials under way, by challenger

    def threads(self) -> int:
        return self._settings.threads

    def begin(self, learnt: Learnt, budget: Budget) -> None:
        """A course of self-play for the candidate."""
        start, settings = self._start, self._settings
        group = symmetries(start, settings.symmetries, budget)
        self._players = [
            SelfPlay(start[:], learnt.candidate, group, settings, learnt.positions) for _ in range(settings.threads)
        ]

    def end(self) -> None:
        self._players = []

    def practise(
        self, learnt: Learnt, budget: Budget, share_left: Callable[[], float], report: Callable[[], None]
    ) -> None:
        """Until the budget is spent. `report` is called on this thread after each change. Raises OutOfBudgetError."""
        positions = learnt.positions - sum(player.positions for player in self._players)
        seconds = learnt.seconds - time.process_time()

        def count() -> None:
            learnt.positions = positions + sum(player.positions for player in self._players)
            learnt.seconds = seconds + time.process_time()
            learnt.loss = self._players[0].descent.loss
            report()

        first, *others = (partial(player.run, share_left=share_left) for player in self._players)
        try:
            run_together([partial(first, report=count), *others], budget)
        finally:
            count()

    def play(
        self, name: str, challenger: Contender, champion: Contender | Strategy, trial: Trial, budget: Budget
    ) -> None:
        """One wave, or as much of it as there is time for."""
        if name not in self.arenas:
            given = self._start, self._settings
            holder = champion if isinstance(champion, Strategy) else champion.evaluator(*given)
            self.arenas[name] = Arena(*given, challenger.evaluator(*given), holder)
        self.arenas[name].run(trial, budget)
