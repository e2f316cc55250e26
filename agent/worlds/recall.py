"""What each role remembers of a match, as keys that are the same in every process.

A role has two names for its information set. The exact one stands for its whole history. The merged one forgets the
order of its steps, so that histories which differ only in that learn together.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ggp.batch import Batch, key_of
from ggp.budget import Budget
from ggp.history import Step
from ggp.kernels.arrays import I32_2D, I64_1D, I64_2D, I64_3D, Array
from ggp.kernels.bits import mix
from ggp.kernels.jit import helper, kernel
from ggp.kernels.keys import hashes

ORDERED, UNORDERED = range(2)  # keys of a role's steps in their order, and in any order
SUMMAND = (1 << 60) - 1  # keys are cut to this before they are added, so that no sum overflows


def blank_recall(worlds: int, roles: int) -> Array:
    """[world, role, key] before the first step."""
    return np.tile(np.arange(1, roles + 1)[:, None], (worlds, 1, 2))


@helper
def add_step(recall: Array, world: Any, role: int, move_key: int, percept_key: int) -> None:
    news = mix(move_key & SUMMAND, percept_key)
    recall[world, role, ORDERED] = mix(recall[world, role, ORDERED], news)
    recall[world, role, UNORDERED] = recall[world, role, UNORDERED] + (news & SUMMAND) & SUMMAND


@kernel
def remember(recall: I64_3D, worlds: I64_1D, keys: I64_1D, joint: I32_2D, percepts: I64_2D) -> None:
    """Adds the step `joint[i]` to the recall of world `worlds[i]`. `keys` are those of the moves."""
    for place in range(len(worlds)):
        for role in range(joint.shape[1]):
            add_step(recall, worlds[place], role, keys[joint[place, role]], percepts[place, role])


def step(states: Batch, parents: Array, joint: Array, recall: Array, worlds: Array, budget: Budget) -> Batch:
    """The successors. Each step is added to the recall of its world; in plain GDL, all roles see the moves."""
    following, percepts = states.successors(parents, joint, budget, percepts=states.sheet.is_gdl2)
    if not states.sheet.is_gdl2:
        percepts = hashes(joint)[:, None].repeat(joint.shape[1], axis=1)
    remember(recall, worlds, states.move_keys(), joint, percepts)
    return following


def own_recall(role: int, history: Sequence[Step]) -> Array:
    """[1, 1, key]: the role's recall after what it was told."""
    recall = blank_recall(1, role + 1)[:, role:].copy()
    for told in history:
        move, seen = np.array([key_of([told.move] if told.move else [])]), np.array([[key_of(told.percepts or ())]])
        remember(recall, np.zeros(1, np.int64), move, np.zeros((1, 1), np.int32), seen)
    return recall


@helper
def set_keys(
    recall: Array, world: int, role: int, moves: Array, first: int, count: int, keys: Array
) -> tuple[int, int]:
    """The exact and the merged key, never 0. They cover the legal moves, so a set always has the same ones."""
    legal = 0
    for listed in range(first, first + count):
        legal = legal + (keys[moves[listed]] & SUMMAND) & SUMMAND
    merged = mix(recall[world, role, UNORDERED], legal)
    return recall[world, role, ORDERED] ^ legal | 1, merged | 1
