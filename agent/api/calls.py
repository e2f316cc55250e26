"""What the library's calls share: their budget, the wait for the circuit, and the planner of the last call."""

import contextlib
import math
from collections.abc import Callable, Iterator
from functools import partial

from agent.planner import Planner
from agent.readiness import warm_up
from agent.search.given_evaluator import given_evaluator
from agent.settings import Settings
from ggp.budget import Budget, checked_seconds
from ggp.game import Game
from ggp.state import State

CIRCUIT_SECONDS = 2.0  # the wait for the circuit before the clock starts; the interpreter then begins without it
SHELF = "agent.planner"  # a proof is dropped when this module changes, or one that it uses


def budget_of(seconds: float | None, usual: float, work: int | None) -> Callable[[], Budget]:
    """Its clock starts when the result is called. A count has no clock unless the caller gave one."""
    return partial(Budget.of, checked_seconds(seconds) if seconds is not None else math.inf if work else usual, work)


def start_compiling(game: Game, settings: Settings) -> None:
    """Gets the kernels ready, and gives the circuit a moment. By count it waits, so that play repeats."""
    patience = Budget.of(math.inf if settings.is_counted else CIRCUIT_SECONDS)
    has_begun = game.begin_circuit(settings.memory)
    warm_up(game, is_brief=True)
    if has_begun or settings.is_counted:
        game.await_circuit(patience)


@contextlib.contextmanager
def borrowed_planner(game: Game, root: State, settings: Settings, seed: int | None = 0) -> Iterator[Planner]:
    """That of the last call on this game if it suits, or one with the proof of an earlier run. By count, a new one."""
    evaluator, start = given_evaluator(game, settings), game.start(seed, root)
    if evaluator and not start.has_circuit:
        game.batch(1, root)  # it raises the error that says why the circuit cannot hold this state
    if settings.is_counted or settings.learnt or evaluator:
        yield Planner(start, settings, None, evaluator)
        return
    purpose = start.has_circuit, root if game.sheet.is_gdl2 or not start.has_circuit else None, settings
    kept = game.kept.pop("planner", None)
    if kept is None or kept[0] != purpose or kept[1].start.bytes_held() > settings.bytes_for(settings.engine_memory):
        del kept  # frees its tree before another is made
        if proof := root == game.initial_state and settings.whole_tree and game.shelf(SHELF).get():
            start, proof.settings = proof.start, settings
        kept = purpose, Planner(start, settings, proof or None)
    kept[1].renew()
    yield kept[1]
    game.kept["planner"] = kept
