"""The two ways to follow a match: by its state, or by a belief about it."""

from collections.abc import Callable, Sequence
from typing import Protocol

from agent.choice import Choice, Interim
from agent.search.mcts import Settings
from agent.search.planner import Planner
from ggp.budget import Budget
from ggp.history import Step
from ggp.reasoner.engine import Facts
from ggp.reasoner.model import Model


class Mind(Protocol):
    model: Model

    def follow(self, history: Sequence[Step], tracked: Callable[[], Facts], budget: Budget) -> list[int]:
        """Catches up, and gives the moves that are legal, or most likely to be. `tracked` is a state that fits."""

    def think(self, budget: Budget, interim: Interim) -> Choice | None: ...

    def forced(self, move: int) -> Choice: ...

    def ponder(self, budget: Budget) -> None: ...


class KnowingMind:
    def __init__(self, model: Model, role: int, threads: int, memory: int) -> None:
        self.model, self._role = model, role
        self._planner = Planner(model, role, threads, memory, Settings())
        self._value: float | None = None

    def follow(self, history: Sequence[Step], tracked: Callable[[], Facts], budget: Budget) -> list[int]:
        state = self.model.pack(tracked())
        self._planner.move_to(state, len(history))
        return list(self.model.view(state).legal(0, self._role).tolist())

    def think(self, budget: Budget, interim: Interim) -> Choice | None:
        choice = self._planner.think(budget, interim)
        self._value = choice.value if choice else self._value
        return choice

    def forced(self, move: int) -> Choice:
        return Choice(move, "only move", self._value)

    def ponder(self, budget: Budget) -> None:
        self._planner.ponder(budget)
