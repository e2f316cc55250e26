"""Machine code, linked by llvmlite: one small loop that runs any tape, and straight-line code for one circuit.

Both have the signature `void program(int64 *memory, int32 *tape, int64 first, int64 last)`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from ggp.kernels.arrays import Array
from ggp.kernels.processor import processor
from ggp.reasoner.circuit.layout import LANES, SLOT_BYTES, Circuit
from ggp.reasoner.native import arm, x86
from ggp.reasoner.native.gates import TERNARY_LOGIC, VECTOR, emit_gate
from ggp.reasoner.native.registers import RegisterFile, instructions

_PARAMETERS = "(ptr %memory, ptr %tape, i64 %first, i64 %last)"
_ATTRIBUTES = 'nounwind noinline "min-legal-vector-width"="512"'


class InstructionSet(NamedTuple):
    registers: RegisterFile
    vector_bytes: int  # where that is less than a slot, a program runs once for each part of the lanes
    encode: Callable[[Array], bytes]
    convention: str  # by which its code is called, whatever the system's own is


AVX512 = InstructionSet(RegisterFile(32, True, True), 64, x86.avx512, "x86_64_sysvcc")
AVX = InstructionSet(RegisterFile(15, False, True), 64, x86.avx, "x86_64_sysvcc")
NEON = InstructionSet(RegisterFile(23, False, False), 16, arm.neon, "ccc")


def instruction_set() -> InstructionSet | None:
    """None on a processor for which there is only the tape."""
    triple, _, features = processor()
    if triple.startswith(("aarch64-", "arm64-")):
        return NEON
    has = set(features.split(",")) if triple.startswith("x86_64-") else set()
    return AVX512 if "+avx512f" in has else AVX if "+avx" in has else None


def _has_ternary_logic() -> bool:
    return instruction_set() is AVX512


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = processor()
    return llvm.Target.from_triple(triple).create_target_machine(name, features, opt=1, jit=True)


def _object_code(functions: Iterable[str]) -> bytes:
    declarations = [f"declare {TERNARY_LOGIC}({VECTOR}, {VECTOR}, {VECTOR}, i32)"] * _has_ternary_logic()
    machine = _machine()
    module = llvm.parse_assembly("\n".join([*declarations, *functions]))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return bytes(machine.emit_object(module))


def _is_false(wire: str) -> list[str]:
    return [f"{wire}.bits = bitcast {VECTOR} {wire} to i{LANES}", f"{wire}.false = icmp eq i{LANES} {wire}.bits, 0"]


def tape_runner_code() -> bytes:
    """A loop over the rows of a tape, with a jump table over the 256 truth tables."""
    lines = [
        f"define void @program0{_PARAMETERS} {_ATTRIBUTES} {{",
        "entry: br label %test",
        "test: %row = phi i64 [%first, %entry], [%following, %write], [%beyond, %skip]",
        "%more = icmp slt i64 %row, %last",
        "br i1 %more, label %read, label %done",
        "read:",
    ]
    for column, name in enumerate(("table", "a", "b", "c", "out")):
        lines.append(f"%{name}.at = getelementptr [5 x i32], ptr %tape, i64 %row, i64 {column}")
        lines.append(f"%{name}.number = load i32, ptr %{name}.at")
        lines.append(f"%{name}.slot = getelementptr {VECTOR}, ptr %memory, i32 %{name}.number")
    lines += [f"%{name} = load {VECTOR}, ptr %{name}.slot, align 64" for name in "abc"]
    cases = " ".join(f"i32 {table}, label %case{table}" for table in range(256))
    lines += [f"switch i32 %table.number, label %skip [{cases}]", "skip:", *_is_false("%a")]
    lines += [
        "%negated = sext i32 %table.number to i64",
        "%skipped = select i1 %a.false, i64 %negated, i64 0",
        "%last.skipped = sub i64 %row, %skipped",
        "%beyond = add i64 %last.skipped, 1",
        "br label %test",
    ]
    results = []
    for table in range(256):
        lines.append(f"case{table}:")
        results.append(f"[{emit_gate(lines, table, ('%a', '%b', '%c'), _has_ternary_logic())}, %case{table}]")
        lines.append("br label %write")
    lines += [
        f"write: %result = phi {VECTOR} {', '.join(results)}",
        f"store {VECTOR} %result, ptr %out.slot, align 64",
        "%following = add i64 %row, 1",
        "br label %test",
        "done: ret void }",
    ]
    return _object_code(lines)


def encoded(circuit: Circuit, first: int, last: int, target: InstructionSet) -> bytes:
    """A function that takes the memory, and runs these rows on the first `vector_bytes` of each slot."""
    rows = circuit.tape[first:last]
    return target.encode(instructions(len(circuit.tape), rows, circuit.first_scratch, target.registers))


def _parts(circuit: Circuit, program: int) -> Iterator[tuple[int, int, int]]:
    """Runs of gates: the first row, the last, and the slot that must be true in some lane, or 0."""
    first, last = map(int, circuit.bounds[program : program + 2])
    for skip in (first + np.flatnonzero(circuit.tape[first:last, 0] < 0)).tolist():
        if first < skip:
            yield first, skip, 0
        yield skip + 1, (first := skip + 1 - int(circuit.tape[skip, 0])), int(circuit.tape[skip, 1])
    if first < last:
        yield first, last, 0


def straight_line_code(circuit: Circuit, programs: Iterable[int], target: InstructionSet) -> bytes:
    """A function `programN` for each. LLVM takes the finished bytes as the prologue of an empty function."""
    parts, lines = [], []
    for number in programs:
        lines.append(f"define void @program{number}{_PARAMETERS} {_ATTRIBUTES} {{")
        for first, last, guard in _parts(circuit, number):
            code, name = encoded(circuit, first, last, target), f"{target.convention} void @code{first}"
            prologue = f'[{len(code)} x i8] c"\\' + code.hex("\\") + '"'
            parts.append(f"define internal {name}(ptr %lanes) {_ATTRIBUTES} prologue {prologue} {{ ret void }}")
            calls = []
            for offset in range(0, SLOT_BYTES, target.vector_bytes):
                calls.append(f"%at{first}.{offset} = getelementptr i8, ptr %memory, i64 {offset}")
                calls.append(f"tail call {name}(ptr %at{first}.{offset})")
            lines += _guarded(f"part{first}", guard, calls) if guard else calls
        lines.append("ret void }")
    return _object_code([*parts, *lines])


def _guarded(name: str, guard: int, lines: list[str]) -> list[str]:
    return [
        f"%{name}.at = getelementptr {VECTOR}, ptr %memory, i64 {guard}",
        f"%{name} = load {VECTOR}, ptr %{name}.at, align 64",
        *_is_false(f"%{name}"),
        f"br i1 %{name}.false, label %{name}.end, label %{name}.run",
        f"{name}.run:",
        *lines,
        f"br label %{name}.end",
        f"{name}.end:",
    ]


def link(code: bytes) -> Callable[[int], int]:
    """Gives the address of each program (0 if it has none), valid for as long as the function is held."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return lambda number: int(engine.get_function_address(f"program{number}"))
