"""Measures random playouts from the initial state."""

import random
import time

from msgspec import Struct

from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.game import Game
from ggp.reasoner.tally import MAX_TALLIED_STEPS, Tally

MAX_NATIVE_WAIT = 30.0
CUT_OFF = f"some playouts had not ended after {MAX_TALLIED_STEPS} steps, and were cut off; see `ggp check`"


class Benchmark(Struct):
    playouts_per_second: float
    mean_length: float
    mean_goals: dict[str, float]
    setup_seconds: float
    engine: str
    code: str | None  # "native" or "tape", on the circuit
    native_wait_seconds: float
    playouts: int
    threads: int
    policy: str
    gates: int | None
    cut_off: bool  # some playouts were stopped for their length


def _tally_on_interpreter(game: Game, seconds: float, seed: int | None) -> Tally:
    """The last playout is finished, since dropping it would favour short ones."""
    rng, started = random.Random(seed), time.monotonic()
    tally, patience = Tally(0, 0, [0] * len(game.roles), 0.0), Budget.until(started + 2 * seconds + 60)
    while tally.seconds < seconds:
        try:
            goals, steps = game.interpreter.playout(game.interpreter.initial, rng, MAX_TALLIED_STEPS, patience)
        except OutOfBudgetError:
            raise TooLargeError("one playout takes more than a minute on the interpreter") from None
        tally.seconds = time.monotonic() - started
        tally.matches += 1
        tally.steps += steps
        tally.is_cut_off |= steps >= MAX_TALLIED_STEPS
        tally.goal_totals = [total + goal for total, goal in zip(tally.goal_totals, goals, strict=True)]
    return tally


def benchmark(
    game: Game, started: float, seconds: float, threads: int, seed: int | None, *, decisive: bool, native: bool
) -> Benchmark:
    """Set-up lasts from `started` until playouts run. Measuring then waits for the native code."""
    machine = game.machine if game.engine == "circuit" else None
    if machine is None:
        threads, decisive = 1, False
        ready = measured_from = time.monotonic()
        tally = _tally_on_interpreter(game, seconds, seed)
    else:
        from ggp.reasoner.lanes.streaming import stream  # the interpreter needs no numba

        compiling = machine.go_native() if native else None
        stream(machine, game.interpreter.initial, 0.0, 1, seed, decisive)
        ready = time.monotonic()
        if compiling is not None:
            compiling.join(MAX_NATIVE_WAIT)
        measured_from = time.monotonic()
        tally = stream(machine, game.interpreter.initial, seconds, threads, seed, decisive)
    return Benchmark(
        playouts_per_second=tally.matches / tally.seconds,
        mean_length=tally.steps / tally.matches,
        mean_goals={role: total / tally.matches for role, total in zip(game.roles, tally.goal_totals, strict=True)},
        setup_seconds=ready - started,
        engine=game.engine,
        code=None if machine is None else "native" if machine.is_native else "tape",
        native_wait_seconds=measured_from - ready,
        playouts=tally.matches,
        threads=threads,
        policy="decisive" if decisive else "uniform",
        gates=None if machine is None else machine.circuit.gates_per_step(),
        cut_off=tally.is_cut_off,
    )
