"""A benchmark opponent that samples states and searches each as if it were known.

It never pays for information and never bluffs. Use it as `agent.hidden.baseline:Determinizer`.
"""

import contextlib
from collections import Counter

from agent.budget import Budget, OutOfBudgetError
from agent.choice import Choice
from agent.hidden.mind import BelievingMind
from agent.player import Agent
from agent.search.mcts import Settings, TreeSearch
from agent.search.planner import fitted_settings
from agent.warm_up import warm_up
from ggp.reasoner.game import Game
from ggp.reasoner.model import Model

SAMPLES = 16


class _SamplingMind(BelievingMind):
    def __init__(self, model: Model, role: int, threads: int, memory: int) -> None:
        super().__init__(model, role, threads, memory)
        self._tree = TreeSearch(model, threads, memory // 2, fitted_settings(model, Settings()))

    def _best(self, budget: Budget) -> Choice | None:
        """The move with the highest mean value over the samples; at simultaneous moves, with the most votes."""
        if not self._legal:
            return None
        belief = self._tracker.belief
        totals = dict.fromkeys(self._legal, 0.0)
        samples = Counter(belief.sample(SAMPLES, self.model.rng).tolist())
        self._tree.patience = budget.seconds_left() / 50
        for done, (place, copies) in enumerate(samples.items()):
            share = budget.share(1 / (len(samples) - done))
            self.model.checkpoint = budget.check
            with contextlib.suppress(OutOfBudgetError):
                self._tree.move_to(belief.states[place : place + 1], share)
                self._tree.search(share)
                found = self._tree.choice(self._role)
                for move in totals:
                    totals[move] += copies * found.values.get(move, 100.0 * (move == found.move))
        return Choice(max(totals, key=totals.__getitem__), "sampled states")


class Determinizer(Agent):
    believer = _SamplingMind

    @classmethod
    def _warm_up(cls, game: Game | None) -> None:
        warm_up(None)
