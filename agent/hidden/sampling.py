"""Searches sampled states as if each were known. It sees tactics sharply, but no value in information."""

import contextlib
from collections import Counter

from agent.hidden.belief import Belief
from agent.search.mcts import Settings, TreeSearch
from agent.search.planner import fitted_settings
from ggp.budget import Budget, OutOfBudgetError
from ggp.reasoner.model import Model

SAMPLES = 16


class SampledSearch:
    def __init__(self, model: Model, role: int, threads: int, memory: int) -> None:
        self._model, self._role = model, role
        self._tree = TreeSearch(model, threads, memory, fitted_settings(model, Settings()))

    def values(self, belief: Belief, moves: list[int], budget: Budget) -> dict[int, float]:
        """Each move's mean value over the samples; at simultaneous moves, its share of the votes, out of 100."""
        totals = dict.fromkeys(moves, 0.0)
        samples = Counter(belief.sample(SAMPLES, self._model.rng).tolist())
        self._tree.patience = budget.seconds_left() / 50
        for done, (place, copies) in enumerate(samples.items()):
            share = budget.share(1 / (len(samples) - (0 if budget.counted else done)))
            self._model.checkpoint = budget.check
            with contextlib.suppress(OutOfBudgetError):
                self._tree.move_to(belief.states[place : place + 1], share)
                self._tree.search(share)
                found = self._tree.choice(self._role)
                for move in moves:
                    totals[move] += copies / SAMPLES * found.values.get(move, 100.0 * (move == found.move))
        return totals
