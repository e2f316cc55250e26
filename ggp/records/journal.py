"""Versioned JSON Lines files that stay readable whenever the writer is killed."""

import contextlib
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ggp.errors import RecordError
from ggp.gdl.syntax.reading import decode
from ggp.text import excerpt

log = logging.getLogger("ggp")


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _name: None)


class Journal:
    """Unless it resumes, it refuses a file that exists."""

    def __init__(self, path: Path, *, resume: bool) -> None:
        self._path = path
        try:
            self._file = path.open("a+b" if resume else "xb", buffering=0)
            if resume:
                self._drop_cut_line()
        except FileExistsError:
            raise RecordError(f"{path} exists already; choose another name or remove it") from None
        except OSError as error:
            raise RecordError(f"cannot write {path}: {error.strerror}") from None

    def _drop_cut_line(self) -> None:
        self._file.seek(0)
        data = self._file.readall()
        tail = data.rpartition(b"\n")[2]
        try:
            if tail:
                json.loads(tail)
                self._file.write(b"\n")
        except ValueError:
            self._file.truncate(len(data) - len(tail))

    def append(self, entry: dict[str, Any]) -> None:
        data = json.dumps(_finite(entry)).encode() + b"\n"
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise RecordError(f"cannot write {self._path}: {error.strerror}") from None

    def close(self) -> None:
        """An empty file is removed, so that a run that failed at once can be tried again."""
        is_empty = self._file.seek(0, 2) == 0
        self._file.close()
        if is_empty:
            self._path.unlink(missing_ok=True)


def read_journal(path: Path, format_name: str, version: int) -> list[tuple[int, dict[str, Any]]]:
    """The entries with their line numbers. The first must name the format and a version up to `version`."""
    try:
        lines = decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    except OSError as error:
        raise RecordError(f"cannot read {path}: {error.strerror}") from None
    entries: list[tuple[int, dict[str, Any]]] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line, parse_constant=lambda _name: None)
        except (ValueError, RecursionError) as error:
            if number == len(lines) and entries:
                log.warning("%s:%d: the last line was cut short, and is skipped", path, number)
                break
            raise RecordError(f"{path}:{number}: not a line of JSON: {getattr(error, 'msg', error)}") from None
        if not isinstance(entry, dict) or ((not entries or "format" in entry) and entry.get("format") != format_name):
            raise RecordError(f"{path}:{number}: not an entry of a {format_name} file")
        if "format" in entry and entry.get("version") not in range(1, version + 1):
            found = entry.get("version")
            raise RecordError(f"{path}:{number}: format version {found!r} is unknown here; upgrade ggp-agent")
        entries.append((number, entry))
    if not entries:
        raise RecordError(f"{path} is empty")
    return entries


@contextlib.contextmanager
def naming_the_field(path: Path, line: int) -> Iterator[None]:
    """Turns a failure to give a line its type into a RecordError with the place."""
    try:
        yield
    except msgspec.ValidationError as error:
        name = re.search(r"(?:`\$\.|field `)(\w+)", str(error))
        what = f"the field '{name[1]}'" if name else "a field"
        raise RecordError(f"{path}:{line}: {what} is missing or malformed: {excerpt(str(error), 160)}") from None
