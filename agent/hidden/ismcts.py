"""Information-set Monte Carlo tree search (Cowling, Powley and Whitehouse, 2012), a world in each lane.

Each role has its own tree, keyed by its own moves, percepts and legal moves since the root, so that no role
acts on what it cannot know. What the others saw before the root is not modelled.
"""

import contextlib
import math
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from agent.batches import restricted
from agent.choice import Choice
from agent.hidden.belief import Belief
from ggp.arrays import Array
from ggp.bits import mix, uniform
from ggp.budget import Budget, OutOfBudgetError
from ggp.jit import helper, kernel
from ggp.reasoner.model import Model, View

EXPLORATION = 0.5
MAX_DEPTH = 40
MAX_BATCH = 1_024
ROOT_SAMPLES = 1 << 15
OUTSIDE = 0  # as a world's key for a role: it has left that role's tree


class Forest(NamedTuple):
    keys: Array  # an open hash table of information sets
    firsts: Array  # [slot]: its row in `stats`; a row for each legal move follows
    stats: Array  # [row]: visits and total reward
    used: Array  # rows and slots
    seed: Array


@helper
def _node(forest: Forest, key: int, count: int) -> int:
    """Its first row; negative if it is new, and 0 if there is no room."""
    slot = key & len(forest.keys) - 1
    while forest.firsts[slot] and forest.keys[slot] != key:
        slot = slot + 1 & len(forest.keys) - 1
    if forest.firsts[slot]:
        return int(forest.firsts[slot])
    if forest.used[0] + count >= len(forest.stats) or 2 * forest.used[1] > len(forest.keys):
        return 0
    forest.keys[slot], forest.firsts[slot] = key, forest.used[0]
    forest.used[0] += count + 1
    forest.used[1] += 1
    return -int(forest.firsts[slot])


@kernel
def _choose(forest: Forest, view: View, rows: Array, chance: int, keys: Array, joint: Array, edges: Array) -> None:
    """Picks a joint move in each world, whose state is a row of the view."""
    roles = joint.shape[1]
    for world in range(len(rows)):
        for role in range(roles):
            first = view.starts[rows[world] * roles + role]
            count = view.starts[rows[world] * roles + role + 1] - first
            offset = 0
            if count > 1:
                offset = int(uniform(forest.seed) * count)
            chosen = offset
            if count > 1 and role != chance and keys[world, role] != OUTSIDE:
                legal = 0
                for place in range(first, first + count):
                    legal = (legal * 31 + view.moves[place] + 1) & 0xFFFFFFFFFFFF
                key = mix(keys[world, role], legal)
                node = _node(forest, key, count)
                keys[world, role] = key if node > 0 else OUTSIDE
                node = abs(node)
                if node:
                    forest.stats[node, 0] += 1
                    reach, best = EXPLORATION * math.sqrt(math.log(forest.stats[node, 0])), -1.0
                    for step in range(count):
                        move = offset + step - (count if offset + step >= count else 0)
                        visits = forest.stats[node + 1 + move, 0]
                        if visits == 0:
                            chosen = move
                            break
                        score = (forest.stats[node + 1 + move, 1] + reach * math.sqrt(visits)) / visits
                        if score > best:
                            chosen, best = move, score
                    edges[world, role] = node + 1 + chosen
                    forest.stats[node + 1 + chosen, 0] += 1
            joint[world, role] = view.moves[first + chosen]


@kernel
def _observe(keys: Array, joint: Array, percepts: Array) -> None:
    for world in range(len(keys)):
        for role in range(keys.shape[1]):
            if keys[world, role] != OUTSIDE:
                keys[world, role] = mix(mix(keys[world, role], np.int64(joint[world, role])), percepts[world, role])


@kernel
def _reward(forest: Forest, worlds: Array, edges: Array, goals: Array) -> None:
    for place in range(len(worlds)):
        for role in range(edges.shape[1]):
            forest.stats[edges[place, role], 1] += goals[worlds[place], role] / 100


class _Simulator:
    """One thread's forest. Threads share nothing, and their root statistics are added up."""

    def __init__(self, model: Model, role: int, moves: list[int], memory: int) -> None:
        self._model, self._role, self._moves = model, role, np.array(moves)
        slots = 1 << (memory // 128).bit_length() - 1
        seed = model.rng.integers(1 << 62, size=1)
        self._forest = Forest(
            np.zeros(slots, np.int64),
            np.zeros(slots, np.int32),
            np.zeros((memory // 20, 2), np.float32),
            np.array([1, 0]),
            seed,
        )
        self.coverage = 0.0  # the share of the last batch that ended inside the trees
        self.visits, self.totals = np.zeros(len(moves)), np.zeros(len(moves))

    def run(self, roots: Array, budget: Budget) -> None:
        model = self._model
        model.checkpoint = budget.check
        size = 64 if model.on_lanes else 1
        with contextlib.suppress(OutOfBudgetError):
            while not budget.is_spent:
                started = time.monotonic()
                self._simulate(roots[model.rng.integers(len(roots), size=size)])
                budget.work_left -= size
                if model.on_lanes and (budget.counted or time.monotonic() - started < 0.01):
                    size = int(np.clip(self.visits.sum() // 8, size, MAX_BATCH))

    def _simulate(self, states: Array) -> None:
        model, forest = self._model, self._forest
        chance = -1 if model.chance is None else model.chance
        goals = np.zeros((len(states), model.roles), np.float32)
        worlds = np.arange(len(states))
        keys = np.tile(
            np.where(np.arange(model.roles) == chance, OUTSIDE, 1 + np.arange(model.roles)), (len(states), 1)
        )
        trail: list[tuple[Array, Array, Array]] = []
        leaves = []
        for depth in range(MAX_DEPTH + 1):
            view = model.view(states)
            view = view if depth else restricted(view, {self._role: self._moves})
            goals[worlds] = view.goals
            can_move = view.counts().all(axis=1)
            in_tree = can_move & keys.any(axis=1)
            if depth == MAX_DEPTH or 16 * in_tree.sum() < len(goals):
                in_tree &= depth == 0
            leaves.append((worlds[can_move & ~in_tree], states[can_move & ~in_tree]))
            rows = np.flatnonzero(in_tree)
            if not len(rows):
                break
            worlds, keys = worlds[rows], keys[rows]
            joint, edges = np.zeros((2, *keys.shape), np.int32)
            _choose(forest, view, rows, chance, keys, joint, edges)
            trail.append((worlds, edges, joint))
            states, percepts = model.step(states, rows, joint, percepts=True)
            _observe(keys, joint, percepts)
        open_worlds, open_states = map(np.concatenate, zip(*leaves, strict=True))
        self.coverage = 1 - len(open_worlds) / len(goals)
        goals[open_worlds] = model.playouts(open_states, 2 if model.on_lanes else 1)
        for worlds, edges, _ in trail:
            _reward(forest, worlds, edges, goals)
        for worlds, _, joint in trail[:1]:
            places = np.searchsorted(self._moves, joint[:, self._role])
            self.visits += np.bincount(places, minlength=len(self._moves))
            self.totals += np.bincount(places, goals[worlds, self._role], len(self._moves))


class InformationSetSearch:
    """For one decision among the given moves, which must be sorted."""

    def __init__(self, models: list[Model], role: int, belief: Belief, moves: list[int], memory: int) -> None:
        self._moves = moves
        self.doubt = 100.0  # how far the value of the last choice may be off by luck
        self._roots = belief.states[belief.sample(min(ROOT_SAMPLES, 64 * len(belief)), models[0].rng)]
        self._simulators = [_Simulator(model, role, moves, memory // len(models)) for model in models]

    @property
    def coverage(self) -> float:
        """Near 1, the trees reach the ends of the game, and nothing is left to random playouts."""
        return self._simulators[0].coverage

    def run(self, budget: Budget) -> Choice | None:
        first, *others = self._simulators[: 1 if budget.counted else None]
        with ThreadPoolExecutor(len(others) + 1) as pool:
            running = [pool.submit(other.run, self._roots, budget) for other in others]
            first.run(self._roots, budget)
            for job in running:
                job.result()
        visits = np.sum([simulator.visits for simulator in self._simulators], axis=0)
        if not visits.any():
            return None
        means = np.sum([simulator.totals for simulator in self._simulators], axis=0) / np.maximum(visits, 1)
        best = int(np.argmax(visits + means / 1000))
        self.doubt = 150 / math.sqrt(visits[best])
        values = {move: float(mean) for move, mean, count in zip(self._moves, means, visits, strict=True) if count}
        return Choice(self._moves[best], "information-set tree search", float(means[best]), values, int(visits.sum()))
