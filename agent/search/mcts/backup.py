"""Carries values up the tree.

A turn's value is worked out afresh from its moves, weighted by their visits, with those far below the best
left out. So a refutation or a proof counts at once, where a running mean would take long to forget.
"""

from typing import Any

import numpy as np

from agent.search.mcts.prove import prove
from agent.search.mcts.tree import SIMULTANEOUS, Tree, proof_length
from agent.search.mcts.walks import MIXING, Paths, SearchParameters, regret_share
from ggp.kernels.arrays import Array
from ggp.kernels.bits import try_lock, unlock
from ggp.kernels.jit import helper

MAX_VISITS = 4e6  # counts are halved here, before float32 loses single visits
SPITE = 1e-4  # enough to outweigh rounding, and too little to outweigh a real difference


@helper
def _appeal(values: Array, mover: int, chance: int) -> np.float32:
    """The mover's value, and between equals what is worst for the others."""
    appeal = values[mover]
    for role in range(len(values)):
        if role != mover and role != chance:
            appeal -= np.float32(SPITE) * values[role]
    return np.float32(appeal)


@helper
def revalue(tree: Tree, parameters: SearchParameters, paths: Paths, node: int, has_proof: bool) -> None:
    """For a turn that is not solved. The caller holds its lock, or has not yet shown it to other threads."""
    record = tree.nodes[node]
    first, last, mover = np.uint64(record.first), np.uint64(record.first + record.count), np.uint64(record.mover)
    first_doubt, tolerance = np.float32(parameters.trust.doubt), np.float32(parameters.trust.tolerance)
    floor, assured, assured_by = np.float32(-np.inf), np.float32(-np.inf), -1
    for number in range(first, last):
        edge = tree.edges[number]
        doubt = np.float32(0) if edge.proven else first_doubt / np.sqrt(edge.visits + np.float32(0.5))
        floor = max(floor, tree.outcomes[number, mover] - doubt)
        if edge.proven:
            appeal = _appeal(tree.outcomes[np.int64(number)], record.mover, parameters.chance)
            if appeal > assured:
                assured, assured_by = appeal, int(np.int64(number))
    floor, least = floor - tolerance, np.float32(2 / record.count)
    for role in range(len(paths.sums)):
        total = weights = np.float32(0)
        for number in range(first, last):
            closeness = min(max(tree.outcomes[number, mover] - floor, np.float32(0)), tolerance)
            weight = (
                np.float32(1)
                if record.mover == parameters.chance
                else max(tree.edges[number].visits, least) * closeness
            )
            total += weight * tree.outcomes[number, role]
            weights += weight
        paths.sums[role] = total / weights if weights else tree.values[node, role]
    is_assured = record.mover != parameters.chance and assured > _appeal(paths.sums, record.mover, parameters.chance)
    for role in range(len(paths.sums)):
        tree.values[node, role] = tree.outcomes[assured_by, role] if is_assured else paths.sums[role]
    if has_proof:
        prove(tree, parameters, node)


@helper
def _update_turn(tree: Tree, parameters: SearchParameters, paths: Paths, node: int, number: int, child: int) -> None:
    """If another thread is at work on the node, an estimate is dropped, but a proof waits."""
    record, edge, length = tree.nodes[node], tree.edges[number], proof_length(tree, child)
    edge.visits, edge.pending = edge.visits + 1, max(edge.pending - 1, 0)
    while not try_lock(record):
        if not length:
            return
    if not record.solved:
        if not edge.proven:
            for role in range(len(paths.result)):
                tree.outcomes[number, role] = tree.values[child, role] if length else paths.result[role]
            edge.proven = length
        revalue(tree, parameters, paths, node, edge.proven != 0)
    unlock(record)


@helper
def _update_regrets(tree: Tree, paths: Paths, walk: int, depth: int) -> None:
    node = paths.nodes[walk, depth]
    first = tree.nodes[node].first
    for role in range(paths.joint.shape[1]):
        count = -tree.forced[node, role]
        surprise = paths.result[role] - tree.values[node, role]
        if count > 0:
            chosen = tree.edges[paths.edges[walk, depth, role]]
            scale, floor = regret_share(tree, first, count)
            probability = max(chosen.prior, 0.0) * scale + floor
            gain = surprise / ((1 - MIXING) * probability + MIXING / count)
            chosen.prior += gain
            for number in range(first, first + count):
                tree.edges[number].prior -= probability * gain
            first += count
        tree.values[node, role] += 2 * surprise / (tree.nodes[node].visits + 2)  # later results count for more


@helper
def back_up(tree: Tree, parameters: SearchParameters, paths: Paths, walk: int, child: int) -> None:
    """`paths.result` holds the values of the child, which may be NONE."""
    for depth in range(paths.depths[walk] - 1, -1, -1):
        node: Any = np.int64(paths.nodes[walk, depth])  # a helper is compiled again for each width of its numbers
        record = tree.nodes[node]
        record.visits += 1
        if record.mover == SIMULTANEOUS:
            _update_regrets(tree, paths, walk, depth)
        else:
            _update_turn(tree, parameters, paths, node, paths.edges[walk, depth, 0], child)
        for role in range(len(paths.result)):
            paths.result[role] = tree.values[node, role]
        if record.visits > MAX_VISITS:
            record.visits /= 2
            for number in range(record.first, record.first + record.count):
                tree.edges[number].visits /= 2
        child = node
