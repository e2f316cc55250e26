"""A mixed strategy for a whole game by regret minimisation, found once and kept for its later matches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agent.hidden.cfr import sequence_form
from agent.hidden.cfr.regrets import RegretSolver
from agent.search.method import Decision, Method, Valuation
from agent.worlds.position import Position
from agent.worlds.recall import ORDERED, own_recall
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.errors import DeadEndError, TooLargeError
from ggp.guarantee import UNBOUNDED
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.state import facts_of
from ggp.system.cache import CacheEntry

NAME = "predictive CFR+"
TOLERANCE = 1e-4  # goal points
MIN_ROUNDS = 60  # with fewer, tree search plays better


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
    reach: Array  # [sequence]: how often chance and the others lead to it
    moves: Array  # [sequence]: a key of `texts`
    texts: dict[int, str]

    @property
    def error_bound(self) -> float:
        """The two best responses enclose the game's value, so neither strategy can lose more than their gap."""
        return max(2 * self.exploitability, 1e-12) if self.is_constant_sum and not self.has_dead_end else UNBOUNDED

    def policy(self, role: int, history: Sequence[Step]) -> dict[str, tuple[float, ...]]:
        """Each move's probability, value and reach. Empty if the role has no choice, or the history cannot happen."""
        columns = self.strategy, self.move_values, self.reach
        return {
            self.texts[int(self.moves[sequence])]: tuple(float(own[sequence]) for own in columns)
            for place in np.flatnonzero(self.set_keys == own_recall(role, history)[0, 0, ORDERED])[:1]
            for sequence in range(*self.set_starts[place : place + 2])
        }


def find_profile(start: Batch, budget: Budget, memory: int) -> Profile:
    """Raises TooLargeError or OutOfBudgetError."""
    sheet = start.sheet
    pace = min(start.measured_pace / 4, 4e6 / max(4, start.words))  # the second is that of sorting the histories
    limit = min(budget.affords(pace), memory // (200 + 100 * len(sheet.roles) + 16 * start.words))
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
        *solver.move_values(strategy, labels.odds),
        labels.moves,
        {move: start.move_text(move) for move in np.unique(labels.moves[1:]).tolist()},
    )


class WholeGameCFR(Method):
    """Only a strategy that has converged is kept beyond the match."""

    _profile: Profile | None = None
    _tried = 0.0  # the largest budget so far; only a larger one can do better
    _is_followed = False  # its bound holds only if a match keeps to one strategy

    def renew(self) -> None:
        self._is_followed = False

    def _find(self, budget: Budget, margin: float) -> Profile:
        found = self._profile
        may_improve = found is None or (found.exploitability >= TOLERANCE and not self._is_followed)
        if self.settings.whole_tree and may_improve and budget.left > margin * self._tried:
            sheet, known, self._tried = self.start.sheet, self.start.memo(budget), budget.left
            root = sheet.texts(facts_of(self.start.state(0)))
            entry: CacheEntry[Profile] = CacheEntry(__name__, sheet.digest, root)
            if (found := known.get(("profile", root)) or (None if budget.counted else entry.read())) is None:
                found = find_profile(self.start, budget, self.settings.memory)
                if found.exploitability < TOLERANCE and not budget.counted:
                    entry.write(found)
            if found.exploitability < TOLERANCE:
                known["profile", root] = found
        if found is None:
            raise TooLargeError("the game's tree is too large" if self.settings.whole_tree else "")
        self._profile, self._is_followed = found, True
        return found

    def solve(self, position: Position, budget: Budget) -> Valuation:
        found = self._find(budget, 1.0)
        if found.has_dead_end:
            raise DeadEndError
        method = f"{NAME}, {found.rounds:,} rounds over {len(found.set_keys):,} information sets"
        return Valuation(method, dict(enumerate(found.values.tolist())), found.error_bound, found.exploitability)

    def weigh(self, position: Position, move: int, budget: Budget) -> tuple[float, float] | None:
        """Against the equilibrium that was found. Its error may all lie in a position that is seldom met."""
        found = self._find(budget, 2.0)
        _, value, reach = found.policy(position.role, position.history).get(self.start.move_text(move), (0, 0, 0))
        return (value, found.error_bound / reach) if reach else None

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        found, role = self._find(budget.share(self.settings.whole_tree_share), 2.0), position.role
        options = {
            self.start.move_number(role, move): pair for move, pair in found.policy(role, position.history).items()
        }
        if options:
            policy = {move: odds for move, (odds, *_) in options.items() if odds > 0}
            values = {move: value for move, (_, value, _) in options.items() if np.isfinite(value)}
            value = sum(odds * values[move] for move, odds in policy.items()) if values else None
            yield Decision(NAME, policy, value, values, found.error_bound)
