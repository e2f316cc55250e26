"""Measures the vector environment, and the share of a search's time that our Python takes beside a numpy evaluator.

python tests/benchmarks/environments.py GAME...
"""

import cProfile
import pstats
import sys
import time

import numpy as np
import psutil
from numba.core.dispatcher import Dispatcher

import agent
import ggp
from ggp.kernels.catalogue import kernels

SECONDS, WORLDS, UNITS = 2, 4_096, 64


def steps_a_second(game):
    """With planes, masks, rewards and resets. The choice of actions is left out of the time."""
    env, rng = ggp.envs.vector_env(game, WORLDS, observation="planes"), np.random.default_rng(0)
    seen, _ = env.reset(seed=0)
    times, end = [], time.monotonic() + SECONDS
    while time.monotonic() < end or len(times) < 50:
        actions = (seen["action_mask"] * (1 + rng.random(seen["action_mask"].shape))).argmax(axis=1)
        started = time.perf_counter()
        seen, *_ = env.step(actions)
        times.append(time.perf_counter() - started)
    return WORLDS / np.mean(times[5:])


def shares_of_a_search(game):
    """Of the time: in a network with one hidden layer, and in compiled kernels. The rest is our Python."""
    rng = np.random.default_rng(0)
    inner, outer = (rng.normal(size=size).astype(np.float32) for size in ((len(game.all_facts), UNITS), (UNITS, 2)))

    def network(batch):
        return 50 + np.tanh(np.maximum(batch.facts().astype(np.float32) @ inner, 0) @ outer / UNITS) * 50

    agent.analyse(game, game.roles[0], playouts=100, evaluator=network)
    (profile := cProfile.Profile()).runcall(agent.analyse, game, game.roles[0], seconds=SECONDS, evaluator=network)
    stats = pstats.Stats(profile).stats
    codes = [own.py_func.__code__ for kernel in kernels("") if isinstance(own := kernel.function(), Dispatcher)]
    compiled = sum(stats.get((code.co_filename, code.co_firstlineno, code.co_name), [0] * 3)[2] for code in codes)
    [outside] = [(times[3]) for (_, _, name), times in stats.items() if name == "network"]
    total = sum(times[2] for times in stats.values())
    return outside / total, compiled / total


if __name__ == "__main__":
    for path in sys.argv[1:]:
        game = ggp.load(path, "circuit")
        rate, memory = steps_a_second(game), psutil.Process().memory_info().rss >> 20
        outside, compiled = shares_of_a_search(game)
        print(
            f"{game.name}: {rate:,.0f} steps a second, in {memory} MB; of a search's time the evaluator takes "
            f"{outside:.2f}, kernels {compiled:.2f} and our Python {1 - outside - compiled:.2f}"
        )
