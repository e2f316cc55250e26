"""Turns the rows of a tape into instructions on vector registers.

All later uses of a value are known, so the register that is given up is the one needed last (Belady's rule).
LLVM would take seconds for a large circuit, and sees only a few gates at a time.
"""

from typing import NamedTuple

import numpy as np

from ggp.kernels.arrays import I32_1D, I32_2D, Array
from ggp.kernels.sweeps import Sweep
from ggp.reasoner.circuit.graph import A, B, C
from ggp.reasoner.native.gates import BUT, ONES, RESTRICTED, as_two_input_gates

# The columns of an instruction. The second operand is a slot, or a register if the slot is NONE.
# A gate's operation is its truth table over the second operand, the first and the target, or one of `gates.OPERATIONS`.
KIND, TARGET, FIRST, SECOND, SLOT, OPERATION = range(6)
MOVE, STORE, GATE = range(3)  # kinds; MOVE copies the second operand to the target, and STORE the target to the slot
NONE, NEVER = -1, 1 << 30
SOON = 6  # rows; a value that is needed again within so many is worth a copy


class RegisterFile(NamedTuple):
    size: int  # with two-input gates, the register after these holds all ones
    has_ternary_logic: bool  # a gate has three inputs, and overwrites one of them
    reads_memory: bool  # a gate's second operand may be a slot


def instructions(job: int, rows: Array, first_scratch: int, file: RegisterFile) -> Array:
    """Only the slots before `first_scratch` are sure to be written."""
    slots = max(int(rows[:, 1:].max(initial=0)) + 1, first_scratch)
    rows = rows.copy()
    rows[:, 0] = RESTRICTED[rows[:, 0], (rows[:, 1:4] == 0) @ (1, 2, 4)]
    if not file.has_ternary_logic:
        rows = as_two_input_gates(rows, slots)
    slots = max(slots, int(rows[:, 1:].max(initial=0)) + 1)
    uses, out = np.empty_like(rows), np.empty((7 * len(rows), 6), np.int32)
    _next_uses(job, rows, np.full(slots + 1, NEVER, np.int32), uses)
    homes = np.full(slots + 1, NONE, np.int32)
    homes[ONES] = file.size
    state = np.array([[NONE], [NEVER], [0]], np.int32).repeat(file.size + 1, axis=1)
    return out[: _allocate(job, rows, uses, first_scratch, *file, homes, state, np.zeros(6, np.int32), out)]


@Sweep
def _next_uses(rows: I32_2D, upcoming: I32_1D, uses: I32_2D) -> None:
    """For each operand and result, the next row that reads its value."""
    for row in range(len(rows) - 1, -1, -1):
        uses[row, 4], upcoming[rows[row, 4]] = upcoming[rows[row, 4]], NEVER
        for column in range(1, 4):
            uses[row, column] = upcoming[rows[row, column]]
        for column in range(1, 4):
            upcoming[rows[row, column]] = row


_HOLDS, _NEEDED, _UNSAVED = range(3)  # of a register: its slot, the row that reads it next, and whether memory lacks it


@Sweep
def _allocate(
    rows: I32_2D,
    uses: I32_2D,
    first_scratch: int,
    size: int,
    has_ternary_logic: bool,
    reads_memory: bool,
    homes: I32_1D,
    state: I32_2D,
    held: I32_1D,
    out: I32_2D,
) -> int:
    """`homes` gives each slot's register. `held[column]` is the register of the present row's operand or result."""
    count = turn = 0
    for row in range(len(rows)):
        table = rows[row, 0]
        in_memory = 0  # the column of the operand that is read straight from its slot
        for column in range(2 if table == BUT and not has_ternary_logic else 1, 4 if reads_memory else 0):
            slot = rows[row, column]
            if slot and homes[slot] == NONE and (not in_memory or uses[row, column] > uses[row, in_memory]):
                in_memory = column
        overwritten = 0  # the column of the operand whose register takes the result
        for column in range(1, 5):
            slot = rows[row, column]
            held[column] = NONE if column in (in_memory, 4) or not slot else homes[slot]
            if column == 4:
                is_full = has_ternary_logic and rows[row, 1] != 0 and rows[row, 2] != 0 and rows[row, 3] != 0
                latest = row + SOON if is_full else NEVER - 1
                for other in range(1, 4):
                    needed = uses[row, other]
                    if (
                        0 <= held[other] < size
                        and needed > latest
                        and (needed == NEVER or not state[_UNSAVED, held[other]])
                    ):
                        overwritten, latest, held[4] = other, needed, held[other]
            if held[column] != NONE or column == in_memory or not slot:
                continue
            register = turn
            for step in range(size):  # in turn, so that no instruction waits for the one before
                other = (turn + step) % size
                register = other if state[_NEEDED, other] > state[_NEEDED, register] else register
                if state[_NEEDED, register] == NEVER:
                    break
            if state[_HOLDS, register] != NONE:
                homes[state[_HOLDS, register]] = NONE
                if state[_UNSAVED, register]:
                    out[count, KIND], out[count, TARGET], out[count, SLOT] = STORE, register, state[_HOLDS, register]
                    count += 1
            held[column], turn = register, (register + 1) % size
            state[_HOLDS, register], state[_NEEDED, register], state[_UNSAVED, register] = NONE, row, 0
            if column < 4:
                homes[slot], state[_HOLDS, register] = register, slot
                out[count, KIND], out[count, TARGET], out[count, SLOT] = MOVE, register, slot
                count += 1
            elif has_ternary_logic and rows[row, 1] != 0 and rows[row, 2] != 0 and rows[row, 3] != 0:
                overwritten = 2 if in_memory == 1 else 1
                out[count, KIND], out[count, TARGET] = MOVE, register
                out[count, SECOND], out[count, SLOT] = held[overwritten], NONE
                count += 1
        target, first, second = held[4], 0, in_memory
        if has_ternary_logic:
            for column in range(1, 4):
                if rows[row, column] and column not in (overwritten, second):
                    first, second = (column, second) if second else (first, column)
            permuted = 0
            for case in range(8):
                index = 0
                for column in range(1, 4):
                    inputs = A if column == second else B if column == first else C if column == overwritten else 0
                    index |= (inputs >> case & 1) << column - 1
                permuted |= (table >> index & 1) << case
            table = permuted
        else:
            first, second = (2, 1) if in_memory == 1 else (1, 2)
        out[count, KIND], out[count, TARGET], out[count, OPERATION] = GATE, target, table
        out[count, FIRST] = held[first] if first else target
        out[count, SECOND] = held[second] if second else target
        out[count, SLOT] = rows[row, in_memory] if in_memory else NONE
        count += 1
        for column in range(1, 4):
            register = held[column]
            if 0 <= register < size:
                state[_NEEDED, register] = uses[row, column]
                if uses[row, column] == NEVER or register == target:
                    homes[rows[row, column]] = state[_HOLDS, register] = NONE
        result = rows[row, 4]
        state[_NEEDED, target], state[_UNSAVED, target] = uses[row, 4], result >= first_scratch
        if uses[row, 4] != NEVER:
            homes[result], state[_HOLDS, target] = target, result
        if result < first_scratch:
            out[count, KIND], out[count, TARGET], out[count, SLOT] = STORE, target, result
            count += 1
    return count
