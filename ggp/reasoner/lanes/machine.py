"""A circuit made ready to run: on the tape at once, and as native code when that is ready."""

import itertools
import logging
import threading
from collections.abc import Callable
from functools import cache

import numpy as np

from ggp.gdl.goals import goal_value
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import signature
from ggp.kernels.arrays import Array
from ggp.kernels.processor import machine_code_entry
from ggp.reasoner.circuit.layout import DRAW, GOALS, LANES, MOVE, PHASE_BITS, VIEW, WORDS, Circuit
from ggp.reasoner.engine import Facts, percept_key
from ggp.reasoner.grounding.narrowing import permanent_shapes
from ggp.reasoner.lanes.memory import COUNTER_BITS, GENERATOR, GOAL_COUNTERS, CircuitArrays
from ggp.reasoner.native import code as native

log = logging.getLogger("ggp")
MAX_NATIVE_GATES = 4_000_000


@cache
def tape_runner() -> Callable[[int], int]:
    entry = machine_code_entry(native.__name__, "tape runner")
    if (code := entry.read()) is None:
        entry.write(code := native.tape_runner_code())
    return native.link(code)


class Machine:
    def __init__(self, circuit: Circuit, sheet: Sheet) -> None:
        self.circuit, self._sheet = circuit, sheet
        shapes = permanent_shapes(sheet.rules)
        self.permanent = frozenset(fluent for fluent in circuit.fluents if signature(fluent) in shapes)
        self.wires = {fluent: PHASE_BITS + place for place, fluent in enumerate(circuit.fluents)}
        self.move_ids = {move: number for number, move in enumerate(circuit.moves)}
        # Two threads may each make a runner, and the cache keeps only one. Code is freed with its last holder.
        self._runner = tape_runner()
        self.arrays = _arrays(circuit, sheet, self._runner(0))
        self.is_native = False
        self._per_thread = threading.local()
        self._linked: Callable[[int], int] | None = None
        self._compiling: threading.Thread | None = None
        self._starting = threading.Lock()

    def new_memory(self, rng: np.random.Generator) -> Array:
        """Slots for one thread, aligned to cache lines, with a seeded generator in every word."""
        size = (self.arrays.scratch + GOAL_COUNTERS + len(self.arrays.goal_roles) * COUNTER_BITS) * WORDS
        block = np.zeros(size + WORDS, np.int64)
        offset = -block.ctypes.data // 8 % WORDS
        memory = block[offset : offset + size]
        first = (self.arrays.scratch + GENERATOR) * WORDS
        memory[first : first + 4 * WORDS] = rng.integers(-(1 << 63), 1 << 63, 4 * WORDS)
        return memory

    def workspace(self) -> tuple[CircuitArrays, Array, Array]:
        """The first arguments of most kernels, for this thread. No kernel leaves anything there for a later one."""
        if not hasattr(self._per_thread, "workspace"):
            memory = self.new_memory(np.random.default_rng(0))
            self._per_thread.workspace = self.arrays, memory, np.zeros((2, LANES), np.int64)
        workspace: tuple[CircuitArrays, Array, Array] = self._per_thread.workspace
        return workspace

    def misfit(self, facts: Facts) -> str | None:
        """The circuit is made for states that matches reach. Says why these facts are none, if it relies on that."""
        circuit, texts = self.circuit, self._sheet.texts
        if unknown := facts.difference(self.wires):
            return f"{texts(unknown)[0]} can never hold"
        if missing := self.permanent - facts:
            return f"{texts(missing)[0]} always holds"
        if facts & circuit.periodic not in circuit.phases:
            options = ", or ".join(" ".join(texts(phase)) or "none" for phase in circuit.phases)
            return f"of the facts that take turns, it must have {options}"
        if untimely := facts & circuit.absent[self.phase(facts)]:
            return f"{texts(untimely)[0]} never holds with the facts that take turns here"
        clashes = (texts(both) for group in circuit.exclusive if len(both := facts & group) > 1)
        return next((f"{both[0]} and {both[1]} never hold together" for both in clashes), None)

    def phase(self, facts: Facts) -> int:
        return self.circuit.phases.index(facts & self.circuit.periodic)

    def pack(self, facts: Facts, bits: int) -> Array:
        """The row of a state, with the facts whose wires are among the first `bits`."""
        number = sum(1 << wire for wire in map(self.wires.__getitem__, facts) if wire < bits) | self.phase(facts)
        return np.frombuffer(number.to_bytes(8 * -(-bits // 64), "little"), "<i8").astype(np.int64)

    def go_native(self) -> threading.Thread:
        """Starts making native code in the background. Running kernels switch to it by themselves."""
        with self._starting:
            if self._compiling is None:
                self._compiling = threading.Thread(target=self._go_native, daemon=True)
                self._compiling.start()
        return self._compiling

    def _go_native(self) -> None:
        circuit, target = self.circuit, native.instruction_set()
        if target is None or len(circuit.tape) > MAX_NATIVE_GATES:
            return
        programs = np.flatnonzero(np.diff(circuit.bounds)).tolist()
        try:
            self._linked = native.link(native.straight_line_code(circuit, programs, target))
        except (MemoryError, RuntimeError) as error:
            log.debug("the circuit stays on the tape: %s", error)
            return
        for number in programs:
            self.arrays.programs[number, 0] = self._linked(number)
        self.is_native = True


def _restart_patience(circuit: Circuit) -> int:
    """Lanes wait for a restart until they have lost about as much work as it takes.

    A restart rewrites the state. Lanes that start together also tend to end together, and then share the goals' gates.
    And only while they keep in step can gates be skipped, about half of them for a whole match.
    """
    cost = 3 * (circuit.layout.state_bits + circuit.gates(GOALS))
    cost += len(circuit.ceilings) * -int(circuit.tape[:, 0].clip(max=0).sum()) // (2 * len(circuit.phases))
    return LANES * cost // (circuit.gates(VIEW, DRAW, MOVE) + 200)


def _arrays(circuit: Circuit, sheet: Sheet, runner: int) -> CircuitArrays:
    phases, roles = len(circuit.phases), sheet.roles
    role_starts = np.zeros((phases, len(roles) + 1), np.int64)
    move_ids = np.zeros((phases, max(map(len, circuit.phase_moves)) + 1), np.int32)
    move_numbers = np.zeros((phases, len(circuit.moves) + 1), np.int32)
    for phase, ids in enumerate(circuit.phase_moves):
        role_starts[phase] = np.searchsorted([circuit.moves[move][0] for move in ids], range(len(roles) + 1))
        move_ids[phase, : len(ids)] = ids
        move_numbers[phase, ids] = range(len(ids))
    programs = [(runner, first, last) for first, last in itertools.pairwise(circuit.bounds)]
    percepts = [(role, 0 if role == sheet.chance else percept_key([seen])) for role, seen in circuit.percepts]
    return CircuitArrays(
        circuit.layout,
        circuit.slots,
        circuit.slots + circuit.layout.next - circuit.layout.state,
        _restart_patience(circuit),
        circuit.tape,
        np.array(programs, np.int64),
        role_starts,
        move_ids,
        move_numbers,
        np.array([role for role, _ in circuit.goals], np.int64),
        np.array([goal_value(value) for _, value in circuit.goals], np.float64),
        np.array(percepts, np.int64).reshape(-1, 2),
    )
