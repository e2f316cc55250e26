"""Trains a game from nothing on dask clusters of one and of two workers, and compares what they make.

python tests/benchmarks/cluster.py GAME SECONDS
"""

import os
import sys
import tempfile

from distributed import LocalCluster

import agent
import ggp
from agent.learning import store
from agent.learning.arena import Trial
from agent.learning.crew import Crew
from agent.learning.learnt import Contender
from agent.settings import Settings
from ggp.budget import Budget

PLACES = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}

if __name__ == "__main__":
    game, seconds, sides = ggp.load(sys.argv[1]), float(sys.argv[2]), []
    for workers in (1, 2):
        with (
            tempfile.TemporaryDirectory() as os.environ["GGP_DATA_DIR"],
            LocalCluster(n_workers=workers, threads_per_worker=1, **PLACES) as cluster,
        ):
            done = agent.train(game, seconds, cluster=cluster.scheduler_address)
            sides.append(Contender(network=store.recall(game.start()).candidate))
        print(f"{workers} workers: {done.positions:,} positions in {done.seconds:.1f} s of processor time")
    crew, trial = Crew(game.start(0), Settings()), Trial()
    while len(trial.gains) < 200:
        crew.play("", sides[1], sides[0], trial, Budget.of(work=10**9))
    print(f"two against one, in quick matches: {50 + trial.gain:.0f} +/- {2 * trial.standard_error:.0f}")
