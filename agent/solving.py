"""Solves a whole game."""

import contextlib
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.decision import Valuation
from agent.methods import Planner
from agent.position import Observer, Position, known_position
from agent.search.exhaustive.components import components
from agent.search.exhaustive.graph import Exploration
from agent.warm_up import warm_up
from ggp.batch import Batch
from ggp.budget import UNLIMITED, Budget, OutOfBudgetError
from ggp.errors import CircuitError, DeadEndError, EndlessError, TooLargeError
from ggp.game import Game
from ggp.guarantee import Guarantee
from ggp.history import Step
from ggp.state import State, facts_of

CIRCUIT_SECONDS = 2.0  # the wait for the circuit before the clock starts; the interpreter then begins without it
SURVEY_SECONDS = 0.05  # at the engine's rated pace


@dataclass
class Solution:
    method: str
    values: dict[str, float]
    guarantee: Guarantee
    error_bound: float | None
    exploitability: float | None
    _game: Game = field(repr=False)
    _start: Batch = field(repr=False)
    _planner: Planner = field(repr=False)
    _memory: int = field(repr=False)

    def policy_at(self, role: int, history: Sequence[Step], state: State, budget: Budget) -> dict[str, float]:
        """Each move's probability. The state is looked at only where the rules show every move."""
        position = _position(self._game, self._start, role, history, state, self._memory, budget)
        if len(position.moves) == 1:
            return {self._start.move_text(position.moves[0]): 1.0}
        decisions = list(self._planner.decide(position, budget))
        if not decisions or (self.guarantee is not Guarantee.ESTIMATE and decisions[-1].is_provisional):
            raise OutOfBudgetError
        return {self._start.move_text(move): odds for move, odds in decisions[-1].policy.items()}


def _position(
    game: Game, start: Batch, role: int, history: Sequence[Step], state: State, memory: int, budget: Budget
) -> Position:
    if not game.sheet.is_gdl2:
        return known_position(start, role, facts_of(state), history)
    if (position := Observer(start, role, memory).position(history, budget)) is None:
        raise OutOfBudgetError
    return position


def solve(game: Game, seconds: float, threads: int, memory: int) -> Solution:
    """Raises TooLargeError if the time or the memory does not suffice, EndlessError, or DeadEndError."""
    stop = threading.Event()

    def compile_circuit() -> None:
        with contextlib.suppress(CircuitError):
            game.compile(memory, stop).go_native(stop)

    compiler, started = threading.Thread(target=compile_circuit, daemon=True), time.monotonic()
    compiler.start()
    try:
        warm_up(game)
        compiler.join(max(0.0, started + CIRCUIT_SECONDS - time.monotonic()))
        budget = Budget.until(time.monotonic() + seconds)
        try:
            if game.machine is None:
                meanwhile = Budget(lambda: 0.0 if game.machine else budget.seconds_left())
                try:
                    return _solve(game, meanwhile, threads, memory)
                except TooLargeError:
                    while compiler.is_alive() and not budget.is_spent:
                        compiler.join(0.02)
                    if game.machine is None or budget.is_spent:
                        raise
            return _solve(game, budget, threads, memory)
        except TooLargeError as error:
            if _survey(game.start(), Budget.until(time.monotonic() + 0.5), memory, looks_for_cycle=True):
                raise EndlessError from None
            raise TooLargeError(f"{game.name} is too large to solve in {seconds:g} s: {error}") from None
    except EndlessError:
        raise EndlessError(f"no value for {game.name}: its states can repeat, so a match need not end") from None
    finally:
        stop.set()
        compiler.join()


def _solve(game: Game, budget: Budget, threads: int, memory: int) -> Solution:
    start = game.start(0)
    planner, players = Planner(start, threads, memory), game.sheet.players
    _survey(start, budget.share(0.1), memory)
    try:
        if game.is_terminal(game.initial_state):
            goals = dict(enumerate(start.view().goals[0].tolist()))
            found = Valuation("the game is over at its start", goals, 0.0, 0.0)
        else:
            position = _position(game, start, (players or [0])[0], (), game.initial_state, memory, UNLIMITED)
            found = planner.solve(position, budget)
    except DeadEndError:
        _survey(start, Budget.until(time.monotonic() + max(budget.seconds_left(), 1.0)), memory, is_brief=False)
        raise DeadEndError(f"{game.name}: in a state deep in the game, a role has no legal move") from None
    guarantee = Guarantee.of(found.error_bound)
    return Solution(
        found.method,
        {game.roles[role]: round(value, 6) + 0.0 for role, value in found.values.items()},
        guarantee,
        found.error_bound if guarantee is Guarantee.BOUNDED else None,
        found.exploitability,
        game,
        start,
        planner,
        memory,
    )


def _survey(start: Batch, budget: Budget, memory: int, *, is_brief: bool = True, looks_for_cycle: bool = False) -> bool:
    """Lists the first states. Raises DeadEndError with the moves to one, or tells whether a cycle was found."""
    exploration = Exploration(start)
    work = int(SURVEY_SECONDS * start.engine.rated_pace) if is_brief else None
    with contextlib.suppress(TooLargeError, OutOfBudgetError):
        exploration.run(Budget(budget.seconds_left, work), float("inf"), memory, until_dead_end=True)
    if exploration.dead_end is not None:
        raise exploration.dead_end_error()
    return looks_for_cycle and components(exploration.graph(), UNLIMITED).has_cycle
