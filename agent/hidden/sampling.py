"""Searches sampled states as if each were known. It sees tactics sharply, but no value in information."""

import contextlib
from collections import Counter
from collections.abc import Iterator

from agent.decision import Decision, Method
from agent.position import Position
from agent.search.mcts.search import TreeSearch
from ggp.budget import Budget, OutOfBudgetError

SAMPLES = 16


class SampledSearch(Method):
    def __init__(self, tree: TreeSearch) -> None:
        self._tree = tree

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        values = self.values(position, budget)
        yield Decision("search of sampled states", {max(values, key=values.__getitem__): 1.0})

    def values(self, position: Position, budget: Budget) -> dict[int, float]:
        """Each move's mean value over the samples; at simultaneous moves, its share of the votes, out of 100."""
        totals = dict.fromkeys(position.moves, 0.0)
        samples = Counter(position.belief.sample(SAMPLES).tolist())
        self._tree.patience = budget.seconds_left() / 50
        for done, (place, copies) in enumerate(samples.items()):
            with contextlib.suppress(OutOfBudgetError):
                self._tree.move_to(position.states.take(slice(place, place + 1)), budget)
                self._tree.search(budget.share(1 / (len(samples) - done)))
                found = self._tree.decision(position.role)
                for move in totals:
                    totals[move] += copies / SAMPLES * found.values.get(move, 100 * found.policy.get(move, 0))
        return totals
