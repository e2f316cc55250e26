"""Monte Carlo tree search as a method: keeps the tree between moves, runs the threads, and reads off the move."""

import copy
from collections.abc import Iterator, Sequence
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
from agent.search.method import Champion, Decision, Method, Valuation
from agent.settings import Settings
from agent.worlds.position import Information, Position
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError
from ggp.guarantee import UNBOUNDED
from ggp.kernels.arrays import Array
from ggp.system.threads import run_together

FINAL_DOUBT = 4.0  # the move that is played is chosen with so many times the usual doubt
MAX_EXACT_GOAL = 800  # up to here, the tree's seven digits hold four decimals
PRUNED_NODES_PER_SECOND = 2e6  # a cautious pace of copying
PICKLED_NODES = 300_000


class TreeSearch(Method):
    """It can search several states at once, in one tree."""

    gains_by_learning = True

    def __init__(self, start: Batch, settings: Settings, champion: Champion) -> None:
        super().__init__(start, settings, champion)
        self._evaluator: Evaluator | None = None  # the tree is made at its first use, and anew for each champion
        self.walkers: list[Walker] = []
        self._roots, self._branching, self._met_dead_end = np.zeros(1, np.int64), 12.0, False
        self._patience = 1.0  # seconds that one pruning may take

    def _begin(self, evaluator: Evaluator) -> None:
        start, goals, chance = self.start, self.start.goal_analysis, self.start.sheet.chance
        self._evaluator, self.name = evaluator, f"tree search{evaluator.label}"
        self._clear()
        self._parameters = SearchParameters(
            evaluator.trust,
            -1 if chance is None else chance,
            goals.floor / 100,
            (goals.ceilings[0] / 100).astype(np.float32),
            (ideals(start) / 100).astype(np.float32),
            np.zeros(1 << 16, np.float32),
            np.zeros((len(start.sheet.roles), 2 * len(goals.credit)), np.float32),
        )
        threads = self.settings.threads if start.has_circuit else 1
        self.walkers = [Walker(start[:], self._parameters, copy.copy(evaluator)) for _ in range(threads)]

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        for walker in self.walkers:
            walker.evaluator.playouts = 0
        self.move_to(position.states, budget)
        for share in (1.0,) if budget.counted else (0.5, 1.0):
            self.search(budget.share(share))
            found, error = self.decision(position.role), self._proof_error(position)
            bounds, error = dict.fromkeys(found.error_bounds, error), error if self.is_solved else UNBOUNDED
            yield replace(found, error_bound=error, error_bounds=bounds, playouts=self.playouts)

    def abreast(self, positions: Sequence[Position], leaves: int, budget: Budget) -> list[Decision]:
        states = self.start.with_rows(np.concatenate([position.states.rows for position in positions]))
        self.move_to(states, Budget(budget.seconds_left, leaves * leaves * len(states)))
        self.search(Budget(budget.seconds_left, (leaves - 1) * len(states) * self.walkers[0].evaluator.effort))
        return [self.decision(position.role, number) for number, position in enumerate(positions)]

    def surveyed(self, states: Batch, leaves: int, least_visits: int, budget: Budget) -> tuple[Batch, Array]:
        """For learning: the states of a new tree that got so many visits or a proof, and their goals."""
        if self._evaluator is not None:
            self._clear()
        self.move_to(states, Budget(budget.seconds_left, leaves * len(states)))
        self.search(Budget(budget.seconds_left, leaves * len(states)))
        nodes = self.tree.nodes[: self.tree.used[NODES_USED]]
        kept = np.flatnonzero((nodes["count"] > 0) & ((nodes["visits"] >= least_visits) | (nodes["solved"] > 0)))
        return states.with_rows(self.tree.states[kept]), _goals(self.tree.values[kept])

    def search_evenly(self, states: Batch, playouts: int, budget: Budget) -> None:
        """In a new tree, with so many for each state. What a solved one leaves over goes to no other."""
        if self._evaluator is not None:
            self._clear()
        self.move_to(states, Budget(budget.seconds_left, playouts * len(states)))
        effort = self.walkers[0].evaluator.effort
        left, part = playouts - effort, max(8 * effort, playouts // 8)
        for given in range(0, left, part):
            unsolved = int((self.tree.nodes["solved"][self._roots] == 0).sum())
            self.search(Budget(budget.seconds_left, min(part, left - given) * unsolved))
        budget.check()

    def outcomes(self) -> tuple[Array, Array]:
        """The goals of each root, and whether they are proven."""
        goals, is_solved = _goals(self.tree.values[self._roots]), self.tree.nodes["solved"][self._roots] > 0
        return goals, is_solved & (not self._met_dead_end and np.abs(goals).max() <= MAX_EXACT_GOAL)

    def revalue(self, states: Batch, goals: Array) -> None:
        """Overwrites the goals of those that the tree holds."""
        held = np.flatnonzero(nodes := self._find(states))
        goals[held] = _goals(self.tree.values[nodes[held]])

    def solve(self, position: Position, budget: Budget) -> Valuation:
        self.ponder(position, budget)
        if self._met_dead_end:
            raise DeadEndError
        if not self.is_solved:
            raise OutOfBudgetError
        error, values = self._proof_error(position), self.values().tolist()
        by_role = {role: values[role] for role in self.start.sheet.players}
        return Valuation(self.name, by_role, error, None if error else 0.0)

    def ponder(self, position: Position, budget: Budget) -> None:
        self.move_to(position.states, budget)
        self.search(budget)

    def _proof_error(self, position: Position) -> float:
        """The tree takes every state to be known, and does not check that the percepts tell them."""
        is_proof = not self._met_dead_end and position.information is Information.PERFECT
        first, count = self.tree.nodes[self._roots[0]][["first", "count"]].tolist()
        largest = 100 * float(np.abs(self.tree.outcomes[first : first + count]).max(initial=0))
        return UNBOUNDED if not is_proof else 0.0 if largest <= MAX_EXACT_GOAL else largest * 1e-6

    @property
    def playouts(self) -> int:
        return sum(walker.evaluator.playouts for walker in self.walkers)

    @property
    def is_solved(self) -> bool:
        return bool(self.tree.nodes["solved"][self._roots].all())

    def values(self) -> Array:
        return _goals(self.tree.values[self._roots[0]])

    def move_to(self, states: Batch, budget: Budget) -> None:
        """Makes the states the roots, keeping what is known below them."""
        if self._evaluator is not self.champion.evaluator:
            self._begin(self.champion.evaluator)
        if budget.counted:
            self.walkers[0].evaluator.fit(budget.work_left / len(states))
        self._patience = max(0.005, budget.seconds_left() / 10)
        before, self._roots = self._roots[0], self._find(states)
        length, rest = self.tree.nodes["solved"][[before, self._roots[0]]]
        if len(states) == 1 and length and self._roots[0] != before and not 0 < rest < length:
            # A new proof could lead back through the old one, and the match would go round for ever.
            self._clear()
        if fullness(self.tree) > 0.6:
            self.prune(budget)
        if NONE in self._roots:
            self.walkers[0].plant(self.tree, states.take(self._roots == NONE), budget)
            self._roots = self._find(states)

    def _clear(self) -> None:
        self.tree, self._roots = self._new_tree(), np.zeros(1, np.int64)

    def _new_tree(self) -> Tree:
        size = self.settings.bytes_for(self.settings.tree_memory / 1.5)  # pruning copies at most half into a second one
        return new_tree(size, self.start.words, len(self.start.sheet.roles), self._branching)

    def _find(self, states: Batch) -> Array:
        look_up(self.tree, states.rows, found := np.zeros(len(states), np.int64))
        return found

    def prune(self, budget: Budget) -> None:
        old, moved = self.tree, np.zeros(len(self.tree.nodes), np.int32)
        self._branching = max(1.0, 1.1 * float(old.used[EDGES_USED] / old.used[NODES_USED]))
        self.tree = self._new_tree()
        affordable = len(old.nodes) if budget.counted else int(self._patience * PRUNED_NODES_PER_SECOND)
        limit = max(2, min(len(self.tree.nodes) // 3, affordable))
        # About one node in n has n visits.
        min_visits = 1.0 + max(2.0, min(float(old.nodes["visits"][self._roots].sum()), len(old.nodes)) / limit)
        copy_subtree(old, self.tree, moved, self._roots[self._roots != NONE], min_visits, limit)
        self._roots = moved[self._roots].astype(np.int64)

    def shrink(self) -> None:
        """The roots' most visited lines stay, proofs and all."""
        row = sum(part.nbytes for part in self.tree) // len(self.tree.nodes)
        nodes = min(PICKLED_NODES, 3 * int(self.tree.used[NODES_USED]) + 1_000)
        settings, self.settings = self.settings, replace(self.settings, memory=2 * row * nodes)
        self.prune(Budget.of(work=0))
        self.settings = settings

    def search(self, budget: Budget) -> None:
        """Until the budget is spent or the roots are solved."""
        while not budget.is_spent and not self.is_solved:
            if fullness(self.tree) >= FULL:
                if budget.seconds_left() < self._patience:
                    return
                self.prune(budget)
            walkers = self.walkers[: 1 if budget.counted else None]
            run_together([partial(walker.run, self.tree, self._roots) for walker in walkers], budget)
            self._met_dead_end |= bool(self.tree.used[DEAD_ENDS])

    def decision(self, role: int, number: int = 0) -> Decision:
        """At the root with that number."""
        tree, root = self.tree, self._roots[number]
        node, value = tree.nodes[root], float(_goals(tree.values[root])[role])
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
        assured = best_proven(tree, self._parameters.chance, root) - first
        best = assured if node["solved"] else self._best_move(edges, outcomes[:, role], assured)
        values = _goals(outcomes[:, role]).tolist()
        proven = dict.fromkeys(edges["move"][edges["proven"] != 0].tolist(), 0.0)
        return Decision(
            self.name, {moves[best]: 1.0}, values[best], dict(zip(moves, values, strict=True)), error_bounds=proven
        )

    def _best_move(self, edges: Array, means: Array, assured: int) -> int:
        """`assured` is the place of the best proven move, or negative."""
        is_open, visits = edges["proven"] == 0, edges["visits"].astype(np.float64)
        if not is_open.any():
            return assured
        # An open move counts at its value less a margin of doubt. A proven loss is worse than any of them.
        is_trusted = is_open & (visits >= 0.1 * visits[is_open].max())
        doubts = FINAL_DOUBT * self._parameters.trust.doubt / np.sqrt(visits + 0.5)
        lasting = self.walkers[0].evaluator.lasting_visits
        leanings = (edges["prior"] - means) * lasting / (visits + lasting) if lasting else 0
        scores = np.where(is_trusted, means + leanings - doubts, -np.inf)
        is_safer = assured >= 0 and means[assured] > max(scores.max(), self._parameters.worst + TIE)
        return assured if is_safer else int(scores.argmax())


def _goals(values: Array) -> Array:
    """The tree's values have seven digits."""
    goals: Array = np.round(values.astype(np.float64) * 100, 4)
    return goals
