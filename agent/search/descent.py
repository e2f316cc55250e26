"""The compiled halves of Monte Carlo tree search: walking down to leaves, and growing and backing up.

Turns use UCT with proven values (Winands et al., "Monte-Carlo Tree Search Solver"). Simultaneous moves use
regret matching for each role apart (Lanctot et al.), whose average strategy is mixed.
"""

import math
from typing import NamedTuple

import numpy as np

from agent.search.tree import NONE, SIMULTANEOUS, UNPROVEN, Tree, allocate, find, remember, state_key
from ggp.arrays import Array
from ggp.bits import lowest_bit, mix, publish, uniform
from ggp.jit import helper, kernel
from ggp.reasoner.model import View

MAX_DEPTH = 160
MIXING = 0.1  # the share of uniform choices at a simultaneous node
MAX_VISITS = 4e6  # statistics are halved here, before float32 loses single visits


class Policy(NamedTuple):
    exploration: float
    prior_visits: float  # the weight of a new edge's prior value
    learning_rate: float
    chance: int  # the role that moves at random, or -1
    best: Array  # [role]: the highest value there is
    move_weights: Array  # [move, modulo the length]: its learnt advantage
    fact_weights: Array  # [role, 2 * bit + its new value]: the learnt advantage of changing a fact


class Paths(NamedTuple):
    """One thread's batch of walks from the root."""

    nodes: Array  # [walk, depth]
    edges: Array  # [walk, depth, role]; a turn uses role 0 alone
    depths: Array  # [walk]
    parents: Array  # [walk]: its last node
    joint: Array  # [walk, role]: the moves made there
    result: Array  # [role]
    seed: Array


class Leaves(NamedTuple):
    """The states at the ends of the walks. Those that the tree lacks are viewed, probed and played out."""

    states: Array
    known: Array  # [walk]: its node, or NONE
    fresh: View  # a row for each unknown leaf, as are `means` and `probe_starts`
    means: Array
    probe_starts: Array  # where its successors start among the probes; a simultaneous state has none
    probes: Array
    probe_view: View


@helper
def _best_edge(tree: Tree, policy: Policy, node: int) -> int:
    record = tree.nodes[node]
    reach = np.float32(policy.exploration * math.sqrt(math.log(record.visits + 2.0)))
    best, best_score = record.first, np.float32(-1e9)
    for number in range(record.first, record.first + record.count):
        edge = tree.edges[np.uint64(number)]  # unsigned, so that numba skips its test for a negative index
        score = (edge.total + reach * np.sqrt(edge.visits)) / edge.visits
        if edge.proven != UNPROVEN:
            score = edge.proven if edge.proven > 0 else np.float32(-1)
        if score > best_score:
            best, best_score = number, score
    return int(best)


@helper
def _share(tree: Tree, first: int, count: int) -> tuple[float, float]:
    """A move's probability is its positive regret times the first result, plus the second."""
    regret = 0.0
    for number in range(first, first + count):
        regret += max(tree.edges[number].total, 0.0)
    return (1.0 / regret, 0.0) if regret > 0 else (0.0, 1.0 / count)


@helper
def _sampled_edge(tree: Tree, paths: Paths, first: int, count: int, mixing: float) -> int:
    chosen = first + int(uniform(paths.seed) * count)
    if uniform(paths.seed) >= mixing:
        scale, floor = _share(tree, first, count)
        draw = uniform(paths.seed)
        for number in range(first, first + count):
            probability = max(tree.edges[number].total, 0.0) * scale + floor
            tree.edges[number].visits += probability
            if 0 <= draw < probability:
                chosen = number
            draw -= probability
    return chosen


@helper
def _link_key(tree: Tree, paths: Paths, walk: int, node: int) -> int:
    key = state_key(tree.states, node)
    for role in range(paths.joint.shape[1]):
        key = mix(key, paths.joint[walk, role] + 1)
    return key


@kernel
def select(tree: Tree, policy: Policy, paths: Paths, root: int, attempts: int) -> int:
    """Makes walks that end just outside the tree, and returns how many. The others are backed up at once.

    A visit is counted on the way down and its reward only later, which steers the next walks elsewhere.
    """
    roles = paths.joint.shape[1]
    walk = 0
    for _ in range(attempts):
        node, depth = root, 0
        while node != NONE and not tree.nodes[node].solved and depth < MAX_DEPTH:
            record = tree.nodes[node]
            paths.nodes[walk, depth] = paths.parents[walk] = node
            first = record.first
            for role in range(roles):
                paths.joint[walk, role] = tree.forced[node, role]
                count = -tree.forced[node, role]
                if count > 0:
                    if role == policy.chance:
                        number = _sampled_edge(tree, paths, first, count, 1.0)
                    elif record.mover == SIMULTANEOUS:
                        number = _sampled_edge(tree, paths, first, count, MIXING)
                    else:
                        number = _best_edge(tree, policy, node)
                    paths.edges[walk, depth, role if record.mover == SIMULTANEOUS else 0] = number
                    paths.joint[walk, role] = tree.edges[number].move
                    first += count
            if record.mover == SIMULTANEOUS:
                node = find(tree, _link_key(tree, paths, walk, node))
            else:
                edge = tree.edges[paths.edges[walk, depth, 0]]
                edge.visits += 1
                node = edge.child
            depth += 1
        paths.depths[walk] = depth
        if node == NONE:
            walk += 1
        else:
            for role in range(roles):
                paths.result[role] = tree.values[node, role]
            _back_up(tree, policy, paths, walk, node)
    return walk


@helper
def _try_to_solve(tree: Tree, policy: Policy, node: int) -> None:
    record = tree.nodes[node]
    mover, roles = record.mover, tree.values.shape[1]
    best, best_score, is_open = NONE, -1e9, False
    for number in range(record.first, record.first + record.count):
        edge = tree.edges[number]
        if edge.proven == UNPROVEN:
            is_open = True
        else:
            score = 0.0  # between equals, the mover is taken to pick what is worst for the others
            for role in range(roles):
                score += tree.values[edge.child, role] * (1.0 if role == mover else -1e-4)
            if score > best_score:
                best, best_score = edge.child, score
    if is_open and (best == NONE or mover == policy.chance or tree.values[best, mover] < policy.best[mover]):
        return
    for role in range(roles):
        value = tree.values[best, role]
        if mover == policy.chance:
            value = 0.0
            for number in range(record.first, record.first + record.count):
                value += tree.values[tree.edges[number].child, role] / record.count
        tree.values[node, role] = value
    publish()
    record.solved = 1


@helper
def _update_regrets(tree: Tree, paths: Paths, walk: int, depth: int) -> None:
    node = paths.nodes[walk, depth]
    first = tree.nodes[node].first
    for role in range(paths.joint.shape[1]):
        count = -tree.forced[node, role]
        if count > 0:
            chosen = tree.edges[paths.edges[walk, depth, role]]
            scale, floor = _share(tree, first, count)
            probability = max(chosen.total, 0.0) * scale + floor
            gain = (paths.result[role] - tree.values[node, role]) / (
                (1 - MIXING) * probability + MIXING / count
            )
            chosen.total += gain
            for number in range(first, first + count):
                tree.edges[number].total -= probability * gain
            first += count


@helper
def _back_up(tree: Tree, policy: Policy, paths: Paths, walk: int, child: int) -> None:
    for depth in range(paths.depths[walk] - 1, -1, -1):
        node = paths.nodes[walk, depth]
        record = tree.nodes[node]
        if record.mover == SIMULTANEOUS:
            _update_regrets(tree, paths, walk, depth)
        else:
            edge = tree.edges[paths.edges[walk, depth, 0]]
            edge.total += paths.result[record.mover]
            if tree.nodes[child].solved and edge.proven == UNPROVEN and not record.solved:
                edge.child = child
                publish()
                edge.proven = tree.values[child, record.mover]
                _try_to_solve(tree, policy, node)
        record.visits += 1
        for role in range(len(paths.result)):
            if record.solved:
                paths.result[role] = tree.values[node, role]
            else:
                tree.values[node, role] += (paths.result[role] - tree.values[node, role]) / record.visits
        if record.visits > MAX_VISITS:
            record.visits /= 2
            for number in range(record.first, record.first + record.count):
                tree.edges[number].visits /= 2
                tree.edges[number].total /= 2
        child = node


@helper
def _advantage(policy: Policy, role: int, move: int, before: Array, after: Array, change: float) -> float:
    """The learnt gain in value of a move, from its name and the facts it changes. Adds `change` to each weight."""
    slot = move & len(policy.move_weights) - 1
    total = policy.move_weights[slot]
    if change:
        policy.move_weights[slot] += change
    for word in range(policy.fact_weights.shape[1] // 128):
        bits = before[word] ^ after[word]
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            slot = 128 * word + 2 * bit + (after[word] >> bit & 1)
            total += policy.fact_weights[role, slot]
            if change:
                policy.fact_weights[role, slot] += change
    return float(total)


@helper
def _new_node(tree: Tree, edges: int, states: Array, row: int, goals: Array, goals_row: int) -> int:
    node = allocate(tree, edges)
    if node != NONE:
        for word in range(states.shape[1]):
            tree.states[node, word] = states[row, word]
        for role in range(goals.shape[1]):
            tree.values[node, role] = goals[goals_row, role] / 100
        tree.nodes[node].visits, tree.nodes[node].solved = 1, edges == 0
    return node


@helper
def _expand(tree: Tree, policy: Policy, leaves: Leaves, walk: int, row: int) -> int:
    roles, starts = leaves.means.shape[1], leaves.fresh.starts
    mover, movers, edges, is_over = 0, 0, 0, False
    for role in range(roles):
        count = starts[row * roles + role + 1] - starts[row * roles + role]
        is_over |= count == 0
        if count > 1:
            mover, movers, edges = role, movers + 1, edges + count
    node = _new_node(tree, 0 if is_over else max(edges, 1), leaves.states, walk, leaves.means, row)
    if node == NONE or is_over:
        return node
    tree.nodes[node].mover = SIMULTANEOUS if movers > 1 else mover
    number, probe, ends = tree.nodes[node].first, leaves.probe_starts[row], False
    for role in range(roles):
        first, last = starts[row * roles + role], starts[row * roles + role + 1]
        if last - first == 1 and (movers or role):
            tree.forced[node, role] = leaves.fresh.moves[first]
            continue
        tree.forced[node, role] = first - last
        for place in range(first, last):
            edge = tree.edges[number]
            number += 1
            edge.move, edge.proven = leaves.fresh.moves[place], UNPROVEN
            if movers > 1:
                continue
            prior = tree.values[node, role]
            if probe < leaves.probe_starts[row + 1]:
                prior += _advantage(policy, role, edge.move, leaves.states[walk], leaves.probes[probe], 0.0)
                if leaves.probe_view.ended[probe]:
                    edge.child = _new_node(tree, 0, leaves.probes, probe, leaves.probe_view.goals, probe)
                    if edge.child != NONE:
                        edge.proven, ends = tree.values[edge.child, role], True
                probe += 1
            edge.visits, edge.total = (
                policy.prior_visits,
                policy.prior_visits * min(max(prior, 0.0), policy.best[role]),
            )
    if ends:
        _try_to_solve(tree, policy, node)
    return node


@kernel
def grow(tree: Tree, policy: Policy, paths: Paths, leaves: Leaves) -> None:
    """Adds the leaves to the tree, learns from them, and backs their values up."""
    row = -1
    for walk in range(len(leaves.known)):
        node, is_new = leaves.known[walk], False
        if node == NONE:
            row += 1
            key = state_key(leaves.states, walk)
            node = find(tree, key)
            if node == NONE:
                node, is_new = _expand(tree, policy, leaves, walk, row), True
                if node != NONE:
                    remember(tree, key, node)
        for role in range(len(paths.result)):
            paths.result[role] = leaves.means[row, role] / 100 if node == NONE else tree.values[node, role]
        if node != NONE and paths.depths[walk]:
            parent = paths.parents[walk]
            record = tree.nodes[parent]
            if record.mover == SIMULTANEOUS:
                remember(tree, _link_key(tree, paths, walk, parent), node)
                if is_new:
                    tree.nodes[node].sibling, record.offspring = record.offspring, node
            else:
                edge = tree.edges[paths.edges[walk, paths.depths[walk] - 1, 0]]
                edge.child = node
                before, after, mover = tree.states[parent], tree.states[node], record.mover
                error = paths.result[mover] - tree.values[parent, mover]
                error -= _advantage(policy, mover, edge.move, before, after, 0.0)
                _advantage(policy, mover, edge.move, before, after, policy.learning_rate * error)
        _back_up(tree, policy, paths, walk, node)
