"""Tells equal rows from different ones by 64-bit keys."""

import numpy as np

from ggp.budget import UNLIMITED, Budget
from ggp.kernels.arrays import Array
from ggp.kernels.bits import mix
from ggp.kernels.jit import helper, kernel

KEYS_BETWEEN_CHECKS = 50_000


@kernel
def _hash_rows(rows: Array, keys: Array) -> None:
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
def _slot(table: Array, known: Array, key: int) -> int:
    """Where the key's number is in the table, or where it would go."""
    slot = mix(key, 0) & len(table) - 1
    while table[slot] and known[table[slot] - 1] != key:
        slot = slot + 1 & len(table) - 1
    return slot


@kernel
def _look_up(table: Array, known: Array, key: int) -> int:
    return int(table[_slot(table, known, key)]) - 1


@kernel
def _number(keys: Array, table: Array, known: Array, count: int, numbers: Array, firsts: Array) -> int:
    found = 0
    for item in range(len(keys)):
        slot = _slot(table, known, keys[item])
        if not table[slot]:
            known[count + found], firsts[found] = keys[item], item
            found += 1
            table[slot] = count + found
        numbers[item] = table[slot] - 1
    return found


class Numbering:
    """Numbers distinct keys in order of appearance."""

    def __init__(self) -> None:
        self._count = 0
        self._known = np.empty(0, np.int64)
        self._table = np.zeros(1, np.int32)

    def __len__(self) -> int:
        return self._count

    def find(self, key: int) -> int:
        """The key's number, or -1."""
        return _look_up(self._table, self._known, key)

    def add(self, keys: Array, budget: Budget = UNLIMITED) -> tuple[Array, Array]:
        """Each item's number, and the items that brought a new one. If time runs out, only some were added."""
        if self._count + len(keys) > len(self._known):
            self._grow(2 * self._count + len(keys), budget)
        keys, before = np.ascontiguousarray(keys), self._count
        numbers, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
        for part in budget.slices(len(keys), KEYS_BETWEEN_CHECKS):
            new = firsts[self._count - before :]
            found = _number(keys[part], self._table, self._known, self._count, numbers[part], new)
            new[:found] += part.start
            self._count += found
        return numbers, firsts[: self._count - before].copy()

    def _grow(self, size: int, budget: Budget) -> None:
        larger = Numbering()
        larger._known, larger._table = np.empty(size, np.int64), np.zeros(1 << (size * 3 // 2).bit_length(), np.int32)
        if self._count:
            larger.add(self._known[: self._count], budget)
        self._known, self._table = larger._known, larger._table


def distinct(keys: Array) -> tuple[Array, Array]:
    """Each item's number among the distinct keys, and each number's first item."""
    return Numbering().add(keys)
