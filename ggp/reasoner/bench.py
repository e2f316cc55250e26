"""Measures random playouts from the initial state."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ggp.reasoner.game import Reasoner
from ggp.reasoner.interpreter.engine import MAX_PLAYOUT_STEPS

if TYPE_CHECKING:
    from ggp.reasoner.circuit.machine import Machine

SLICE_SECONDS = 0.02  # kernels return this often, so that Ctrl-C and deadlines are noticed


@dataclass
class Tally:
    matches: int
    steps: int
    goal_totals: list[int]
    seconds: float
    decisive_precision: float = 0.0  # how often a move marked as decisive did end the match


def bench_interpreter(reasoner: Reasoner, seconds: float, seed: int | None) -> Tally:
    """The last playout is finished, since dropping it would favour short ones."""
    rng = random.Random(seed)
    tally = Tally(0, 0, [0] * len(reasoner.roles), 0.0)
    started = time.monotonic()

    def far_overdue() -> bool:
        return time.monotonic() - started > 2 * seconds + 30

    while tally.seconds < seconds:
        result = reasoner.interpreter.playout(reasoner.initial, rng, far_overdue)
        tally.seconds = time.monotonic() - started
        if result is not None:
            tally.matches += 1
            tally.steps += result[1]
            tally.goal_totals = [total + goal for total, goal in zip(tally.goal_totals, result[0], strict=True)]
    return tally


def bench_circuit(
    reasoner: Reasoner, machine: "Machine", seconds: float, threads: int, seed: int | None, decisive: bool = False
) -> Tally:
    """Every match that starts is played out and counted, so the means are unbiased."""
    import numpy as np

    from ggp.reasoner.circuit import kernels

    start = machine.pack(reasoner.initial)
    interrupted = threading.Event()

    def run(rng: np.random.Generator) -> list[int]:
        memory = machine.new_memory(rng)
        tally = np.zeros(kernels.FIRST_GOAL_TOTAL + len(reasoner.roles), np.int64)
        rounds = 1
        while True:
            before = time.monotonic()
            kernels.stream(machine.net, memory, start, rounds, 0, decisive, tally)
            if (now := time.monotonic()) - started >= seconds or interrupted.is_set():
                break
            rounds = rounds * 2 if now - before < min(SLICE_SECONDS, seconds / 8) / 2 else rounds
        for _ in range(MAX_PLAYOUT_STEPS // len(machine.circuit.phases)):
            if interrupted.is_set() or not kernels.stream(machine.net, memory, start, 1, 1, decisive, tally):
                break
        kernels.stream(machine.net, memory, start, 1, 2, decisive, tally)
        return list(tally.tolist())

    rngs = np.random.default_rng(seed).spawn(threads)
    kernels.stream(machine.net, machine.new_memory(rngs[0]), start, 0, 0, decisive, np.zeros(1, np.int64))
    started = time.monotonic()
    with ThreadPoolExecutor(threads) as pool:
        try:
            totals = [sum(column) for column in zip(*pool.map(run, rngs), strict=True)]
        finally:
            interrupted.set()
    precision = totals[kernels.FLAGGED_AND_ENDED] / max(totals[kernels.FLAGGED], 1)
    goals = totals[kernels.FIRST_GOAL_TOTAL :]
    return Tally(totals[kernels.MATCHES], totals[kernels.STEPS], goals, time.monotonic() - started, precision)
