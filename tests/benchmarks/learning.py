"""Gives the agent a start clock, and then plays what it has learnt against the search with playouts.

python tests/benchmarks/learning.py GAME...
"""

import os
import random
import sys
import tempfile
import time

import ggp
from agent import Agent
from agent.learning import store
from agent.learning.evaluator import LearntEvaluator
from agent.learning.trial import run_trial
from agent.warm_up import warm_up
from ggp.budget import Budget

START_CLOCK, MOVE_SECONDS, PLAY_SECONDS = 20, 0.02, 25

if __name__ == "__main__":
    warm_up(None)
    for path in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as os.environ["GGP_DATA_DIR"]:
            game, player = ggp.load(path), Agent()
            player.seat = ggp.Seat(game, game.roles[0], random.Random(1), 1, deadline=time.monotonic() + START_CLOCK)
            player.start()
            learnt = store.recall(start := game.start(2))
        if learnt is None or not learnt.trial.shows_gain():
            print(f"{game.name}: keeps playouts")
            continue
        budget, evaluator = Budget.until(time.monotonic() + PLAY_SECONDS), LearntEvaluator(learnt.network)
        trial = run_trial(start, evaluator, budget, move_seconds=MOVE_SECONDS, ends_early=False)
        print(f"{game.name}: {trial.gain:+.0f} ± {2 * trial.standard_error:.0f} in {len(trial.gains)} rounds")
