"""Compares the playouts a second inside tree search with those of the same policy on its own.

python tests/benchmarks/search_rate.py GAME...
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import means, run_json

import ggp
from agent.readiness import warm_up
from agent.search.mcts.search import TreeSearch
from ggp.budget import Budget

SECONDS = 3

if __name__ == "__main__":
    warm_up(None)
    for path in sys.argv[1:]:
        game = ggp.load(path, "circuit")
        start = game.start(0)
        search = TreeSearch(*means(start, memory=1 << 30))
        policy = "decisive" if search.champion.evaluator.is_decisive(start) else "uniform"
        [alone] = run_json("ggp", "bench", path, "--policy", policy, "--seconds", SECONDS)
        game.machine.go_native().join()
        search.move_to(start, Budget.of())
        started, before = time.monotonic(), search.playouts
        budget = Budget.until(started + SECONDS)
        search.search(budget)
        rate = (search.playouts - before) / (time.monotonic() - started)
        print(f"{Path(path).stem}, {policy}: {rate:,.0f} in search, {rate / alone['playouts_per_second']:.2f} of bench")
