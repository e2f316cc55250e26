"""Gets a game's circuit from the cache, or from a child process under caps of time and memory."""

import pickle
import queue
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from ggp.children import Child
from ggp.errors import CircuitError, GGPError
from ggp.gdl.findings import InvalidRulesError
from ggp.gdl.sheet import Sheet
from ggp.reasoner.circuit import cache, jobs
from ggp.reasoner.circuit.layout import Circuit
from ggp.reasoner.circuit.translate import NegationCycleError
from ggp.reasoner.engine import Facts

MAX_SECONDS = 20.0
MAX_SECONDS_IF_GROWING = 3.0  # terms that nest ever deeper either ground at once or never
MAX_BYTES = 4 << 30


def run_job(job: str, *arguments: Any, seconds: float, memory: int, stop: threading.Event | None = None) -> Any:
    results: queue.SimpleQueue[Any] = queue.SimpleQueue()
    started = time.monotonic()
    limit = seconds
    child = None
    try:
        with tempfile.TemporaryDirectory(prefix="ggp-", ignore_cleanup_errors=True) as folder:
            child = Child(jobs.__name__, results.put)
            child.send((job, Path(folder), *arguments))
            while time.monotonic() - started < limit:
                if stop is not None and stop.is_set():
                    raise CircuitError("it was no longer wanted")
                if child.memory() > memory:
                    raise CircuitError(f"it needs more than {memory / (1 << 30):.1f} GB")
                try:
                    result = results.get(timeout=0.05)
                except queue.Empty:
                    continue
                if result is None:
                    raise CircuitError("the compiler's process died")
                if isinstance(result, GGPError):
                    raise result if isinstance(result, NegationCycleError) else CircuitError(str(result))
                if not isinstance(result, str):
                    return result
                limit = min(seconds, MAX_SECONDS_IF_GROWING) if result == jobs.MAY_NEVER_END else seconds
    except OSError as error:
        raise CircuitError(f"the compiler could not run: {error}") from None
    finally:
        if child is not None:
            child.kill()
    raise CircuitError(f"it takes more than {limit:g} s")


def build_circuit(
    sheet: Sheet, initial: Facts, memory: int = MAX_BYTES, stop: threading.Event | None = None
) -> Circuit:
    """Raises CircuitError past the caps, and InvalidRulesError for recursion through negation."""
    key = ("circuit", sheet.digest)
    if (stored := cache.read(key)) is not None:
        cached: Circuit = pickle.loads(stored)
        return cached
    try:
        circuit: Circuit = run_job(
            "compile_rules", sheet.rules, sheet.roles, initial, seconds=MAX_SECONDS, memory=memory, stop=stop
        )
    except NegationCycleError:
        assert sheet.suspect_negation is not None
        raise InvalidRulesError([*sheet.findings, sheet.suspect_negation]) from None
    except CircuitError as error:
        raise CircuitError(f"no circuit for {sheet.source.name}: {error}") from None
    cache.write(key, pickle.dumps(circuit))
    return circuit
