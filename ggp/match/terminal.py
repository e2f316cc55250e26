"""The terminal at which people play, and how several of them share it without seeing each other's secrets."""

import asyncio
import contextlib
import functools
import os
import queue
import sys
import threading
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import TextIO

from ggp.errors import GGPError
from ggp.system.text import printable


@functools.cache
def _typed_lines() -> "queue.SimpleQueue[str | None]":
    """Read on a thread, and without Python's buffer, whose lock would block the exit after Ctrl-C."""
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def read() -> None:
        with (
            contextlib.suppress(OSError, ValueError, AttributeError),
            open(os.dup(sys.stdin.fileno()), "rb", 0) as raw,
        ):
            for line in raw:
                lines.put(line.decode("utf-8-sig", errors="replace").strip())
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    return lines


class Terminal:
    """What is private goes on the alternate screen, which has no scrollback, and is wiped between people."""

    def __init__(self, output: TextIO) -> None:
        from rich.console import Console  # it is slow to import, and most matches have no people

        self._output, self._console = output, Console(file=output, force_terminal=output.isatty())
        self._is_typed = bool(sys.stdin and sys.stdin.isatty())
        self._lock = asyncio.Lock()
        self._is_private = False
        self._holder: str | None = None  # the role whose private screen is up
        self._stories: defaultdict[str, list[str]] = defaultdict(list)  # all that each role was told in private
        self._was_cut_short = False

    @property
    def can_hide(self) -> bool:
        console = self._console
        return self._is_typed and console.is_terminal and not (console.is_dumb_terminal or console.legacy_windows)

    def say(self, text: str = "", end: str = "\n") -> None:
        print(printable(text), end=end, file=self._output, flush=True)

    def tell(self, role: str, text: str) -> None:
        """For that role's eyes alone."""
        self._stories[role].append(text)
        if role == self._holder:
            self.say(text)

    async def ask(self, prompt: str) -> str:
        if self._was_cut_short:  # what was typed since then answers a question that is gone
            self._forget_typing()
        self.say(prompt, end="")
        lines, self._was_cut_short = _typed_lines(), True
        try:
            while lines.empty():
                await asyncio.sleep(0.02)
        except asyncio.CancelledError:
            self.say()
            raise
        line, self._was_cut_short = lines.get(), False
        if line is None or not self._is_typed:  # a terminal has echoed the end of the line itself
            self.say()
        if line is None:
            lines.put(None)  # for whoever asks next
            raise GGPError("the input ended before the match did")
        return line

    def _forget_typing(self) -> None:
        lines = _typed_lines()
        while self._is_typed and not lines.empty():
            if lines.get() is None:
                lines.put(None)
                return

    @contextlib.asynccontextmanager
    async def turn(self, role: str, is_private: bool) -> AsyncIterator[None]:
        """One person at a time. A private screen stays up afterwards, so that they see what came of their move."""
        async with self._lock:
            if is_private and self._holder != role:
                await self._hand_over(role)
            yield

    async def _hand_over(self, role: str) -> None:
        if self._holder is not None:
            await self.ask(f"Press Enter to hide your screen, and then hand over to {role}. ")
        self._wipe()
        await asyncio.sleep(0.3)  # so that Enter pressed twice does not open the next screen as well
        self._forget_typing()
        await self.ask(f"It is {role}'s turn. {role}, press Enter when nobody else is looking. ")
        self._wipe()
        self._holder = role
        for line in self._stories[role]:
            self.say(line)

    def _wipe(self) -> None:
        if not self._is_private:
            self._console.set_alt_screen(True)
        self._is_private, self._holder = True, None
        self._console.clear()

    def make_public(self) -> None:
        """Wipes any private screen and forgets what was told in private."""
        if self._is_private:
            self._wipe()
            self._console.set_alt_screen(False)
        self._is_private = False
        self._stories.clear()
