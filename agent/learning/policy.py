"""The network's policy: from a state alone, it guesses by how many goal points each move is better than the others.

That is far cheaper than making the moves. It picks those that are worth trying where there are many, and it tells
what the other roles are likely to do where several move at once.
"""

import math
from typing import NamedTuple

import numpy as np

from agent.learning.network import SCALE, Network, add_up, list_bits
from ggp.batch import View
from ggp.kernels.arrays import BOOL_1D, F32_2D, I32_1D, I32_2D, I64_1D, I64_2D, Array
from ggp.kernels.bits import uniform
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, all_at, get, put, rectified, total

SLOPE = 0.25  # of a value against its level, in the middle of its curve; so both kinds of output have one scale
_NO_SEED = np.zeros(1, np.int64)


class Options(NamedTuple):
    """The joint moves that are tried, by state and then by the role whose move varies."""

    parents: I64_1D
    movers: I64_1D
    joint: I32_2D
    is_mixed: BOOL_1D  # [state]: several roles choose at once
    is_ranked: BOOL_1D  # [state]: it needed the policy


@helper
def run_end(options: Options, first: int, listed: int) -> int:
    """Where the options of one role in one state end."""
    last, parents, movers = first, options.parents, options.movers
    while last < listed and parents[last] == parents[first] and movers[last] == movers[first]:
        last += 1
    return last


@helper
def needs_policy(view: View, state: int, most: int, chance: int) -> bool:
    roles, choosers = view.goals.shape[1], 0
    for role in range(roles):
        count = view.starts[state * roles + role + 1] - view.starts[state * roles + role]
        choosers += (count > 1) + (count > most and role != chance)
    return choosers > 1


@helper
def fill_units(network: Network, bits: Array, count: int, units: Array) -> None:
    for block in range(len(units)):
        put(units, block, all_at(1 / SCALE) * rectified(add_up(network, block, bits, count)))


@helper
def level_of(network: Network, units: Array, head: int) -> float:
    sums = all_at(0.0)
    for block in range(len(units)):
        sums = sums + get(units, block) * get(network.outputs, block * network.outputs.shape[1] + head)
    return float(total(sums))


@helper
def guess(network: Network, units: Array, move: int) -> float:
    """As a part of the range of the goals."""
    level = 0.0
    for part in range(network.parts.shape[1]):
        level += level_of(network, units, network.parts[move, part]) if network.parts[move, part] >= 0 else 0.0
    return SLOPE * level


@kernel
def _rank(
    network: Network,
    rows: I64_2D,
    view: View,
    limits: tuple[int, int],
    noise: float,
    seed: I64_1D,
    bits: I32_1D,
    units: F32_2D,
    found: F32_2D,
) -> None:
    (most, chance), roles, moves = limits, view.goals.shape[1], view.moves
    gains, scores = found[0], found[1]
    for state in range(len(rows)):
        if needs_policy(view, state, most, chance):
            fill_units(network, bits, list_bits(rows, state, bits), units)
            for role in range(roles):
                first, last = view.starts[state * roles + role], view.starts[state * roles + role + 1]
                last = last if last - first > 1 and role != chance else first
                for place in range(first, last):
                    gain = (network.ceiling - network.floor) * guess(network, units, moves[place])
                    score = (
                        gain - noise * math.log(np.float32(1e-9) - math.log(np.float32(uniform(seed) + 1e-30)))
                        if noise
                        else gain
                    )
                    move, hole = moves[place], min(place, first + most)
                    moves[place], gains[place], scores[place] = moves[hole], gains[hole], scores[hole]
                    while hole > first and scores[hole - 1] < score:
                        moves[hole], gains[hole], scores[hole] = moves[hole - 1], gains[hole - 1], scores[hole - 1]
                        hole -= 1
                    moves[hole], gains[hole], scores[hole] = move, gain, score


def rank(
    network: Network, rows: Array, view: View, most: int, chance: int | None, noise: float = 0.0, seed: Array = _NO_SEED
) -> Array:
    """Brings each role's `most` likeliest moves to the front of its list, the best first, and gives the guesses.

    With `noise`, they are drawn as from a softmax at that temperature. States that need no policy get zeros.
    """
    found, (blocks, size, _) = np.zeros((2, len(view.moves)), np.float32), network.inputs.shape
    scratch = np.empty(size, np.int32), np.empty((blocks, UNITS), np.float32)
    _rank(network, rows, view, (most, -1 if chance is None else chance), noise, seed, *scratch, found)
    gains: Array = found[0]
    return gains
