"""Keeps the lobby's matches, as one record for each room."""

import base64
import contextlib
import datetime
import hmac
import re
import secrets
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ggp.errors import RecordError
from ggp.gdl.rules import CHANCE_ROLE
from ggp.match.commentary import verdict
from ggp.records.entries import EndEntry
from ggp.records.files import Record, read_records
from ggp.records.lines import json_lines, read_stored
from ggp.records.verification import verified_lines
from ggp.system.files import writing
from ggp.system.locks import InUseError, is_in_use, locked
from ggp.web.timeline import Timeline

NAME = r"[0-9]{8}-[0-9]{6}-[0-9a-f]{12}"
INTERRUPTED = "interrupted"
MAX_ROLES = 12


class Archive:
    """A room's name is all that a browser gives, and only names of this one form lead to a file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._summaries: dict[str, tuple[int | None, list[dict[str, Any]]]] = {}  # each with the size of its file
        with writing(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for marker in folder.glob(".*.jsonl.lock"):  # looking removes those of lobbies that were killed
            is_in_use(folder / marker.stem[1:])

    @cached_property
    def _key(self) -> bytes:
        with writing(path := self._folder.with_name("seats.key")), locked(path, 10):
            if not (path.exists() and path.stat().st_size):
                path.touch(0o600)
                path.write_bytes(secrets.token_bytes(32))
            return path.read_bytes()

    def tokens(self, name: str) -> list[str]:
        """The secrets of a room's seats. They follow from its name, and so outlast the server."""
        digests = (hmac.digest(self._key, f"{name} {seat}".encode(), "sha256") for seat in range(MAX_ROLES))
        return [base64.urlsafe_b64encode(digest[:12]).decode() for digest in digests]

    def new_name(self) -> str:
        return f"{datetime.datetime.now(datetime.UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(6)}"

    def path(self, name: str) -> Path:
        if not re.fullmatch(NAME, name):
            raise RecordError("no such match")
        return self._folder / f"{name}.jsonl"

    def names(self) -> list[str]:
        """The latest first."""
        return sorted(
            (path.stem for path in self._folder.glob("*.jsonl") if re.fullmatch(NAME, path.stem)), reverse=True
        )

    def size(self, name: str) -> int | None:
        """Records only grow, so this tells whether one has changed."""
        with contextlib.suppress(OSError):
            return self.path(name).stat().st_size
        return None

    def summaries(self, name: str) -> tuple[list[dict[str, Any]], bool]:
        """One for each match of the room that can be read, with no secrets, and whether some lobby is playing there."""
        path, size, summaries = self.path(name), self.size(name), []
        with contextlib.suppress(RecordError):
            if name not in self._summaries or self._summaries[name][0] != size:
                records = read_records(json_lines(path, read_stored(path)))
                self._summaries[name] = size, [_summary(record) for record in records if isinstance(record, Record)]
            summaries = self._summaries[name][1]
        is_running = not (summaries and summaries[-1]["result"]) and is_in_use(path)
        ended = [own | {"result": own["result"] or INTERRUPTED} for own in summaries[:-1]]
        return ended + summaries[-1:], is_running

    def timelines(self, name: str) -> list[Timeline]:
        """Only the last may lack an end. Raises RecordError if one is damaged or still running."""
        with self._held(name) as path:
            lines = json_lines(path, read_stored(path))
        timelines = []
        for found in verified_lines(path, lines):
            if isinstance(found, RecordError):
                raise found
            timelines.append(Timeline.of(*found))
        for timeline in timelines[:-1]:
            close(timeline)
        return timelines

    def delete(self, name: str) -> None:
        with self._held(name) as path:
            path.unlink(missing_ok=True)
        self._summaries.pop(name, None)

    @contextlib.contextmanager
    def _held(self, name: str) -> Iterator[Path]:
        """Several lobbies may share the folder. The one that plays a match holds its record's lock."""
        try:
            with writing(path := self.path(name)), locked(path):
                yield path
        except InUseError:
            raise RecordError("another lobby is playing this match; use that one until it is over") from None


def close(timeline: Timeline) -> None:
    """Gives an end to a match that will not go on."""
    if timeline.end is None:
        timeline.observe(EndEntry(goals := timeline.final_goals(), "finished" if goals else INTERRUPTED))


def _summary(record: Record) -> dict[str, Any]:
    start, end = record.start, record.end
    goals = {role: goal for role, goal in ((end and end.goals) or {}).items() if role.casefold() != CHANCE_ROLE}
    result = verdict(goals) if goals else end and end.reason
    return {"game": start.game, "time": start.time, "players": start.players, "result": result}
