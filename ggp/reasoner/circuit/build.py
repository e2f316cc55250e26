"""Gets a game's circuit from the cache, or from a child process under caps of time and memory."""

import contextlib
import importlib.metadata
import importlib.util
import queue
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from ggp.cache import CacheEntry
from ggp.children import POLL_SECONDS, Child
from ggp.errors import CircuitError, GGPError, NegationCycleError
from ggp.gdl.findings import InvalidRulesError
from ggp.gdl.sheet import Sheet
from ggp.reasoner.circuit import jobs
from ggp.reasoner.circuit.jobs import CircuitJob, CircuitReply, Milestone
from ggp.reasoner.circuit.layout import Circuit
from ggp.reasoner.engine import Facts

MAX_SECONDS = 20.0
MAX_SECONDS_IF_GROWING = 3.0  # terms that nest ever deeper either ground at once or never
SPARE_SECONDS = 40.0  # to lay out gates that were found in time; the first large game also compiles the loops for that
MAX_BYTES = 4 << 30
MAX_BYTES_IF_GROWING = 512 << 20
HEAD_START_SECONDS = 2.5
MAX_RACED_RULES = 20_000  # with more, reading them is what takes long, and a second attempt only doubles the memory


def cache_entry(sheet: Sheet) -> CacheEntry[Circuit]:
    return CacheEntry(__name__, sheet.digest, importlib.metadata.version("clingo"), np.__version__)


def build_circuit(
    sheet: Sheet, initial: Facts, memory: int = MAX_BYTES, stop: threading.Event | None = None
) -> Circuit:
    """Raises CircuitError past the caps, and InvalidRulesError for recursion through negation."""
    if importlib.util.find_spec("clingo") is None:
        raise CircuitError(f"no circuit for {sheet.source.name}: clingo is not installed")
    entry = cache_entry(sheet)
    if (circuit := entry.read()) is not None:
        return circuit
    try:
        with contextlib.ExitStack() as stack:
            circuit = _Race(sheet, initial, stack).run(memory, stop)
    except NegationCycleError:
        assert sheet.suspect_negation is not None
        raise InvalidRulesError([*sheet.findings, sheet.suspect_negation]) from None
    except (CircuitError, OSError) as error:
        raise CircuitError(f"no circuit for {sheet.source.name}: {error}") from None
    entry.write(circuit)
    return circuit


class _Race:
    """Grounding on demand rescues a few games and ruins others, and only trying tells which.

    The plain way gets a head start. The first attempt to have its rules grounded goes on alone.
    """

    def __init__(self, sheet: Sheet, initial: Facts, stack: contextlib.ExitStack) -> None:
        self._sheet, self._initial, self._stack = sheet, initial, stack
        self._replies: queue.SimpleQueue[tuple[bool, CircuitReply | None]] = queue.SimpleQueue()
        # An attempt is named by whether it grounds on demand.
        self._waiting = [False, True] if len(sheet.rules) <= MAX_RACED_RULES else [False]
        self._running: dict[bool, Child[CircuitJob, CircuitReply]] = {}

    def run(self, memory: int, stop: threading.Event | None) -> Circuit:
        started, limit, room, running = time.monotonic(), MAX_SECONDS, memory, self._running
        while (elapsed := time.monotonic() - started) < limit:
            if stop is not None and stop.is_set():
                raise CircuitError("it was no longer wanted")
            if self._waiting and (not running or elapsed > HEAD_START_SECONDS):
                self._start(self._waiting.pop(0))
            if sum(child.memory() for child in running.values()) > room:
                largest = max(running, key=lambda attempt: running[attempt].memory())
                self._give_up(largest, f"it needs more than {room / (1 << 30):.1f} GB")
            try:
                attempt, reply = self._replies.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            match reply:
                case _ if attempt not in running:
                    pass
                case Circuit():
                    return reply
                case NegationCycleError():
                    raise reply
                case GGPError() | None:
                    self._give_up(attempt, str(reply or "the compiler's process died"))
                case Milestone.WIRED:
                    limit = MAX_SECONDS + SPARE_SECONDS
                case Milestone():
                    limit, room = MAX_SECONDS, memory
                    if reply is Milestone.MAY_NEVER_END:
                        limit, room = min(limit, MAX_SECONDS_IF_GROWING), min(room, MAX_BYTES_IF_GROWING)
                    self._waiting.clear()
                    for other in running.keys() - {attempt}:
                        running.pop(other).kill()
        raise CircuitError(f"it takes more than {limit:g} s")

    def _start(self, on_demand: bool) -> None:
        folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="ggp-", ignore_cleanup_errors=True))
        child = self._running[on_demand] = Child(jobs.serve, lambda reply: self._replies.put((on_demand, reply)))
        self._stack.callback(child.kill)
        child.send(CircuitJob(self._sheet.rules, self._sheet.roles, self._initial, on_demand, Path(folder)))

    def _give_up(self, attempt: bool, reason: str) -> None:
        self._running.pop(attempt).kill()
        if not self._running and not self._waiting:
            raise CircuitError(reason)
