"""Walks down the tree to its leaves.

Turns use UCT. Simultaneous moves use regret matching for each role apart (Lanctot et al.), whose average
strategy is mixed.
"""

import math
from typing import Any

import numpy as np

from agent.search.mcts.backup import back_up
from agent.search.mcts.tree import NONE, SIMULTANEOUS, Tree, find
from agent.search.mcts.walks import MAX_DEPTH, MIXING, Paths, SearchParameters, link_key, regret_share
from ggp.kernels.arrays import I64_1D
from ggp.kernels.bits import uniform
from ggp.kernels.jit import helper, kernel

SPREAD_VISITS = 4_000.0  # a node with far fewer stays with its best moves, so that lines are followed deep
SPREAD_MOVES = 8  # one with more spreads less, or its poor moves together would take all visits


@helper
def _best_edge(tree: Tree, parameters: SearchParameters, node: int) -> Any:
    """A proven edge has nothing more to teach, so it is taken only if no other is left."""
    record = tree.nodes[node]
    reach = np.float32(parameters.trust.exploration * math.sqrt(math.log(record.visits + 2.0)))
    prior_visits, mover = np.float32(parameters.trust.prior_visits), np.uint64(record.mover)
    ripeness = record.visits / (record.visits + SPREAD_VISITS)
    spread = np.float32(parameters.trust.spread * ripeness * min(1.0, SPREAD_MOVES / record.count))
    best: Any = np.uint64(record.first)
    best_score = np.float32(-np.inf)
    # Unsigned indices spare numba its test for negative ones.
    for number in range(np.uint64(record.first), np.uint64(record.first + record.count)):
        edge, value = tree.edges[number], tree.outcomes[number, mover]
        count = edge.visits + prior_visits + np.float32(edge.pending)
        score = (edge.visits * value + prior_visits * edge.prior + reach * np.sqrt(count)) / count
        if score > best_score and spread:
            score -= spread * np.log(count)
        if score > best_score and not edge.proven:
            best, best_score = number, score
    return np.int64(best)


@helper
def _sampled_edge(tree: Tree, paths: Paths, first: int, count: int, mixing: float) -> int:
    chosen = first + int(uniform(paths.seed) * count)
    if uniform(paths.seed) >= mixing:
        scale, floor = regret_share(tree, first, count)
        draw = uniform(paths.seed)
        for number in range(first, first + count):
            probability = max(tree.edges[number].prior, 0.0) * scale + floor
            tree.edges[number].visits += probability
            if 0 <= draw < probability:
                chosen = number
            draw -= probability
    return chosen


@kernel
def select(tree: Tree, parameters: SearchParameters, paths: Paths, roots: I64_1D) -> int:
    """Walks from each root. Returns how many walks end just outside the tree; the others are backed up at once.

    Until a walk is back it counts as a loss, which steers the next ones elsewhere.
    """
    roles = paths.joint.shape[1]
    walk = 0
    for root in roots:
        node, depth, is_proven = root, 0, False
        while node != NONE and not tree.nodes[node].solved and depth < MAX_DEPTH:
            record = tree.nodes[node]
            paths.nodes[walk, depth] = paths.parents[walk] = node
            first: Any = np.int64(record.first)
            for role in range(roles):
                paths.joint[walk, role] = tree.forced[node, role]
                count = -tree.forced[node, role]
                if count > 0:
                    if role == parameters.chance:
                        number = _sampled_edge(tree, paths, first, count, 1.0)
                    elif record.mover == SIMULTANEOUS:
                        number = _sampled_edge(tree, paths, first, count, MIXING)
                    else:
                        number = _best_edge(tree, parameters, node)
                    paths.edges[walk, depth, role if record.mover == SIMULTANEOUS else 0] = number
                    paths.joint[walk, role] = tree.edges[number].move
                    first += count
            if record.mover == SIMULTANEOUS:
                node = find(tree, link_key(tree, paths, walk, node))
            else:
                edge = tree.edges[paths.edges[walk, depth, 0]]
                edge.pending += 1
                is_proven = edge.proven != 0
                node = NONE if is_proven else edge.child
            depth += 1
        paths.depths[walk] = depth
        if node == NONE and not is_proven:
            walk += 1
        else:
            for role in range(roles):
                paths.result[role] = tree.values[node, role]
            back_up(tree, parameters, paths, walk, node)
    return walk


@kernel
def abandon(tree: Tree, paths: Paths, walks: int) -> None:
    """For walks that will not come back."""
    for walk in range(walks):
        for depth in range(paths.depths[walk]):
            if tree.nodes[paths.nodes[walk, depth]].mover != SIMULTANEOUS:
                tree.edges[paths.edges[walk, depth, 0]].pending = 0
