"""Gets a game's circuit from the cache, or from a child process under caps of time and memory."""

import contextlib
import pickle
import queue
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from ggp import cache
from ggp.children import Child
from ggp.errors import CircuitError, GGPError
from ggp.gdl.findings import InvalidRulesError
from ggp.gdl.sheet import Sheet
from ggp.reasoner.circuit import jobs
from ggp.reasoner.circuit.layout import Circuit
from ggp.reasoner.circuit.translate import NegationCycleError
from ggp.reasoner.engine import Facts

MAX_SECONDS = 20.0
MAX_SECONDS_IF_GROWING = 3.0  # terms that nest ever deeper either ground at once or never
MAX_BYTES = 4 << 30
HEAD_START_SECONDS = 2.5


def run_job(
    job: str, *attempts: tuple[Any, ...], seconds: float, memory: int, stop: threading.Event | None = None
) -> Any:
    """Each attempt is a tuple of arguments. The next one joins in while none has got its rules grounded."""
    results: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
    started, limit = time.monotonic(), seconds
    waiting = list(enumerate(attempts))
    running: dict[int, Child] = {}

    def give_up(number: int, error: GGPError) -> None:
        running.pop(number).kill()
        if not running and not waiting:
            raise error

    try:
        with contextlib.ExitStack() as stack:
            while (elapsed := time.monotonic() - started) < limit:
                if stop is not None and stop.is_set():
                    raise CircuitError("it was no longer wanted")
                if waiting and (not running or elapsed > waiting[0][0] * HEAD_START_SECONDS):
                    number, arguments = waiting.pop(0)
                    running[number] = _start(job, number, arguments, results, stack)
                if sum(child.memory() for child in running.values()) > memory:
                    largest = max(running, key=lambda number: running[number].memory())
                    give_up(largest, CircuitError(f"it needs more than {memory / (1 << 30):.1f} GB"))
                try:
                    number, result = results.get(timeout=0.05)
                except queue.Empty:
                    continue
                if number not in running:
                    continue
                if isinstance(result, NegationCycleError):
                    raise result
                if result is None or isinstance(result, GGPError):
                    give_up(number, CircuitError(str(result or "the compiler's process died")))
                elif not isinstance(result, str):
                    return result
                else:
                    limit = min(seconds, MAX_SECONDS_IF_GROWING) if result == jobs.MAY_NEVER_END else seconds
                    waiting.clear()
                    for other in running.keys() - {number}:
                        running.pop(other).kill()
    except OSError as error:
        raise CircuitError(f"the compiler could not run: {error}") from None
    raise CircuitError(f"it takes more than {limit:g} s")


def _start(
    job: str,
    number: int,
    arguments: tuple[Any, ...],
    results: queue.SimpleQueue[tuple[int, Any]],
    stack: contextlib.ExitStack,
) -> Child:
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ggp-", ignore_cleanup_errors=True))
    child = Child(jobs.__name__, lambda result: results.put((number, result)))
    stack.callback(child.kill)
    child.send((job, Path(folder), *arguments))
    return child


def build_circuit(
    sheet: Sheet, initial: Facts, memory: int = MAX_BYTES, stop: threading.Event | None = None
) -> Circuit:
    """Raises CircuitError past the caps, and InvalidRulesError for recursion through negation."""
    key = ("circuit", sheet.digest)
    if (stored := cache.read(key)) is not None:
        cached: Circuit = pickle.loads(stored)
        return cached
    # Grounding on demand rescues some games and ruins others, and only trying tells which.
    attempts = [(sheet.rules, sheet.roles, initial, on_demand) for on_demand in (False, True)]
    try:
        circuit: Circuit = run_job("compile_rules", *attempts, seconds=MAX_SECONDS, memory=memory, stop=stop)
    except NegationCycleError:
        assert sheet.suspect_negation is not None
        raise InvalidRulesError([*sheet.findings, sheet.suspect_negation]) from None
    except CircuitError as error:
        raise CircuitError(f"no circuit for {sheet.source.name}: {error}") from None
    cache.write(key, pickle.dumps(circuit))
    return circuit
