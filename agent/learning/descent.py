"""Fits the network to examples, by Adam (Kingma and Ba, 2015).

Facts that are alike share a part of their weights, so what is learnt of one piece on one square holds at once for
that piece on every square. The shared parts are never stored: each step is added to the facts' own weights.
"""

from collections import defaultdict
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from agent.learning.network import Network, activated, add_up, aligned, output
from ggp.batch import Batch
from ggp.gdl.terms import arguments, signature
from ggp.kernels.arrays import Array
from ggp.kernels.bits import lowest_bit, uniform
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, all_at, get, put, roots, where_positive, with_first

MAX_ARGUMENTS = 5  # of a fact that shares weights


class Families(NamedTuple):
    starts: Array  # [family]: where its bits start in `bits`
    bits: Array


class Optimiser(NamedTuple):
    """One thread's. Its rows are the network's inputs, then its outputs, and then the families."""

    gradients: Array
    means: Array
    squares: Array
    seed: Array


def families_of(start: Batch) -> Families:
    """Features of one kind whose facts have one name, and those among them that agree in one or two arguments."""
    groups, layout = defaultdict(list), start.layout
    for bit, (kind, facts) in layout.features.items():
        parts = list(enumerate(arguments(facts[0]))) if len(facts) == 1 else []
        for size in range(0 if kind else 1, max(1, min(3, len(parts))) if len(parts) <= MAX_ARGUMENTS else 1):
            for kept in combinations(parts, size):
                groups[kind, signature(facts[0]), kept].append(bit)
    shared = [bits for bits in dict.fromkeys(map(tuple, groups.values())) if len(bits) > 2]
    return Families(np.cumsum([0, *map(len, shared)]), np.array([bit for bits in shared for bit in bits], np.int64))


def new_optimiser(network: Network, families: Families, rng: np.random.Generator) -> Optimiser:
    rows = len(network.inputs) + len(network.outputs) + len(families.starts) - 1
    gradients, means, squares = aligned(np.zeros((3, rows, UNITS)))
    return Optimiser(gradients, means, squares, rng.integers(1 << 62, size=1))


@helper
def _add_gradient(network: Network, gradients: Array, rows: Array, targets: Array, row: int) -> None:
    roles, first_output = targets.shape[1], len(network.inputs)
    units, errors = activated(add_up(network, rows, row)), all_at(0.0)
    for role in range(roles):
        head = (rows[row, 0] & network.phase_mask) * roles + role
        wanted = (targets[row, role] - network.floor) / (network.ceiling - network.floor)
        error = all_at(output(network, units, head) - wanted)
        put(gradients, first_output + head, get(gradients, first_output + head) + error * units)
        errors = errors + error * get(network.outputs, head)
    errors = with_first(where_positive(units, errors), 0.0)
    put(gradients, first_output - 1, get(gradients, first_output - 1) + errors)
    for word in range(rows.shape[1]):
        bits = rows[row, word]
        while bits:
            bit = 64 * word + lowest_bit(bits)
            put(gradients, bit, get(gradients, bit) + errors)
            bits &= bits - 1


@helper
def _step(optimiser: Optimiser, row: int, gradient: Any, rate: float) -> Any:
    gradient = gradient + all_at(1e-12)  # keeps the means from becoming denormal, which is slow
    mean = all_at(0.9) * get(optimiser.means, row) + all_at(0.1) * gradient
    square = all_at(0.99) * get(optimiser.squares, row) + all_at(0.01) * (gradient * gradient + all_at(1e-6))
    put(optimiser.means, row, mean)
    put(optimiser.squares, row, square)
    return all_at(rate) * mean / roots(square)


@kernel
def descend(
    network: Network,
    families: Families,
    optimiser: Optimiser,
    rows: Array,
    targets: Array,
    size: int,
    rate: float,
    shared_rate: float,
) -> None:
    """One step, on `size` examples drawn from the rows. Threads may do this to one network at once."""
    gradients, inputs = optimiser.gradients, network.inputs
    first_family = len(inputs) + len(network.outputs)
    for _ in range(size):
        _add_gradient(network, gradients, rows, targets, int(uniform(optimiser.seed) * len(rows)))
    for family in range(len(families.starts) - 1):
        bits, gradient = families.bits[families.starts[family] : families.starts[family + 1]], all_at(0.0)
        for bit in bits:
            gradient = gradient + get(gradients, bit)
        step = _step(optimiser, first_family + family, gradient, shared_rate)
        for bit in bits:
            put(inputs, bit, get(inputs, bit) - step)
    for row in range(first_family):
        weights, place = (inputs, row) if row < len(inputs) else (network.outputs, row - len(inputs))
        put(weights, place, get(weights, place) - _step(optimiser, row, get(gradients, row), rate))
        put(gradients, row, all_at(0.0))
