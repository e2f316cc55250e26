"""Tells equal rows from different ones by 64-bit keys, and finds keys in the hash table that all searches share.

A table is an array of slots, whose length is a power of two. A slot holds a key and a value, which is 0 if it is free.
"""

import numpy as np

from ggp.budget import UNLIMITED, Budget
from ggp.kernels.arrays import I64_1D, I64_2D, Array
from ggp.kernels.bits import mix, shift_down
from ggp.kernels.jit import helper, kernel

KEYS_BETWEEN_CHECKS = 50_000


@kernel
def _hash_rows(rows: I64_2D, keys: I64_1D) -> None:
    for row in range(len(rows)):
        key = keys[row]
        for word in range(rows.shape[1]):
            key = mix(key + 1, rows[row, word])
        keys[row] = key


def hashes(*columns: Array) -> Array:
    """A 64-bit key for each row of the arrays side by side. Search takes equal keys for equal rows."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        _hash_rows(np.ascontiguousarray(column[:, None] if column.ndim == 1 else column, np.int64), keys)
    return keys


@helper
def slot_of(slots: Array, key: int) -> int:
    """Where the key is, or where it would go."""
    slot = shift_down(key, 1) & len(slots) - 1
    while slots[slot, 1] and slots[slot, 0] != key:
        slot = slot + 1 & len(slots) - 1
    return int(slot)


@kernel
def _enter(entries: I64_2D, slots: I64_2D) -> None:
    for entry in range(len(entries)):
        if entries[entry, 1]:
            slot = slot_of(slots, entries[entry, 0])
            slots[slot, 0], slots[slot, 1] = entries[entry, 0], entries[entry, 1]


def rehashed(entries: Array, size: int, budget: Budget = UNLIMITED) -> Array:
    """A table of that size, with the entries of another."""
    slots = np.zeros((size, 2), np.int64)
    for part in budget.slices(len(entries), KEYS_BETWEEN_CHECKS):
        _enter(entries[part], slots)
    return slots


@kernel
def _look_up(slots: I64_2D, key: int) -> int:
    return int(slots[slot_of(slots, key), 1])


@kernel
def _number(keys: I64_1D, slots: I64_2D, count: int, numbers: I64_1D, firsts: I64_1D) -> int:
    found = 0
    for item in range(len(keys)):
        slot = slot_of(slots, keys[item])
        if not slots[slot, 1]:
            firsts[found], found = item, found + 1
            slots[slot, 0], slots[slot, 1] = keys[item], count + found
        numbers[item] = slots[slot, 1] - 1
    return found


class Numbering:
    """Numbers distinct keys in order of appearance."""

    def __init__(self) -> None:
        self._count, self._slots = 0, np.zeros((1, 2), np.int64)

    def __len__(self) -> int:
        return self._count

    def find(self, key: int) -> int:
        """The key's number, or -1."""
        return _look_up(self._slots, key) - 1

    def add(self, keys: Array, budget: Budget = UNLIMITED) -> tuple[Array, Array]:
        """Each item's number, and the items that brought a new one. If time runs out, only some were added."""
        if (needed := (self._count + len(keys)) * 4 // 3) >= len(self._slots):
            self._slots = rehashed(self._slots, 1 << needed.bit_length(), budget)
        keys, before = np.ascontiguousarray(keys), self._count
        numbers, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
        for part in budget.slices(len(keys), KEYS_BETWEEN_CHECKS):
            new = firsts[self._count - before :]
            found = _number(keys[part], self._slots, self._count, numbers[part], new)
            new[:found] += part.start
            self._count += found
        return numbers, firsts[: self._count - before].copy()


def distinct(keys: Array) -> tuple[Array, Array]:
    """Each item's number among the distinct keys, and each number's first item."""
    return Numbering().add(keys)


def determines(keys: Array, values: Array) -> bool:
    """Whether items with equal keys have equal values."""
    alike, firsts = distinct(keys)
    return bool((values == values[firsts][alike]).all())
