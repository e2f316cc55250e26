"""Plays as many random matches from one state as the time allows."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ggp.kernels.arrays import Array
from ggp.reasoner.engine import Facts
from ggp.reasoner.lanes import playouts
from ggp.reasoner.lanes.machine import Machine
from ggp.reasoner.tally import MAX_TALLIED_STEPS, Tally

SLICE_SECONDS = 0.02  # kernels return this often, so that Ctrl-C and deadlines are noticed


def _new_tally(machine: Machine) -> Array:
    """It has room on both sides. Threads that write to the same line of the cache slow each other."""
    return np.zeros(playouts.FIRST_GOAL_COUNT + len(machine.arrays.goal_roles) + 32, np.int64)[16:-16]


def stream(machine: Machine, initial: Facts, seconds: float, threads: int, seed: int | None, decisive: bool) -> Tally:
    """Every match that starts is played out and counted, so the means are unbiased."""
    arrays, start = machine.arrays, machine.pack(initial, machine.circuit.layout.state_bits)
    interrupted, cut_off = threading.Event(), threading.Event()

    def run(rng: np.random.Generator) -> Array:
        memory = machine.new_memory(rng)
        counts = _new_tally(machine)
        rounds = 1
        while True:
            before = time.monotonic()
            playouts.stream(arrays, memory, start, rounds, playouts.RESTART, decisive, counts)
            if (now := time.monotonic()) - started >= seconds or interrupted.is_set():
                break
            rounds = rounds * 2 if now - before < min(SLICE_SECONDS, seconds / 8) / 2 else rounds
        for _ in range(MAX_TALLIED_STEPS // len(machine.circuit.phases)):
            if interrupted.is_set() or not playouts.stream(arrays, memory, start, 1, playouts.DRAIN, decisive, counts):
                break
        else:
            cut_off.set()
        playouts.stream(arrays, memory, start, 1, playouts.CUT_OFF, decisive, counts)
        return counts

    rngs = np.random.default_rng(seed).spawn(threads)
    # This loads the kernel before the clock starts.
    playouts.stream(arrays, machine.new_memory(rngs[0]), start, 0, playouts.DRAIN, decisive, _new_tally(machine))
    started = time.monotonic()
    with ThreadPoolExecutor(threads) as pool:
        try:
            totals = np.sum(list(pool.map(run, rngs)), axis=0)
        finally:
            interrupted.set()
    roles = arrays.role_starts.shape[1] - 1
    return Tally(
        int(totals[playouts.MATCHES]),
        int(totals[playouts.STEPS]),
        np.bincount(arrays.goal_roles, arrays.goal_values * totals[playouts.FIRST_GOAL_COUNT :], roles).tolist(),
        time.monotonic() - started,
        float(totals[playouts.FLAGGED_AND_ENDED] / max(totals[playouts.FLAGGED], 1)),
        cut_off.is_set(),
    )
