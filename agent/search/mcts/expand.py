"""Adds evaluated leaves to the tree, and learns from them which moves tend to be good."""

import math
from typing import Any, NamedTuple

import numpy as np

from agent.search.mcts.backup import back_up, revalue
from agent.search.mcts.rave import credit_moves
from agent.search.mcts.tree import (
    DEAD_ENDS,
    NONE,
    SIMULTANEOUS,
    Tree,
    allocate,
    find_state,
    proof_length,
    remember,
    state_key,
)
from agent.search.mcts.walks import Paths, SearchParameters, link_key
from ggp.batch import Traces, View
from ggp.kernels.arrays import F32_1D, F64_2D, I8_1D, I64_1D, I64_2D, Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import helper, kernel

WARMTH = 0.03  # a move that the policy takes to be so much worse than another starts with about a third of its odds


class Leaves(NamedTuple):
    """The states at the ends of the walks. Those that the tree lacks are viewed, probed and evaluated."""

    states: I64_2D
    known: I64_1D  # [walk]: its node, or NONE
    fresh: View  # a row for each unknown leaf, as are `means` and `probe_starts`
    gains: F32_1D  # [move of that view]: goal points over its rivals, by the evaluator's policy; it may be empty
    means: F64_2D
    guesses: F64_2D  # [probe, role], from the evaluator; it may have no rows
    traces: Traces
    probe_starts: I64_1D  # where its successors start among the probes; a simultaneous state has none
    probes: I64_2D
    settled: I8_1D  # [probe]: as a node's `solved`
    settled_goals: F64_2D


@helper
def _advantage(parameters: SearchParameters, role: int, move: int, before: Array, after: Array, change: float) -> float:
    """The learnt gain in value of a move, from its name and the facts it changes. Adds `change` to each weight."""
    slot = move & len(parameters.move_weights) - 1
    total = parameters.move_weights[slot]
    if change:
        parameters.move_weights[slot] += change
    for word in range(parameters.fact_weights.shape[1] // 128):
        bits = before[word] ^ after[word]
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            slot = 128 * word + 2 * bit + (after[word] >> bit & 1)
            total += parameters.fact_weights[role, slot]
            if change:
                parameters.fact_weights[role, slot] += change
    return float(total)


@helper
def _learn_advantage(tree: Tree, parameters: SearchParameters, parent: int, move: int, child: int) -> None:
    before, after, mover = tree.states[parent], tree.states[child], tree.nodes[parent].mover
    error = tree.values[child, mover] - tree.values[parent, mover]
    error -= _advantage(parameters, mover, move, before, after, 0.0)
    _advantage(parameters, mover, move, before, after, parameters.trust.learning_rate * error)


@helper
def _first_look(
    tree: Tree, parameters: SearchParameters, leaves: Leaves, node: int, number: int, probe: int, gain: float
) -> None:
    """Values a new edge by its probe: exactly if that settles it, by the tree if that has it, else by a guess.

    `gain` is what the policy expects of it, against the first move.
    """
    edge, mover, roles = tree.edges[number], tree.nodes[node].mover, tree.values.shape[1]
    if probe >= 0 and leaves.settled[probe]:
        edge.proven = leaves.settled[probe]
    elif probe >= 0:
        edge.child = find_state(tree, leaves.probes, probe)
        if not len(leaves.guesses):
            gain = _advantage(parameters, mover, edge.move, tree.states[node], leaves.probes[probe], 0.0)
    if edge.child != NONE:
        edge.proven, edge.visits = proof_length(tree, edge.child), 1
    for role in range(roles):
        if edge.child != NONE:
            value = tree.values[edge.child, role]
        elif edge.proven:
            value = leaves.settled_goals[probe, role] / 100
        elif probe >= 0 and len(leaves.guesses):
            value = leaves.guesses[probe, role] / 100
        else:
            own = gain if role == mover else -gain / max(roles - 1, 1)
            value = min(max(tree.values[node, role] + own, parameters.worst), parameters.best[role])
        tree.outcomes[number, role] = value
    edge.prior = tree.outcomes[number, mover]


@helper
def _expand(tree: Tree, parameters: SearchParameters, paths: Paths, leaves: Leaves, walk: int, row: int) -> int:
    roles, starts = leaves.means.shape[1], leaves.fresh.starts
    mover, movers, edges, is_over = 0, 0, 0, False
    for role in range(roles):
        count = starts[row * roles + role + 1] - starts[row * roles + role]
        is_over |= count == 0
        if count > 1:
            mover, movers, edges = role, movers + 1, edges + count
    node = allocate(tree, 0 if is_over else max(edges, 1))
    if node == NONE:
        return node
    record = tree.nodes[node]
    record.visits, record.solved, record.mover = 1, is_over, SIMULTANEOUS if movers > 1 else mover
    for word in range(leaves.states.shape[1]):
        tree.states[node, word] = leaves.states[walk, word]
    for role in range(roles):
        tree.values[node, role] = (leaves.fresh.goals[row, role] if is_over else leaves.means[row, role]) / 100
    if is_over and not leaves.fresh.ended[row]:
        tree.used[DEAD_ENDS] = 1
    number: Any = np.int64(record.first)
    has_proof = False
    for role in range(0 if is_over else roles):
        first, last = starts[row * roles + role], starts[row * roles + role + 1]
        if last - first == 1 and (movers or role):
            tree.forced[node, role] = leaves.fresh.moves[first]
            continue
        tree.forced[node, role] = first - last
        for place in range(first, last):
            tree.edges[number].move = leaves.fresh.moves[place]
            gain = (leaves.gains[place] - leaves.gains[first]) / 100 if len(leaves.gains) else 0.0
            if movers > 1 and len(leaves.gains) and leaves.gains[first]:  # the first regrets follow the policy
                tree.edges[number].prior = math.exp(gain / WARMTH)
            if movers <= 1:
                probe = leaves.probe_starts[row] + place - first
                probe = probe if probe < leaves.probe_starts[row + 1] else -1
                _first_look(tree, parameters, leaves, node, number, probe, gain)
                has_proof |= tree.edges[number].proven != 0
            number += 1
    if has_proof or (len(leaves.guesses) and movers <= 1 and not is_over):
        revalue(tree, parameters, paths, node, has_proof)
        for role in range(0 if has_proof else roles):  # the best of many guesses is too hopeful
            tree.values[node, role] = (tree.values[node, role] + leaves.means[row, role] / 100) / 2
    return node


@kernel
def grow(tree: Tree, parameters: SearchParameters, paths: Paths, leaves: Leaves) -> None:
    """Adds the leaves to the tree, learns from them, and backs their values up."""
    row = -1
    for walk in range(len(leaves.known)):
        node, is_new = leaves.known[walk], False
        if node == NONE:
            row += 1
            node = find_state(tree, leaves.states, walk)
            if node == NONE:
                node, is_new = _expand(tree, parameters, paths, leaves, walk, row), True
                if node != NONE:
                    remember(tree, state_key(leaves.states, walk), node)
        for role in range(len(paths.result)):
            paths.result[role] = leaves.means[row, role] / 100 if node == NONE else tree.values[node, role]
        if node != NONE and paths.depths[walk]:
            parent = paths.parents[walk]
            record = tree.nodes[parent]
            if record.mover == SIMULTANEOUS:
                remember(tree, link_key(tree, paths, walk, parent), node)
                if is_new:
                    tree.nodes[node].sibling, record.offspring = record.offspring, node
            else:
                edge = tree.edges[paths.edges[walk, paths.depths[walk] - 1, 0]]
                edge.child = node
                if not len(leaves.guesses):
                    _learn_advantage(tree, parameters, parent, edge.move, node)
        if is_new and node != NONE and len(leaves.traces.surprises):
            for depth in range(paths.depths[walk] + 1):
                credited = paths.nodes[walk, depth] if depth < paths.depths[walk] else node
                credit_moves(tree, leaves.traces, credited, row, len(leaves.means))
        back_up(tree, parameters, paths, walk, node)
