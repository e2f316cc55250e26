"""Searches sampled states as if each were known. It sees tactics sharply, but no value in information."""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator

from agent.search.mcts.search import TreeSearch
from agent.search.method import Decision, Method, mixture
from agent.worlds.position import Position
from ggp.budget import Budget, OutOfBudgetError

MIN_SAMPLES, SAMPLES, SAMPLES_PER_SECOND = 4, 16, 400
TEMPERATURE = 0.5  # goal points


class SampledSearch(Method):
    def __init__(self, tree: TreeSearch) -> None:
        self._tree, self._has_values = tree, False

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        values = self.values(position, budget)
        yield Decision("search of sampled states", {max(values, key=values.__getitem__): 1.0})

    def values(self, position: Position, budget: Budget) -> dict[int, float]:
        """Each move's mean value over the samples; at simultaneous moves, its share of the votes, out of 100."""
        totals = dict.fromkeys(position.moves, 0.0)
        count = SAMPLES if budget.counted else min(max(budget.affords(SAMPLES_PER_SECOND), MIN_SAMPLES), SAMPLES)
        samples = Counter(position.belief.sample(count).tolist())
        self._tree.patience, self._has_values = budget.seconds_left() / 50, True
        searched = 0
        for done, (place, copies) in enumerate(samples.items()):
            with contextlib.suppress(OutOfBudgetError):
                self._tree.move_to(position.states.take(slice(place, place + 1)), budget)
                self._tree.search(budget.share(1 / (len(samples) - done)))
                found = self._tree.decision(position.role)
                self._has_values &= bool(found.values)
                searched += copies
                for move in totals:
                    totals[move] += copies * found.values.get(move, 100 * found.policy.get(move, 0))
        self._has_values &= searched > 0
        return {move: total / max(searched, 1) for move, total in totals.items()}


class LearntSampledSearch(SampledSearch):
    """Its tree has a learnt evaluator. It mixes the moves that are about as good as the best."""

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        if incumbent is not None:
            return
        values = self.values(position, budget)
        best = max(values.values())
        policy = mixture({move: math.exp((value - best) / TEMPERATURE) for move, value in values.items()})
        name = "search of sampled states with a learnt evaluator"
        if self._has_values:
            yield Decision(name, policy, sum(odds * values[move] for move, odds in policy.items()), values)
        else:
            yield Decision(name, policy)
