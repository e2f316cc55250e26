"""LLVM IR text for three-input gates on all lanes. LLVM splits the vectors to fit any processor."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ggp.reasoner.circuit.graph import A, B, C, evaluate
from ggp.reasoner.circuit.layout import WORDS

VECTOR = f"<{WORDS} x i64>"
_ONES = f"<{', '.join(['i64 -1'] * WORDS)}>"
TERNARY_LOGIC = f"{VECTOR} @llvm.x86.avx512.pternlog.q.512"


@cache
def formulas() -> dict[int, tuple[Any, ...]]:
    """A shortest formula for each truth table: an operand, a constant, or an operation on two tables."""
    found: dict[int, tuple[Any, ...]] = {0: ("constant", "zeroinitializer"), 0xFF: ("constant", _ONES)}
    found.update({table: ("operand", place) for place, table in enumerate((A, B, C))})
    by_size = [list(found)]
    while len(found) < 256:
        known = len(found)
        for lefts, rights in zip(by_size, reversed(by_size), strict=True):
            for a in lefts:
                for b in rights:
                    for name, table in (("and", a & b), ("or", a | b), ("xor", a ^ b), ("but", a & ~b)):
                        found.setdefault(table, (name, a, b))
        by_size.append(list(found)[known:])
    return found


def emit_gate(lines: list[str], table: int, operands: Sequence[str], ternary_logic: bool) -> str:
    """Appends the instructions for a gate, and returns the name of its value."""
    name, *parts = formulas()[table]
    if name == "constant":
        return str(parts[0])
    if name == "operand":
        return operands[int(parts[0])]
    if ternary_logic and not {A, B, C}.issuperset(parts):
        # An unread operand repeats a read one, so that it ties up no register.
        read = [value for value in operands if value != "zeroinitializer"] or operands
        values = ", ".join(f"{VECTOR} {value if value in read else read[0]}" for value in operands)
        instruction = f"call {TERNARY_LOGIC}({values}, i32 {evaluate(table, C, B, A)})"
    else:
        left, right = (emit_gate(lines, part, operands, False) for part in parts)
        if name == "but":
            lines.append(f"%v{len(lines)} = xor {VECTOR} {right}, {_ONES}")
            name, right = "and", f"%v{len(lines) - 1}"
        instruction = f"{name} {VECTOR} {left}, {right}"
    lines.append(f"%v{len(lines)} = {instruction}")
    return f"%v{len(lines) - 1}"
