"""Compiles or loads the kernels before a clock runs, by trying each kind of search on a tiny game."""

import time

import numpy as np

from agent.search.exact import Solution
from agent.search.mcts import Settings, TreeSearch
from ggp.budget import Budget
from ggp.gdl.sheet import read_sheet
from ggp.reasoner.bench import bench_circuit
from ggp.reasoner.game import Reasoner
from ggp.reasoner.model import Model, make_model

TINY_GAME = """
(role a) (role b) (move x) (move y)
(<= (legal ?r ?m) (role ?r) (move ?m))
(<= (next (made ?r ?m)) (does ?r ?m))
(<= terminal (true (made ?r ?m)))
(<= (goal ?r 100) (true (made ?r x)))
"""
_done: set[str] = set()


def warm_up(game: Reasoner | None) -> None:
    """For the searches that the game will need, or for all."""
    needs = {"hidden", "known"} if game is None else {"known"}
    if game is not None and game.is_gdl2:
        from agent.hidden.traits import is_transparent

        needs = (
            {"hidden"}
            if len(game.roles) == 1 + (game.chance is not None) and not is_transparent(game)
            else {"hidden", "known"}
        )
    if needs <= _done:
        return
    tiny = Reasoner(read_sheet(TINY_GAME))
    machine = tiny.compile()
    model = make_model(tiny, np.random.default_rng(0))
    if "hidden" in needs:
        _hidden_searches(model)
    if "known" in needs:
        bench_circuit(tiny, machine, 0.0, 1, 0)
        Solution(model, model.initial(), _budget(), 1e6, 1 << 24)
        TreeSearch(model, 1, 1 << 20, Settings()).rehearse(_budget())
    _done.update(needs)


def _budget() -> Budget:
    return Budget.until(time.monotonic() + 1e6, 1_000)


def _hidden_searches(model: Model) -> None:
    from agent.hidden.mind import rehearse

    rehearse(model, _budget)
