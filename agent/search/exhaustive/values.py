"""A solved graph: the value of each state, how far it can be trusted, and the strategy there."""

import numpy as np

from agent.search.exhaustive.components import components
from agent.search.exhaustive.graph import StateGraph
from agent.search.exhaustive.matrix import new_matrix
from agent.search.exhaustive.sweeps import ENDING, MIXED, UNSETTLED, Table, strategy_at, sweep
from ggp.budget import Budget
from ggp.guarantee import UNBOUNDED
from ggp.kernels.arrays import Array

ENDLESS = 1e-7  # endless play is worth this much less than the lowest goal
ROUNDING = 1e-11
MATRIX_WORK = 4e6  # cell visits for one simultaneous state at most; all of them together get 25 times as many
MAX_GAP_ON_CYCLES = 0.01  # a wider gap between what two rivals can secure is put down to endless play


class GraphValues:
    """Raises OutOfBudgetError."""

    def __init__(self, graph: StateGraph, budget: Budget) -> None:
        self._graph, found = graph, components(graph, budget)
        self.has_cycle = found.has_cycle
        self._players = [role for role in range(graph.counts.shape[1]) if role != graph.chance]
        is_over = np.diff(graph.starts) == 0
        sums = graph.goals[is_over][:, self._players].sum(axis=1)
        self.is_opposed = len(self._players) == 2 and len(sums) > 0 and bool(np.ptp(sums) < ROUNDING)
        self._sum = float(sums[0]) if self.is_opposed else 0.0
        # Chance has a value only if its goal never varies, since no rule says how players break ties for it.
        self.valued = [
            role
            for role, goals in enumerate(graph.goals[is_over].T)
            if role != graph.chance or (goals == goals[:1]).all()
        ]
        self._table, matrix = self._first_table(is_over), new_matrix(graph.counts)
        for for_tempo in (False, True):
            cursor = np.zeros(3, np.int64)
            while cursor[0] < len(found.order):
                budget.spend(0)
                budget.charge(sweep(graph, found, self._table, matrix, for_tempo, cursor) / 1000)
        self._always_ends = bool(self._table.tempo[:, ENDING].min() > 1 - 1e-6)

    def _first_table(self, is_over: Array) -> Table:
        graph = self._graph
        lowest = graph.goals[is_over].min(axis=0, initial=np.inf if self.is_opposed else 0)
        endless = lowest - np.maximum(ENDLESS, np.abs(lowest) * 1e-12)
        counts = graph.counts[:, self._players]
        is_simultaneous = (counts > 1).sum(axis=1) > 1
        mix_starts = np.append(0, ((counts.sum(axis=1) + (graph.chance >= 0)) * is_simultaneous).cumsum())
        return Table(
            np.where(is_over[:, None], graph.goals, endless),
            np.repeat(is_over[:, None].astype(np.float64), 2, axis=1),
            mix_starts,
            np.zeros(mix_starts[-1]),
            np.array(self._players if self.is_opposed else [], np.int64),
            MATRIX_WORK * min(1.0, 25 / max(1, int(is_simultaneous.sum()))),
            np.zeros(2, np.bool_),
        )

    def _gap(self, state: int) -> float:
        """What two rivals cannot secure between them. The true values lie within it."""
        return max(0.0, self._sum - float(self._table.values[state, self._players].sum())) if self.is_opposed else 0.0

    def values(self, state: int) -> Array:
        values: Array = self._table.values[state] + self._gap(state) / 2
        return values

    def is_endless(self, state: int) -> bool:
        """Whether the value depends on matches that never end."""
        may_go_on = self._table.tempo[state, ENDING] < 1 - 1e-6 or self._gap(state) > MAX_GAP_ON_CYCLES
        return self.has_cycle and bool(may_go_on)

    def error_bound(self, state: int) -> float:
        if self.is_endless(state) or self._table.flags[UNSETTLED]:
            return UNBOUNDED
        if not self.is_opposed:
            return 0.0 if len(self._players) < 2 or self._always_ends else UNBOUNDED
        rounding = 2.5 * ENDLESS if self.has_cycle and not self._table.flags[MIXED] else ROUNDING
        return gap if (gap := self._gap(state)) > rounding else 0.0

    def strategy(self, state: int, role: int) -> tuple[Array, Array]:
        """The probability and the value of each of the role's moves."""
        graph, counts = self._graph, self._graph.counts[state]
        matrix = new_matrix(counts[None])
        strategy_at(graph, self._table, matrix, state)
        mixes = np.split(matrix.best, matrix.counts.cumsum())[:-1]
        edges = slice(*graph.starts[state : state + 2])
        if graph.chance >= 0:
            throws = counts[graph.chance]
            mixes[graph.chance] = graph.odds[edges] if len(graph.odds) and throws > 1 else np.full(throws, 1 / throws)
        worth = np.moveaxis(self._table.values[graph.children[edges], role].reshape(counts), role, 0)
        for other in reversed([other for other in range(len(counts)) if other != role]):
            worth = worth @ mixes[other]
        return mixes[role], worth

    def move_errors(self, state: int, role: int, odds: Array) -> list[float]:
        """The error bound of each move's value. Where others choose too, it rests on which equilibrium they play."""
        graph, counts = self._graph, self._graph.counts[state]
        if any(counts[other] > 1 for other in self._players if other != role):
            return [0.0 if share and not self.error_bound(state) else UNBOUNDED for share in odds]
        children = np.moveaxis(graph.children[slice(*graph.starts[state : state + 2])].reshape(counts), role, 0)
        return [max(map(self.error_bound, set(own.ravel().tolist()))) for own in children]

    def equal_moves(self, state: int, role: int) -> Array:
        """On the role's turn, the places of the moves that are as good as its strategy's. Otherwise none."""
        counts, values = self._graph.counts[state], self._table.values[state]
        if (counts[self._players] > 1).sum() != 1 or counts[role] == 1 or role == self._graph.chance:
            return np.zeros(0, np.int64)
        matrix = new_matrix(counts[None])
        strategy_at(self._graph, self._table, matrix, state)
        ranks = matrix.work[0, : counts[role]]
        is_draw = self.is_opposed and not self.has_cycle and np.ptp(values[self._players]) < 1e-6
        return np.flatnonzero(np.isfinite(ranks) if is_draw else ranks == ranks.max())
