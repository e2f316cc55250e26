"""Monte Carlo tree search as a method: keeps the tree between moves, runs the threads, and reads off the move."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from agent.search.aids import ideals
from agent.search.evaluator import Evaluator
from agent.search.mcts.prove import TIE, best_proven
from agent.search.mcts.tree import (
    DEAD_ENDS,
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
from agent.search.mcts.walker import FULL, Walker
from agent.search.mcts.walks import SearchParameters
from agent.search.method import Decision, Method, Valuation
from agent.search.threads import run_together
from agent.worlds.position import Information, Position
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError
from ggp.guarantee import UNBOUNDED
from ggp.kernels.arrays import Array

FINAL_DOUBT = 4.0  # the move that is played is chosen with so many times the usual doubt
MAX_EXACT_GOAL = 800  # up to here, the tree's seven digits hold four decimals
PRUNED_NODES_PER_SECOND = 2e6  # a cautious pace of copying


class TreeSearch(Method):
    def __init__(self, start: Batch, evaluator: Evaluator, threads: int, memory: int) -> None:
        settings, engine, chance = evaluator.settings, start.engine, start.sheet.chance
        self._words, self._roles = engine.words, len(start.sheet.roles)
        self._size = int(memory / 1.5)  # pruning copies at most half of the tree into a second one
        self._branching = 12.0
        self.tree, self._root = self._new_tree(), NONE
        self._met_dead_end, self.name = False, evaluator.search_name
        self._players = start.sheet.players
        self.patience = 1.0  # seconds that one pruning may take
        self._parameters = SearchParameters(
            settings.exploration,
            settings.spread,
            settings.prior_visits,
            settings.learning_rate,
            settings.tolerance,
            settings.doubt,
            -1 if chance is None else chance,
            engine.goal_analysis.floor / 100,
            (engine.goal_analysis.ceilings[0] / 100).astype(np.float32),
            (ideals(start) / 100).astype(np.float32),
            np.zeros(1 << 16, np.float32),
            np.zeros((self._roles, 2 * len(engine.goal_analysis.credit)), np.float32),
        )
        threads = threads if engine.is_parallel else 1
        self._walkers = [Walker(start[:], self._parameters, copy.copy(evaluator)) for _ in range(threads)]

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        before = self.playouts
        self.patience = max(0.005, budget.seconds_left() / 10)
        self.move_to(position.states, budget)
        for share in (1.0,) if budget.counted else (0.5, 1.0):
            self.search(budget.share(share))
            found, error = self.decision(position.role), self._proof_error(position)
            bounds, playouts = dict.fromkeys(found.error_bounds, error), self.playouts - before
            yield replace(
                found, error_bound=error if self.is_solved else UNBOUNDED, error_bounds=bounds, playouts=playouts
            )

    def solve(self, position: Position, budget: Budget) -> Valuation:
        self.patience = max(0.005, budget.seconds_left() / 10)
        self.move_to(position.states, budget)
        self.search(budget)
        if self._met_dead_end:
            raise DeadEndError
        if not self.is_solved:
            raise OutOfBudgetError
        error, values = self._proof_error(position), self.values().tolist()
        return Valuation(self.name, {role: values[role] for role in self._players}, error, None if error else 0.0)

    def ponder(self, position: Position, budget: Budget) -> None:
        self.move_to(position.states, budget)
        self.search(budget)

    def _proof_error(self, position: Position) -> float:
        """The tree takes every state to be known, and does not check that the percepts tell them."""
        is_proof = not self._met_dead_end and position.information is Information.PERFECT
        first, count = self.tree.nodes[self._root][["first", "count"]].tolist()
        largest = 100 * float(np.abs(self.tree.outcomes[first : first + count]).max(initial=0))
        return UNBOUNDED if not is_proof else 0.0 if largest <= MAX_EXACT_GOAL else largest * 1e-6

    @property
    def playouts(self) -> int:
        return sum(walker.evaluator.playouts for walker in self._walkers)

    @property
    def is_solved(self) -> bool:
        return bool(self.tree.nodes[self._root]["solved"])

    def values(self) -> Array:
        return _goals(self.tree.values[self._root])

    def move_to(self, state: Batch, budget: Budget) -> None:
        """Makes a state the root, keeping what is known below it."""
        before, self._root = self._root, self._find(state)
        length, rest = (self.tree.nodes[node]["solved"] for node in (before, self._root))
        if length and self._root != before and not 0 < rest < length:
            # A new proof could lead back through the old one, and the match would go round for ever.
            self.tree, self._root = self._new_tree(), NONE
        if fullness(self.tree) > 0.6:
            self.prune(budget)
        if self._root == NONE:
            self._walkers[0].plant(self.tree, state, budget)
            self._root = self._find(state)

    def _new_tree(self) -> Tree:
        return new_tree(self._size, self._words, self._roles, self._branching)

    def _find(self, state: Batch) -> int:
        found = np.zeros(1, np.int64)
        look_up(self.tree, state.rows, found)
        return int(found[0])

    def prune(self, budget: Budget) -> None:
        old = self.tree
        self._branching = max(1.0, 1.1 * float(old.used[EDGES_USED] / old.used[NODES_USED]))
        self.tree = self._new_tree()
        if self._root != NONE:
            affordable = len(old.nodes) if budget.counted else int(self.patience * PRUNED_NODES_PER_SECOND)
            limit = max(2, min(len(self.tree.nodes) // 3, affordable))
            # About one node in n has n visits.
            min_visits = 1.0 + max(2.0, min(float(old.nodes[self._root]["visits"]), len(old.nodes)) / limit)
            moved = np.zeros(len(old.nodes), np.int32)
            self._root = copy_subtree(old, self.tree, moved, self._root, min_visits, limit)

    def search(self, budget: Budget) -> None:
        """Until the budget is spent or the root is solved."""
        while not budget.is_spent and not self.is_solved:
            if fullness(self.tree) >= FULL:
                if budget.seconds_left() < self.patience:
                    return
                self.prune(budget)
            walkers = self._walkers[: 1 if budget.counted else None]
            run_together([partial(walker.run, self.tree, self._root) for walker in walkers], budget)
            self._met_dead_end |= bool(self.tree.used[DEAD_ENDS])

    def rehearse(self, state: Batch, budget: Budget) -> None:
        """Runs every kernel once."""
        self.move_to(state, budget)
        self.search(budget)
        self._walkers[0].abandon(self.tree, 0)
        self.prune(budget)
        best_proven(self.tree, self._parameters.chance, self._root)

    def decision(self, role: int) -> Decision:
        tree, root = self.tree, self._root
        node, value = tree.nodes[root], float(self.values()[role])
        if tree.forced[root, role] >= 0:
            return Decision(self.name, {int(tree.forced[root, role]): 1.0}, value)
        first = node["first"] - np.minimum(tree.forced[root, :role], 0).sum()
        edges = tree.edges[first : first - tree.forced[root, role]]
        moves, visits = edges["move"].tolist(), edges["visits"].astype(np.float64)
        if node["mover"] == SIMULTANEOUS:
            # What early sampling left on poor moves is noise, not strategy.
            weights = np.where(visits >= 0.1 * visits.max(), visits + 1e-9, 0)
            policy = dict(zip(moves, (weights / weights.sum()).tolist(), strict=True))
            return Decision(self.name, {move: odds for move, odds in policy.items() if odds}, value)
        outcomes = tree.outcomes[first : first + len(edges)]
        best = self._best_move(edges, outcomes[:, role], best_proven(tree, self._parameters.chance, root) - first)
        values = _goals(outcomes[:, role]).tolist()
        proven = dict.fromkeys(edges["move"][edges["proven"] != 0].tolist(), 0.0)
        return Decision(
            self.name, {moves[best]: 1.0}, values[best], dict(zip(moves, values, strict=True)), error_bounds=proven
        )

    def _best_move(self, edges: Array, means: Array, assured: int) -> int:
        """`assured` is the place of the best proven move, or negative."""
        is_open, visits = edges["proven"] == 0, edges["visits"].astype(np.float64)
        if self.is_solved or not is_open.any():
            return assured
        # An open move counts at its value less a margin of doubt. A proven loss is worse than any of them.
        is_trusted = is_open & (visits >= 0.1 * visits[is_open].max())
        scores = np.where(is_trusted, means - FINAL_DOUBT * self._parameters.doubt / np.sqrt(visits + 0.5), -np.inf)
        is_safer = assured >= 0 and means[assured] > max(scores.max(), self._parameters.worst + TIE)
        return assured if is_safer else int(scores.argmax())


def _goals(values: Array) -> Array:
    """The tree's values have seven digits."""
    goals: Array = np.round(values.astype(np.float64) * 100, 4)
    return goals
