"""Gets one game's circuit made: once, on whichever thread asks first, and in the background if wanted."""

import contextlib
import threading
from functools import cached_property
from typing import TYPE_CHECKING

from ggp.errors import CircuitError
from ggp.gdl.sheet import Sheet
from ggp.reasoner.batches import BatchEngine
from ggp.reasoner.circuit import build
from ggp.reasoner.engine import Engine, quicker
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.reasoner.rehearsal import rehearse_once

if TYPE_CHECKING:  # the lanes are imported only when a circuit is made, since they load numba
    from ggp.reasoner.lanes.machine import Machine
    from ggp.reasoner.lanes.worlds import WorldBatches


class CircuitSupply:
    def __init__(self, sheet: Sheet, interpreter: Interpreter) -> None:
        self._sheet, self._interpreter = sheet, interpreter
        self.machine: Machine | None = None
        self.single: Engine | None = None  # for single states, once the circuit is in use
        self.failure = ""  # why there is no circuit; trying again would only cost the same time
        self._making = threading.Lock()
        self._background: threading.Thread | None = None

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
                rehearse_once()
                self.machine = _import_machine()(circuit, self._sheet)
            return self.machine

    def use(self) -> None:
        """Raises CircuitError."""
        from ggp.reasoner.lanes.engine import CircuitEngine

        engine, interpreter = CircuitEngine(self.make()), self._interpreter
        is_sure = self._sheet.suspect_negation is None
        self.single = quicker(engine, interpreter, interpreter.initial, len(self._sheet.roles)) if is_sure else engine

    def use_soon(self, memory: int, stop: threading.Event) -> None:
        """Does all that batches and playouts would wait for on a thread, and only then puts the circuit to use."""

        def prepare() -> None:
            with contextlib.suppress(CircuitError):
                self.make(memory, stop).go_native()
                self.worlds.rehearse()
                self.use()

        if self.single is None:
            self._background = threading.Thread(target=prepare, daemon=True)
            self._background.start()

    def wait(self, seconds: float | None) -> bool:
        """Whether the circuit is in use."""
        if self._background is not None:
            self._background.join(seconds if seconds is None else min(seconds, threading.TIMEOUT_MAX))
        return self.single is not None

    @cached_property
    def lanes(self) -> BatchEngine:
        from ggp.reasoner.lanes.batches import LaneBatches

        return LaneBatches(self._sheet, self.make(), self._interpreter.initial)

    @cached_property
    def worlds(self) -> "WorldBatches":
        from ggp.reasoner.lanes.worlds import WorldBatches

        return WorldBatches(self._sheet, self.make(), self._interpreter.initial)


def _import_quietly() -> None:
    with contextlib.suppress(CircuitError):  # it is raised again where the machine is needed
        _import_machine()


def _import_machine() -> "type[Machine]":
    """Importing numba takes half a second, which grounding in its child process can hide."""
    from ggp.reasoner.lanes.machine import Machine

    return Machine
