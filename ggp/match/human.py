"""A person at the terminal."""

import asyncio
import contextlib
import functools
import os
import queue
import sys
import textwrap
import threading
from collections.abc import Sequence
from typing import TextIO

from ggp.errors import GGPError
from ggp.gdl.syntax.kif import WORD
from ggp.history import Step
from ggp.match.entrants import Entrant, MatchSettings
from ggp.records.entries import MoveReport
from ggp.records.replayer import Replayer
from ggp.text import counted, excerpt, printable

MAX_LISTED = 30


def _words(text: str) -> list[str]:
    return WORD.findall(text.casefold().replace(",", " "))


def spelt_moves(typed: str, legal: Sequence[str]) -> list[str]:
    """The moves that the text spells out, with their name or by their arguments alone."""
    wanted = _words(typed)
    return [move for move in legal if _words(move) == wanted] or [
        m for m in legal if wanted and _words(m)[1:] == wanted
    ]


def matching_moves(typed: str, legal: Sequence[str]) -> list[str]:
    """The move that was spelt out, by name or by its arguments alone; else those with the words in that order."""
    wanted = _words(typed)

    def has_in_order(move: str) -> bool:
        words = iter(_words(move))
        return all(any(word.startswith(part) for word in words) for part in wanted)

    return spelt_moves(typed, legal) or list(filter(has_in_order, legal))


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
                lines.put(line.decode(errors="replace").strip())
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    return lines


class TerminalEntrant(Entrant):
    def __init__(self, settings: MatchSettings, role: int, has_clock: bool, output: TextIO) -> None:
        self.has_clock = has_clock
        self._game, self._role, self._output = settings.game, settings.game.roles[role], output
        self._shows_moves = settings.shows_moves
        self._replayer = Replayer(settings.game)

    def _say(self, text: str, end: str = "\n") -> None:
        print(printable(text), end=end, file=self._output, flush=True)

    def _show(self, history: Sequence[Step]) -> None:
        if self._shows_moves:
            for step in history[self._replayer.steps :]:
                self._replayer.advance(dict(zip(self._game.roles, step.moves or (), strict=True)))
            assert self._replayer.state is not None
            *board, others = self._game.picture(self._replayer.state)
            for line in ["", *board, *textwrap.wrap(others, 100)]:
                self._say(line)
        elif history and self._output is not sys.stdout:  # else the commentary has told them
            self._say(f"You see: {' '.join(history[-1].percepts or ()) or 'nothing'}")

    def _list(self, moves: Sequence[str]) -> None:
        listed = "  ".join(
            f"#{number}\xa0{move.replace(' ', chr(0xA0))}" for number, move in enumerate(moves[:MAX_LISTED], 1)
        )
        for line in textwrap.wrap(listed, 100, break_on_hyphens=False):
            self._say("  " + line.replace("\xa0", " "))
        if len(moves) > MAX_LISTED:
            self._say(f"  ... {counted(len(moves), 'move')} in all. Type some words of one to narrow them down.")

    async def _line(self) -> str:
        lines = _typed_lines()
        while lines.empty():
            await asyncio.sleep(0.02)
        if (line := lines.get()) is None:
            self._say("")
            raise GGPError("the input ended before the match did")
        return line

    async def play(self, history: Sequence[Step], legal: Sequence[str], deadline: float) -> MoveReport:
        if len(legal) == 1:
            return MoveReport(legal[0])
        self._show(history)
        listed = legal
        self._list(listed)
        while True:
            self._say(f"Your move as {self._role} (its words, or #number): ", end="")
            typed = await self._line()
            found = matching_moves(typed, legal) if typed else list(legal)
            number = typed.removeprefix("#")
            is_number = number.isdecimal() and len(number) < 7 and 1 <= int(number) <= len(listed)
            if is_number and (typed != number or len(found) != 1):
                return MoveReport(listed[int(number) - 1])
            if len(found) == 1:
                return MoveReport(found[0])
            if found:
                listed = found
                self._list(listed)
            else:
                self._say(f"No legal move matches '{excerpt(typed)}'. An empty line lists the moves.")

    async def stop(self, history: Sequence[Step], is_finished: bool) -> None:
        if is_finished:
            self._show(history)
