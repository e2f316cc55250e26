"""Gets a game's circuit from the cache, or from a child process under caps of time and memory."""

import contextlib
import importlib.metadata
import importlib.util
import math
import queue
import tempfile
import threading
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ggp.errors import CircuitError, GGPError, NegationCycleError
from ggp.gdl.findings import InvalidRulesError
from ggp.gdl.sheet import Sheet
from ggp.reasoner.circuit import jobs
from ggp.reasoner.circuit.jobs import CircuitJob, CircuitReply, Milestone
from ggp.reasoner.circuit.layout import Circuit
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.counters import tabulated
from ggp.system.cache import CacheEntry
from ggp.system.children import POLL_SECONDS, Child, call
from ggp.system.quotas import within_quota

MAX_SECONDS = 20.0
MAX_SECONDS_IF_GROWING = 3.0  # terms that nest ever deeper either ground at once or never
SPARE_SECONDS = 40.0  # to lay out gates that were found in time; the first large game also compiles the loops for that
MAX_BYTES = within_quota(4 << 30)
MAX_BYTES_IF_GROWING = 512 << 20
HEAD_START_SECONDS = 2.5
# Grounding on demand is used if the plain ground program has more than so many bytes, and is so many times larger.
PLAIN_BYTES, ADVANTAGE = 32 << 20, 3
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
        sheet = _with_tables(sheet, memory, stop)
        with contextlib.ExitStack() as stack:
            circuit = _Race(sheet, initial, stack).run(memory, stop)
    except NegationCycleError:
        assert sheet.suspect_negation is not None
        raise InvalidRulesError([*sheet.findings, sheet.suspect_negation]) from None
    except (CircuitError, OSError) as error:
        raise CircuitError(f"no circuit for {sheet.source.name}: {error}") from None
    if circuit.has_stable_numbers:
        entry.write(circuit)
    return circuit


def _with_tables(sheet: Sheet, memory: int, stop: threading.Event | None) -> Sheet:
    try:
        return call(partial(tabulated, sheet), MAX_SECONDS + SPARE_SECONDS, memory, stop) if sheet.computed else sheet
    except InvalidRulesError as error:
        raise CircuitError(error.findings[0].message) from None
    except GGPError as error:
        raise CircuitError(f"the tables of its counters: {error}") from None


@dataclass
class _Grounder:
    child: Child[CircuitJob, CircuitReply]
    output: Path
    is_running: bool = True
    is_grounded: bool = False
    circuit: Circuit | None = None

    def size(self) -> int:
        """Of its ground program so far."""
        return self.output.stat().st_size if self.output.exists() else 0

    def stop(self) -> None:
        self.is_running = False
        self.child.kill()


class _Race:
    """Grounding on demand rescues a few games and ruins others, and only trying tells which.

    The two ways may number facts and moves differently. So the sizes of their ground programs pick the winner, and
    never the clock. If one fails before that is settled, the other's circuit serves for play but not for numbers.
    """

    def __init__(self, sheet: Sheet, initial: Facts, stack: contextlib.ExitStack) -> None:
        self._sheet, self._initial, self._stack = sheet, initial, stack
        self._replies: queue.SimpleQueue[tuple[int, CircuitReply | None]] = queue.SimpleQueue()
        self._attempts: list[_Grounder] = []  # the plain way, and then perhaps the one on demand
        self._winner: int | None = None if len(sheet.rules) <= MAX_RACED_RULES else 0
        self._seconds, self._cap, self._failure = MAX_SECONDS, math.inf, ""

    def run(self, memory: int, stop: threading.Event | None) -> Circuit:
        started, attempts = time.monotonic(), self._attempts
        self._start()
        while (elapsed := time.monotonic() - started) < self._seconds:
            if stop is not None and stop.is_set():
                raise CircuitError("it was no longer wanted")
            self._judge()
            if self._winner is not None and (circuit := attempts[self._winner].circuit) is not None:
                return circuit
            if (
                self._winner is None
                and len(attempts) == 1
                and (elapsed > HEAD_START_SECONDS or not attempts[0].is_running)
            ):
                self._start()
            if not (running := [attempt for attempt in attempts if attempt.is_running]):
                break
            if sum(attempt.child.memory() for attempt in running) > (room := min(memory, self._cap)):
                max(running, key=lambda attempt: attempt.child.memory()).stop()
                self._failure = f"it needs more than {room / (1 << 30):.1f} GB"
            with contextlib.suppress(queue.Empty):
                self._receive(*self._replies.get(timeout=POLL_SECONDS))
        else:
            self._failure = f"it takes more than {self._seconds:g} s"
        for attempt in attempts:
            if attempt.circuit is not None:
                return replace(attempt.circuit, has_stable_numbers=False)
        raise CircuitError(self._failure)

    def _start(self) -> None:
        folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="ggp-", ignore_cleanup_errors=True))
        number, output = len(self._attempts), Path(folder, "ground.aspif")
        child: Child[CircuitJob, CircuitReply] = Child(jobs.serve, lambda reply: self._replies.put((number, reply)))
        self._stack.callback(child.kill)
        self._attempts.append(_Grounder(child, output))
        child.send(CircuitJob(self._sheet.rules, self._sheet.roles, self._initial, number == 1, output))

    def _judge(self) -> None:
        """A program only grows, so a part of the loser's is enough to know the winner."""
        plain, *others = self._attempts
        if self._winner is None:
            is_plain_better = plain.size() <= max(PLAIN_BYTES, ADVANTAGE * sum(other.size() for other in others))
            if any(attempt.is_grounded for attempt in ([plain] if is_plain_better else others)):
                self._winner = 0 if is_plain_better else 1
        for number, attempt in enumerate(self._attempts):
            if attempt.is_running and self._winner not in (None, number):
                attempt.stop()

    def _receive(self, number: int, reply: CircuitReply | None) -> None:
        attempt = self._attempts[number]
        match reply:
            case _ if not attempt.is_running:
                pass
            case Circuit():
                attempt.circuit, attempt.is_running = reply, False
                self._seconds = MAX_SECONDS if self._winner is None else math.inf
            case NegationCycleError():
                raise reply
            case GGPError() | None:
                attempt.stop()
                self._failure = str(reply or "the compiler's process died")
            case Milestone.MAY_NEVER_END:
                self._winner, self._seconds = 0, min(MAX_SECONDS, MAX_SECONDS_IF_GROWING)
                self._cap = MAX_BYTES_IF_GROWING
            case Milestone.GROUNDED:
                attempt.is_grounded, self._seconds, self._cap = True, max(self._seconds, MAX_SECONDS), math.inf
            case Milestone.WIRED:
                self._seconds = MAX_SECONDS + SPARE_SECONDS
