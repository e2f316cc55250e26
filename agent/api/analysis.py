"""The agent's opinion of one position."""

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.planner import Planner
from agent.search.method import Decision
from agent.warm_up import warm_up
from agent.worlds.histories import checked_history, player_number, position_after
from ggp.batch import Batch, whole_number
from ggp.budget import Budget, OutOfBudgetError, checked_seconds
from ggp.errors import CircuitError, TooLargeError
from ggp.game import Game, checked_game, generator
from ggp.guarantee import UNBOUNDED, Guarantee
from ggp.history import Step
from ggp.player import DEFAULT_MEMORY, PLACEHOLDER
from ggp.state import State

CIRCUIT_SECONDS = 2.0  # the wait for the circuit before the clock starts; the interpreter then begins without it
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


def start_compiling(game: Game, memory: int) -> threading.Thread:
    """Gets the kernels ready, and gives the circuit a moment. If it takes longer, a later call finds it."""

    def compile_circuit() -> None:
        with contextlib.suppress(CircuitError):
            game.circuit.make(memory).go_native()

    if "compiler" not in game.kept:
        game.kept["compiler"], started = threading.Thread(target=compile_circuit, daemon=True), time.monotonic()
        game.kept["compiler"].start()
        warm_up(game)
        game.kept["compiler"].join(max(0.0, started + CIRCUIT_SECONDS - time.monotonic()))
    compiler: threading.Thread = game.kept["compiler"]
    return compiler


@contextlib.contextmanager
def borrowed_planner(game: Game, root: State, threads: int, memory: int) -> Iterator[tuple[Batch, Planner]]:
    """The planner of the last call on this game, with all that it has found, if it suits. Else a new one."""
    start = game.start(0, root)
    purpose = start.engine.width, root if game.sheet.is_gdl2 or start.engine.width == 1 else None, threads, memory
    kept = game.kept.pop("planner", None)
    if kept is None or kept[0] != purpose or kept[1].engine.bytes_held() > memory / 4:
        del kept  # frees its tree before another is made
        kept = purpose, start, Planner(start, threads, memory)
    kept[2].renew()
    yield kept[1:]
    game.kept["planner"] = kept


def analyse(
    game: Game,
    role: str,
    state: State | None = None,
    history: Sequence[Step] | None = None,
    seconds: float = 1.0,
    threads: int = 1,
    seed: int | None = None,
) -> Analysis:
    """Thinks as the agent would for the role, after the steps of `history` from `state`.

    `state` is the initial one by default, and all roles are taken to know it. Raises MoveError for a history that
    cannot happen, and for a match that is over.
    """
    number, rng = player_number(checked_game(game), role), generator(seed)
    seconds, threads = checked_seconds(seconds), whole_number(threads, "threads", 1)
    root = game.initial_state if state is None else state
    game.facts(root)
    steps, last = checked_history(game, number, () if history is None else history, root)
    start_compiling(game, DEFAULT_MEMORY)
    with borrowed_planner(game, root, threads, DEFAULT_MEMORY) as (start, planner):
        budget = Budget.until(time.monotonic() + seconds)
        following = Budget.until(time.monotonic() + max(0.6 * seconds, MIN_FOLLOWING_SECONDS))
        try:
            position = position_after(game, start, number, steps, last, DEFAULT_MEMORY // 3, following)
        except OutOfBudgetError:
            raise TooLargeError(f"no state that fits the history was found in {seconds:g} s") from None
        found = Decision(PLACEHOLDER, dict.fromkeys(position.moves, 1 / len(position.moves)))
        *_, found = found, *planner.decide(position, budget)
    text, guarantee = start.move_text, Guarantee.of(found.error_bound)
    ranked = sorted(found.values, key=lambda move: (-tidy(found.values[move]), move not in found.policy))
    bounds = {text(move): found.error_bounds.get(move, UNBOUNDED) for move in ranked}
    return Analysis(
        text(found.draw(rng)),
        {text(move): odds for move, odds in sorted(found.policy.items(), key=lambda item: -item[1])},
        None if found.value is None else tidy(found.value),
        {text(move): tidy(found.values[move]) for move in ranked},
        found.method,
        guarantee,
        found.error_bound if guarantee is Guarantee.BOUNDED else None,
        {move: Guarantee.of(bound) for move, bound in bounds.items()},
        {move: bound for move, bound in bounds.items() if 0 < bound < UNBOUNDED},
    )


def tidy(value: float) -> float:
    """Without the last digits, which are rounding error."""
    return round(value, 6) + 0.0
