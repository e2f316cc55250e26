"""Gets one game's circuit made: once, on whichever thread asks first, and in the background if wanted."""

import contextlib
import hashlib
import logging
import threading
import time
from functools import cached_property
from typing import TYPE_CHECKING

from ggp.budget import Budget
from ggp.errors import CircuitError
from ggp.gdl.sheet import Sheet
from ggp.kernels.compiling import load
from ggp.reasoner.batches import BatchEngine
from ggp.reasoner.circuit import build
from ggp.reasoner.engine import Engine, quicker
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.reasoner.shelf import Shelf
from ggp.system.cache import CacheEntry
from ggp.system.text import printable

if TYPE_CHECKING:  # the lanes are imported only when a circuit is made, since they load numba
    from ggp.reasoner.lanes.machine import Machine
    from ggp.reasoner.lanes.worlds import WorldBatches

log = logging.getLogger("ggp")
MEMORY_SHARE = 0.75  # of a player's memory, for making the circuit


class CircuitSupply:
    def __init__(self, sheet: Sheet, interpreter: Interpreter) -> None:
        self._sheet, self._interpreter = sheet, interpreter
        self.machine: Machine | None = None
        self.single: Engine | None = None  # for single states, once the circuit is in use
        self.failure = ""  # why there is no circuit; trying again would only cost the same time
        self._making = threading.Lock()
        self._background: threading.Thread | None = None
        self._stop: threading.Event | None = None  # ends that thread
        self._is_for_use = False

    def make(self, memory: int = build.MAX_BYTES, stop: threading.Event | None = None) -> "Machine":
        """Raises CircuitError."""
        with self._making:
            if self.failure:
                raise CircuitError(self.failure)
            if self.machine is None:
                warming = threading.Thread(target=_import_quietly, daemon=True)
                warming.start()
                try:
                    circuit = build.build_circuit(self._sheet, self._interpreter.initial, memory, stop)
                except CircuitError as error:
                    self.failure = "" if stop is not None and stop.is_set() else str(error)
                    raise
                finally:
                    warming.join()
                self.machine = _import_machine()(circuit, self._sheet)
            return self.machine

    def use(self) -> None:
        """Raises CircuitError."""
        from ggp.reasoner.lanes.engine import CircuitEngine

        engine, interpreter = CircuitEngine(self.make()), self._interpreter
        is_sure = self._sheet.suspect_negation is None
        self.single = quicker(engine, interpreter, interpreter.initial, len(self._sheet.roles)) if is_sure else engine

    def begin(self, memory: int, stop: threading.Event | None, *, for_use: bool) -> bool:
        """Has the circuit made on a thread, unless that is done or under way. Says whether it began now.

        `for_use`, the thread goes on to all that batches and playouts would wait for, and then puts the circuit to use.
        """

        def prepare() -> None:
            try:
                self.make(int(memory * MEMORY_SHARE), stop).go_native()
                if for_use:
                    load("ggp.reasoner.lanes", but=("play",))
                    self.use()
            except CircuitError as error:
                if self.failure:
                    log.info("%s; using the interpreter", printable(str(error)))

        if self.machine is not None:
            self.machine.go_native()
        is_done = self.failure or (self.single if for_use else self.machine) is not None
        is_stopped = self._stop is not None and self._stop.is_set()
        if is_done or (self._is_under_way and not is_stopped and self._is_for_use >= for_use):
            return False
        self._background, self._stop, self._is_for_use = threading.Thread(target=prepare, daemon=True), stop, for_use
        self._background.start()
        return True

    @property
    def _is_under_way(self) -> bool:
        return self._background is not None and self._background.is_alive()

    def wait_for_machine(self, budget: Budget) -> None:
        while self._is_under_way and self.machine is None and budget.seconds_left() > 0:
            time.sleep(0.005)

    def wait(self, seconds: float | None) -> bool:
        """Whether the circuit is in use."""
        if self._background is not None and self._is_for_use:
            self._background.join(seconds if seconds is None else min(seconds, threading.TIMEOUT_MAX))
        return self.single is not None

    def shelf(self, maker: str) -> Shelf:
        """For what the module `maker` works out about this game. The name of the lanes tells how they number things."""
        shared: dict[str, object] = {"sheet": self._sheet, "interpreter": self._interpreter}
        if self.machine is not None:
            circuit = self.machine.circuit
            numbering = circuit.fluents, circuit.moves, len(circuit.phases), circuit.layout.state_bits
            shared[hashlib.sha256(ascii(numbering).encode()).hexdigest()] = self.lanes
        return Shelf(CacheEntry(maker, self._sheet.digest), shared)

    @cached_property
    def lanes(self) -> BatchEngine:
        from ggp.reasoner.lanes.batches import LaneBatches

        return LaneBatches(self._sheet, self.make(), self._interpreter)

    @cached_property
    def worlds(self) -> "WorldBatches":
        from ggp.reasoner.lanes.worlds import WorldBatches

        return WorldBatches(self._sheet, self.make(), self._interpreter)


def _import_quietly() -> None:
    with contextlib.suppress(CircuitError):  # it is raised again where the machine is needed
        _import_machine()


def _import_machine() -> "type[Machine]":
    """Importing numba takes half a second, which grounding in its child process can hide."""
    from ggp.reasoner.lanes.machine import Machine

    return Machine
