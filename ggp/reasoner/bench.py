"""Measures random playouts from the initial state."""

import logging
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ggp.errors import TooLargeError
from ggp.reasoner.game import Game, Reasoner, reasoner_of

if TYPE_CHECKING:
    from ggp.reasoner.lanes.machine import Machine

log = logging.getLogger("ggp")
MAX_NATIVE_WAIT = 30.0
MAX_PLAYOUT_STEPS = 10_000  # a longer playout is cut off and scored where it stands
SLICE_SECONDS = 0.02  # kernels return this often, so that Ctrl-C and deadlines are noticed


@dataclass
class Tally:
    matches: int
    steps: int
    goal_totals: list[int]
    seconds: float
    decisive_precision: float = 0.0  # how often a move marked as decisive did end the match
    is_cut_off: bool = False  # some match was stopped for its length


def bench_interpreter(reasoner: Reasoner, seconds: float, seed: int | None) -> Tally:
    """The last playout is finished, since dropping it would favour short ones."""
    rng = random.Random(seed)
    tally = Tally(0, 0, [0] * len(reasoner.roles), 0.0)
    started = time.monotonic()

    def give_up_if_far_overdue() -> None:
        if time.monotonic() - started > 2 * seconds + 60:
            raise TooLargeError("one playout takes more than a minute on the interpreter")

    while tally.seconds < seconds:
        goals, steps = reasoner.interpreter.playout(reasoner.initial, rng, MAX_PLAYOUT_STEPS, give_up_if_far_overdue)
        tally.seconds = time.monotonic() - started
        tally.matches += 1
        tally.steps += steps
        tally.is_cut_off |= steps >= MAX_PLAYOUT_STEPS
        tally.goal_totals = [total + goal for total, goal in zip(tally.goal_totals, goals, strict=True)]
    return tally


def bench_circuit(
    reasoner: Reasoner,
    machine: "Machine",
    seconds: float,
    threads: int,
    seed: int | None,
    decisive: bool = False,
) -> Tally:
    """Every match that starts is played out and counted, so the means are unbiased."""
    import numpy as np

    from ggp.reasoner.lanes import playouts

    start = machine.pack(reasoner.initial)
    interrupted, cut_off = threading.Event(), threading.Event()

    def run(rng: np.random.Generator) -> list[int]:
        memory = machine.new_memory(rng)
        tally = np.zeros(playouts.FIRST_GOAL_TOTAL + len(reasoner.roles), np.int64)
        rounds = 1
        while True:
            before = time.monotonic()
            playouts.stream(machine.arrays, memory, start, rounds, playouts.RESTART, decisive, tally)
            if (now := time.monotonic()) - started >= seconds or interrupted.is_set():
                break
            rounds = rounds * 2 if now - before < min(SLICE_SECONDS, seconds / 8) / 2 else rounds
        for _ in range(MAX_PLAYOUT_STEPS // len(machine.circuit.phases)):
            if interrupted.is_set() or not playouts.stream(
                machine.arrays, memory, start, 1, playouts.DRAIN, decisive, tally
            ):
                break
        else:
            cut_off.set()
        playouts.stream(machine.arrays, memory, start, 1, playouts.CUT_OFF, decisive, tally)
        return list(tally.tolist())

    rngs = np.random.default_rng(seed).spawn(threads)
    playouts.stream(
        machine.arrays, machine.new_memory(rngs[0]), start, 0, playouts.DRAIN, decisive, np.zeros(1, np.int64)
    )
    started = time.monotonic()
    with ThreadPoolExecutor(threads) as pool:
        try:
            totals = [sum(column) for column in zip(*pool.map(run, rngs), strict=True)]
        finally:
            interrupted.set()
    precision = totals[playouts.FLAGGED_AND_ENDED] / max(totals[playouts.FLAGGED], 1)
    goals = totals[playouts.FIRST_GOAL_TOTAL :]
    elapsed = time.monotonic() - started
    return Tally(totals[playouts.MATCHES], totals[playouts.STEPS], goals, elapsed, precision, cut_off.is_set())


def benchmark(
    game: Game,
    started: float,
    seconds: float,
    threads: int,
    seed: int | None,
    *,
    decisive: bool,
    native: bool,
) -> dict[str, Any]:
    """Set-up lasts from `started` until playouts run. Measuring then waits for the native code."""
    reasoner = reasoner_of(game)
    machine = reasoner.machine if game.engine == "circuit" else None
    if machine is None:
        if threads > 1 or decisive:
            log.warning("the interpreter runs uniform playouts on one thread")
        threads, decisive = 1, False
        ready = measured_from = time.monotonic()
        tally = bench_interpreter(reasoner, seconds, seed)
    else:
        compiling = machine.go_native() if native else None
        bench_circuit(reasoner, machine, 0.0, 1, seed, decisive)
        ready = time.monotonic()
        if compiling is not None:
            compiling.join(MAX_NATIVE_WAIT)
        measured_from = time.monotonic()
        tally = bench_circuit(reasoner, machine, seconds, threads, seed, decisive)
    if tally.is_cut_off:
        log.warning("some playouts had not ended after %d steps, and were cut off; see `ggp check`", MAX_PLAYOUT_STEPS)
    return {
        "playouts_per_second": tally.matches / tally.seconds,
        "mean_length": tally.steps / tally.matches,
        "mean_goals": {role: total / tally.matches for role, total in zip(game.roles, tally.goal_totals, strict=True)},
        "setup_seconds": ready - started,
        "engine": game.engine,
        "code": None if machine is None else "native" if machine.is_native else "tape",
        "native_wait_seconds": measured_from - ready,
        "playouts": tally.matches,
        "threads": threads,
        "policy": "decisive" if decisive else "uniform",
        "gates": None if machine is None else machine.circuit.gates_per_step(),
    }
