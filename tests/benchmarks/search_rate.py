"""Compares the playouts a second inside tree search with those of the same policy on its own.

python tests/benchmarks/search_rate.py GAME...
"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import run_json

import ggp
from agent.search.mcts import Settings, TreeSearch
from agent.search.planner import fitted_settings
from agent.warm_up import warm_up
from ggp.budget import Budget
from ggp.reasoner.game import reasoner_of
from ggp.reasoner.model import make_model

SECONDS = 3

if __name__ == "__main__":
    warm_up(None)
    for path in sys.argv[1:]:
        reasoner = reasoner_of(ggp.load(path, "circuit"))
        model = make_model(reasoner, np.random.default_rng(0))
        settings = fitted_settings(model, Settings())
        policy = "decisive" if settings.decisive else "uniform"
        [alone] = run_json("ggp", "bench", path, "--policy", policy, "--seconds", SECONDS)
        reasoner.machine.go_native().join()
        search = TreeSearch(model, 1, 1 << 30, settings)
        started, before = time.monotonic(), search.playouts
        budget = Budget.until(started + SECONDS)
        search.move_to(model.initial(), budget)
        search.search(budget)
        rate = (search.playouts - before) / (time.monotonic() - started)
        print(f"{Path(path).stem}, {policy}: {rate:,.0f} in search, {rate / alone['playouts_per_second']:.2f} of bench")
