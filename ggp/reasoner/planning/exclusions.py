"""Finds the pairs of inputs that no solution of a formula has, by working it out with the other inputs unknown."""

from collections.abc import Generator

import numpy as np

from ggp.budget import Budget
from ggp.errors import TooLargeError
from ggp.kernels.arrays import BOOL_1D, I32_2D, I64_2D, Array
from ggp.kernels.jit import kernel
from ggp.reasoner.planning.formula import TABLE, Cone

WORDS_PER_WORK = 5_000


@kernel
def _spread(gates: I32_2D, may_be: I64_2D, is_changed: BOOL_1D, room: I64_2D) -> None:
    """`may_be[2 * node + value]` has a bit for each case in which the node can have that value."""
    for node in range(len(gates)):
        first, second, third, table = gates[node, 0], gates[node, 1], gates[node, 2], gates[node, TABLE]
        if is_changed[first] or is_changed[second] or is_changed[third]:
            changes = 0
            for word in range(may_be.shape[1]):
                a0, a1 = may_be[2 * first, word], may_be[2 * first + 1, word]
                b0, b1 = may_be[2 * second, word], may_be[2 * second + 1, word]
                c0, c1 = may_be[2 * third, word], may_be[2 * third + 1, word]
                true = false = 0
                for row in range(8):
                    cases = (a1 if row & 1 else a0) & (b1 if row & 2 else b0) & (c1 if row & 4 else c0)
                    true, false = true | cases & -(table >> row & 1), false | cases & (table >> row & 1) - 1
                changes |= may_be[2 * node, word] ^ false | may_be[2 * node + 1, word] ^ true
                room[0, word], room[1, word] = false, true
            for word in range(may_be.shape[1] if changes else 0):
                may_be[2 * node, word], may_be[2 * node + 1, word] = room[0, word], room[1, word]
            is_changed[node] = changes != 0


def _packed(flags: Array) -> Array:
    return np.packbits(np.pad(flags, ((0, 0), (0, -flags.shape[1] % 64))), axis=1).view(np.int64)


def exclusions(cone: Cone, known: Array, memory: int, budget: Budget) -> Generator[float, None, Array]:
    """bool [input, input], given the pairs that are known already. An input that is never true excludes itself."""
    count, found = len(known), known.copy()
    allowed, others = _packed(~known), _packed(~np.eye(count, dtype=np.bool_))
    if 16 * len(cone.gates) * allowed.shape[1] > memory:
        raise TooLargeError
    may_be, is_changed = np.full((2 * len(cone.gates), allowed.shape[1]), -1), np.zeros(len(cone.gates), np.bool_)
    may_be[1] = 0
    for one in range(count):  # each other input is a case
        yield 0.0
        budget.spend(1 + may_be.size // WORDS_PER_WORK)
        given = np.stack([others, allowed], axis=1)
        given[one, 0] = given[known[one], 1] = 0
        rows = 2 * cone.inputs[:, None] + np.arange(2)
        is_changed[:] = False
        is_changed[cone.inputs], may_be[rows] = (may_be[rows] != given).any(axis=(1, 2)), given
        _spread(cone.gates, may_be, is_changed, np.empty_like(may_be[:2]))
        possible = np.bitwise_and.reduce(may_be[cone.required ^ 1])
        found[one] |= np.unpackbits(possible.view(np.uint8))[:count] == 0
    return found
