"""Match records on disk: JSON Lines, written as the matches go."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ggp.errors import RecordError
from ggp.records.entries import EndEntry, Entry, StartEntry, StepEntry, as_json, from_json
from ggp.records.journal import Journal, naming_the_field, read_journal

FORMAT, VERSION = "ggp-match", 1


class Recorder:
    """Writes any number of matches to one new file. Their entries may interleave."""

    def __init__(self, path: Path) -> None:
        self._journal = Journal(path, resume=False)
        self._numbers = itertools.count(1)

    def new_match(self) -> Callable[[Entry], None]:
        number = functools.cache(lambda: next(self._numbers))  # a match that writes nothing takes none

        def write(entry: Entry) -> None:
            header = {"type": "start", "format": FORMAT, "version": VERSION} if isinstance(entry, StartEntry) else {}
            self._journal.append({"match": number(), **header, **as_json(entry)})

        return write

    def close(self) -> None:
        self._journal.close()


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


def read_records(path: Path) -> list[Record]:
    """Raises RecordError with the line. A last line that a crash cut short is skipped with a warning."""
    records: dict[int, Record] = {}
    for line, fields in read_journal(path, FORMAT, VERSION):
        if not isinstance(number := fields.get("match"), int):
            raise RecordError(f"{path}:{line}: the field 'match' is missing or malformed")
        with naming_the_field(path, line):
            entry = from_json(fields)
        record = records.get(number)
        if record is None and isinstance(entry, StartEntry):
            records[number] = Record(path, entry, [line])
            continue
        if record is None or record.end is not None or isinstance(entry, StartEntry):
            raise RecordError(f"{path}:{line}: this '{fields['type']}' of match {number} is out of order")
        record.lines.append(line)
        if isinstance(entry, StepEntry):
            record.steps.append(entry)
        else:
            record.end = entry
    return list(records.values())
