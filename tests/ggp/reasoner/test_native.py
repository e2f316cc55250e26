"""Machine code for each kind of processor, against a plain reading of the tape."""

import ctypes
from types import SimpleNamespace

import numpy as np
import pytest
import unicorn
from hypothesis import given, settings
from hypothesis import strategies as st
from unicorn import arm64_const

import ggp
from ggp.kernels import sweeps
from ggp.reasoner.circuit.layout import WORDS
from ggp.reasoner.lanes.streaming import stream
from ggp.reasoner.native import code

RUNS_HERE = {code.AVX512: [code.AVX512, code.AVX], None: []}.get(code.instruction_set(), [code.instruction_set()])
NAMES = {code.AVX512: "avx512", code.AVX: "avx", code.NEON: "neon"}


def random_memory(rng, slots):
    block = rng.integers(-(1 << 63), 1 << 63, (slots + 1) * WORDS)
    memory = block[-block.ctypes.data // 8 % WORDS :][: slots * WORDS].reshape(slots, WORDS)
    memory[0] = 0
    return memory


def plainly(tape, memory):
    memory = memory.copy()
    for table, *operands, result in tape.tolist():
        cases = [[memory[slot] ^ (case >> place & 1) - 1 for place, slot in enumerate(operands)] for case in range(8)]
        chosen = [np.bitwise_and.reduce(wires) for case, wires in enumerate(cases) if table >> case & 1]
        memory[result] = np.bitwise_or.reduce([memory[0], *chosen])
    return memory


def on_this_processor(circuit, memory, target):
    linked = code.link(code.straight_line_code(circuit, [0], target))
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)(linked(0))(memory.ctypes.data, 0, 0, 0)


def on_an_emulated_arm(circuit, memory):
    program, data = 1 << 20, 1 << 32
    emulator = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    for address, content in ((program, code.encoded(circuit, *circuit.bounds, code.NEON)), (data, memory.tobytes())):
        emulator.mem_map(address, len(content) + 4096 & -4096)
        emulator.mem_write(address, content)
    preserved = [arm64_const.UC_ARM64_REG_D8 + n for n in range(8)] + [
        arm64_const.UC_ARM64_REG_X18 + n for n in range(11)
    ]
    for register in preserved:
        emulator.reg_write(register, 7)
    for offset in range(0, 8 * WORDS, code.NEON.vector_bytes):
        emulator.reg_write(arm64_const.UC_ARM64_REG_X0, data + offset)
        emulator.reg_write(arm64_const.UC_ARM64_REG_LR, program - 4)
        emulator.emu_start(program, program - 4)
    assert {emulator.reg_read(register) for register in preserved} == {7}
    memory[:] = np.frombuffer(emulator.mem_read(data, memory.nbytes), np.int64).reshape(memory.shape)


@pytest.mark.parametrize("target", dict.fromkeys([*RUNS_HERE, code.NEON]), ids=NAMES.get)
@settings(max_examples=12)
@given(st.integers(0, 1 << 30), st.sampled_from([6, 50, 300]), st.sampled_from([1, 30, 100]), st.booleans())
def test_code_does_what_its_tape_says(target, seed, slots, spacing, is_compiled):
    """Few slots are used again and again, many do not fit the registers, and far ones need other bases."""
    rng = np.random.default_rng(seed)
    tape = np.zeros((512, 5), np.int32)
    tape[:, 0], tape[:, 4] = rng.permutation(512) % 256, rng.integers(1, slots, 512) * spacing
    tape[:, 1:4] = [rng.choice(slots, 3, replace=False) * (rng.random(3) < 0.9) * spacing for _ in tape]
    tape[1::4, 1:4] = tape[::4, 1:4]  # as with an adder's two gates, which may share a step
    circuit = SimpleNamespace(tape=tape, bounds=[0, len(tape)], first_scratch=slots // 2 * spacing)
    expected = plainly(tape, memory := random_memory(rng, slots * spacing))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweeps, "LARGE", 0 if is_compiled else len(tape) + 1)
        if target in RUNS_HERE:
            on_this_processor(circuit, memory, target)
        else:
            on_an_emulated_arm(circuit, memory)
    assert (memory == expected)[: circuit.first_scratch].all()


@pytest.mark.parametrize("target", RUNS_HERE, ids=NAMES.get)
def test_native_code_plays_the_same_matches_as_the_tape(target, monkeypatch):
    game = ggp.load("connectfour", "circuit")
    machine = game.machine

    def tallies():
        return [
            vars(stream(machine, game.interpreter.initial, 0, 1, 5, decisive)) | {"seconds": 0}
            for decisive in (False, True)
        ]

    on_tape = tallies()
    monkeypatch.setattr(code, "instruction_set", lambda: target)
    machine.go_native().join()
    assert machine.is_native
    assert tallies() == on_tape
    tape_runner = code.link(code.tape_runner_code())
    machine.arrays.programs[:, 0] = tape_runner(0)
    assert tallies() == on_tape


def test_another_processor_plays_on_the_tape(monkeypatch):
    game = ggp.load("tictactoe", "circuit")
    monkeypatch.setattr(code, "processor", lambda: ("riscv64-unknown-linux-gnu", "generic", ""))
    game.machine.go_native().join()
    assert not game.machine.is_native
    assert sum(game.playouts(game.initial_state, 100).values()) == pytest.approx(100)
