"""Encodes instructions for x86-64, as a function that takes the memory in rdi. See Intel's manual, volume 2."""

import numpy as np

from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.layout import SLOT_BYTES
from ggp.reasoner.native.gates import BUT
from ggp.reasoner.native.registers import GATE, KIND, NONE, SLOT, STORE, TARGET

_MEMORY = 7  # rdi
_BASES = 0, 1, 2, 6, 8, 9, 10, 11  # the other registers that a function need not preserve
_PAGE = 256  # the slots that one byte of displacement reaches around a base
_LONG = 40_000  # instructions; such code outgrows the caches, and the processor does not fetch ahead by itself
_PREFETCH = bytes.fromhex("0f1815 00180000")  # prefetcht1 of the code 6 KB ahead, once in each line of the cache
_RETURN = bytes.fromhex("c5f877 c3")  # vzeroupper; ret
_ONES_IN_LAST_REGISTER = bytes.fromhex("c4410457ff c44104c2ff0f")  # vxorps and vcmptrueps on ymm15
_STRETCH, _LONG_STRETCH = 1_000, 350  # instructions; while one is run again, the next of long code is fetched
_SAVED, _SAVED_AT = 15, 6  # between stretches, so many registers of each half wait on the stack, where rsi points
_MAKE_ROOM = bytes.fromhex("4881ec00040000 488d74243f 4883e6c0")  # sub rsp, 1024; lea rsi, [rsp+63]; and rsi, -64
_FREE_ROOM = bytes.fromhex("4881c400040000")  # add rsp, 1024
_OTHER_HALF = bytes.fromhex("4883f720 4883f620 40f6c620 0f85")  # xor rdi, 32; xor rsi, 32; test sil, 32; jnz
_AVX_OPERATIONS = np.array([0x54, 0x56, 0x57, 0x55], np.int32)  # vandps, vorps, vxorps, vandnps


def _joined(*fields: tuple[Array | int, Array | bool]) -> tuple[bytes, Array]:
    """Each field is a byte for each instruction, and whether the instruction has it. Also gives where each ends."""
    count = max(np.size(value) for value, _ in fields)
    if count > _LONG:
        lines = np.cumsum(sum(is_present * 1 for _, is_present in fields)) // (64 - len(_PREFETCH))
        is_first = np.diff(lines, prepend=0) > 0
        fields += tuple((byte, is_first) for byte in _PREFETCH)
    values, present = np.empty((len(fields), count), np.uint8), np.empty((len(fields), count), np.bool_)
    for place, (value, is_present) in enumerate(fields):
        values[place], present[place] = value & 0xFF, is_present
    return values.T[present.T].tobytes(), present.sum(axis=0).cumsum()


def avx512(instructions: Array) -> bytes:
    """Code is fetched more slowly than it runs, so the busiest pages of memory get a base, which saves three bytes."""
    kind, target, first, second, slot, table = np.ascontiguousarray(instructions.T)
    is_gate, in_memory = kind == GATE, slot != NONE
    visits = np.bincount(instructions[in_memory, SLOT] // _PAGE, minlength=1)
    bases, code = np.full(len(visits), _MEMORY, np.int32), b""
    for base, page in zip(_BASES, np.argsort(-visits, kind="stable").tolist(), strict=False):
        if visits[page] > 2:
            bases[page], middle = base, (page * _PAGE + _PAGE // 2) * SLOT_BYTES
            code += bytes([0x48 | base >> 3 << 2, 0x8D, 0x80 | (base & 7) << 3 | _MEMORY])  # lea
            code += middle.to_bytes(4, "little")
    operand = np.where(in_memory, bases[slot // _PAGE], second)
    is_far, first = in_memory & (operand == _MEMORY), first * is_gate
    offset = np.where(is_far, slot * SLOT_BYTES, slot % _PAGE - _PAGE // 2)
    high_bits = (target & 8) << 4 | (operand & 16) << 2 | (operand & 8) << 2 | target & 16
    body, _ = _joined(
        (0x62, True),
        (high_bits ^ 0xF1 | is_gate << 1, True),
        ((first & 15) << 3 ^ 0xFD, True),
        ((first & 16) >> 1 ^ 0x48, True),
        (np.array([0x6F, 0x7F, 0x25])[kind], True),  # vmovdqa64 in both directions, and vpternlogq
        (np.where(in_memory, 0x40 << is_far, 0xC0) | (target & 7) << 3 | operand & 7, True),
        (offset, in_memory),
        *((offset >> shift, is_far) for shift in (8, 16, 24)),
        (table, is_gate),
    )
    return code + body + _RETURN


def avx(instructions: Array) -> bytes:
    """A register holds half a slot. Each stretch of code runs for both halves, while the caches still hold it."""
    code, ends = _avx_code(instructions)
    stretch = _LONG_STRETCH if len(ends) > _LONG else _STRETCH
    cuts = ends[stretch - 1 : -stretch // 2 : stretch].tolist()
    registers = np.zeros((_SAVED, 6), np.int32)
    registers[:, TARGET] = registers[:, SLOT] = range(_SAVED)
    load, _ = _avx_code(registers, _SAVED_AT)
    registers[:, KIND] = STORE
    save, _ = _avx_code(registers, _SAVED_AT)
    loops: list[bytes] = []
    for first, last in zip([0, *cuts], [*cuts, len(code)], strict=True):
        body = load * (first > 0) + code[first:last] + save * (last < len(code)) + _OTHER_HALF
        loops += body, (-len(body) - 4).to_bytes(4, "little", signed=True)
    return _ONES_IN_LAST_REGISTER + _MAKE_ROOM + b"".join(loops) + _FREE_ROOM + _RETURN


def _avx_code(instructions: Array, base: int = _MEMORY) -> tuple[bytes, Array]:
    """And where each instruction ends."""
    kind, target, first, second, slot, operation = np.ascontiguousarray(instructions.T)
    is_gate, in_memory = kind == GATE, slot != NONE
    is_swapped = is_gate & ~in_memory & (second > 7) & (operation != BUT)  # a low second register saves a byte
    first, second = np.where(is_swapped, second, first), np.where(is_swapped, first, second)
    operand = np.where(in_memory, base, second)
    is_long, last = operand > 7, first * is_gate << 3 ^ 0x7C
    return _joined(
        (0xC5 - is_long, True),
        (np.where(is_long, 0x41, last) | (target & 8) << 4 ^ 0x80, True),
        (last, is_long),
        (np.where(is_gate, _AVX_OPERATIONS[operation & 3], 0x28 + kind), True),  # or vmovaps, in either direction
        (np.where(in_memory, 0x80, 0xC0) | (target & 7) << 3 | operand & 7, True),
        *((slot * SLOT_BYTES >> shift, in_memory) for shift in (0, 8, 16, 24)),
    )
