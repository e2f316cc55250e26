"""The agent's opinion of one position."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agent.api.calls import borrowed_planner, budget_of, start_compiling
from agent.planner import Planner
from agent.search.method import Decision
from agent.settings import Settings
from agent.worlds.position import Position, position_after
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.game import Game, checked_game, generator
from ggp.guarantee import UNBOUNDED, Guarantee
from ggp.history import Step
from ggp.match.histories import checked_history, player_number
from ggp.player import PLACEHOLDER
from ggp.state import State

MIN_FOLLOWING_SECONDS = 1.0  # for following a history, however short the time for thinking is


@dataclass(frozen=True)
class Analysis:
    move: str  # drawn from the policy
    policy: dict[str, float]  # the probability of each move that it plays
    value: float | None  # the role's expected goal; None if the time sufficed for no search
    values: dict[str, float]  # that after each move that was weighed, the best first
    method: str
    guarantee: Guarantee  # of `value` and the policy
    error_bound: float | None  # in goal points, if the guarantee is "bounded"
    guarantees: dict[str, Guarantee]  # of each of `values`
    error_bounds: dict[str, float]  # of those that are "bounded"


def analyse(
    game: Game,
    role: str,
    state: State | None = None,
    history: Sequence[Step] | None = None,
    seconds: float | None = None,
    threads: int = 1,
    seed: int | None = None,
    playouts: int | None = None,
    learnt: str | os.PathLike[str] | None = None,
    evaluator: Callable[[Batch], object] | None = None,
) -> Analysis:
    """Thinks as the agent would for the role, after the steps of `history` from `state`: for a second, or by count.

    `state` is the initial one by default, and all roles are taken to know it. Raises MoveError for a history that
    cannot happen, and for a match that is over.
    """
    settings = Settings.of(threads=threads, playouts=playouts, learnt=learnt, evaluator=evaluator)
    with thinking(game, role, state, history, seconds, settings, seed) as at_work:
        return analysis_of(*at_work, seed)[0]


@contextlib.contextmanager
def thinking(
    game: Game,
    role: str,
    state: State | None,
    history: Sequence[Step] | None,
    seconds: float | None,
    settings: Settings,
    seed: int | None,
) -> Iterator[tuple[Planner, Position, Budget]]:
    """The budget runs from before the history was followed."""
    number, _ = player_number(checked_game(game), role), generator(seed)
    timed, root = budget_of(seconds, 1.0, settings.playouts), game.initial_state if state is None else state
    game.facts(root)
    steps, last = checked_history(game, number, () if history is None else history, root)
    if settings.learnt:
        game.need_circuit()
    start_compiling(game, settings)
    with borrowed_planner(game, root, settings, seed) as planner:
        budget = timed()
        allowed = Budget.of(
            max(settings.following_share * budget.seconds_left(), MIN_FOLLOWING_SECONDS), settings.playouts
        )
        try:
            strategy = planner.trainer.champion.policy
            position = position_after(game, planner.start, number, steps, last, settings, allowed, strategy)
        except OutOfBudgetError:
            raise TooLargeError("no state that fits the history was found in the time for thinking") from None
        yield planner, position, budget


def analysis_of(planner: Planner, position: Position, budget: Budget, seed: int | None = 0) -> tuple[Analysis, bool]:
    """And whether its values are rough."""
    found = Decision(PLACEHOLDER, dict.fromkeys(position.moves, 1 / len(position.moves)))
    *_, found = found, *planner.decide(position, budget)
    text, guarantee = planner.start.move_text, Guarantee.of(found.error_bound)
    ranked = sorted(found.values, key=lambda move: (-tidy(found.values[move]), move not in found.policy))
    bounds = {text(move): found.error_bounds.get(move, UNBOUNDED) for move in ranked}
    return Analysis(
        text(found.draw(generator(seed))),
        {text(move): odds for move, odds in sorted(found.policy.items(), key=lambda item: -item[1])},
        None if found.value is None else tidy(found.value),
        {text(move): tidy(found.values[move]) for move in ranked},
        found.method,
        guarantee,
        found.error_bound if guarantee is Guarantee.BOUNDED else None,
        {move: Guarantee.of(bound) for move, bound in bounds.items()},
        {move: bound for move, bound in bounds.items() if 0 < bound < UNBOUNDED},
    ), found.is_rough


def tidy(value: float) -> float:
    """Without the last digits, which are rounding error."""
    return round(value, 6) + 0.0
