"""A network with one hidden layer, from the facts and features of a state to each role's expected goal.

A successor differs from its parent in a few of these, so its hidden layer is the parent's plus a few rows of weights
(as in Nasu's NNUE). Each phase of the game has an output layer of its own.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ggp.batch import Batch
from ggp.kernels.arrays import Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, all_at, get, total, where_positive, with_first


class Network(NamedTuple):
    inputs: Array  # [bit of a row, unit]; the last row is the bias
    outputs: Array  # [phase * roles + role, unit]; unit 0 is held at one, as the bias
    phase_mask: int  # picks the phase out of a row's first word
    floor: float  # the goals that the outputs 0 and 1 stand for
    ceiling: float


def aligned(values: Array) -> Array:
    """A float32 copy that starts on a cache line, so that no vector is read across two."""
    block = np.empty(values.size + 16, np.float32)
    copy = block[-block.ctypes.data // 4 % 16 :][: values.size].reshape(values.shape)
    copy[...] = values
    return copy


def new_network(start: Batch) -> Network:
    layout, goals, rng = start.layout, start.goal_analysis, start.rng
    inputs = aligned(rng.normal(0, 0.05, (64 * layout.words + 1, UNITS)))
    outputs = aligned(np.tile(rng.normal(0, 0.05, (len(start.sheet.roles), UNITS)), (layout.phases, 1)))
    ceiling = max(float(goals.ceilings[0].max()), goals.floor + 1)
    return Network(inputs, outputs, (1 << layout.phase_bits) - 1, float(goals.floor), ceiling)


@helper
def add_up(network: Network, rows: Array, row: int) -> Any:
    """The hidden layer of a state, before its units are cut off at zero."""
    sums = get(network.inputs, len(network.inputs) - 1)
    for word in range(rows.shape[1]):
        bits = rows[row, word]
        while bits:
            sums = sums + get(network.inputs, 64 * word + lowest_bit(bits))
            bits &= bits - 1
    return sums


@helper
def activated(sums: Any) -> Any:
    return with_first(where_positive(sums, sums), 1.0)


@helper
def output(network: Network, units: Any, head: int) -> float:
    """From 0 to 1. This curve is shaped like the logistic one, and needs no exponential."""
    level = total(units * get(network.outputs, head))
    return float(0.5 + 0.5 * level / math.sqrt(np.float32(4) + level * level))


@kernel
def _evaluate(network: Network, before: Array, parents: Array, rows: Array, values: Array) -> None:
    base, roles, current = all_at(0.0), values.shape[1], -1
    for row in range(len(rows)):
        if parents[row] != current:
            current = parents[row]
            base = add_up(network, before, current)
        sums = base
        for word in range(rows.shape[1]):
            bits = rows[row, word] ^ before[current, word]
            while bits:
                bit = lowest_bit(bits)
                bits &= bits - 1
                sums = sums + all_at(2 * (rows[row, word] >> bit & 1) - 1) * get(network.inputs, 64 * word + bit)
        for role in range(roles):
            share = output(network, activated(sums), (rows[row, 0] & network.phase_mask) * roles + role)
            values[row, role] = network.floor + share * (network.ceiling - network.floor)


def successor_values(network: Network, before: Array, parents: Array, rows: Array, roles: int) -> Array:
    """[row, role]: the expected goals, where each row follows `before[parents[row]]`."""
    values = np.empty((len(rows), roles))
    _evaluate(network, before, parents, rows, values)
    return values
