"""Compiles or loads the kernels before a clock runs, by trying each kind of search on a tiny game."""

import contextlib
import time

from agent.hidden.blueprint.refining import BlueprintSearch
from agent.hidden.blueprint.table import pruned
from agent.hidden.blueprint.training import Blueprint
from agent.hidden.cfr.whole_game import find_profile
from agent.hidden.ismcts import InformationSetSearch
from agent.hidden.sampling import SampledSearch
from agent.learning.learner import can_learn, untrained
from agent.learning.practice import Practice
from agent.search.evaluator import Playouts
from agent.search.exhaustive.search import ExhaustiveSearch
from agent.search.mcts.search import TreeSearch
from agent.worlds.position import Observer, known_position
from agent.worlds.transparency import seems_transparent
from ggp.budget import Budget
from ggp.errors import CircuitError, TooLargeError
from ggp.game import Game
from ggp.gdl.checks import read_sheet

TINY_GAME = """
(role a) (role b) (move x) (move y)
(<= (legal ?r ?m) (role ?r) (move ?m))
(<= (next (made ?r ?m)) (does ?r ?m))
(<= (next over) (true (made ?r ?m)))
(<= terminal (true over))
(<= (goal ?r 100) (true (made ?r x)))
"""
_done: set[str] = set()


def warm_up(game: Game | None) -> None:
    """For the searches that the game is likely to need, or for all."""
    needs = {"hidden", "regrets", "known"} if game is None or game.sheet.is_gdl2 else {"known"}
    if game is not None and game.sheet.is_gdl2 and len(game.sheet.players) == 1 and not needs <= _done:
        needs = {"hidden", "known"} if seems_transparent(game.start()) else {"hidden"}
    if needs <= _done:
        return
    tiny = Game(read_sheet(TINY_GAME))
    with contextlib.suppress(CircuitError):
        tiny.circuit.make()
    start = tiny.start(0)

    def tree() -> TreeSearch:
        return TreeSearch(start, Playouts(start), 1, 1 << 20)

    if "hidden" in needs:
        position = Observer(start, 0, 1 << 24).position((), _budget())
        assert position is not None
        list(InformationSetSearch(1, 1 << 20, lambda: SampledSearch(tree())).decide(position, _budget(), None))
    if "regrets" in needs:
        with contextlib.suppress(TooLargeError):
            find_profile(start, _budget(), 1 << 24)
        if start.engine.row_layout() is not None:
            blueprint = Blueprint()
            blueprint.train(start, 1, 1 << 24, _budget())
            blueprint.table = pruned(blueprint.table, 100)
            position = known_position(start, 0, tiny.interpreter.initial)
            list(BlueprintSearch(start, blueprint, 1, 1 << 24).decide(position, _budget(), None))
    if "known" in needs:
        start.engine.win_precision()
        search, position = ExhaustiveSearch(1 << 24), known_position(start, 0, tiny.interpreter.initial)
        search.solve(position, _budget())
        list(search.decide(position, _budget(), None))
        tree().rehearse(start, _budget())
        if can_learn(start, 1, 1 << 30):
            Practice(untrained(start), start, 1, 1e6).run(_budget())
    _done.update(needs)


def _budget() -> Budget:
    return Budget.until(time.monotonic() + 1e6, 1_000)
