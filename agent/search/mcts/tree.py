"""The search tree, held in flat arrays that all threads share. Values are goals divided by 100.

Races can lose a count or duplicate a node, which is harmless. But a turn's values, outcomes and proofs are written only
under its lock, and never again once proven.
"""

from typing import Annotated, NamedTuple

import numpy as np

from ggp.kernels.arrays import F32_2D, I32_1D, I32_2D, I64_1D, I64_2D, Array
from ggp.kernels.bits import acquire, fetch_add, mix, publish
from ggp.kernels.jit import helper, kernel

NONE = 0  # node 0 is never used
SIMULTANEOUS = -1  # as a node's mover
NODE_BITS = 28
NODE = np.dtype(
    [
        ("first", np.int32),  # its edges, role after role, for the roles that have a choice
        ("count", np.int32),
        ("visits", np.float32),
        ("mover", np.int16),
        ("solved", np.int16),  # 0, or one more than the steps that its proof needs to end the match
        ("offspring", np.int32),  # the children of a simultaneous node form a list, for pruning to follow
        ("sibling", np.int32),
        ("lock", np.int8),
    ],
    align=True,
)
# At a simultaneous node, `prior` is the move's regret and `visits` its summed probability.
EDGE = np.dtype(
    [
        ("move", np.int32),
        ("child", np.int32),
        ("visits", np.float32),
        ("prior", np.float32),  # a guess at the mover's value, from before the first visit
        ("samples", np.float32),  # the playouts that RAVE has added to the guess
        ("pending", np.int16),  # walks that have taken it and are not yet back
        ("proven", np.int16),  # as its child's `solved`
    ]
)
NODES_USED, EDGES_USED, DEAD_ENDS = 0, 8, 15  # apart, so that the first two do not share a cache line


class Tree(NamedTuple):
    nodes: Annotated[Array, NODE, 1]
    states: I64_2D  # [node, word]
    values: F32_2D  # [node, role]: exact if solved
    forced: I32_2D  # [node, role]: its only move, or minus the number of its edges
    edges: Annotated[Array, EDGE, 1]
    outcomes: F32_2D  # [edge, role]: the values of its child when it was last visited
    table: I64_1D  # lossy hash table; an entry is the top of a key over a node's number
    used: I64_1D


def new_tree(size: int, words: int, roles: int, branching: float) -> Tree:
    """A tree of at most `size` bytes. Pages are claimed as they are first written."""
    per_node = NODE.itemsize + 8 * words + 8 * roles + 32
    nodes = min(int(size / (per_node + branching * (EDGE.itemsize + 4 * roles))), 1 << NODE_BITS - 1)
    edges = min(int(nodes * branching), 1 << 30)
    used = np.zeros(16, np.int64)
    used[NODES_USED] = 1
    return Tree(
        np.zeros(nodes, NODE),
        np.zeros((nodes, words), np.int64),
        np.zeros((nodes, roles), np.float32),
        np.zeros((nodes, roles), np.int32),
        np.zeros(edges, EDGE),
        np.zeros((edges, roles), np.float32),
        np.zeros(1 << nodes.bit_length(), np.int64),
        used,
    )


def fullness(tree: Tree) -> float:
    return float(max(tree.used[NODES_USED] / len(tree.nodes), tree.used[EDGES_USED] / len(tree.edges)))


@helper
def state_key(states: Array, row: int) -> int:
    key = 0
    for word in range(states.shape[1]):
        key = mix(key + 1, states[row, word])
    return key


@helper
def find(tree: Tree, key: int) -> int:
    bucket = key & (len(tree.table) - 4)
    for slot in range(bucket, bucket + 4):
        entry = tree.table[slot]
        if entry >> NODE_BITS == key >> NODE_BITS:
            return int(entry & (1 << NODE_BITS) - 1)
    return NONE


@helper
def find_state(tree: Tree, states: Array, row: int) -> int:
    """The table holds only part of each key, and a proof must not rest on luck. So the states are compared too."""
    node = find(tree, state_key(states, row))
    acquire()
    for word in range(states.shape[1] if node != NONE else 0):
        if tree.states[node, word] != states[row, word]:
            return NONE
    return node


@helper
def proof_length(tree: Tree, node: int) -> int:
    """0 for an unsolved node. Otherwise the node's values, when read after this call, are the proven ones."""
    length: int = tree.nodes[node].solved
    acquire()
    return length


@helper
def remember(tree: Tree, key: int, node: int) -> None:
    slot = key & (len(tree.table) - 4)
    while tree.table[slot] and slot & 3 != 3:
        slot += 1
    publish()
    tree.table[slot] = key >> NODE_BITS << NODE_BITS | node


@helper
def allocate(tree: Tree, edges: int) -> int:
    """A node with room for its edges, or NONE if the tree is full."""
    first = fetch_add(tree.used, EDGES_USED, edges)
    node: int = fetch_add(tree.used, NODES_USED, 1)
    if node >= len(tree.nodes) or first + edges > len(tree.edges):
        return NONE
    tree.nodes[node].first, tree.nodes[node].count = first, edges
    return node


@kernel
def look_up(tree: Tree, states: I64_2D, nodes: I64_1D) -> None:
    for row in range(len(states)):
        nodes[row] = find_state(tree, states, row)


@helper
def _copy(old: Tree, new: Tree, moved: Array, source: int) -> int:
    """Its edges and offspring still point into the old tree afterwards."""
    if moved[source] == NONE:
        node = moved[source] = allocate(new, old.nodes[source].count)
        if node != NONE:
            first = new.nodes[node].first
            for edge in range(old.nodes[source].count):
                new.edges[first + edge] = old.edges[old.nodes[source].first + edge]
                new.edges[first + edge].pending = 0
                for role in range(old.values.shape[1]):
                    new.outcomes[first + edge, role] = old.outcomes[old.nodes[source].first + edge, role]
            new.nodes[node] = old.nodes[source]
            new.nodes[node].first, new.nodes[node].sibling = first, NONE
            for word in range(old.states.shape[1]):
                new.states[node, word] = old.states[source, word]
            for role in range(old.values.shape[1]):
                new.values[node, role], new.forced[node, role] = (
                    old.values[source, role],
                    old.forced[source, role],
                )
            remember(new, state_key(new.states, node), node)
    return int(moved[source])


@kernel
def copy_subtree(old: Tree, new: Tree, moved: I32_1D, roots: I64_1D, min_visits: float, max_nodes: int) -> None:
    """Copies what lies under the roots and was visited enough, nearest first. `moved` gets each node's new number."""
    for root in roots:
        _copy(old, new, moved, root)
    node = 1
    while node < min(new.used[NODES_USED], len(new.nodes)):
        has_room = new.used[NODES_USED] < max_nodes and 2 * new.used[EDGES_USED] < len(new.edges)
        record = new.nodes[node]
        for number in range(record.first, record.first + record.count):
            edge = new.edges[number]
            if edge.child != NONE and has_room and edge.visits >= min_visits:
                edge.child = _copy(old, new, moved, edge.child)
            else:
                edge.child = moved[edge.child]
        child, record.offspring = record.offspring, NONE
        while child != NONE:
            if has_room and moved[child] == NONE and old.nodes[child].visits >= min_visits:
                copy = _copy(old, new, moved, child)
                if copy != NONE:
                    new.nodes[copy].sibling, record.offspring = record.offspring, copy
            child = old.nodes[child].sibling
        node += 1
