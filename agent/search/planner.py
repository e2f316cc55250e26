"""Picks the method for a known state: exact search if the game is small, beams for a puzzle, else the tree."""

import contextlib
from dataclasses import replace

from agent.batches import joint_counts, pace
from agent.choice import Choice, Interim
from agent.memo import memo
from agent.search.exact import Solution
from agent.search.mcts import Settings, TreeSearch
from agent.search.puzzle import PuzzleSearch
from ggp.arrays import Array
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.reasoner.bench import bench_circuit
from ggp.reasoner.model import Model

MIN_DECISIVE_PRECISION = 0.2
EXACT_SHARES = (0.5, 0.2)  # of the first budgets; later tries are brief, since the tree proves most endings
MAX_REMEMBERED_STATES = 300_000


def fitted_settings(model: Model, settings: Settings) -> Settings:
    """Playouts take a marked move only in games where such moves do tend to end the match."""
    machine = model.reasoner.machine
    if not settings.decisive or machine is None or not model.on_lanes or not machine.circuit.has_decisive:
        return replace(settings, decisive=False)
    precision = bench_circuit(model.reasoner, machine, 0.0, 1, 0, decisive=True).decisive_precision
    return replace(settings, decisive=precision >= MIN_DECISIVE_PRECISION)


class Planner:
    def __init__(self, model: Model, role: int, threads: int, memory: int, settings: Settings) -> None:
        self._model, self._role, self._threads, self._memory = model, role, threads, memory
        self._settings = settings
        self._solution: Solution | None = None
        self._exact_shares = iter(EXACT_SHARES)
        self._puzzle = PuzzleSearch(model, memory) if model.roles == 1 and model.chance is None else None
        self._tree: TreeSearch | None = None
        self._state, self._step = model.initial(), 0

    def move_to(self, state: Array, step: int) -> None:
        if self._puzzle is not None and step != self._step:
            self._puzzle.advance(self._state, state)
        if self._solution is not None and not self._solution.covers(state):
            self._solution = None
        self._state, self._step = state, step

    def think(self, budget: Budget, interim: Interim) -> Choice | None:
        """None if the budget did not suffice for anything, or if there is nothing to decide."""
        if not joint_counts(self._model.view(self._state))[0]:
            return None
        if self._puzzle is not None:
            for move in self._puzzle.plan.moves[:1]:
                interim(Choice(move, "beam search", self._puzzle.plan.goal))
            self._puzzle.search(self._state, self._step, budget.share(1.0 if self._puzzle.plan.moves else 0.9))
            if (plan := self._puzzle.plan).moves:
                return Choice(plan.moves[0], "solved puzzle" if plan.is_best else "beam search", plan.goal)
        elif self._solution is None and (self._tree is None or not self._tree.is_solved):
            self._try_to_solve(budget)
        if self._solution is not None:
            self._model.checkpoint = lambda: None
            return self._solution.choice(self._model, self._state, self._role)
        self._model.checkpoint = budget.check
        if self._tree is None:
            settings = fitted_settings(self._model, self._settings)
            self._tree = TreeSearch(self._model, self._threads, self._memory * 7 // 8, settings)
        with contextlib.suppress(OutOfBudgetError):
            before = self._tree.playouts
            self._tree.patience = max(0.005, budget.seconds_left() / 10)
            self._tree.move_to(self._state, budget)
            if not budget.counted:
                self._tree.search(budget.share(0.5))
                interim(self._tree.choice(self._role))
            self._tree.search(budget)
            return replace(self._tree.choice(self._role), playouts=self._tree.playouts - before)
        return None

    def ponder(self, budget: Budget) -> None:
        if self._tree is not None and self._puzzle is None:
            self._model.checkpoint = budget.check
            with contextlib.suppress(OutOfBudgetError):
                self._tree.move_to(self._state, budget)
                self._tree.search(budget)

    def _try_to_solve(self, budget: Budget) -> None:
        known = memo(self._model, budget)
        if self._step == 0 and "solution" in known:
            self._solution = known["solution"]
            return
        trial = budget.share(next(self._exact_shares, 0.01))
        memory = self._memory if self._tree is None else self._memory // 8
        with contextlib.suppress(TooLargeError, OutOfBudgetError):
            self._solution = Solution(self._model, self._state, trial, trial.affords(pace(self._model)), memory)
            self._tree = None
            if self._step == 0 and self._solution.states < MAX_REMEMBERED_STATES:
                known["solution"] = self._solution
