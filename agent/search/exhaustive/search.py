"""Exhaustive search as a method."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agent.search.exhaustive.graph import Exploration
from agent.search.exhaustive.values import GraphValues
from agent.search.method import Decision, Method, Valuation
from agent.worlds.position import Information, Position
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, EndlessError
from ggp.guarantee import UNBOUNDED
from ggp.kernels.arrays import Array
from ggp.kernels.keys import Numbering, hashes

MAX_REMEMBERED_STATES = 300_000
TIE_BREAK_PASSES = 8  # times the engine's width: the playouts for choosing among equal moves


class _Solved(NamedTuple):
    numbering: Numbering
    values: GraphValues
    has_dead_end: bool


class ExhaustiveSearch(Method):
    _solved: _Solved | None = None
    _failures = 0

    def renew(self) -> None:
        self._failures = 0

    def _find(self, position: Position, budget: Budget) -> tuple[_Solved, int]:
        """A solved graph that holds the position, and the position's number in it."""
        state, key = position.states, ("graph", position.information)
        for solved in (self._solved, state.memo(budget).get(key)):
            if solved is not None and (number := solved.numbering.find(hashes(state.rows)[0])) >= 0:
                self._solved = solved
                return solved, number
        settings, tries = self.settings, min(self._failures, len(self.settings.graph_shares) - 1)
        self._solved, self._failures = None, tries + 1
        share = budget.share(fraction := settings.graph_shares[tries])
        memory = settings.bytes_for(settings.late_graph_memory if tries else 1)
        exploration = Exploration(state, checks_percepts=position.information is Information.TRANSPARENT)
        exploration.run(share, share.affords(max(state.measured_pace, state.rated_pace / 10)), memory)
        numbering, has_dead_end, graph = exploration.numbering, exploration.dead_end is not None, exploration.graph()
        del exploration
        self._solved = _Solved(numbering, GraphValues(graph, budget.share(min(0.8, 4 * fraction))), has_dead_end)
        if not position.history and len(numbering) < MAX_REMEMBERED_STATES:
            state.memo(budget)[key] = self._solved
        return self._solved, 0

    def solve(self, position: Position, budget: Budget) -> Valuation:
        (numbering, found, has_dead_end), number = self._find(position, budget)
        if has_dead_end:
            raise DeadEndError
        if found.is_endless(number):
            raise EndlessError
        values, error = {role: float(found.values(number)[role]) for role in found.valued}, found.error_bound(number)
        method = f"exhaustive search of {len(numbering):,} states"
        return Valuation(method, values, error, error / 2 if error < UNBOUNDED else None)

    def goals(self, states: Batch) -> Array:
        """[state, role], of states in the graph that was solved last."""
        assert self._solved is not None
        return np.array([self._solved.values.values(self._solved.numbering.find(key)) for key in hashes(states.rows)])

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        if self.champion.evaluator.is_learnt:  # a network wins its trial only in a large game
            self._failures = len(self.settings.graph_shares)
        (_, found, has_dead_end), number = self._find(position, budget)
        moves = position.states.view().legal(0, position.role).tolist()
        odds, worth = found.strategy(number, position.role)
        policy = {move: float(share) for move, share in zip(moves, odds, strict=True) if share > 0}
        if len(equals := found.equal_moves(number, position.role)) > 1:
            with contextlib.suppress(OutOfBudgetError):
                share = budget.share(self.settings.tie_break_share)
                policy = {_trickiest(position.states, position.role, np.sort(np.array(moves)[equals]), share): 1.0}
        value, values = float(found.values(number)[position.role]), dict(zip(moves, worth.tolist(), strict=True))
        decision = Decision("exhaustive search", policy, value, values)
        if not has_dead_end:
            decision.error_bound = found.error_bound(number)
            decision.error_bounds = dict(zip(moves, found.move_errors(number, position.role, odds), strict=True))
        yield decision


def _trickiest(state: Batch, role: int, moves: Array, budget: Budget) -> int:
    """Of some sorted moves, the one after which an imperfect opponent has the most ways to go wrong."""
    parents, joint = state.view().joint_moves()
    kept = np.isin(joint[:, role], moves)
    following, _ = state.successors(parents[kept], joint[kept], budget)
    count = int(min(TIE_BREAK_PASSES * state.width + len(following), budget.work_left)) // len(following)
    budget.spend(max(count, 1) * len(following))
    means, _ = following.rollouts(count, budget)
    return int(moves[np.bincount(np.searchsorted(moves, joint[kept, role]), means[:, role]).argmax()])
