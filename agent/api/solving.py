"""Solves a whole game."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.api.analysis import tidy
from agent.api.calls import SHELF, borrowed_planner, start_compiling
from agent.planner import Planner
from agent.search.exhaustive.components import components
from agent.search.exhaustive.graph import Exploration
from agent.search.method import Valuation
from agent.settings import Settings
from agent.worlds.position import position_after
from ggp.batch import Batch
from ggp.budget import UNLIMITED, Budget, OutOfBudgetError, checked_seconds
from ggp.errors import DeadEndError, EndlessError, MoveError, TooLargeError
from ggp.game import Game, checked_game
from ggp.guarantee import Guarantee
from ggp.history import Step
from ggp.match.histories import History, checked_history, player_number
from ggp.player import DEFAULT_MEMORY
from ggp.state import State

GOOD_ENOUGH = 2e-4  # goal points; a solution with a wider bound is worked out again
SURVEY_SECONDS = 0.05  # at the engine's rated pace


@dataclass(frozen=True)
class Solution:
    """A game's value, and a strategy for each player."""

    values: dict[str, float]  # by role
    guarantee: Guarantee
    error_bound: float | None  # in goal points, if the guarantee is "bounded"
    exploitability: float | None
    method: str
    game: Game = field(repr=False)
    _planner: Planner = field(repr=False)
    _seconds: float = field(repr=False)
    _policies: dict[tuple[int, object], dict[str, float]] = field(repr=False, default_factory=dict)

    def policy(self, role: str, history: Sequence[Step] = ()) -> dict[str, float]:
        """The probability of each move that the role makes after these steps."""
        number = player_number(self.game, role)
        return dict(self.policy_in_time(number, *checked_history(self.game, number, history, self.game.initial_state)))

    def policy_in_time(self, role: int, history: History, state: State | None) -> dict[str, float]:
        """Off the best line it may have to search again, for as long as solving was allowed."""
        try:
            return self.policy_at(role, history, state, Budget.of(max(self._seconds, 10)))
        except OutOfBudgetError:
            raise TooLargeError("the strategy does not cover this position, which is too large to solve") from None

    def policy_at(self, role: int, history: History, state: State | None, budget: Budget) -> dict[str, float]:
        """Raises OutOfBudgetError. It is kept, so that a choice among equal moves stays the same."""
        key = role, tuple(history) if self.game.sheet.is_gdl2 else state
        if key not in self._policies:
            start, settings = self._planner.start, self._planner.settings
            position = position_after(self.game, start, role, history, state, settings, budget)
            policy = {position.moves[0]: 1.0}
            if len(position.moves) > 1:
                decisions = list(self._planner.decide(position, budget))
                if not decisions or (self.guarantee is not Guarantee.ESTIMATE and decisions[-1].is_provisional):
                    raise OutOfBudgetError
                policy = decisions[-1].policy
            self._policies[key] = {start.move_text(move): odds for move, odds in policy.items()}
        return self._policies[key]


def solve(game: Game, seconds: float = 30.0, threads: int = 1, memory: int = DEFAULT_MEMORY) -> Solution:
    """Raises TooLargeError if the time or the memory does not suffice, and GGPError if the game has no value."""
    game, seconds, settings = checked_game(game), checked_seconds(seconds), Settings.of(threads=threads, memory=memory)
    if "solution" not in game.kept:
        start_compiling(game, settings)
    return solution_of(game, seconds, settings)


def solution_of(game: Game, seconds: float, settings: Settings) -> Solution:
    """It does not order the circuit."""
    kept: Solution | None = game.kept.get("solution")
    if kept is not None:
        return kept
    found = _solve_on_any_engine(game, seconds, settings)
    if found.guarantee is Guarantee.ESTIMATE or (found.error_bound or 0) > GOOD_ENOUGH:
        game.kept.pop("planner", None)  # it stays with this solution, and a later call starts afresh
    else:
        game.kept["solution"] = found
    return found


def planner_of(solution: Solution) -> Planner:
    return solution._planner


def shelve(solution: Solution) -> None:
    """Keeps its proof in the cache for later runs. Afterwards its policy may have to search again."""
    if (proof := solution._planner.proof) is not None:
        proof.shrink()
        solution.game.shelf(SHELF).put(proof)


def _solve_on_any_engine(game: Game, seconds: float, settings: Settings) -> Solution:
    try:
        budget = Budget.of(seconds)
        try:
            if not game.has_circuit:
                try:
                    return _solve(game, Budget(lambda: 0.0 if game.has_circuit else budget.seconds_left()), settings)
                except TooLargeError:
                    if not game.await_circuit(budget) or budget.is_spent:
                        raise
            return _solve(game, budget, settings)
        except TooLargeError as error:
            _survey(game.start(), Budget.of(min(0.5, seconds / 4)), settings.memory, is_brief=False)  # for a dead end
            if _survey(game.start(), Budget.of(0.5), settings.memory, looks_for_cycle=True):
                raise EndlessError from None
            raise TooLargeError(f"{game.name} is too large to solve in {seconds:g} s: {error}") from None
    except EndlessError:
        raise EndlessError(f"no value for {game.name}: its states can repeat, so a match need not end") from None


def _solve(game: Game, budget: Budget, settings: Settings) -> Solution:
    root, seconds, memory = game.initial_state, budget.seconds_left(), settings.memory
    with borrowed_planner(game, root, settings) as planner:
        start = planner.start.at(root)
        _survey(start, budget.share(0.1), memory)
        try:
            if game.is_terminal(root):
                goals = dict(enumerate(start.view().goals[0].tolist()))
                found = Valuation("the game is over at its start", goals, 0.0, 0.0)
            else:
                position = position_after(game, start, (game.sheet.players or [0])[0], (), root, settings, UNLIMITED)
                found = planner.solve(position, budget)
        except (DeadEndError, MoveError):
            _survey(start, Budget.of(max(budget.seconds_left(), 1.0)), memory, is_brief=False)
            raise DeadEndError(f"{game.name}: in a state deep in the game, a role has no legal move") from None
    guarantee, values = Guarantee.of(found.error_bound), {game.roles[r]: tidy(v) for r, v in found.values.items()}
    bound = found.error_bound if guarantee is Guarantee.BOUNDED else None
    return Solution(values, guarantee, bound, found.exploitability, found.method, game, planner, seconds)


def _survey(start: Batch, budget: Budget, memory: int, *, is_brief: bool = True, looks_for_cycle: bool = False) -> bool:
    """Lists the first states. Raises DeadEndError with the moves to one, or tells whether a cycle was found."""
    exploration = Exploration(start)
    work = int(SURVEY_SECONDS * start.rated_pace) if is_brief else None
    with contextlib.suppress(TooLargeError, OutOfBudgetError):
        exploration.run(Budget(budget.seconds_left, work), float("inf"), memory, until_dead_end=True)
    if exploration.dead_end is not None:
        raise exploration.dead_end_error()
    return looks_for_cycle and components(exploration.graph(), UNLIMITED).has_cycle
