"""Starts worker processes, and keeps idle ones for the next match."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any

from ggp.hosting import worker
from ggp.hosting.assignment import Assignment
from ggp.hosting.exchange import Failed, Idle, Leave, Warm, WarmUp, WorkerReply, WorkerRequest
from ggp.records.entries import Goals
from ggp.system.children import Child

Listener = Callable[[WorkerReply | None], None]
STOP_SECONDS = 3.0  # a worker that takes longer to leave a match is killed
LINGER_SECONDS = 3.0  # after this, one idle worker is kept for each kind of player
MAX_IDLE_BYTES = 280 << 20
MAX_WARM_UP_SECONDS = 300.0


class Handle:
    """A worker, as seen from the event loop. Its listener gets each reply, and None once it is gone."""

    def __init__(self, spec: str, on_death: Callable[["Handle"], None]) -> None:
        self.spec = spec
        self.rules = ""  # of its last match
        self.idle_since = 0.0
        self.listener: Listener = lambda _reply: None
        self._on_death = on_death
        loop = asyncio.get_running_loop()

        def deliver(reply: WorkerReply | None) -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._receive, reply)

        self.child = Child(worker.serve, deliver)

    def _receive(self, reply: WorkerReply | None) -> None:
        if reply is None:
            self._on_death(self)
        self.listener(reply)

    async def ask(self, request: WorkerRequest, answer: type[WorkerReply], seconds: float) -> WorkerReply | None:
        """The answer or a Failed. None if the worker is gone, or too slow."""
        result: asyncio.Future[WorkerReply | None] = asyncio.get_running_loop().create_future()

        def listen(reply: WorkerReply | None) -> None:
            has_failed = reply is None or (isinstance(reply, Failed) and reply.request is type(request))
            if not result.done() and (has_failed or isinstance(reply, answer)):
                result.set_result(reply)

        self.listener = listen
        self.child.send(request)
        await asyncio.wait([result], timeout=seconds if self.child.alive else 0)
        return result.result() if result.done() else None


class Pool:
    def __init__(self) -> None:
        self._all: set[Handle] = set()
        self._idle: list[Handle] = []
        self._tasks: set[asyncio.Task[Goals | None]] = set()
        self._spares: set[str] = set()

    def take(self, spec: str, rules: str = "") -> Handle:
        """Prefers a worker that has played these rules, since it remembers what it worked out."""
        fitting = [handle for handle in self._idle if handle.spec == spec and handle.child.alive]
        if fitting:
            handle = max(fitting, key=lambda handle: (handle.rules == rules, handle.idle_since))
            self._idle.remove(handle)
        else:
            handle = Handle(spec, self._forget)
            self._all.add(handle)
        handle.rules = rules
        return handle

    def _forget(self, handle: Handle) -> None:
        self._all.discard(handle)
        if handle in self._idle:
            self._idle.remove(handle)

    async def warm_up(self, handle: Handle, assignment: Assignment | None) -> None:
        await handle.ask(WarmUp(handle.spec, assignment), Warm, MAX_WARM_UP_SECONDS)

    def keep_spare(self, spec: str) -> None:
        """From now on, has a warm worker ready whenever no match uses one."""
        self._spares.add(spec)
        if not any(handle.spec == spec and handle.child.alive for handle in self._all):
            self._in_background(self._release(self.take(spec), Leave(), warm=True))

    def give_back(self, handle: Handle, leave: Leave | None = None) -> asyncio.Task[Goals | None]:
        handle.listener = lambda _reply: None
        return self._in_background(self._release(handle, leave or Leave(), warm=False))

    def _in_background(self, work: Any) -> asyncio.Task[Goals | None]:
        task: asyncio.Task[Goals | None] = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _release(self, handle: Handle, leave: Leave, warm: bool) -> Goals | None:
        if warm:
            await self.warm_up(handle, None)
        if isinstance(reply := await handle.ask(leave, Idle, STOP_SECONDS), Idle):
            handle.idle_since = time.monotonic()
            self._idle.append(handle)
        else:
            self._retire(handle)
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self._trim)
        return reply.goals if isinstance(reply, Idle) else None

    def _retire(self, handle: Handle) -> None:
        handle.child.kill()
        self._forget(handle)

    def _trim(self) -> None:
        kept = set()
        for handle in sorted(self._idle, key=lambda handle: -handle.idle_since):
            has_lingered = time.monotonic() - handle.idle_since > 0.9 * LINGER_SECONDS
            if has_lingered and (handle.spec in kept or (handle.rules and handle.child.memory() > MAX_IDLE_BYTES)):
                self._retire(handle)
            else:
                kept.add(handle.spec)
        for spec in self._spares:
            self.keep_spare(spec)

    def close(self) -> None:
        self._spares.clear()
        for task in self._tasks:
            task.cancel()
        for handle in list(self._all):
            self._retire(handle)
