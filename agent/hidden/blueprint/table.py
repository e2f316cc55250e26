"""A hash table of information sets, with the regrets and the average strategy of each. Threads may share one."""

from typing import Annotated, NamedTuple

import numpy as np

from ggp.budget import Budget
from ggp.kernels.arrays import F64_2D, I32_1D, I64_1D, I64_2D, Array
from ggp.kernels.bits import acquire, publish, try_lock, unlock
from ggp.kernels.jit import helper
from ggp.kernels.keys import rehashed, slot_of

# A set's first row says how often it has added to its average, how many moves it has, and how often it has learnt.
VISITS, COUNT, UPDATES = range(3)
# A row for each move follows: its mean regret, its weight in the average, its value and its present probability.
REGRET, AVERAGE, VALUE, ODDS = range(4)
ROWS, SETS = range(2)  # places in `used`
ROWS_PER_SLOT = 2
BYTES_PER_SLOT = 16 + ROWS_PER_SLOT * 36
GUARD = np.dtype([("lock", np.uint8)])
MIN_SLOTS = 1 << 14
COPIED_SLOTS_PER_SECOND = 2e6  # a cautious pace


class RegretTable(NamedTuple):
    slots: I64_2D  # a hash table, from a set's key to its first row
    rows: F64_2D  # row 0 is unused, so that 0 can mean "no set"
    moves: I32_1D  # [row]: its move, or -1 in a set's first row
    used: I64_1D
    guard: Annotated[Array, GUARD, 1]  # one record, whose lock is held while a set is added


def new_table(slots: int = MIN_SLOTS) -> RegretTable:
    """`slots` is a power of two."""
    rows = ROWS_PER_SLOT * slots
    return RegretTable(
        np.zeros((slots, 2), np.int64),
        np.zeros((rows, 4)),
        np.zeros(rows, np.int32),
        np.array([1, 0]),
        np.zeros(1, GUARD),
    )


@helper
def find(table: RegretTable, key: int) -> int:
    """The set's first row, or 0."""
    slot = slot_of(table.slots, key)
    node = int(table.slots[slot, 1])
    acquire()
    return node if table.slots[slot, 0] == key else 0  # another thread may just have taken a free slot


@helper
def add(table: RegretTable, key: int, moves: Array, first: int, count: int) -> int:
    """Adds a blank set with `count` of the moves. Gives 0 if there is no room, or if another thread is adding one."""
    if not try_lock(table.guard[0]):
        return 0
    slot, node = slot_of(table.slots, key), int(table.used[ROWS])
    if table.slots[slot, 1] or node + count >= len(table.rows) or 2 * table.used[SETS] > len(table.slots):
        node = 0
    else:
        table.rows[node, COUNT], table.moves[node], table.slots[slot, 0] = count, -1, key
        for move in range(count):
            table.moves[node + 1 + move], table.rows[node + 1 + move, ODDS] = moves[first + move], 1 / count
        table.used[ROWS] += count + 1
        table.used[SETS] += 1
        publish()
        table.slots[slot, 1] = node
    unlock(table.guard[0])
    return node


def _filled(sets: Array, rows: Array, moves: Array, slots: int) -> RegretTable:
    """With at least so many slots."""
    table = new_table(max(slots, 1 << (len(rows) // ROWS_PER_SLOT).bit_length(), 1 << (2 * len(sets)).bit_length()))
    table.rows[: len(rows)], table.moves[: len(rows)], table.used[:] = rows, moves, (len(rows), len(sets))
    return table._replace(slots=rehashed(sets, len(table.slots)))


def most_used(table: RegretTable, max_rows: int) -> tuple[Array, Array]:
    """The keys of as many sets as fit, and the places of their rows."""
    sets = table.slots[table.slots[:, 0] != 0]
    firsts = table.rows[sets[:, 1]]
    sizes = firsts[:, COUNT].astype(np.int64) + 1
    if sizes.sum() > max_rows:
        order = np.argsort(-firsts[:, VISITS] - firsts[:, UPDATES])
        kept = order[sizes[order].cumsum() <= max_rows]
        sets, sizes = sets[kept], sizes[kept]
    return sets[:, 0], np.arange(sizes.sum()) + np.repeat(sets[:, 1] - (sizes.cumsum() - sizes), sizes)


def table_of(keys: Array, rows: Array, moves: Array) -> RegretTable:
    """From sets that lie one after another."""
    sets = np.column_stack([keys, np.flatnonzero(moves < 0) + 1])
    return _filled(sets, np.vstack([np.zeros(ODDS + 1, rows.dtype), rows]), np.append(0, moves), MIN_SLOTS)


def pruned(table: RegretTable, max_rows: int) -> RegretTable:
    keys, places = most_used(table, max_rows)
    return table_of(keys, table.rows[places], table.moves[places])


def with_room(table: RegretTable, memory: int, budget: Budget) -> RegretTable:
    """A larger copy if it is half full, and both fit in the memory. Tables start small, so that they stay in cache."""
    rows, slots = table.used[ROWS], len(table.slots)
    is_roomy = 2 * rows < len(table.rows) and 4 * table.used[SETS] < slots
    if is_roomy or 3 * slots * BYTES_PER_SLOT > memory or slots > COPIED_SLOTS_PER_SECOND * budget.seconds_left():
        return table
    return _filled(table.slots[table.slots[:, 0] != 0], table.rows[:rows], table.moves[:rows], 2 * slots)
