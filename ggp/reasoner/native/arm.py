"""Encodes instructions for 64-bit ARM, as a function that takes the memory in x0. See Arm's A64 reference."""

import numpy as np

from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.layout import SLOT_BYTES
from ggp.reasoner.native.registers import GATE, STORE

_VECTORS = np.array([*range(8), *range(16, 32)])  # a function must preserve the others
_BASES = 15  # x1 to x15 point to pages of memory
_PAGE_BITS = 16  # a load reaches 64 KB from its base
_OPERATIONS = np.array([0x4E201C00, 0x4EA01C00, 0x6E201C00, 0x4E601C00])  # and, orr, eor, bic
_LOAD, _STORE, _SET_PAGE, _ADD = 0x3DC00000, 0x3D800000, 0xD2A00000, 0x8B000000  # ldr, str, movz with lsl 16, add
_ONES_IN_LAST_REGISTER, _RETURN = 0x6F07E7FF, 0xD65F03C0


def neon(instructions: Array) -> bytes:
    kind, target, first, second, slot, operation = instructions.T.astype(np.int64)
    is_gate = kind == GATE
    page, offset = np.divmod(slot * SLOT_BYTES, 1 << _PAGE_BITS)
    base = 1 + page % _BASES
    is_new_page = np.zeros(len(kind), np.bool_)
    for register in range(1, _BASES + 1):
        users = np.flatnonzero(~is_gate & (base == register))
        is_new_page[users] = np.diff(page[users], prepend=-1) != 0
    gates = _OPERATIONS[operation & 3] | _VECTORS[first * is_gate] << 16 | _VECTORS[second * is_gate] << 5
    transfers = np.where(kind == STORE, _STORE, _LOAD) | offset // 16 << 10 | base << 5
    words = np.column_stack(
        [_SET_PAGE | page << 5 | base, _ADD | base << 16 | base, np.where(is_gate, gates, transfers) | _VECTORS[target]]
    )
    present = np.column_stack([is_new_page, is_new_page, np.ones(len(kind), np.bool_)])
    return np.concatenate([[_ONES_IN_LAST_REGISTER], words[present], [_RETURN]]).astype("<u4").tobytes()
