"""Machine code, through llvmlite: one small loop that runs any tape, and straight-line code for one circuit.

Both have the signature `void program(int64 *memory, int32 *tape, int64 first, int64 last)`.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from ggp.arrays import Array
from ggp.reasoner.lanes.gates import TERNARY_LOGIC, VECTOR, emit_gate

GATES_PER_BLOCK = 64  # LLVM's time grows faster than the length of a block
_PARAMETERS = "(ptr %memory, ptr %tape, i64 %first, i64 %last)"
_ATTRIBUTES = 'nounwind noinline "min-legal-vector-width"="512"'


@cache
def processor() -> tuple[str, str, str, str]:
    """All that machine code depends on."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features, llvmlite.__version__


def _has_ternary_logic() -> bool:
    return "+avx512f" in processor()[2].split(",")


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features, _ = processor()
    return llvm.Target.from_triple(triple).create_target_machine(name, features, opt=1, jit=True)


def _object_code(functions: Iterable[str]) -> bytes:
    declarations = [f"declare {TERNARY_LOGIC}({VECTOR}, {VECTOR}, {VECTOR}, i32)"] * _has_ternary_logic()
    machine = _machine()
    module = llvm.parse_assembly("\n".join([*declarations, *functions]))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return bytes(machine.emit_object(module))


def tape_runner_code() -> bytes:
    """A loop over the rows of a tape, with a jump table over the 256 truth tables."""
    lines = [
        f"define void @program0{_PARAMETERS} {_ATTRIBUTES} {{",
        "entry: br label %test",
        "test: %row = phi i64 [%first, %entry], [%following, %write]",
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
    lines += [f"switch i32 %table.number, label %never [{cases}]", "never: unreachable"]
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


def straight_line_code(tape: Array, spans: dict[int, tuple[int, int]], first_scratch: list[int]) -> bytes:
    """A function `programN` for each span of rows. Slots from `first_scratch[N]` on need not survive it."""
    functions = []
    for number, (first, last) in spans.items():
        rows = tape[first:last].tolist()
        calls = []
        live: set[int] = set()
        for start in reversed(range(0, len(rows), GATES_PER_BLOCK)):
            block = rows[start : start + GATES_PER_BLOCK]
            name = f"@block{number}.{start}"
            body = _block(block, live, first_scratch[number])
            functions.append(f"define internal void {name}(ptr %memory) {_ATTRIBUTES} {{\n{body}\nret void }}")
            calls.append(f"call void {name}(ptr %memory)")
        body = "\n".join(reversed(calls))
        functions.append(f"define void @program{number}{_PARAMETERS} {_ATTRIBUTES} {{\n{body}\nret void }}")
    return _object_code(functions)


def _block(rows: list[list[int]], live: set[int], first_scratch: int) -> str:
    """Values stay in registers; only those that a later block reads are stored. Updates `live` backwards."""
    last_write = {row[4]: place for place, row in enumerate(rows)}
    stored = {place for slot, place in last_write.items() if slot in live or slot < first_scratch}
    live.difference_update(last_write)
    ternary_logic = _has_ternary_logic()
    lines: list[str] = []
    values = {0: "zeroinitializer"}

    def address(slot: int) -> str:
        lines.append(f"%v{len(lines)} = getelementptr {VECTOR}, ptr %memory, i64 {slot}")
        return f"ptr %v{len(lines) - 1}, align 64"

    for place, (table, *operands, result) in enumerate(rows):
        for slot in operands:
            if slot not in values:
                live.add(slot)
                source = address(slot)
                values[slot] = f"%v{len(lines)}"
                lines.append(f"{values[slot]} = load {VECTOR}, {source}")
        values[result] = emit_gate(lines, table, [values[slot] for slot in operands], ternary_logic)
        if place in stored:
            lines.append(f"store {VECTOR} {values[result]}, {address(result)}")
    return "\n".join(lines)


def link(code: bytes) -> Callable[[int], int]:
    """Gives the address of each program (0 if it has none), valid for as long as the function is held."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return lambda number: int(engine.get_function_address(f"program{number}"))
