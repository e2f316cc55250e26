"""Asks the agent for hints and reviews. It thinks in a child process, and is told just one role's history."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence

from msgspec import Struct

from ggp.errors import GGPError
from ggp.game import Game
from ggp.history import Step
from ggp.records.entries import MoveReport
from ggp.system.children import Child, Parent
from ggp.system.quotas import within_quota

PATIENCE_SECONDS = 180.0  # the first question may have to wait for kernels to be compiled
MAX_BYTES = within_quota(3 << 30)


class Consultation(Struct):
    rules: str
    role: str
    history: Sequence[Step]
    seconds: float
    played: str | None = None


# Its `top` has every move that was weighed; or the best and the one `played`, with errors for estimates too.
Opinion = MoveReport | GGPError


class Coach:
    def __init__(self, service: Callable[[Parent[Consultation, Opinion]], None]) -> None:
        self._service = service
        self._child: Child[Consultation, Opinion] | None = None
        self._replies: asyncio.Queue[Opinion | None] = asyncio.Queue()
        self._lock = asyncio.Lock()

    async def ask(
        self, game: Game, role: str, history: Sequence[Step], seconds: float, played: str | None = None
    ) -> MoveReport:
        """Raises GGPError if there is no answer."""
        async with self._lock:
            reply = None
            try:
                reply = await self._exchange(Consultation(game.rules, role, history, seconds, played))
            finally:
                if reply is None:  # a late answer must not be taken for that to the next question
                    self.close()
        if not isinstance(reply, MoveReport):
            raise reply or GGPError("the agent took too much time or memory to answer")
        return reply

    async def _exchange(self, question: Consultation) -> Opinion | None:
        if self._child is None or not self._child.alive:
            loop, replies = asyncio.get_running_loop(), asyncio.Queue[Opinion | None]()

            def deliver(reply: Opinion | None) -> None:
                with contextlib.suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(replies.put_nowait, reply)

            self._child, self._replies = Child(self._service, deliver), replies
        self._child.send(question)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and self._child.memory() < MAX_BYTES:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.2):
                    return await self._replies.get()
        return None

    def close(self) -> None:
        if self._child is not None:
            self._child.kill()
        self._child = None
