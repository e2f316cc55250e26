"""Keeps the lobby's matches, as one record for each room."""

import contextlib
import datetime
import re
import secrets
from pathlib import Path
from typing import Any

from ggp.errors import RecordError
from ggp.files import writing
from ggp.gdl.rules import CHANCE_ROLE
from ggp.match.commentary import verdict
from ggp.records.files import Record, read_records
from ggp.records.lines import json_lines, read_stored
from ggp.records.verification import verified_matches
from ggp.web.timeline import Timeline

NAME = r"[0-9]{8}-[0-9]{6}-[0-9a-f]{12}"


class Archive:
    """A room's name is all that a browser gives, and only names of this one form lead to a file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._summaries: dict[str, tuple[int, list[dict[str, Any]]]] = {}  # each with the size of its file
        with writing(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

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

    def summaries(self, name: str) -> list[dict[str, Any]]:
        """One for each match of the room that can be read. They hold nothing that is secret while it runs."""
        path = self.path(name)
        with contextlib.suppress(OSError, RecordError):
            if self._summaries.get(name, (None,))[0] != (size := path.stat().st_size):
                records = read_records(json_lines(path, read_stored(path)))
                self._summaries[name] = size, [_summary(record) for record in records if isinstance(record, Record)]
            return self._summaries[name][1]
        return []

    def timelines(self, name: str) -> list[Timeline]:
        """Raises RecordError if a match is damaged."""
        timelines = []
        for found in verified_matches(self.path(name)):
            if isinstance(found, RecordError):
                raise found
            timelines.append(Timeline.of(*found))
        return timelines

    def delete(self, name: str) -> None:
        with writing(path := self.path(name)):
            path.unlink(missing_ok=True)
        self._summaries.pop(name, None)


def _summary(record: Record) -> dict[str, Any]:
    start, end = record.start, record.end
    goals = {role: goal for role, goal in ((end and end.goals) or {}).items() if role.casefold() != CHANCE_ROLE}
    result = verdict(goals) if goals else end and end.reason
    return {"game": start.game, "time": start.time, "players": start.players, "result": result}
