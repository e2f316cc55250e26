"""Batches of states on the interpreter, one by one. A state's row is its number in a table."""

import random
from array import array
from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

from ggp.arrays import Array
from ggp.gdl import rules as gdl
from ggp.gdl.lint import goal_value
from ggp.gdl.terms import Term, is_variable
from ggp.reasoner.engine import Facts, percept_key
from ggp.reasoner.game import Reasoner
from ggp.reasoner.model import MAX_PLAYOUT_STEPS, Model, View

Item = TypeVar("Item", bound=Hashable)
BYTES_PER_ENTRY = 150


class _Numbering(dict[Item, int], Generic[Item]):
    def __init__(self) -> None:
        self.listed: list[Item] = []

    def __missing__(self, item: Item) -> int:
        number = self[item] = len(self.listed)
        self.listed.append(item)
        return number


class InterpreterModel(Model):
    words = 1
    on_lanes = False

    def __init__(self, reasoner: Reasoner, rng: np.random.Generator) -> None:
        super().__init__(reasoner, rng)
        values = [rule.head[2] for rule in reasoner.sheet.rules if rule.relation == gdl.GOAL]
        best = max((100 if is_variable(value) else goal_value(value) for value in values), default=0)
        self.best_goals = np.full(self.roles, float(best))
        self._engine = reasoner.interpreter
        self._random = random.Random(int(rng.integers(1 << 62)))
        self._facts: _Numbering[Term] = _Numbering()
        self._states: _Numbering[bytes] = _Numbering()
        self._moves: _Numbering[tuple[int, Term]] = _Numbering()
        self._state_bytes = 0

    def fork(self) -> "InterpreterModel":
        raise NotImplementedError("the interpreter holds the GIL, so a second thread gains nothing")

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

    def move_id(self, role: int, move: Term) -> int:
        return self._moves[role, move]

    def move(self, number: int) -> Term:
        return self._moves.listed[number][1]

    def view(self, states: Array, *, moves: bool = True) -> View:
        ended, goals = np.zeros(len(states), np.bool_), np.zeros((len(states), self.roles), np.float32)
        starts: list[int] = [0]
        listed: list[int] = []
        for place, number in enumerate(states[:, 0].tolist()):
            if place:
                self.checkpoint()
            facts = self._unpack(number)
            ended[place] = over = self._engine.is_terminal(facts)
            for role in range(self.roles):
                if over:
                    goals[place, role] = max(map(goal_value, self._engine.goals(facts, role)), default=0)
                elif moves:
                    listed += sorted(self._moves[role, move] for move in self._engine.legal(facts, role))
                starts.append(len(listed))
        return View(ended, goals, np.array(starts, np.int64), np.array(listed, np.int32))

    def step(self, states: Array, parents: Array, joint: Array, *, percepts: bool = False) -> tuple[Array, Array]:
        out = np.empty((len(parents), 1), np.int64)
        keys = np.zeros((len(parents) if percepts else 0, self.roles), np.int64)
        current, facts = -1, self.reasoner.initial
        for place, (number, row) in enumerate(zip(states[parents, 0].tolist(), joint, strict=True)):
            if place:
                self.checkpoint()
            if number != current:
                current, facts = number, self._unpack(number)
            moves = [self.move(move) for move in row.tolist()]
            out[place] = self._number(self._engine.next(facts, moves))
            for role in range(self.roles if percepts else 0):
                if role != self.reasoner.chance:
                    keys[place, role] = percept_key(self._engine.sees(facts, moves, role))
        return out, keys

    def playouts(self, states: Array, repeats: int, *, decisive: bool = False) -> Array:
        totals = np.zeros((len(states), self.roles), np.float32)
        for place, number in enumerate(states[:, 0].tolist()):
            for _ in range(repeats):
                facts = self._unpack(number)
                totals[place] += self._engine.playout(facts, self._random, MAX_PLAYOUT_STEPS, self.checkpoint)[0]
        self.playouts_made += len(states) * repeats
        totals /= repeats
        return totals
