"""What the searchers of one puzzle share: the best line so far, and how much any line can score."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from agent.search.aids import ceiling
from ggp.batch import MAX_ROLLOUT_STEPS, Batch
from ggp.budget import Budget

# It works in parts. Before each it yields how long that will take, if that is more than a moment.
Searcher: TypeAlias = Iterator[float]
_changing = threading.Lock()


class Line(NamedTuple):
    moves: tuple[int, ...] = ()
    goal: float = -np.inf
    method: str = "beam search"
    is_replayed: bool = False  # on the interpreter


def played(start: Batch, moves: Iterable[int], budget: Budget) -> tuple[list[int], float]:
    """The moves up to the end of the match, and its goal. That is minus infinity if they do not lead to an end."""
    made: list[int] = []
    view = start.view(budget)
    for move in moves:
        budget.check()
        if move not in view.moves:
            break
        start, _ = start.successors(np.zeros(1, np.int64), np.array([[move]], np.int32), budget)
        view, made = start.view(budget), [*made, move]
    return made, float(view.goals[0, 0]) if view.ended[0] else -np.inf


class Progress:
    def __init__(self, root: Batch, step: int) -> None:
        self.root, self.step = root, step
        self.line, self.bound = Line(), ceiling(root, 0, step)
        self.met_dead_end = False

    @property
    def is_settled(self) -> bool:
        return self.line.goal >= self.bound

    def open_goals(self) -> list[float]:
        """Those above 0 that would be a gain and may be in reach, in rising order."""
        return [goal for goal in self.root.goal_analysis.goals if max(self.line.goal, 0) < goal <= self.bound]

    def would_gain(self, goal: float, steps: int) -> bool:
        """Where all seems lost a longer line is better, since it leaves time to find a way out."""
        is_lost = goal == self.line.goal <= self.root.goal_analysis.floor < self.bound
        return goal > self.line.goal or (is_lost and len(self.line.moves) < steps <= MAX_ROLLOUT_STEPS - self.step)

    def offer(self, moves: Sequence[int], goal: float, method: str) -> None:
        with _changing:
            if self.would_gain(goal, len(moves)):
                self.line = Line(tuple(moves), goal, method)

    def limit(self, bound: float) -> None:
        """It is proven that no line scores more."""
        with _changing:
            self.bound = min(self.bound, bound)

    def rule_out(self, goal: float) -> None:
        """It is proven that no line scores so much. A match without a goal scores 0."""
        self.limit(max(lower for lower in (0.0, *self.root.goal_analysis.goals) if lower < goal))

    def at(self, states: Batch, step: int) -> "Progress":
        """It keeps the rest of the line if the match has followed it, and the bound, which can only fall."""
        found, state = Progress(states, step), self.root
        if 0 <= (made := step - self.step) <= len(self.line.moves):
            for move in self.line.moves[:made]:
                state, _ = state.successors(np.zeros(1, np.int64), np.array([[move]], np.int32))
            if np.array_equal(state.rows, states.rows):
                found.line = self.line._replace(moves=self.line.moves[made:])
                found.limit(self.bound)
        return found
