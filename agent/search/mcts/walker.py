"""One thread's part of a tree search: it chooses many leaves, and then steps and evaluates them together."""

import time

import numpy as np

from agent.moves import joint_counts, joint_moves
from agent.search.aids import ideals, settle
from agent.search.evaluator import Evaluator
from agent.search.mcts import select
from agent.search.mcts.expand import Leaves, grow
from agent.search.mcts.tree import NONE, Tree, fullness, look_up
from agent.search.mcts.walks import MAX_DEPTH, Paths, SearchParameters
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError

BATCH_SECONDS = 0.01
PROBE_SECONDS = 1.3e-3  # a node's moves are tried only if that is rated to take no longer
MAX_PROBED_MOVES = 400
FULL = 0.97


class Walker:
    def __init__(self, start: Batch, parameters: SearchParameters, evaluator: Evaluator) -> None:
        self._start, self._parameters, self.evaluator = start, parameters, evaluator
        self._ideals = ideals(start)
        self._width = width = start.engine.width
        self._max_probed = min(MAX_PROBED_MOVES, start.engine.rated_pace * PROBE_SECONDS)
        self._max_walks = max(width, 512)
        self._batch_limit = max(1, width // 16)
        self._seconds = self._evaluating_seconds = 0.0
        roles = len(start.sheet.roles)
        self._paths = Paths(
            np.zeros((self._max_walks, MAX_DEPTH), np.int32),
            np.zeros((self._max_walks, MAX_DEPTH, roles), np.int32),
            np.zeros(self._max_walks, np.int64),
            np.zeros(self._max_walks, np.int64),
            np.zeros((self._max_walks, roles), np.int32),
            np.zeros(roles, np.float32),
            np.zeros(roles, np.float32),
            start.rng.integers(1 << 62, size=1),
        )

    def plant(self, tree: Tree, state: Batch, budget: Budget) -> None:
        self._paths.depths[0] = 0
        self._grow(tree, state, budget)

    def run(self, tree: Tree, root: int, budget: Budget) -> None:
        paths, nodes, walks = self._paths, self._start.with_rows(tree.states), 0
        try:
            while not budget.is_spent and not tree.nodes[root]["solved"] and fullness(tree) < FULL:
                started = time.perf_counter()
                limit = self._width if budget.counted else self._batch_limit
                # Walks in one batch cannot learn from each other, so a young tree gets small batches.
                attempts = min(limit, 8 + int(tree.nodes[root]["visits"]) // 32)
                if walks := select.select(tree, self._parameters, paths, root, attempts):
                    self._grow(tree, nodes.successors(paths.parents[:walks], paths.joint[:walks], budget)[0], budget)
                budget.charge(attempts * self.evaluator.effort)
                if not budget.counted:
                    self._retune(time.perf_counter() - started)
        except OutOfBudgetError:
            self.abandon(tree, walks)

    def abandon(self, tree: Tree, walks: int) -> None:
        select.abandon(tree, self._paths, walks)

    def _grow(self, tree: Tree, states: Batch, budget: Budget) -> None:
        known = np.empty(len(states), np.int64)
        look_up(tree, states.rows, known)
        unknown = states.take(known == NONE)
        view = unknown.view(budget)
        sizes = joint_counts(view)
        sizes[(sizes > view.counts().max(axis=1)) | (sizes > self._max_probed)] = 0
        parents, joint = joint_moves(view, sizes)
        probes, _ = unknown.successors(parents, joint, budget)
        started = time.perf_counter()
        appraisal = self.evaluator.appraise(unknown, parents, probes, budget)
        self._evaluating_seconds += time.perf_counter() - started
        probe_starts = np.zeros(len(unknown) + 1, np.int64)
        probe_starts[1:] = sizes.cumsum()
        settled = settle(probes, self._ideals, budget)
        leaves = Leaves(states.rows, known, view, *appraisal, probe_starts, probes.rows, *settled)
        grow(tree, self._parameters, self._paths, leaves)

    def _retune(self, seconds: float) -> None:
        """Keeps batches short, and tells the evaluator how much of the time it takes."""
        if seconds < BATCH_SECONDS / 2:
            self._batch_limit = min(self._max_walks, self._batch_limit * 2)
        elif seconds > 2 * BATCH_SECONDS:
            self._batch_limit = max(self._batch_limit // 2, self._width // self.evaluator.effort, 1)
        self._seconds += seconds
        if self._seconds > 0.03:
            self.evaluator.tune(self._evaluating_seconds / self._seconds)
            self._seconds = self._evaluating_seconds = 0.0
