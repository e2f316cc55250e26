"""The circuit as an engine for single states.

A wire's value is the first byte of its slot, 0 or 255. The circuit's code is called directly, since for one state the
call of a kernel would take longer than the work.
"""

import ctypes
import functools
import threading
from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from ggp.gdl.terms import Term
from ggp.reasoner.circuit.layout import ADVANCE, DECOR, GOALS, PHASE_BITS, SEES, STAGES, VIEW, WORDS
from ggp.reasoner.engine import Facts
from ggp.reasoner.lanes.machine import Machine

_program = functools.lru_cache(1 << 10)(ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 2))


class CircuitEngine:
    """It takes only states that have no `Machine.misfit`."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._circuit, self._layout = machine, machine.circuit, machine.circuit.layout
        circuit, arrays = machine.circuit, machine.arrays
        self._memory = machine.new_memory(np.random.default_rng(0))
        self._wires = self._memory.view(np.uint8).data[:: 8 * WORDS]
        self._addresses = self._memory.ctypes.data, arrays.tape.ctypes.data
        self._bounds, self._role_starts = circuit.bounds.tolist(), arrays.role_starts.tolist()
        self._phase_moves = [[circuit.moves[move][1] for move in ids] for ids in circuit.phase_moves]
        self._move_slots = [
            {circuit.moves[move]: circuit.layout.does + place for place, move in enumerate(ids)}
            for ids in circuit.phase_moves
        ]
        self._lock = threading.Lock()
        self._facts: Facts | None = None
        self._moves: tuple[Term, ...] | None = None
        self._following: Facts | None = None  # the facts that the slots of the next state hold
        self._legal: dict[int, list[Term]] = {}
        self._made: list[int] = []  # the slots of the last joint move
        self._phase = 0

    def _run(self, *stages: int) -> None:
        bounds = self._bounds
        for stage in stages:
            number = self._phase * STAGES + stage
            if bounds[number] < bounds[number + 1]:
                program = _program(self._machine.arrays.programs.item(number, 0))
                program(*self._addresses, bounds[number], bounds[number + 1])

    def _view(self, facts: Facts) -> None:
        if facts is self._facts:
            return
        layout, wires, size = self._layout, self._wires, PHASE_BITS + len(self._circuit.fluents)
        self._facts = self._moves = None
        if facts is self._following:
            wires[layout.state : layout.state + size] = wires[layout.next : layout.next + size]
            self._phase = (self._phase + 1) % len(self._phase_moves)
        else:
            row = bytearray(size)
            for wire in map(self._machine.wires.__getitem__, facts):
                row[wire] = 255
            wires[layout.state : layout.state + size] = row
            self._phase = self._machine.phase(facts)
        self._following, self._legal = None, {}
        self._run(VIEW)
        self._facts = facts

    def _step(self, facts: Facts, moves: Sequence[Term]) -> None:
        self._view(facts)
        if tuple(moves) != self._moves:
            self._moves = self._following = None
            for slot in self._made:
                self._wires[slot] = 0
            self._made = list(map(self._move_slots[self._phase].__getitem__, enumerate(moves)))
            for slot in self._made:
                self._wires[slot] = 255
            self._run(ADVANCE, SEES, DECOR)
            self._moves = tuple(moves)

    def _owned(self, first: int, pairs: list[tuple[int, Term]], role: int) -> list[Term]:
        return [term for owner, term in compress(pairs, self._wires[first : first + len(pairs)]) if owner == role]

    def legal(self, facts: Facts, role: int) -> Collection[Term]:
        with self._lock:
            self._view(facts)
            if role not in self._legal:
                first, last = self._role_starts[self._phase][role : role + 2]
                flags = self._wires[self._layout.legal + first : self._layout.legal + last]
                self._legal[role] = list(compress(self._phase_moves[self._phase][first:last], flags))
            return self._legal[role]

    def next(self, facts: Facts, moves: Sequence[Term]) -> Facts:
        with self._lock:
            self._step(facts, moves)
            self._following = frozenset(compress(self._circuit.fluents, self._wires[self._layout.next + PHASE_BITS :]))
            return self._following

    def sees(self, facts: Facts, moves: Sequence[Term], role: int) -> Collection[Term]:
        with self._lock:
            self._step(facts, moves)
            return self._owned(self._layout.percepts, self._circuit.percepts, role)

    def is_terminal(self, facts: Facts) -> bool:
        with self._lock:
            self._view(facts)
            return bool(self._wires[self._layout.terminal])

    def goals(self, facts: Facts, role: int) -> Collection[Term]:
        with self._lock:
            self._view(facts)
            self._run(GOALS)
            return self._owned(self._layout.goals, self._circuit.goals, role)
