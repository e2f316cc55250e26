"""Lets histories that mirror each other share one information set, so that each match teaches them all.

A *frame* is a symmetry that leaves the start and the roles as they are. A role remembers its history as each frame
shows it, and looks up the one with the least key. A wrong symmetry would cost strength, but no move is ever illegal.
"""

import contextlib
from typing import NamedTuple

import numpy as np

from agent.worlds.recall import UNORDERED, add_step
from agent.worlds.strategy import News, heard, percept_keys, stepped
from agent.worlds.survey import sampled_states
from agent.worlds.symmetry import Symmetry, mirrored, symmetries
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.kernels.arrays import I32_2D, I64_1D, I64_2D, I64_3D, U32_1D, Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import helper, kernel
from ggp.kernels.keys import hashes

MAX_FRAMES = 16
SAMPLES, MAX_STEPS = 1_024, 16_384  # states, and the steps from them, by which moves and percepts are paired


class Frames(NamedTuple):
    move_keys: I64_2D  # [frame, move]: of its image
    moves: I32_2D  # [frame, move]: the number of its image; moves of the same text have one number here
    percept_keys: I64_2D  # [frame, percept]
    heard: I64_2D  # [role, word]: a bit for each of its percepts


def own_keys(start: Batch) -> Array:
    """Of each *token*: the moves, and then the percepts."""
    return np.append(start.move_keys(), percept_keys(start))


def owners(start: Batch) -> Array:
    """[token]: its role."""
    return np.array([*map(start.mover, range(start.move_count)), *(role for role, _ in start.percepts)])


def frames_of(start: Batch, images: Array | None) -> Frames:
    """`images` is [frame, token], the key of what it turns into. None stands for the frame that changes nothing."""
    moves, percepts = np.split(own_keys(start)[None] if images is None else images, [start.move_count], axis=1)
    numbers = {key: number for number, key in enumerate(start.move_keys().tolist())}
    numbered = np.array([[numbers[key] for key in row] for row in moves.tolist()], np.int32)
    return Frames(moves.copy(), numbered, percepts.copy(), heard(start))


def _traces(states: Batch, symmetry: Symmetry, budget: Budget) -> Array:
    """[token]: a key of the steps that have it. A step goes by its state's place, and the image of its successor."""
    sizes = (view := states.view(budget)).joint_counts()
    parents, joint = view.joint_moves(sizes * (sizes.cumsum() <= MAX_STEPS))
    following, news = stepped(states, parents, joint, budget)
    keys, traces = hashes(mirrored(following, symmetry).rows, parents[:, None]), owners(states)
    steps, percepts = np.nonzero(np.unpackbits(news.seen.astype("<i8").view(np.uint8), axis=1, bitorder="little"))
    np.add.at(traces, joint, keys[:, None])
    np.add.at(traces, states.move_count + percepts, keys[steps])
    return traces


def find_images(start: Batch, budget: Budget) -> Array | None:
    """For `frames_of`. A token turns into the one that does the same in the mirrored states."""
    (same, *others), found = symmetries(start, MAX_FRAMES, budget.share(0.7)), [own_keys(start)]
    with contextlib.suppress(OutOfBudgetError):
        states = sampled_states(start, SAMPLES, budget)
        for symmetry in others:
            if np.array_equal(symmetry.roles, same.roles) and np.array_equal(
                mirrored(start, symmetry).rows, start.rows
            ):
                before, after = _traces(states, symmetry, budget), _traces(mirrored(states, symmetry), same, budget)
                images = after.argsort(kind="stable")[before.argsort(kind="stable").argsort()]
                if np.array_equal(before, after[images]):
                    found.append(found[0][images])
    return np.array(found) if len(found) > 1 else None


def blank_memory(frames: Frames, role: int, worlds: int) -> Array:
    """[world, frame, key]"""
    return np.full((worlds, len(frames.moves), 2), role + 1)


@kernel
def _remember(frames: Frames, role: int, memory: I64_3D, worlds: I64_1D, news: News, told: U32_1D) -> None:
    for step in range(len(worlds)):
        count, move, world = 0, np.uint64(news.joint[step, role]), np.uint64(worlds[step])
        for word in range(news.seen.shape[1]):
            left = news.seen[step, word] & frames.heard[role, word]
            while left:
                told[count], count, left = 64 * word + lowest_bit(left), count + 1, left & left - 1
        for frame in range(np.uint64(memory.shape[1])):
            key = 0
            for place in range(np.uint64(count)):
                key ^= frames.percept_keys[frame, told[place]]
            add_step(memory, world, frame, frames.move_keys[frame, move], key)


def remember(frames: Frames, role: int, memory: Array, worlds: Array, news: News) -> None:
    _remember(frames, role, memory, worlds, news, np.empty(frames.percept_keys.shape[1], np.uint32))


@helper
def least_frames(memory: Array, world: int) -> tuple[int, int]:
    """A bit for each frame with the least key, and their number. A history that mirrors itself has several."""
    least = memory[world, 0, UNORDERED]
    for frame in range(1, memory.shape[1]):
        least = min(least, memory[world, frame, UNORDERED])
    bits = count = 0
    for frame in range(memory.shape[1]):
        is_least = memory[world, frame, UNORDERED] == least
        bits, count = bits | is_least << frame, count + is_least
    return bits, count
