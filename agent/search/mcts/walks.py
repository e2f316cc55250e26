"""What the compiled steps of the tree search share."""

from typing import NamedTuple

from agent.search.mcts.tree import Tree, state_key
from agent.settings import TreeSettings
from ggp.kernels.arrays import F32_1D, F32_2D, I32_2D, I32_3D, I64_1D
from ggp.kernels.bits import mix
from ggp.kernels.jit import helper

MAX_DEPTH = 160
MIXING = 0.1  # the share of uniform choices at a simultaneous node


class SearchParameters(NamedTuple):
    trust: TreeSettings
    chance: int  # the role that moves at random, or -1
    worst: float  # the lowest value there is
    best: F32_1D  # [role]: the highest value there is
    ideals: F32_2D  # [mover, role]: a proven move that reaches these needs no look at the others
    move_weights: F32_1D  # [move, modulo the length]: its learnt advantage
    fact_weights: F32_2D  # [role, 2 * bit + its new value]: the learnt advantage of changing a fact


class Paths(NamedTuple):
    """One thread's batch of walks from the root."""

    nodes: I32_2D  # [walk, depth]
    edges: I32_3D  # [walk, depth, role]; a turn uses role 0 alone
    depths: I64_1D  # [walk]
    parents: I64_1D  # [walk]: its last node
    joint: I32_2D  # [walk, role]: the moves made there
    result: F32_1D  # [role]: the values being backed up
    sums: F32_1D  # [role]: scratch
    seed: I64_1D


@helper
def regret_share(tree: Tree, first: int, count: int) -> tuple[float, float]:
    """A simultaneous move's probability is its positive regret times the first result, plus the second."""
    regret = 0.0
    for number in range(first, first + count):
        regret += max(tree.edges[number].prior, 0.0)
    return (1.0 / regret, 0.0) if regret > 0 else (0.0, 1.0 / count)


@helper
def link_key(tree: Tree, paths: Paths, walk: int, node: int) -> int:
    """Under this key the table holds the child of a simultaneous node for the walk's joint move."""
    key = state_key(tree.states, node)
    for role in range(paths.joint.shape[1]):
        key = mix(key, paths.joint[walk, role] + 1)
    return key
