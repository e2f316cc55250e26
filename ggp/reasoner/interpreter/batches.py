"""Batches of states on the interpreter, one by one. A state's row is its number in a table."""

import random
from array import array
from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

from ggp.budget import UNLIMITED, Budget
from ggp.gdl.goals import goal_range, score
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import MAX_ROLLOUT_STEPS, BatchEngine, GoalAnalysis, View
from ggp.reasoner.engine import MAX_MATCH_STEPS, Facts, percept_key
from ggp.reasoner.interpreter.engine import Interpreter

Item = TypeVar("Item", bound=Hashable)
BYTES_PER_ENTRY = 150
RATED_PACE = 3e4


class _Listing(dict[Item, int], Generic[Item]):
    def __init__(self) -> None:
        self.listed: list[Item] = []

    def __missing__(self, item: Item) -> int:
        number = self[item] = len(self.listed)
        self.listed.append(item)
        return number


class InterpreterBatches(BatchEngine):
    words = width = 1

    def __init__(self, sheet: Sheet, interpreter: Interpreter) -> None:
        super().__init__(sheet, RATED_PACE)
        self._engine, self._roles = interpreter, len(sheet.roles)
        floor, ceiling = goal_range(sheet.vocabulary)
        ceilings, floors = np.full((1, self._roles), float(ceiling)), np.full((self._roles, self._roles), float(floor))
        self.goal_analysis = GoalAnalysis(floor, ceilings, floors)
        self._facts: _Listing[Term] = _Listing()
        self._states: _Listing[bytes] = _Listing()
        self._moves: _Listing[tuple[int, Term]] = _Listing()
        self._state_bytes = 0

    def _number(self, facts: Facts) -> int:
        packed = array("i", sorted(map(self._facts.__getitem__, facts))).tobytes()
        self._state_bytes += 0 if packed in self._states else len(packed) + BYTES_PER_ENTRY
        return self._states[packed]

    def _unpack(self, number: int) -> Facts:
        return frozenset(map(self._facts.listed.__getitem__, array("i", self._states.listed[number])))

    def bytes_held(self) -> int:
        return self._state_bytes + BYTES_PER_ENTRY * (len(self._facts) + len(self._moves))

    def pack(self, facts: Facts) -> Array:
        return np.array([[self._number(facts)]], np.int64)

    def unpack(self, row: Array) -> Facts:
        return self._unpack(int(row[0]))

    @property
    def move_count(self) -> int:
        return len(self._moves)

    def move_id(self, role: int, move: Term) -> int:
        return self._moves[role, move]

    def move(self, number: int) -> Term:
        return self._moves.listed[number][1]

    def view(self, rows: Array, budget: Budget, moves: bool, all_goals: bool = False) -> View:
        ended, goals = np.zeros(len(rows), np.bool_), np.zeros((len(rows), self._roles))
        starts: list[int] = [0]
        listed: list[int] = []
        for place, number in enumerate(rows[:, 0].tolist()):
            if place:
                budget.check()
            facts = self._unpack(number)
            ended[place] = over = self._engine.is_terminal(facts)
            for role in range(self._roles):
                if over or all_goals:
                    goals[place, role] = score(self._engine.goals(facts, role))
                if moves and not over:
                    listed += sorted(self._moves[role, move] for move in self._engine.legal(facts, role))
                starts.append(len(listed))
        return View(ended, goals, np.array(starts, np.int64), np.array(listed, np.int32))

    def step(self, rows: Array, parents: Array, joint: Array, budget: Budget, percepts: bool) -> tuple[Array, Array]:
        out = np.empty((len(parents), 1), np.int64)
        keys = np.zeros((len(parents) if percepts else 0, self._roles), np.int64)
        current, facts = -1, self._engine.initial
        for place, (number, row) in enumerate(zip(rows[parents, 0].tolist(), joint, strict=True)):
            if place:
                budget.check()
            if number != current:
                current, facts = number, self._unpack(number)
            moves = [self.move(move) for move in row.tolist()]
            out[place] = self._number(self._engine.next(facts, moves))
            for role in range(self._roles if percepts else 0):
                if role != self.sheet.chance:
                    keys[place, role] = percept_key(self._engine.sees(facts, moves, role))
        return out, keys

    def playouts(self, rows: Array, count: int, rng: np.random.Generator) -> Array:
        return self._mean_goals(rows, count, rng, UNLIMITED, MAX_MATCH_STEPS)

    def rollouts(
        self, rows: Array, count: int, rng: np.random.Generator, budget: Budget, decisive: bool
    ) -> tuple[Array, int]:
        return self._mean_goals(rows, count, rng, budget, MAX_ROLLOUT_STEPS), count * len(rows)

    def _mean_goals(self, rows: Array, count: int, rng: np.random.Generator, budget: Budget, max_steps: int) -> Array:
        totals, source = np.zeros((len(rows), self._roles)), random.Random(rng.random())
        for place, facts in enumerate(map(self.unpack, rows)):
            for _ in range(count):
                goals, steps = self._engine.playout(
                    facts, source, max_steps, budget, repeatable=budget.counted or budget is UNLIMITED
                )
                if steps == MAX_MATCH_STEPS:
                    raise self._endless()
                totals[place] += goals
        return totals / count
