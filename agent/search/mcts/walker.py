"""One thread's part of a tree search: it chooses many leaves, and then steps and evaluates them together."""

import time

import numpy as np

from agent.search.aids import ideals, settle
from agent.search.evaluator import Evaluator
from agent.search.mcts import select
from agent.search.mcts.expand import Leaves, grow
from agent.search.mcts.tree import NONE, Tree, fullness, look_up
from agent.search.mcts.walks import MAX_DEPTH, Paths, SearchParameters
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError, Stride
from ggp.kernels.arrays import Array

BATCH_SECONDS = 0.01
PROBE_SECONDS = 1.3e-3  # a node's moves are tried only if that is rated to take no longer
MAX_PROBED_MOVES = 400
PROBED_BY_POLICY = 64  # of more than that, those that a policy likes best
FULL = 0.97
MAX_ROOTS = 512  # that can be planted at once


class Walker:
    def __init__(self, start: Batch, parameters: SearchParameters, evaluator: Evaluator) -> None:
        self._start, self._parameters, self.evaluator = start, parameters, evaluator
        self._ideals = ideals(start)
        self._width = width = start.width
        self._max_probed = int(min(MAX_PROBED_MOVES, start.rated_pace * PROBE_SECONDS))
        self._max_walks = max(width, MAX_ROOTS)
        self._stride = Stride(max(1, width // 16), BATCH_SECONDS)
        self._seconds = self._evaluating_seconds = 0.0
        roles = len(start.sheet.roles)
        self.paths = Paths(
            np.zeros((self._max_walks, MAX_DEPTH), np.int32),
            np.zeros((self._max_walks, MAX_DEPTH, roles), np.int32),
            np.zeros(self._max_walks, np.int64),
            np.zeros(self._max_walks, np.int64),
            np.zeros((self._max_walks, roles), np.int32),
            np.zeros(roles, np.float32),
            np.zeros(roles, np.float32),
            start.rng.integers(1 << 62, size=1),
        )

    def plant(self, tree: Tree, states: Batch, budget: Budget) -> None:
        self.paths.depths[: len(states)] = 0
        self._grow(tree, states, budget)
        budget.charge(len(states) * self.evaluator.effort)

    def run(self, tree: Tree, roots: Array, budget: Budget) -> None:
        paths, nodes, visits, walks = self.paths, self._start.with_rows(tree.states), tree.nodes["visits"], 0

        def most() -> int:
            # Walks in one batch cannot learn from each other, so a young tree gets small batches.
            size = min(8 * len(roots) + visits[roots].sum() // 32, self._width if budget.counted else self._max_walks)
            return max(1, int(min(size, budget.work_left / self.evaluator.effort)))

        try:
            for size in self._stride.sizes(budget, most, lambda: max(self._width // self.evaluator.effort, 1)):
                started, roots = time.perf_counter(), roots[tree.nodes["solved"][roots] == 0]
                if not len(roots) or fullness(tree) >= FULL:
                    return
                starts = roots[visits[roots].argsort()].take(np.arange(size), mode="wrap")
                if walks := select.select(tree, self._parameters, paths, starts):
                    self._grow(tree, nodes.successors(paths.parents[:walks], paths.joint[:walks], budget)[0], budget)
                budget.charge(size * self.evaluator.effort)
                if not budget.counted:
                    self._retune(time.perf_counter() - started)
        except OutOfBudgetError:
            select.abandon(tree, paths, walks)

    def _grow(self, tree: Tree, states: Batch, budget: Budget) -> None:
        known = np.empty(len(states), np.int64)
        look_up(tree, states.rows, known)
        unknown = states.take(known == NONE)
        view = unknown.view(budget)
        gains, sizes = self.evaluator.rank(unknown, view, self._max_probed, budget), view.joint_counts()
        sizes[sizes > view.counts().max(axis=1)] = 0
        sizes[sizes > self._max_probed] = min(self._max_probed, PROBED_BY_POLICY) if len(gains) else 0
        parents, joint = view.joint_moves(sizes)
        probes, _ = unknown.successors(parents, joint, budget)
        started = time.perf_counter()
        appraisal = self.evaluator.appraise(unknown, parents, probes, budget)
        self._evaluating_seconds += time.perf_counter() - started
        probe_starts = np.zeros(len(unknown) + 1, np.int64)
        probe_starts[1:] = sizes.cumsum()
        settled = settle(probes, self._ideals, budget)
        leaves = Leaves(states.rows, known, view, gains, *appraisal, probe_starts, probes.rows, *settled)
        grow(tree, self._parameters, self.paths, leaves)

    def _retune(self, seconds: float) -> None:
        """Tells the evaluator how much of the time it takes."""
        self._seconds += seconds
        if self._seconds > 0.03:
            self.evaluator.tune(self._evaluating_seconds / self._seconds)
            self._seconds = self._evaluating_seconds = 0.0
