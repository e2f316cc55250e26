"""Three-input gates in terms of simpler ones: as rows of a tape, and as LLVM IR text for any processor."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.graph import A, B, C, evaluate
from ggp.reasoner.circuit.layout import WORDS

VECTOR = f"<{WORDS} x i64>"
_ONES = f"<{', '.join(['i64 -1'] * WORDS)}>"
TERNARY_LOGIC = f"{VECTOR} @llvm.x86.avx512.pternlog.q.512"
OPERATIONS = "and", "or", "xor", "but"
BUT = OPERATIONS.index("but")  # in a row of a tape: the second operand, but not the first
ONES = -1  # as a slot
_ROWS = np.arange(8)
# [table, mask]: the table that ignores the operands in the mask, and takes them to be false.
RESTRICTED = ((np.arange(256)[:, None, None] >> (~_ROWS[:, None] & _ROWS) & 1) << _ROWS).sum(axis=2)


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
    # An adder's sum and its carry, whichever operand is inverted, are made to start with the same step.
    odd = A ^ B
    found[odd ^ C] = "xor", odd, C
    for first, second in ((A & B, odd & C), (A & B, odd & ~C), (A & ~B, C & ~odd), (B & ~A, C & ~odd)):
        found[first | second] = "or", first, second
    return found


# In a template, a gate's operands and result are numbered as the columns of a row. These follow them.
_UNUSED, _ALL_ONES, _TEMPORARY = 5, 6, 7
_MAX_STEPS = 6


@cache
def _templates() -> Array:
    """[table, step]: an operation, its operands and its result. After the last step come zeros."""

    def steps_to(table: int, steps: list[list[int]]) -> int:
        name, *parts = formulas()[table]
        if name in OPERATIONS:
            left, right = (steps_to(part, steps) for part in reversed(parts))
            steps.append([OPERATIONS.index(name), left, right, _UNUSED, _TEMPORARY + len(steps)])
            return steps[-1][4]
        return 1 + int(parts[0]) if name == "operand" else _ALL_ONES

    templates = np.zeros((256, _MAX_STEPS, 5), np.int32)
    for table in range(256):
        steps: list[list[int]] = []
        last = steps_to(table, steps)
        steps = steps or [[OPERATIONS.index("and" if table else "xor"), _ALL_ONES, last, _UNUSED, 0]]
        steps[-1][4] = 4
        templates[table, : len(steps)] = steps
    return templates


def as_two_input_gates(rows: Array, first_free: int) -> Array:
    """Rows with the number of an operation in place of a table. They use a few slots from `first_free` on."""
    templates = _templates()
    owners, places = np.nonzero((templates[:, :, 4] != 0)[rows[:, 0]])
    steps: Array = templates[rows[owners, 0], places]
    further = np.array([0, ONES, *range(first_free, first_free + _MAX_STEPS)], np.int32)
    slots = np.column_stack([rows, np.broadcast_to(further, (len(rows), len(further)))])
    steps[:, 1:] = slots[owners[:, None], steps[:, 1:]]
    # A first step is left out if the row before had the same, and so has left its result behind.
    firsts = np.flatnonzero(places == 0)
    now, before = steps[firsts[1:]], steps[firsts[:-1]]
    is_repeated = (now == before).all(axis=1) & (now[:, 4] == first_free) & (now[:, 1:3] != rows[:-1, 4:]).all(axis=1)
    return np.delete(steps, firsts[1:][is_repeated], axis=0)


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
