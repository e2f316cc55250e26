"""Compiles or loads the kernels before a clock runs, by trying each kind of search on a tiny game."""

import contextlib
import threading
from functools import partial

from agent.hidden.blueprint.frames import find_images
from agent.hidden.blueprint.policies import TableStrategy
from agent.hidden.blueprint.training import Blueprint
from agent.hidden.cfr.whole_game import find_profile
from agent.hidden.improving import PolicySearch
from agent.hidden.ismcts import InformationSetSearch
from agent.learning.hidden.actor import Actor
from agent.learning.hidden.practice import Practice, new_pupil
from agent.learning.network import new_network
from agent.learning.selfplay import SelfPlay
from agent.search.evaluator import Playouts
from agent.search.exhaustive.search import ExhaustiveSearch
from agent.search.mcts.prove import best_proven
from agent.search.mcts.search import TreeSearch
from agent.search.mcts.select import abandon
from agent.search.method import Champion
from agent.search.puzzles.rankings import by_novelty, by_weights
from agent.settings import Settings
from agent.worlds.position import Observer, known_position
from agent.worlds.symmetry import symmetries
from agent.worlds.transparency import hides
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


def warms_up_in(budget: Budget) -> bool:
    """Whether all kernels are ready by its end. If not, they go on compiling for a later match."""
    (thread := threading.Thread(target=warm_up, args=(None,), daemon=True)).start()
    thread.join(min(budget.seconds_left(), threading.TIMEOUT_MAX))
    return not thread.is_alive()


def warm_up(game: Game | None, *, learns: bool = False) -> None:
    """For the searches that the game is likely to need, or for all. A lone player seldom learns a hidden game."""
    needs = {"hidden", "regrets", "known"} if game is None or game.sheet.is_gdl2 else {"known"}
    if game is not None and game.sheet.is_gdl2 and len(game.sheet.players) == 1 and not (learns or needs <= _done):
        needs = {"hidden"} if hides(game.start(), Settings()) else {"hidden", "known"}
    if game is None or len(game.roles) == 1:
        needs.add("puzzle")
    if needs <= _done:
        return
    tiny = Game(read_sheet(TINY_GAME))
    with contextlib.suppress(CircuitError):
        tiny.need_circuit()
    start, settings, budget = tiny.start(0), Settings(memory=1 << 24), partial(Budget.of, work=1_000)
    means = start, settings, Champion(Playouts(start, settings))
    position = known_position(start, 0, tiny.initial_state)
    if "hidden" in needs:
        Observer(start, 0, settings).position((), budget())
        list(InformationSetSearch(*means).decide(position, budget(), None))
    if "regrets" in needs:
        with contextlib.suppress(TooLargeError):
            find_profile(start, budget(), settings.memory)
        if start.has_circuit:
            (blueprint := Blueprint(images=find_images(start, budget()))).train(start, settings, budget())
            Practice(start, pupil := new_pupil(start, settings, budget()), settings).run(Budget.of(work=5_000))
            for strategy in (TableStrategy(start, blueprint), Actor(start, pupil.actor)):
                champion = Champion(Playouts(start, settings), strategy)
                list(PolicySearch(start, settings, champion).decide(position, budget(), None))
    if "known" in needs:
        list(ExhaustiveSearch(*means).decide(position, budget(), None))
        list((search := TreeSearch(*means)).decide(position, budget(), None))
        search.prune(budget())
        abandon(search.tree, search.walkers[0].paths, 0)
        best_proven(search.tree, -1, 1)
        if start.has_circuit:
            SelfPlay(start, new_network(start), symmetries(start, 2, budget()), settings).run(budget(), lambda: 1.0)
    if "puzzle" in needs and start.has_circuit:  # these kernels do not mind the second role
        lines = start.unrolled(settings.memory, budget())
        list(lines.add_set([0], is_careful=False))
        list(lines.find_exclusions())
        closeness = by_weights(start.goal_analysis.credit)
        by_novelty(closeness, closeness, start.goal_analysis.timeless)(start, budget())
    _done.update(needs)
