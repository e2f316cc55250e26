"""Batches of states on the lanes."""

from collections.abc import Iterator

import numpy as np

from ggp.arrays import Array
from ggp.gdl.terms import Term
from ggp.reasoner.circuit.layout import LANES, MAX_PHASES
from ggp.reasoner.engine import Facts
from ggp.reasoner.game import Reasoner
from ggp.reasoner.lanes import kernels
from ggp.reasoner.lanes.machine import Machine
from ggp.reasoner.lanes.playouts import MAX_QUOTA, play_out, try_wins
from ggp.reasoner.model import MAX_PLAYOUT_STEPS, Model, View

GATES_BETWEEN_CHECKPOINTS = 10_000_000  # gate evaluations: a few hundredths of a second on the tape
TYPICAL_LENGTH = 30


class CircuitModel(Model):
    on_lanes = True

    def __init__(self, reasoner: Reasoner, machine: Machine, rng: np.random.Generator) -> None:
        super().__init__(reasoner, rng)
        self.machine = machine
        self.words = machine.state_words
        self.best_goals = machine.circuit.ceilings[0]
        self._context = (machine.arrays, machine.new_memory(rng), np.zeros((2, LANES), np.int64))
        choosers = np.diff(machine.arrays.role_starts) > 1
        is_turn = (choosers.sum(axis=1) == 1) & machine.circuit.has_decisive
        self._movers = np.where(is_turn, choosers.argmax(axis=1), -1)  # [phase]: the one role with a choice
        self._move_words = -(-machine.arrays.move_ids.shape[1] // 64)
        self._slice = LANES * max(1, GATES_BETWEEN_CHECKPOINTS // (machine.circuit.gates_per_step() + 3_000))

    def fork(self) -> "CircuitModel":
        twin = CircuitModel(self.reasoner, self.machine, self.rng.spawn(1)[0])
        twin.chance = self.chance
        return twin

    def pack(self, facts: Facts) -> Array:
        return self.machine.pack(facts)[None]

    def move_id(self, role: int, move: Term) -> int:
        return self.machine.move_ids.get((role, move), -1)

    def move(self, number: int) -> Term:
        return self.machine.circuit.moves[number][1]

    def ceiling(self, role: int, step: int) -> float:
        ceilings = self.machine.circuit.ceilings
        return float(ceilings[min(step, len(ceilings) - 1), role])

    def _slices(self, items: int, size: int) -> Iterator[slice]:
        for first in range(0, items, size):
            if first:
                self.checkpoint()
            yield slice(first, first + size)

    def view(self, states: Array, *, moves: bool = True) -> View:
        count = len(states)
        rows, ended = np.arange(count), np.zeros(count, np.bool_)
        goals = np.zeros((count, self.roles), np.float32)
        legal = np.zeros((count if moves else 0, self._move_words), np.int64)
        for part in self._slices(count, self._slice):
            kernels.view(*self._context, states, rows[part], ended[part], goals[part], legal[part])
        starts = np.zeros(count * self.roles + 1 if moves else 0, np.int64)
        listed = np.empty(int(np.bitwise_count(legal.view(np.uint64)).sum()) if moves else 0, np.int32)
        if moves:
            kernels.list_moves(self.machine.arrays, states, ended, legal, starts, listed)
            listed = listed[: starts[-1]]
        return View(ended, goals, starts, listed)

    def settle(self, states: Array) -> tuple[Array, Array]:
        """Besides the terminal states, those in which the one role with a choice can win at once."""
        ended, goals = super().settle(states)
        reached, rows = np.zeros_like(goals), np.arange(len(states))
        try_wins(*self._context, states, rows, self._movers, reached)
        movers = self._movers[states[:, 0] & MAX_PHASES - 1]
        wins = ~ended & (reached[rows, movers] >= np.maximum(self.best_goals[movers], 1))
        goals[wins] = reached[wins]
        return ended | wins, goals

    def step(self, states: Array, parents: Array, joint: Array, *, percepts: bool = False) -> tuple[Array, Array]:
        out = np.empty((len(parents), self.words), np.int64)
        keys = np.zeros((len(parents) if percepts else 0, self.roles), np.int64)
        for part in self._slices(len(parents), self._slice):
            kernels.step(*self._context, states, parents[part], joint[part], out[part], keys[part])
        return out, keys

    def playouts(self, states: Array, repeats: int, *, decisive: bool = False) -> Array:
        arrays, memory, _ = self._context
        totals = np.zeros((len(states), self.roles), np.float32)
        blocks = -(-len(states) // min(LANES, max(1, max(LANES, self._slice // TYPICAL_LENGTH) // repeats)))
        for part in self._slices(len(states), -(-len(states) // blocks) if blocks else 1):
            own = totals[part]
            rows = np.arange(LANES) % len(own)
            quota = min(max(1, round(repeats * len(own) / LANES)), MAX_QUOTA)
            play_out(arrays, memory, states[part], rows, quota, decisive, MAX_PLAYOUT_STEPS, own)
            own /= quota * np.bincount(rows)[:, None]
            self.playouts_made += quota * LANES
        return totals
