"""Measures the library as a Python loop uses it: single states, playouts, and steps of a batch.

python tests/benchmarks/library.py GAME...
"""

import random
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import run_json

import ggp

SECONDS, WORLDS = 1, 4_096


def rate(work):
    """Units a second, of a function that says how many it has done."""
    work()
    started, done = time.monotonic(), 0
    while time.monotonic() < started + SECONDS:
        done += work()
    return done / (time.monotonic() - started)


def single_steps(game):
    state, steps = game.initial_state, 0
    while not game.is_terminal(state):
        state, steps = game.next(state, [random.choice(game.legal(state, role)) for role in game.roles]), steps + 1
    return steps


def batch_steps(game, batch):
    batch.facts()
    for role in game.roles:
        batch.legal(role)
    batch.step(np.full((WORLDS, len(game.roles)), -1))
    batch.reset(batch.is_terminal())
    return WORLDS


def measure(path):
    game, slow = ggp.load(path, "circuit"), ggp.load(path, "interpreter")
    singles = np.median([[rate(lambda own=own: single_steps(own)) for own in (game, slow)] for _ in range(3)], axis=0)
    [bench] = run_json("ggp", "bench", path, "--seconds", SECONDS)
    batch, count = game.batch(WORLDS), int(bench["playouts_per_second"] / 20)
    game.machine.go_native().join()
    share = rate(lambda: game.playouts(game.initial_state, count) and count) / bench["playouts_per_second"]
    print(
        f"{game.name}: {singles[0]:,.0f} single steps a second, {singles[0] / singles[1]:.1f} times the interpreter; "
        f"playouts {share:.2f} of bench; {rate(lambda: batch_steps(game, batch)):,.0f} steps a second in a batch"
    )


if __name__ == "__main__":
    for path in sys.argv[1:]:
        measure(path)
