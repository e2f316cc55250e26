"""The circuit as an engine for single states, which ride in the first lane."""

import threading
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ggp.gdl.terms import Term
from ggp.reasoner.circuit.layout import ADVANCE, DECOR, GOALS, PHASE_BITS, SEES, VIEW, WORDS
from ggp.reasoner.engine import Facts
from ggp.reasoner.lanes import kernels
from ggp.reasoner.lanes.machine import Machine


class CircuitEngine:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._circuit, self._layout = machine, machine.circuit, machine.circuit.layout
        self._memory = machine.new_memory(np.random.default_rng(0))
        self._lane = self._memory[::WORDS]
        self._lock = threading.Lock()
        self._facts: Facts | None = None
        self._moves: tuple[Term, ...] | None = None
        self._phase = 0

    def _run(self, *stages: int) -> None:
        for stage in stages:
            kernels.run_stage(self._machine.arrays, self._memory, self._phase, stage)

    def _true(self, first: int, items: Sequence[Any]) -> list[Any]:
        return [items[place] for place in np.flatnonzero(self._lane[first : first + len(items)] & 1).tolist()]

    def _view(self, facts: Facts) -> None:
        if facts is not self._facts:
            self._facts = self._moves = None
            wires = self._lane[self._layout.state : self._layout.next]
            wires[:] = 0
            wires[[self._machine.wires[fact] for fact in facts]] = 1
            self._phase = self._machine.phase(facts)
            self._run(VIEW, GOALS)
            self._facts = facts

    def _step(self, facts: Facts, moves: Sequence[Term]) -> None:
        self._view(facts)
        if tuple(moves) != self._moves:
            does = self._lane[self._layout.does : self._layout.goals]
            does[:] = 0
            does[
                self._machine.arrays.move_numbers[self._phase, [self._machine.move_ids[m] for m in enumerate(moves)]]
            ] = 1
            self._run(ADVANCE, SEES, DECOR)
            self._moves = tuple(moves)

    def legal(self, facts: Facts, role: int) -> Collection[Term]:
        with self._lock:
            self._view(facts)
            first, last = self._machine.arrays.role_starts[self._phase, role : role + 2]
            ids = self._true(self._layout.legal + first, self._circuit.phase_moves[self._phase][first:last])
        return [self._circuit.moves[move][1] for move in ids]

    def next(self, facts: Facts, moves: Sequence[Term]) -> Facts:
        with self._lock:
            self._step(facts, moves)
            return frozenset(self._true(self._layout.next + PHASE_BITS, self._circuit.fluents))

    def sees(self, facts: Facts, moves: Sequence[Term], role: int) -> Collection[Term]:
        with self._lock:
            self._step(facts, moves)
            return [seen for owner, seen in self._true(self._layout.percepts, self._circuit.percepts) if owner == role]

    def is_terminal(self, facts: Facts) -> bool:
        with self._lock:
            self._view(facts)
            return bool(self._lane[self._layout.terminal] & 1)

    def goals(self, facts: Facts, role: int) -> Collection[Term]:
        with self._lock:
            self._view(facts)
            return [value for owner, value in self._true(self._layout.goals, self._circuit.goals) if owner == role]
