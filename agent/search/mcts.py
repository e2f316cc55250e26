"""Monte Carlo tree search in batches: many leaves are chosen, then stepped and played out together."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from agent.batches import drawn, joint_counts, joint_moves
from agent.choice import Choice
from agent.search import descent
from agent.search.growth import Leaves, grow
from agent.search.tree import (
    EDGES_USED,
    NODES_USED,
    NONE,
    SIMULTANEOUS,
    Tree,
    copy_subtree,
    fullness,
    look_up,
    new_tree,
)
from agent.search.walks import MAX_DEPTH, Paths, SearchParameters
from ggp.arrays import Array
from ggp.budget import Budget, OutOfBudgetError
from ggp.reasoner.model import Model

MAX_BATCH = 512
BATCH_SECONDS = 0.01
MAX_PROBED_MOVES = {True: 400, False: 40}  # on the lanes and off them
FULL = 0.97
DOUBT = 1.0
PRUNED_NODES_PER_SECOND = 2e6  # a cautious pace of copying


@dataclass(frozen=True)
class Settings:
    exploration: float = 0.3
    prior_visits: float = 2.0
    learning_rate: float = 0.002
    tolerance: float = 0.4
    decisive: bool = True  # playouts take a win and avoid a loss
    playout_share: float = 0.55  # of the time; the number of playouts a leaf follows from it


class TreeSearch:
    def __init__(self, model: Model, threads: int, memory: int, settings: Settings) -> None:
        self._model, self._settings = model, settings
        # Pruning copies at most half of the tree into a second one.
        self._size = int(memory / 1.5)
        self._branching = 12.0
        self._tree = new_tree(self._size, model.words, model.roles, self._branching)
        self._root = NONE
        self.patience = 1.0  # seconds that one pruning may take
        self._parameters = SearchParameters(
            settings.exploration * (1 if model.on_lanes else 2),  # single playouts are noisier
            settings.prior_visits,
            settings.learning_rate,
            settings.tolerance,
            -1 if model.chance is None else model.chance,
            (model.best_goals / 100).astype(np.float32),
            np.zeros(1 << 16, np.float32),
            np.zeros((model.roles, 128 * model.words * model.on_lanes), np.float32),
        )
        forks = [model.fork() for _ in range(threads - 1)] if model.on_lanes else []
        self._walkers = [_Walker(own, self._parameters, settings) for own in (model, *forks)]

    @property
    def playouts(self) -> int:
        return sum(walker.model.playouts_made for walker in self._walkers)

    @property
    def is_solved(self) -> bool:
        return bool(self._tree.nodes[self._root]["solved"])

    def values(self) -> Array:
        values: Array = self._tree.values[self._root] * 100.0
        return values

    def move_to(self, state: Array, budget: Budget) -> None:
        """Makes a state the root, keeping what is known below it."""
        self._root = self._find(state)
        if fullness(self._tree) > 0.6:
            self._prune(budget)
        if self._root == NONE:
            self._walkers[0].plant(self._tree, state)
            self._root = self._find(state)

    def _find(self, state: Array) -> int:
        found = np.zeros(1, np.int64)
        look_up(self._tree, state, found)
        return int(found[0])

    def _prune(self, budget: Budget) -> None:
        old = self._tree
        self._branching = max(1.0, 1.1 * float(old.used[EDGES_USED] / old.used[NODES_USED]))
        self._tree = new_tree(self._size, self._model.words, self._model.roles, self._branching)
        if self._root != NONE:
            affordable = len(old.nodes) if budget.counted else int(self.patience * PRUNED_NODES_PER_SECOND)
            limit = max(2, min(len(self._tree.nodes) // 3, affordable))
            # About one node in n has n visits.
            min_visits = 1.0 + max(2.0, min(float(old.nodes[self._root]["visits"]), len(old.nodes)) / limit)
            moved = np.zeros(len(old.nodes), np.int32)
            self._root = copy_subtree(old, self._tree, moved, self._root, min_visits, limit)

    def search(self, budget: Budget) -> None:
        """Until the budget is spent or the root is solved."""
        while not budget.is_spent and not self.is_solved:
            if fullness(self._tree) >= FULL:
                if budget.seconds_left() < self.patience:
                    return
                self._prune(budget)
            first, *others = self._walkers
            if budget.counted or not others:
                first.run(self._tree, self._root, budget)
            else:
                with ThreadPoolExecutor(len(others)) as pool:
                    running = [pool.submit(other.run, self._tree, self._root, budget) for other in others]
                    first.run(self._tree, self._root, budget)
                    for job in running:
                        job.result()

    def rehearse(self, budget: Budget) -> None:
        """Runs every kernel once."""
        self.move_to(self._model.initial(), budget)
        self.search(budget)
        self._walkers[0].abandon(self._tree, 0)
        self._prune(budget)

    def choice(self, role: int) -> Choice:
        tree, root = self._tree, self._root
        node, value = tree.nodes[root], float(self.values()[role])
        method = "proven by tree search" if node["solved"] else "tree search"
        if tree.forced[root, role] >= 0:
            return Choice(int(tree.forced[root, role]), method, value)
        first = node["first"] - np.minimum(tree.forced[root, :role], 0).sum()
        edges = tree.edges[first : first - tree.forced[root, role]]
        visits = edges["visits"].astype(np.float64)
        if node["mover"] == SIMULTANEOUS:
            # What early sampling left on poor moves is noise, not strategy.
            weights = np.where(visits >= 0.1 * visits.max(), visits + 1e-9, 0)
            return Choice(int(edges["move"][drawn(weights, self._model.rng)]), method, value)
        proven, means = edges["proven"] != 0, tree.outcomes[first : first + len(edges), role].astype(np.float64)
        # A move counts at its value less a margin of doubt; between proven equals, the most visited goes first.
        doubt = np.where(proven, -1e-12 * visits, DOUBT / np.sqrt(visits + 0.5))
        is_trusted = proven if node["solved"] else proven | (visits >= 0.1 * np.where(proven, 0, visits).max())
        best = int(np.argmax(np.where(is_trusted, np.where(proven & (means <= 0), -9, means) - doubt, -99)))
        values = dict(zip(edges["move"].tolist(), (100.0 * means).tolist(), strict=True))
        return Choice(int(edges["move"][best]), method, 100.0 * float(means[best]), values)


class _Walker:
    """One thread's part of the search."""

    def __init__(self, model: Model, parameters: SearchParameters, settings: Settings) -> None:
        self.model, self._parameters, self._settings = model, parameters, settings
        self._repeats = 16 if model.on_lanes else 1
        self._batch_limit = 32 if model.on_lanes else 1
        self._seconds = self._playout_seconds = 0.0
        self._paths = Paths(
            np.zeros((MAX_BATCH, MAX_DEPTH), np.int32),
            np.zeros((MAX_BATCH, MAX_DEPTH, model.roles), np.int32),
            np.zeros(MAX_BATCH, np.int64),
            np.zeros(MAX_BATCH, np.int64),
            np.zeros((MAX_BATCH, model.roles), np.int32),
            np.zeros(model.roles, np.float32),
            np.zeros(model.roles, np.float32),
            model.rng.integers(1 << 62, size=1),
        )

    def plant(self, tree: Tree, state: Array) -> None:
        self._paths.depths[0] = 0
        self._grow(tree, state)

    def run(self, tree: Tree, root: int, budget: Budget) -> None:
        self.model.checkpoint = budget.check
        walks = 0
        try:
            while not budget.is_spent and not tree.nodes[root]["solved"] and fullness(tree) < FULL:
                started = time.perf_counter()
                limit = MAX_BATCH if budget.counted and self.model.on_lanes else self._batch_limit
                # Walks in one batch cannot learn from each other, so a young tree gets small batches.
                attempts = min(limit, 8 + int(tree.nodes[root]["visits"]) // 32)
                walks = descent.select(tree, self._parameters, self._paths, root, attempts)
                if walks:
                    leaves, _ = self.model.step(tree.states, self._paths.parents[:walks], self._paths.joint[:walks])
                    self._grow(tree, leaves)
                budget.work_left -= attempts * self._repeats
                if not budget.counted:
                    self._retune(time.perf_counter() - started)
        except OutOfBudgetError:
            self.abandon(tree, walks)

    def abandon(self, tree: Tree, walks: int) -> None:
        descent.abandon(tree, self._paths, walks)

    def _grow(self, tree: Tree, states: Array) -> None:
        model = self.model
        known = np.empty(len(states), np.int64)
        look_up(tree, states, known)
        unknown = states[known == NONE]
        view = model.view(unknown)
        sizes = joint_counts(view)
        sizes[(sizes > view.counts().max(axis=1)) | (sizes > MAX_PROBED_MOVES[model.on_lanes])] = 0
        probes, _ = model.step(unknown, *joint_moves(view, sizes))
        started = time.perf_counter()
        means = model.playouts(unknown, self._repeats, decisive=self._settings.decisive)
        self._playout_seconds += time.perf_counter() - started
        probe_starts = np.zeros(len(unknown) + 1, np.int64)
        probe_starts[1:] = sizes.cumsum()
        leaves = Leaves(states, known, view, means, probe_starts, probes, *model.settle(probes))
        grow(tree, self._parameters, self._paths, leaves)

    def _retune(self, seconds: float) -> None:
        """Keeps batches short, and the playouts' share of the time near its setting."""
        if seconds < BATCH_SECONDS / 2:
            self._batch_limit = min(MAX_BATCH, self._batch_limit * 2)
        elif seconds > 2 * BATCH_SECONDS:
            self._batch_limit = max(self._batch_limit // 2, 512 // self._repeats if self.model.on_lanes else 1)
        self._seconds += seconds
        if self._seconds > 0.03 and self.model.on_lanes:
            wanted = self._settings.playout_share
            excess = self._playout_seconds / max(self._seconds - self._playout_seconds, 1e-9) * (1 - wanted) / wanted
            self._repeats = int(np.clip(round(self._repeats / np.clip(excess, 0.5, 2) ** 0.5), 2, 256))
            self._seconds = self._playout_seconds = 0.0
