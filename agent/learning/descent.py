"""Fits the network's values to examples, and its policy to the values of the moves that were tried."""

import math
from typing import Any, NamedTuple

import numpy as np

from agent.learning.families import families_of
from agent.learning.muon import Optimiser, new_optimiser, take_step
from agent.learning.network import Network, aligned, list_bits, squashed
from agent.learning.policy import Options, fill_units, guess, level_of, run_end
from agent.worlds.symmetry import Symmetry
from ggp.batch import Batch
from ggp.kernels.arrays import F32_1D, F32_2D, F32_3D, F64_1D, F64_2D, I32_1D, I32_2D, I64_1D, I64_2D, Array
from ggp.kernels.bits import count_bits, uniform
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import UNITS, all_at, get, put, where_positive

FADING = 1 - 2e-5  # so the loss is that of about the last 50,000 values


class Lesson(NamedTuple):
    """Room for what one state teaches, and where that is added up."""

    gradients: F32_3D  # the optimiser's
    seed: I64_1D
    bits: I32_1D
    units: F32_2D  # [block, unit]
    heads: I32_1D  # that are taught
    errors: F32_1D  # of those
    squares: F64_1D  # of the errors of values: their sum and their number, in which older ones count for less


class SymmetryGroup(NamedTuple):
    """The parts of each `Symmetry`, a row for each."""

    bits: I32_2D
    phases: I32_2D
    roles: I32_2D


def new_lesson(network: Network, optimiser: Optimiser, start: Batch) -> Lesson:
    (blocks, bits, _), heads = network.inputs.shape, network.outputs.shape[1] + network.parts.size
    rooms = np.zeros(bits, np.int32), aligned((blocks, UNITS)), np.zeros(heads, np.int32), aligned((heads,))
    return Lesson(optimiser.gradients, start.rng.integers(1 << 62, size=1), *rooms, np.zeros(2))


@helper
def note_error(lesson: Lesson, error: float) -> None:
    lesson.squares[0] = FADING * lesson.squares[0] + error * error
    lesson.squares[1] = FADING * lesson.squares[1] + 1


def loss_of(network: Network, lesson: Lesson) -> float | None:
    """The root of the mean squared error of its latest values, in goal points."""
    total, count = lesson.squares.tolist()
    return math.sqrt(total / count) * float(network.ceiling - network.floor) if count else None


@helper
def teach(network: Network, lesson: Lesson, heads: int, move: int, error: float) -> int:
    """Adds the move's heads to so many, each with that error. Returns how many there are then."""
    for head in network.parts[move]:
        lesson.heads[heads], lesson.errors[heads], heads = head, error, heads + (head >= 0)
    return heads


@helper
def blame_heads(network: Network, lesson: Lesson, block: int, heads: int) -> Any:
    """Adds the gradient of the lesson's heads in one block, and returns that of its units."""
    gradients, units, blamed = lesson.gradients, get(lesson.units, block), all_at(0.0)
    first_output = (block + 1) * gradients.shape[1] - network.outputs.shape[1]
    for number in range(heads):
        head, error = lesson.heads[number], all_at(lesson.errors[number])
        put(gradients, first_output + head, get(gradients, first_output + head) + error * units)
        blamed = blamed + error * get(network.outputs, block * network.outputs.shape[1] + head)
    return where_positive(units, blamed)


@helper
def blame(network: Network, lesson: Lesson, heads: int, bits: int) -> None:
    """Adds the gradient of one state, whose units, bits, heads and errors are in the lesson."""
    gradients, height = lesson.gradients, lesson.gradients.shape[1]
    for block in range(len(gradients)):
        blamed = blame_heads(network, lesson, block, heads)
        for number in range(np.uint64(bits)):
            place = block * height + lesson.bits[number]
            put(gradients, place, get(gradients, place) + blamed)


@kernel
def _add_gradients(
    network: Network, group: SymmetryGroup, lesson: Lesson, rows: I64_2D, targets: F32_2D, drawn: I64_1D
) -> None:
    """Of the examples that were drawn, each as one of its mirror images."""
    bits, roles, phase_bits = lesson.bits, targets.shape[1], count_bits(network.phase_mask)
    for row in drawn:
        image = int(uniform(lesson.seed) * len(group.bits))
        phase, kept = group.phases[image, rows[row, 0] & network.phase_mask], 0
        for place in range(list_bits(rows, row, bits) - 1):
            bits[kept], kept = group.bits[image, bits[place]], kept + (bits[place] >= phase_bits)
        for bit in range(phase_bits):
            bits[kept], kept = bit, kept + (phase >> bit & 1)
        bits[kept] = 64 * rows.shape[1]
        fill_units(network, bits, kept + 1, lesson.units)
        for role in range(roles):
            lesson.heads[role] = head = phase * roles + group.roles[image, role]
            wanted = (targets[row, role] - network.floor) / (network.ceiling - network.floor)
            lesson.errors[role] = squashed(level_of(network, lesson.units, head)) - wanted
            note_error(lesson, lesson.errors[role])
        blame(network, lesson, roles, kept + 1)


@kernel
def _add_policy_gradients(
    network: Network, lesson: Lesson, rows: I64_2D, options: Options, values: F64_2D, weight: float
) -> None:
    """Of one role's moves in one state, only the differences count."""
    first = 0
    while first < len(values):
        state, heads = options.parents[first], 0
        bits = list_bits(rows, state, lesson.bits) if options.is_ranked[state] else 0
        fill_units(network, lesson.bits, bits, lesson.units)
        while first < len(values) and options.parents[first] == state:
            mover, last, own, mean = options.movers[first], run_end(options, first, len(values)), heads, 0.0
            for option in range(first, last if bits else first):
                move, wanted = options.joint[option, mover], values[option, mover] / (network.ceiling - network.floor)
                error = weight * (guess(network, lesson.units, move) - wanted)
                mean += error / (last - first)
                heads = teach(network, lesson, heads, move, error)
            for number in range(own, heads):
                lesson.errors[number] -= mean
            first = last
        blame(network, lesson, heads, bits)


class Descent:
    """One thread's."""

    def __init__(self, start: Batch, network: Network, group: list[Symmetry]) -> None:
        self._network, self._families = network, families_of(start.layout.features)
        self._group = SymmetryGroup._make(map(np.array, zip(*group, strict=True)))
        self._optimiser = new_optimiser(network, self._families)
        self._lesson = new_lesson(network, self._optimiser, start)

    @property
    def loss(self) -> float | None:
        return loss_of(self._network, self._lesson)

    def teach_policy(self, rows: Array, options: Options, values: Array, weight: float) -> None:
        """It takes effect with the next step."""
        _add_policy_gradients(self._network, self._lesson, rows, options, values, weight)

    def step(self, rows: Array, targets: Array, drawn: Array, rate: float, decay: float) -> None:
        _add_gradients(self._network, self._group, self._lesson, rows, targets, drawn)
        take_step(self._network, self._families, self._optimiser, rate, decay)
