"""One role against chance: expectimax over beliefs, so that information has its true value.

The guesser orders the moves. A search of width w tries the first w at each belief and follows each to the
end of the game, so width 1 is the guesser's own play, exactly valued, and a search that cuts nothing is exact.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from agent.hidden.expectimax.outcomes import Outcomes, belief_key, list_outcomes
from agent.search.aids import ceiling
from agent.search.method import Champion, Decision, Method, Valuation
from agent.settings import Settings
from agent.worlds.belief import Belief
from agent.worlds.position import Position
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, EndlessError, TooLargeError
from ggp.guarantee import UNBOUNDED
from ggp.history import Step

NAME = "expectimax over beliefs"
MAX_PAIRS = 6_000_000  # of a move and a hypothesis, on the way from the root to one belief
MAX_DEPTH = 300
NODE_BYTES = 900
TOLERANCE = 1e-9


@dataclass(slots=True)
class _Verdict:
    value: float
    move: int
    width: int
    is_exact: bool  # no wider search can do better
    values: dict[int, float] = field(default_factory=dict)  # of the moves that were followed to the end
    seconds: float = 0.0  # the longest budget that was given to this belief as a root
    is_endless: bool = False
    exact_moves: tuple[int, ...] = ()  # no wider search can raise their values


class _RepeatError(Exception):
    """A belief can follow itself."""


class Expectimax(Method):
    def __init__(self, start: Batch, settings: Settings, champion: Champion) -> None:
        super().__init__(start, settings, champion)
        [self._role], memory = start.sheet.players, settings.bytes_for(settings.expectimax_memory)
        self._known: dict[int, _Verdict] = {} if settings.is_counted else start.memo().setdefault("verdicts", {})
        self._max_known = memory // 2 // NODE_BYTES
        self._max_pairs = min(MAX_PAIRS, memory // (16 * start.words + 8 * len(start.sheet.roles) + 150))
        self._path: dict[int, int] = {}  # the pairs held for each belief on the way
        self._share, self._least_share = settings.expectimax_shares

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        share, self._share = self._share, max(self._least_share, self._share / 2)  # it stays lower if this search fails
        found = self._search(position, budget.share(share), persist=False)
        self._share = share
        error = 0.0 if found.is_exact and not found.is_endless else UNBOUNDED
        bounds = {found.move: error} | dict.fromkeys(found.exact_moves, 0.0)
        yield Decision(
            NAME,
            {found.move: 1.0},
            found.value,
            found.values,
            error,
            is_provisional=not found.is_exact,
            error_bounds=bounds,
        )

    def weigh(self, position: Position, move: int, budget: Budget) -> tuple[float, float] | None:
        outcomes = list_outcomes(position.belief, self._role, self._max_pairs, budget)
        for place in np.flatnonzero(outcomes.moves == move).tolist():
            history, masses = (
                (*position.history, Step(self.start.move_text(move))),
                outcomes.masses[outcomes.parts(place)],
            )
            later = [
                replace(position, belief=outcomes.belief(place, part), history=history)
                for part in outcomes.parts(place)
            ]
            for own in later:  # each gets a value before any gets a better one
                if (key := belief_key(own.belief)) not in self._known:
                    self._root_value(own, key, 1, budget)
            found = [
                self._search(own, budget.share(1 / (len(later) - n)), persist=False) for n, own in enumerate(later)
            ]
            is_exact = all(own.is_exact and not own.is_endless for own in found)
            return float(
                outcomes.rewards[place] + masses @ [own.value for own in found]
            ), 0.0 if is_exact else UNBOUNDED
        return None

    def solve(self, position: Position, budget: Budget) -> Valuation:
        seconds, key, memo = budget.left, ("expectimax failed", belief_key(position.belief)), self.start.memo(budget)
        failed_on, reason = memo.get(key, (0.0, ""))
        if failed_on > seconds / 2:  # a series of matches would spend each start clock on it again
            raise TooLargeError(reason)
        try:
            found = self._search(position, budget, persist=True)
        except (TooLargeError, OutOfBudgetError) as error:
            memo[key], self._share = (seconds, str(error)), self._share / 2
            raise
        if found.is_endless:
            raise EndlessError
        if not found.is_exact:
            raise TooLargeError(f"the best strategy found scores {found.value:.2f}, but there may be better")
        return Valuation(NAME, {self._role: found.value}, 0.0, 0.0)

    def reaches_end(self, position: Position, budget: Budget) -> bool:
        """Whether the narrowest search does. Later ones go on from it."""
        with contextlib.suppress(OutOfBudgetError, TooLargeError, DeadEndError):
            return (key := belief_key(position.belief)) in self._known or bool(
                self._root_value(position, key, 1, budget)
            )
        return False

    def _search(self, position: Position, budget: Budget, *, persist: bool) -> _Verdict:
        """Widens until it is exact or the budget ends; without `persist`, also once widening stops paying."""
        key, seconds = belief_key(position.belief), budget.left
        if len(self._known) > self._max_known:
            self._known.clear()
        best = self._known.get(key)
        if best is not None and best.seconds > seconds / 2:
            return best
        fruitless = 0
        try:
            while best is None or not best.is_exact:
                width, before = 1 if best is None else best.width * (2 if best.width < 8 else 4), budget.left
                latest = self._root_value(position, key, width, budget)
                fruitless = fruitless + 1 if best is not None and latest.value <= best.value + TOLERANCE else 0
                best, taken = latest, before - budget.left
                is_poor = 3 * taken > budget.left or (fruitless > 1 and taken > 0.05)
                if is_poor and not (persist or budget.counted):
                    break
        except (OutOfBudgetError, TooLargeError, DeadEndError) as error:
            if best is None or (persist and isinstance(error, DeadEndError)):
                raise
        assert best is not None
        best.seconds = seconds
        return best

    def _root_value(self, position: Position, key: int, width: int, budget: Budget) -> _Verdict:
        self._path.clear()
        try:
            return self._value(position.belief, key, len(position.history), width, budget)
        except _RepeatError:
            from agent.hidden.expectimax.belief_graph import value_beliefs  # few games need its kernels

            found = value_beliefs(position.belief, self._role, self._max_pairs, self._max_known, budget)
        for other, (move, values, is_endless) in found.items():
            self._known[other] = _Verdict(values[move], move, width, True, values, is_endless=is_endless)
        return self._known[key]

    def _value(self, belief: Belief, key: int, step: int, width: int, budget: Budget) -> _Verdict:
        if key in self._path:
            raise _RepeatError
        if len(self._path) > MAX_DEPTH or len(self._known) > 2 * self._max_known:
            raise TooLargeError("the search over beliefs does not fit in memory")
        outcomes = list_outcomes(belief, self._role, self._max_pairs - sum(self._path.values()), budget)
        self._path[key] = len(outcomes.following)
        verdict = self._known[key] = self._best_move(outcomes, step, width, budget)
        del self._path[key]
        return verdict

    def _best_move(self, outcomes: Outcomes, step: int, width: int, budget: Budget) -> _Verdict:
        highest = ceiling(outcomes.following, self._role, step + 2)
        going_on = np.add.reduceat(outcomes.masses, outcomes.part_starts[:-1])
        bounds = outcomes.rewards + highest * going_on
        verdict = _Verdict(-np.inf, -1, width, True)
        unsettled = -np.inf  # the most that a move with no exact value could be worth
        for tried, place in enumerate(outcomes.order.tolist()):
            value = bound = float(bounds[place])
            if bound <= verdict.value + TOLERANCE:
                continue
            if tried >= width and going_on[place] > 0:
                unsettled = max(unsettled, bound)
                continue
            for part in outcomes.parts(place):
                key, mass = int(outcomes.keys[part]), float(outcomes.masses[part])
                child = self._known.get(key)
                if child is not None and child.is_endless:
                    raise _RepeatError
                if child is None or not (child.is_exact or child.width >= width):
                    child = self._value(outcomes.belief(place, part), key, step + 1, width, budget)
                value -= mass * (highest - child.value)
                bound -= mass * (highest - child.value) if child.is_exact else 0
                if value <= verdict.value + TOLERANCE:
                    break
            else:
                verdict.value, verdict.move = value, int(outcomes.moves[place])
                verdict.values[verdict.move] = value
                verdict.exact_moves += (verdict.move,) * (bound <= value + TOLERANCE)
            unsettled = max(unsettled, bound)
        verdict.is_exact = unsettled <= verdict.value + TOLERANCE
        return verdict
