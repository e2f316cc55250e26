"""Match records on disk: JSON Lines, written as the matches go."""

import functools
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ggp.errors import RecordError
from ggp.records.entries import EndEntry, Entry, StartEntry, StepEntry, as_json, from_json
from ggp.records.journal import Journal
from ggp.records.lines import JsonLine, json_lines
from ggp.system.text import printable

FORMAT, VERSION = "ggp-match", 1


def line_of(match: int, entry: Entry) -> dict[str, Any]:
    header = {"type": "start", "format": FORMAT, "version": VERSION} if isinstance(entry, StartEntry) else {}
    return {"match": match, **header, **as_json(entry)}


class Recorder:
    """Writes any number of matches to one file. Their entries may interleave.

    Unless it resumes, the file must be new or empty. It must be private if a game has secrets, or a seed that
    foretells chance.
    """

    def __init__(self, path: Path, *, resume: bool = False, is_private: bool = True) -> None:
        self._journal = Journal(path, is_private=is_private)
        try:
            if self._journal.earlier.strip() and not resume:
                raise RecordError(printable(f"{path} exists already; choose another name or remove it"))
            self._last = _last_number(json_lines(path, self._journal.earlier))
            self._numbers = itertools.count(1 + self._last)
        except BaseException:
            self._journal.close()
            raise
        self._journal.earlier = ""

    def new_match(self) -> Callable[[Entry], None]:
        number = functools.cache(lambda: next(self._numbers))  # a match that writes nothing takes none

        def write(entry: Entry) -> None:
            self._journal.append(line_of(number(), entry))

        return write

    def last_match(self) -> Callable[[Entry], None]:
        """Goes on with the last one that the file held."""
        return lambda entry: self._journal.append(line_of(self._last, entry))

    def add_match(self, entries: Iterable[Entry]) -> None:
        write = self.new_match()
        for entry in entries:
            write(entry)

    def close(self) -> None:
        self._journal.close()


def _last_number(lines: list[JsonLine]) -> int:
    """Raises RecordError unless the lines are a record's."""
    if lines and "format" not in lines[0].fields:
        raise lines[0].error(f"not an entry of a {FORMAT} file")
    for line in lines:
        if "format" in line.fields:
            line.check(FORMAT, VERSION)
    return max((number for line in lines if isinstance(number := line.fields.get("match"), int)), default=0)


@dataclass
class Record:
    """One match."""

    path: Path
    start: StartEntry
    lines: list[int]  # where each of its entries stands in the file
    steps: list[StepEntry] = field(default_factory=list)
    end: EndEntry | None = None

    def entries(self) -> list[Entry]:
        return [self.start, *self.steps, *([self.end] if self.end else [])]


def read_records(lines: list[JsonLine]) -> list[Record | RecordError]:
    """The matches in the order of their starts. An error stands for each that cannot be read, and spoils no other."""
    found: list[Record | RecordError] = []
    places: dict[int, int] = {}  # by a match's number, which files that were joined may use again
    for line in lines:
        number, is_start = line.fields.get("match"), line.fields.get("type") == "start"
        if not isinstance(number, int) or is_start or number not in places:
            cause = "its match has no start" if isinstance(number, int) else "the field 'match' is no whole number"
            found.append(line.error(f"not an entry of a {FORMAT} file: {cause}"))
            place = len(found) - 1
            places |= {number: place} if isinstance(number, int) else {}
        elif isinstance(found[place := places[number]], RecordError):
            continue
        try:
            line.check(FORMAT, VERSION)
            if is_start and "format" in line.fields and isinstance(number, int):
                found[place] = Record(line.path, from_json(line.fields, StartEntry), [line.number])
            elif isinstance(record := found[place], Record):
                _extend(record, line)
        except msgspec.ValidationError as error:
            found[place] = line.field_error(error)
        except RecordError as error:
            found[place] = error
    return found


def _extend(record: Record, line: JsonLine) -> None:
    entry: StepEntry | EndEntry = from_json(line.fields, StepEntry | EndEntry)
    if record.end is not None:
        raise line.error("this entry comes after the end of its match")
    record.lines.append(line.number)
    if isinstance(entry, StepEntry):
        record.steps.append(entry)
    else:
        record.end = entry
