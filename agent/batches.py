"""Operations on batches of states that every kind of search shares."""

import numpy as np

from ggp.arrays import Array
from ggp.bits import mix
from ggp.jit import kernel
from ggp.reasoner.model import Model, View

STEPS_PER_SECOND = {True: 3e7, False: 3e4}  # hopeful paces on the lanes and off them, for planning


def pace(model: Model) -> float:
    return STEPS_PER_SECOND[model.on_lanes] / max(1.0, model.words / 4)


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


@kernel
def _number(keys: Array, table: Array, known: Array, count: int, numbers: Array, firsts: Array) -> int:
    mask = len(table) - 1
    found = 0
    for item in range(len(keys)):
        slot = mix(keys[item], 0) & mask
        while table[slot] and known[table[slot] - 1] != keys[item]:
            slot = (slot + 1) & mask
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

    def keys(self) -> Array:
        return self._known[: self._count]

    def add(self, keys: Array) -> tuple[Array, Array]:
        """Each item's number, and the items that brought a new one."""
        if self._count + len(keys) > len(self._known):
            old, self._count = self.keys(), 0
            self._known = np.empty(2 * len(old) + len(keys), np.int64)
            self._table = np.zeros(1 << (len(self._known) * 3 // 2).bit_length(), np.int32)
            if len(old):
                self.add(old)
        numbers, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
        found = _number(np.ascontiguousarray(keys), self._table, self._known, self._count, numbers, firsts)
        self._count += found
        return numbers, firsts[:found].copy()


def distinct(keys: Array) -> tuple[Array, Array]:
    """Each item's number among the distinct keys, and each number's first item."""
    return Numbering().add(keys)


@kernel
def _fill_joint(starts: Array, moves: Array, sizes: Array, parents: Array, joint: Array) -> None:
    roles = joint.shape[1]
    item = 0
    for state in range(len(sizes)):
        for number in range(sizes[state]):
            parents[item] = state
            for role in range(roles - 1, -1, -1):
                first = starts[state * roles + role]
                count = starts[state * roles + role + 1] - first
                if count == 1:
                    joint[item, role] = moves[first]
                else:
                    joint[item, role] = moves[first + number % count]
                    number //= count
            item += 1


def joint_counts(view: View) -> Array:
    """[state]: the number of joint moves, as a float, since it can be astronomic."""
    counts = view.counts()
    sizes: Array = counts[:, 0].astype(np.float64)
    for role in range(1, counts.shape[1]):
        sizes *= counts[:, role]
    return sizes


def joint_moves(view: View, sizes: Array) -> tuple[Array, Array]:
    """The first `sizes[state]` joint moves of each state, with the last role's move changing fastest."""
    sizes = sizes.astype(np.int64)
    parents = np.empty(int(sizes.sum()), np.int64)
    joint = np.empty((len(parents), view.goals.shape[1]), np.int32)
    _fill_joint(view.starts, view.moves, sizes, parents, joint)
    return parents, joint


def random_joint_moves(view: View, parents: Array, rng: np.random.Generator) -> Array:
    """One for each parent, all of whose roles must have a move."""
    firsts = view.starts[:-1].reshape(view.goals.shape)[parents]
    joint: Array = view.moves[firsts + (rng.random(firsts.shape) * view.counts()[parents]).astype(np.int64)]
    return joint


def owners(view: View) -> Array:
    """For each listed move, `state * roles + role`."""
    return np.repeat(np.arange(len(view.starts) - 1), np.diff(view.starts))


def restricted(view: View, allowed: dict[int, Array]) -> View:
    """The view in which some roles keep only the given moves."""
    owner = owners(view)
    moves = view.moves
    kept = np.ones(len(owner), np.bool_)
    for role, numbers in allowed.items():
        kept &= (owner % view.goals.shape[1] != role) | np.isin(moves, numbers)
    starts = np.concatenate([[0], np.cumsum(kept)])[view.starts]
    return View(view.ended, view.goals, starts, moves[kept])


def drawn(probabilities: Array, rng: np.random.Generator) -> int:
    """A place, with the given odds."""
    weights = probabilities.astype(np.float64)
    return int(rng.choice(len(weights), p=weights / weights.sum()))
