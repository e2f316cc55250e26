"""Searches sampled states as if each were known. It sees tactics sharply, but no value in information."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from agent.search.mcts.search import TreeSearch
from agent.search.method import Champion, Decision, Method, mixture
from agent.settings import Settings
from agent.worlds.position import Position
from ggp.batch import Batch
from ggp.budget import Budget

MIN_SAMPLES, SAMPLES_PER_SECOND = 4, 400
TEMPERATURE = 0.5  # goal points


class SampledSearch(Method):
    """It plays only with a learnt evaluator, and mixes the moves that are about as good; or as the baseline."""

    gains_by_learning = True

    def __init__(self, start: Batch, settings: Settings, champion: Champion) -> None:
        super().__init__(start, settings, champion)
        self._tree = TreeSearch(start, replace(settings, tree_memory=settings.hidden_memory), champion)

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        name = f"search of sampled states{self.champion.evaluator.label}"
        if self.settings.only_samples:
            values, _ = self.values(position, budget)
            yield Decision(name, {max(values, key=values.__getitem__): 1.0})
        elif incumbent is None and self.champion.evaluator.is_learnt:
            values, are_goals = self.values(position, budget)
            best = max(values.values())
            policy = mixture({move: math.exp((value - best) / TEMPERATURE) for move, value in values.items()})
            mean = sum(odds * values[move] for move, odds in policy.items())
            yield Decision(name, policy, mean, values) if are_goals else Decision(name, policy)

    def values(self, position: Position, budget: Budget) -> tuple[dict[int, float], bool]:
        """Each move's mean value over the samples, and True; at simultaneous moves, its votes out of 100, and False."""
        count = min(max(budget.affords(SAMPLES_PER_SECOND), MIN_SAMPLES), self.settings.samples)
        places, copies = np.unique(position.belief.sample(count), return_counts=True)
        self._tree.move_to(position.states.take(places), budget)
        self._tree.search(budget)
        found = [self._tree.decision(position.role, number) for number in range(len(places))]
        values = [[each.values.get(move, 100 * each.policy.get(move, 0)) for each in found] for move in position.moves]
        means = np.average(values, axis=1, weights=copies).tolist()
        return dict(zip(position.moves, means, strict=True)), all(each.values for each in found)
