"""A mixed strategy for a whole game by regret minimisation, found once and kept for its later matches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agent.hidden.cfr import sequence_form
from agent.hidden.cfr.regrets import RegretSolver
from agent.memo import memo
from agent.search.method import Decision, Method, Valuation
from agent.worlds.position import Position
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, TooLargeError
from ggp.gdl.terms import Term
from ggp.guarantee import UNBOUNDED
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.system.cache import CacheEntry

NAME = "predictive CFR+"
TOLERANCE = 1e-4  # goal points
MIN_ROUNDS = 60  # with fewer, tree search plays better
SHORT_START = 2.0  # seconds; after a shorter start clock, the first move gets a try too


@dataclass
class Profile:
    """A strategy for each player."""

    values: Array  # [role]
    exploitability: float
    is_constant_sum: bool  # between two players; only then is convergence certain
    has_dead_end: bool
    rounds: int
    set_keys: Array
    set_starts: Array
    strategy: Array
    move_values: Array
    moves: Array  # [sequence]: a key of `terms`
    terms: dict[int, Term]

    @property
    def error_bound(self) -> float:
        """The two best responses enclose the game's value, so neither strategy can lose more than their gap."""
        return max(2 * self.exploitability, 1e-12) if self.is_constant_sum and not self.has_dead_end else UNBOUNDED

    def policy(self, role: int, history: Sequence[Step]) -> dict[Term, tuple[float, float]]:
        """Each move's probability and value. Empty if the role has no choice there, or the history cannot happen."""
        return {
            self.terms[int(self.moves[sequence])]: (float(self.strategy[sequence]), float(self.move_values[sequence]))
            for place in np.flatnonzero(self.set_keys == sequence_form.history_key(role, history))[:1]
            for sequence in range(*self.set_starts[place : place + 2])
        }


def find_profile(start: Batch, budget: Budget, memory: int) -> Profile:
    """Raises TooLargeError or OutOfBudgetError."""
    engine, sheet = start.engine, start.sheet
    pace = min(engine.measured_pace / 4, 4e6 / max(4, engine.words))  # the second is that of sorting the histories
    limit = min(budget.affords(pace), memory // (200 + 100 * len(sheet.roles) + 16 * engine.words))
    form, labels = sequence_form.build(start, budget.share(0.5), limit)
    solver = RegretSolver(form, sheet.players, labels.is_constant_sum)
    if not solver.run(budget.share(0.9), TOLERANCE) and solver.rounds < MIN_ROUNDS:
        raise TooLargeError("the game's tree is too large")
    strategy = solver.strategy()
    return Profile(
        *solver.evaluate(strategy),
        labels.is_constant_sum,
        labels.has_dead_end,
        solver.rounds,
        labels.set_keys,
        form.set_starts,
        strategy,
        solver.move_values(strategy, labels.odds),
        labels.moves,
        {move: engine.move(move) for move in np.unique(labels.moves[1:]).tolist()},
    )


class WholeGameCFR(Method):
    """Only a strategy that has converged is kept beyond the match."""

    def __init__(self, start: Batch, memory: int) -> None:
        self._start, self._memory = start, memory
        self._profile: Profile | None = None
        self._may_try = True
        self._failed_seconds = 0.0  # the longest that a move has had for it in vain

    @property
    def is_solved(self) -> bool:
        return self._profile is not None

    def renew(self) -> None:
        self._may_try = True
        if self._profile is not None and self._profile.exploitability >= TOLERANCE:
            self._profile = None

    def _find(self, budget: Budget) -> Profile:
        if self._profile is None:
            known, root = (
                memo(self._start, budget),
                self._start.sheet.texts(self._start.engine.unpack(self._start.rows[0])),
            )
            entry: CacheEntry[Profile] = CacheEntry(__name__, self._start.sheet.digest, root)
            if (found := known.get(("profile", root)) or (None if budget.counted else entry.read())) is None:
                found = find_profile(self._start, budget, self._memory)
                if found.exploitability < TOLERANCE and not budget.counted:
                    entry.write(found)
            if found.exploitability < TOLERANCE:
                known["profile", root] = found
            self._profile = found
        return self._profile

    def solve(self, position: Position, budget: Budget) -> Valuation:
        self._may_try = budget.seconds_left() < SHORT_START
        found = self._find(budget)
        if found.has_dead_end:
            raise DeadEndError
        method = f"{NAME}, {found.rounds:,} rounds over {len(found.set_keys):,} information sets"
        return Valuation(method, dict(enumerate(found.values.tolist())), found.error_bound, found.exploitability)

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        may_try, self._may_try = self._may_try, False
        seconds = 0.0 if budget.counted else budget.seconds_left()
        if self._profile is None and (not may_try or 0 < seconds < 2 * self._failed_seconds):
            return
        try:
            found, role = self._find(budget.share(0.5)), position.role
        except (TooLargeError, OutOfBudgetError):
            self._failed_seconds = seconds
            raise
        options = {
            self._start.engine.move_id(role, move): pair for move, pair in found.policy(role, position.history).items()
        }
        if options:
            policy = {move: odds for move, (odds, _) in options.items() if odds > 0}
            values = {move: value for move, (_, value) in options.items() if np.isfinite(value)}
            value = sum(odds * values[move] for move, odds in policy.items()) if values else None
            yield Decision(NAME, policy, value, values, found.error_bound)
