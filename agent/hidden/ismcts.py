"""Information-set Monte Carlo tree search (Cowling, Powley and Whitehouse, 2012), a world in each lane.

Each role has its own tree, keyed by its own moves, percepts and legal moves since the root, so that no role
acts on what it cannot know. What the others saw before the root is not modelled. It serves where nothing was learnt.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agent.hidden.sampling import SampledSearch
from agent.search.method import Champion, Decision, Method, mixture
from agent.settings import Settings
from agent.worlds.position import Position
from agent.worlds.recall import blank_recall, set_keys, step
from ggp.batch import Batch, View
from ggp.budget import Budget, OutOfBudgetError, Stride
from ggp.kernels.arrays import BOOL_2D, F32_2D, I32_2D, I64_1D, I64_2D, I64_3D, Array
from ggp.kernels.bits import uniform
from ggp.kernels.jit import helper, kernel
from ggp.kernels.keys import slot_of
from ggp.system.threads import run_together

EXPLORATION = 0.5
MAX_DEPTH = 40
SHARPNESS = 8  # the power of its visits that a move is played by
NAME = "information-set tree search"
FOREST_BYTES_PER_SECOND = 100e6
ENOUGH_COVERAGE = 0.25  # from here on, the search sees the tactics itself
MAX_TACTICAL_STATES = 1_000  # with more, a few samples say too little about the position
ROOT_SAMPLES = 1 << 15
BATCH_SECONDS = 0.02


class Forest(NamedTuple):
    slots: I64_2D  # a hash table, from an information set to its row in `stats`; a row for each legal move follows
    stats: F32_2D  # [row]: visits and total reward
    used: I64_1D  # rows and slots
    seed: I64_1D


@helper
def _node(forest: Forest, key: int, count: int) -> int:
    """Its first row; negative if it is new, and 0 if there is no room."""
    slot = slot_of(forest.slots, key)
    if forest.slots[slot, 1] or forest.used[0] + count >= len(forest.stats) or 2 * forest.used[1] > len(forest.slots):
        return int(forest.slots[slot, 1])
    forest.slots[slot, 0], forest.slots[slot, 1] = key, forest.used[0]
    forest.used[0] += count + 1
    forest.used[1] += 1
    return -int(forest.slots[slot, 1])


@helper
def _best_move(stats: Array, node: int, count: int, offset: int) -> int:
    """By UCB. Untried moves come first, from the offset on."""
    reach, chosen, best = EXPLORATION * math.sqrt(math.log(stats[node, 0])), offset, -np.inf
    for turn in range(offset, offset + count):
        move = turn - count if turn >= count else turn
        visits = stats[node + 1 + move, 0]
        if visits == 0:
            return move
        score = (stats[node + 1 + move, 1] + reach * math.sqrt(visits)) / visits
        if score > best:
            chosen, best = move, score
    return chosen


@kernel
def _choose(
    forest: Forest,
    view: View,
    rows: I64_1D,
    recall: I64_3D,
    keys: I64_1D,
    is_inside: BOOL_2D,
    joint: I32_2D,
    edges: I32_2D,
) -> None:
    """Picks a joint move in each world, whose state is a row of the view. A role leaves its tree at a new set."""
    roles = joint.shape[1]
    for world in range(len(rows)):
        for role in range(roles):
            first = view.starts[rows[world] * roles + role]
            count = view.starts[rows[world] * roles + role + 1] - first
            chosen = int(uniform(forest.seed) * count) if count > 1 else 0
            if count > 1 and is_inside[world, role]:
                node = _node(forest, set_keys(recall, world, role, view.moves, first, count, keys)[0], count)
                is_inside[world, role], node = node > 0, abs(node)
                if node:
                    forest.stats[node, 0] += 1
                    chosen = _best_move(forest.stats, node, count, chosen)
                    edges[world, role] = node + 1 + chosen
                    forest.stats[node + 1 + chosen, 0] += 1
            joint[world, role] = view.moves[first + chosen]


@kernel
def _reward(forest: Forest, worlds: I64_1D, edges: I32_2D, goals: F32_2D) -> None:
    for place in range(len(worlds)):
        for role in range(edges.shape[1]):
            forest.stats[edges[place, role], 1] += goals[worlds[place], role] / 100


class _Simulator:
    """One thread's forest. Threads share nothing, and their root statistics are added up."""

    def __init__(self, roots: Batch, role: int, moves: list[int], memory: int) -> None:
        self._roots, self._role, self._moves = roots, role, np.array(moves)
        slots = np.zeros((1 << (memory // 128).bit_length() - 1, 2), np.int64)
        stats, seed = np.zeros((memory // 20, 2), np.float32), roots.rng.integers(1 << 62, size=1)
        self._forest, self._stride = Forest(slots, stats, np.array([1, 0]), seed), Stride(roots.width, BATCH_SECONDS)
        self.has_rivals = len(roots.sheet.players) > 1
        self.coverage = 0.0  # the share of the last batch that ended inside the trees
        self.visits, self.totals = np.zeros(len(moves)), np.zeros(len(moves))

    def run(self, budget: Budget) -> None:
        roots, least, most = self._roots, max(1, self._roots.width // 8), 2 * self._roots.width
        with contextlib.suppress(OutOfBudgetError):
            sizes = self._stride.sizes(budget, lambda: int(np.clip(self.visits.sum() // 8, least, most)), lambda: least)
            for size in sizes:
                self._simulate(roots.take(roots.rng.integers(len(roots), size=size)), budget)
                budget.charge(size)

    def _simulate(self, states: Batch, budget: Budget) -> None:
        forest, roles = self._forest, len(states.sheet.roles)
        goals, worlds = np.zeros((len(states), roles), np.float32), np.arange(len(states))
        recall = blank_recall(len(states), roles)
        is_inside = np.tile(np.arange(roles) != states.sheet.chance, (len(states), 1))
        trail: list[tuple[Array, Array, Array]] = []
        leaves = []
        for depth in range(MAX_DEPTH + 1):
            view = states.view(budget)
            view = view if depth else view.restricted({self._role: self._moves})
            goals[worlds] = view.goals
            can_move = view.counts().all(axis=1)
            in_tree = can_move & is_inside.any(axis=1)
            if depth == MAX_DEPTH or 16 * in_tree.sum() < len(goals):
                in_tree &= depth == 0
            leaves.append((worlds[can_move & ~in_tree], states.rows[can_move & ~in_tree]))
            rows = np.flatnonzero(in_tree)
            if not len(rows):
                break
            worlds, recall, is_inside = worlds[rows], recall[rows], is_inside[rows]
            joint, edges = np.zeros((2, *is_inside.shape), np.int32)
            _choose(forest, view, rows, recall, states.move_keys(), is_inside, joint, edges)
            trail.append((worlds, edges, joint))
            states = step(states, rows, joint, recall, np.arange(len(rows)), budget)
        open_worlds, open_states = map(np.concatenate, zip(*leaves, strict=True))
        self.coverage = 1 - len(open_worlds) / len(goals)
        playouts = 1 if budget.counted else min(2, states.width)
        goals[open_worlds] = states.with_rows(open_states).rollouts(playouts, budget)[0]
        for worlds, edges, _ in trail:
            _reward(forest, worlds, edges, goals)
        for worlds, _, joint in trail[:1]:
            places = np.searchsorted(self._moves, joint[:, self._role])
            self.visits += np.bincount(places, minlength=len(self._moves))
            self.totals += np.bincount(places, goals[worlds, self._role], len(self._moves))


class InformationSetSearch(Method):
    gains_by_learning = True

    def __init__(self, start: Batch, settings: Settings, champion: Champion) -> None:
        super().__init__(start, settings, champion)
        self._tactics = SampledSearch(start, settings, champion)

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        simulators = self._simulators(position, budget)
        trial, doubt = _run(simulators, position.moves, budget.share(self.settings.glance_shares[bool(incumbent)]))
        # The incumbent's value can be had for sure, so sampling gets more time only if it promises more.
        if incumbent is not None and (trial is None or (trial.value or 0) - doubt <= (incumbent.value or 0)):
            return
        if trial is not None:
            yield trial
        needs_tactics = simulators[0].coverage < ENOUGH_COVERAGE and _is_tactical(position)
        share = budget.share(self.settings.tactics_share)
        tactics = self._tactics.values(position, share)[0] if needs_tactics else None
        found, _ = _run(simulators, position.moves, budget)
        if found is not None and tactics is not None:
            # This search misses deep tactics, and the other misjudges information. Their mean does better than either.
            values = {move: (value + tactics[move]) / 2 for move, value in found.values.items()}
            move = max(values, key=values.__getitem__)
            yield Decision(f"{NAME} with sampled tactics", {move: 1.0}, values[move], values, playouts=found.playouts)
        elif found is not None:
            yield found

    def _simulators(self, position: Position, budget: Budget) -> list[_Simulator]:
        roots = position.states.take(position.belief.sample(min(ROOT_SAMPLES, 64 * len(position.belief))))
        threads = self.settings.threads if roots.has_circuit and not budget.counted else 1
        memory = self.settings.bytes_for(self.settings.hidden_memory)
        size = int(min(memory, max(1 << 22, min(budget.left, 1e3) * FOREST_BYTES_PER_SECOND)))
        return [_Simulator(roots[:], position.role, position.moves, size // threads) for _ in range(threads)]


def _is_tactical(position: Position) -> bool:
    """Whether it is a turn against an opponent, in a position that is nearly known, on an engine that is fast."""
    states = position.states
    if len(states.sheet.players) < 2 or not states.has_circuit or len(states) > MAX_TACTICAL_STATES:
        return False
    return position.belief.is_exact and bool((states.take(slice(1)).view().counts() > 1).sum() == 1)


def _run(simulators: list[_Simulator], moves: list[int], budget: Budget) -> tuple[Decision | None, float]:
    """The decision so far, and how far its value may be off by luck."""
    run_together([simulator.run for simulator in simulators], budget)
    visits = np.sum([simulator.visits for simulator in simulators], axis=0)
    if not visits.any():
        return None, np.inf
    means = np.sum([simulator.totals for simulator in simulators], axis=0) / np.maximum(visits, 1)
    best = int(np.argmax(visits + means / 1000))
    values = {move: float(mean) for move, mean, count in zip(moves, means, visits, strict=True) if count}
    policy = {moves[best]: 1.0}
    if simulators[0].has_rivals:  # moves that are about as good are mixed, to be less easy to foresee
        policy = mixture(dict(zip(moves, ((visits / visits.max()) ** SHARPNESS).tolist(), strict=True)))
    found = Decision(NAME, policy, float(means[best]), values, playouts=int(visits.sum()))
    found.is_rough = simulators[0].coverage < ENOUGH_COVERAGE and not simulators[0].has_rivals
    return found, 150 / math.sqrt(visits[best])
