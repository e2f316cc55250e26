"""A circuit made ready to run: on the tape at once, and as native code when that is ready."""

import itertools
import logging
import threading
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ggp.arrays import Array
from ggp.cache import CacheEntry
from ggp.children import call
from ggp.errors import CircuitError, GGPError
from ggp.gdl.lint import goal_value
from ggp.gdl.rules import CHANCE_ROLE
from ggp.gdl.terms import Term
from ggp.reasoner.circuit.layout import DECOR, PHASE_BITS, STAGES, WORDS, Circuit
from ggp.reasoner.engine import Facts, percept_key
from ggp.reasoner.lanes import native
from ggp.reasoner.lanes.memory import COUNTER_BITS, GENERATOR, GOAL_COUNTERS, CircuitArrays

log = logging.getLogger("ggp")
MAX_NATIVE_GATES = 400_000  # beyond this, code takes minutes to make and no longer fits any cache
MAX_NATIVE_SECONDS = 300.0
MAX_NATIVE_BYTES = 4 << 30


@cache
def _tape_runner() -> Callable[[int], int]:
    entry: CacheEntry[bytes] = CacheEntry(native.__name__, "tape runner", native.processor(), with_install=True)
    if (code := entry.read()) is None:
        entry.write(code := native.tape_runner_code())
    return native.link(code)


class Machine:
    def __init__(self, circuit: Circuit, roles: tuple[Term, ...]) -> None:
        self.circuit = circuit
        self.wires = {fluent: PHASE_BITS + place for place, fluent in enumerate(circuit.fluents)}
        self.move_ids = {move: number for number, move in enumerate(circuit.moves)}
        self.state_words = -(-circuit.layout.state_bits // 64)
        self.arrays = _net(circuit, roles)
        self.is_native = False
        self._linked: Callable[[int], int] | None = None
        self._compiling: threading.Thread | None = None

    def new_memory(self, rng: np.random.Generator) -> Array:
        """Slots for one thread, aligned to cache lines, with a seeded generator in every word."""
        size = (self.arrays.scratch + GOAL_COUNTERS + len(self.arrays.goals) * COUNTER_BITS) * WORDS
        block = np.zeros(size + WORDS, np.int64)
        offset = -block.ctypes.data // 8 % WORDS
        memory = block[offset : offset + size]
        first = (self.arrays.scratch + GENERATOR) * WORDS
        memory[first : first + 4 * WORDS] = rng.integers(-(1 << 63), 1 << 63, 4 * WORDS)
        return memory

    def phase(self, facts: Facts) -> int:
        return self.circuit.phases.index(facts & self.circuit.periodic)

    def pack(self, facts: Facts) -> Array:
        """The row of a state, without its decorative facts."""
        wires = [wire for wire in map(self.wires.__getitem__, facts) if wire < self.circuit.layout.state_bits]
        number = sum(1 << wire for wire in wires) | self.phase(facts)
        return np.frombuffer(number.to_bytes(8 * self.state_words, "little"), "<i8").astype(np.int64)

    def go_native(self, stop: threading.Event | None = None) -> threading.Thread:
        """Starts making native code in the background. Running kernels switch to it by themselves."""
        if self._compiling is None or (not self._compiling.is_alive() and not self.is_native):
            self._compiling = threading.Thread(target=self._go_native, args=(stop,), daemon=True)
            self._compiling.start()
        return self._compiling

    def _go_native(self, stop: threading.Event | None) -> None:
        circuit = self.circuit
        spans = {
            number: span
            for number, span in enumerate(itertools.pairwise(circuit.bounds.tolist()))
            if number % STAGES != DECOR
        }
        content = circuit.tape.tobytes(), spans, circuit.first_scratch, native.processor()
        entry: CacheEntry[bytes] = CacheEntry(native.__name__, *content)
        try:
            if (code := entry.read()) is None:
                if len(circuit.tape) > MAX_NATIVE_GATES:
                    raise CircuitError("it has too many gates")
                generate = partial(native.straight_line_code, circuit.tape, spans, circuit.first_scratch)
                entry.write(code := call(generate, MAX_NATIVE_SECONDS, MAX_NATIVE_BYTES, stop))
            self._linked = native.link(code)
        except (GGPError, RuntimeError) as error:
            log.debug("the circuit stays on the tape: %s", error)
            return
        for number in spans:
            self.arrays.programs[number, 0] = self._linked(number)
        self.is_native = True


def _net(circuit: Circuit, roles: tuple[Term, ...]) -> CircuitArrays:
    phases = len(circuit.phases)
    role_starts = np.zeros((phases, len(roles) + 1), np.int64)
    move_ids = np.zeros((phases, max(map(len, circuit.phase_moves)) + 1), np.int32)
    move_numbers = np.zeros((phases, len(circuit.moves) + 1), np.int32)
    for phase, ids in enumerate(circuit.phase_moves):
        role_starts[phase] = np.searchsorted([circuit.moves[move][0] for move in ids], range(len(roles) + 1))
        move_ids[phase, : len(ids)] = ids
        move_numbers[phase, ids] = range(len(ids))
    programs = [(_tape_runner()(0), first, last) for first, last in itertools.pairwise(circuit.bounds)]
    percepts = [(role, 0 if roles[role] == CHANCE_ROLE else percept_key([seen])) for role, seen in circuit.percepts]
    return CircuitArrays(
        circuit.layout,
        circuit.slots,
        circuit.slots + circuit.layout.next - circuit.layout.state,
        circuit.tape,
        np.array(programs, np.int64),
        role_starts,
        move_ids,
        move_numbers,
        np.array([(role, goal_value(value)) for role, value in circuit.goals], np.int64).reshape(-1, 2),
        np.array(percepts, np.int64).reshape(-1, 2),
    )
