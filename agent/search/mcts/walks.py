"""What the compiled steps of the tree search share."""

from typing import NamedTuple

from agent.search.mcts.tree import Tree, state_key
from agent.settings import TreeSettings
from ggp.kernels.arrays import Array
from ggp.kernels.bits import mix
from ggp.kernels.jit import helper

MAX_DEPTH = 160
MIXING = 0.1  # the share of uniform choices at a simultaneous node


class SearchParameters(NamedTuple):
    trust: TreeSettings
    chance: int  # the role that moves at random, or -1
    worst: float  # the lowest value there is
    best: Array  # [role]: the highest value there is
    ideals: Array  # [mover, role]: a proven move that reaches these needs no look at the others
    move_weights: Array  # [move, modulo the length]: its learnt advantage
    fact_weights: Array  # [role, 2 * bit + its new value]: the learnt advantage of changing a fact


class Paths(NamedTuple):
    """One thread's batch of walks from the root."""

    nodes: Array  # [walk, depth]
    edges: Array  # [walk, depth, role]; a turn uses role 0 alone
    depths: Array  # [walk]
    parents: Array  # [walk]: its last node
    joint: Array  # [walk, role]: the moves made there
    result: Array  # [role]: the values being backed up
    sums: Array  # [role]: scratch
    seed: Array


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
