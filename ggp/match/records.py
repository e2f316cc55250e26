"""Match records: JSON Lines, written as the match goes. The format is described in docs/records.md."""

import datetime
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ggp.errors import RecordError
from ggp.match.journal import Journal, read_journal

Entry = dict[str, Any]
FORMAT, VERSION = "ggp-match", 1


def start_entry(
    game: str,
    rules: str,
    players: Mapping[str, str],
    seed: int,
    start_clock: float,
    play_clock: float,
    shows_moves: bool,
) -> Entry:
    return {
        "type": "start",
        "format": FORMAT,
        "version": VERSION,
        "time": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "game": game,
        "players": dict(players),
        "seed": seed,
        "start_clock": start_clock,
        "play_clock": play_clock,
        "shows_moves": shows_moves,
        "rules": rules,
    }


def step_entry(
    moves: Mapping[str, str],
    percepts: Mapping[str, Sequence[str]],
    faults: list[Entry],
    thoughts: Mapping[str, Entry],
) -> Entry:
    seen = {role: list(items) for role, items in percepts.items()}
    return {
        "type": "step",
        "moves": dict(moves),
        "percepts": seen,
        "faults": faults,
        "thoughts": dict(thoughts),
    }


def end_entry(goals: Mapping[str, int] | None, reason: str = "finished") -> Entry:
    return {"type": "end", "goals": None if goals is None else dict(goals), "reason": reason}


class Recorder:
    """Writes any number of matches to one new file. Their entries may interleave."""

    def __init__(self, path: Path) -> None:
        self._journal = Journal(path, resume=False)
        self._numbers = itertools.count(1)

    def new_match(self) -> Callable[[Entry], None]:
        numbers = functools.cache(lambda: next(self._numbers))  # a match that writes nothing takes none
        return lambda entry: self._journal.append({"match": numbers(), **entry})

    def close(self) -> None:
        self._journal.close()


@dataclass
class Record:
    """One match. Each entry also has the key `line`."""

    path: Path
    start: Entry
    steps: list[Entry] = field(default_factory=list)
    end: Entry | None = None

    def entries(self) -> list[Entry]:
        return [self.start, *self.steps, *filter(None, [self.end])]


def _is_text_map(value: Any, item: type) -> bool:
    return isinstance(value, dict) and all(isinstance(part, item) for part in value.values())


def _is_thought(thought: Entry) -> bool:
    top = thought.get("top", [])
    return (
        all(isinstance(thought.get(key), int | float | None) for key in ("value", "possibilities", "playouts"))
        and isinstance(top, list)
        and all(
            isinstance(i, dict) and isinstance(i.get("move"), str) and isinstance(i.get("value"), int | float)
            for i in top
        )
    )


_FIELDS: dict[str, dict[str, Callable[[Any], bool]]] = {
    "start": {
        "rules": lambda value: isinstance(value, str),
        "game": lambda value: isinstance(value, str),
        "players": lambda value: _is_text_map(value, str),
        "shows_moves": lambda value: isinstance(value, bool),
    },
    "step": {
        "moves": lambda value: _is_text_map(value, str),
        "percepts": lambda value: (
            _is_text_map(value, list) and all(isinstance(p, str) for s in value.values() for p in s)
        ),
        "faults": lambda value: isinstance(value, list) and all(isinstance(fault, dict) for fault in value),
        "thoughts": lambda value: _is_text_map(value, dict) and all(map(_is_thought, value.values())),
    },
    "end": {"goals": lambda value: value is None or _is_text_map(value, int)},
}


def read_records(path: Path) -> list[Record]:
    """Raises RecordError with the line. A last line that a crash cut short is skipped with a warning."""
    records: dict[int, Record] = {}
    for line, entry in read_journal(path, FORMAT, VERSION):
        kind, number = entry.get("type"), entry.get("match")
        if not isinstance(kind, str) or kind not in _FIELDS or not isinstance(number, int):
            raise RecordError(f"{path}:{line}: expected an entry with a 'match' number and a known 'type'")
        for name, is_sound in _FIELDS[kind].items():
            if name not in entry or not is_sound(entry[name]):
                raise RecordError(f"{path}:{line}: the field '{name}' is missing or malformed")
        entry["line"] = line
        record = records.get(number)
        if (record is None) != (kind == "start") or (record is not None and record.end is not None):
            raise RecordError(f"{path}:{line}: this '{kind}' of match {number} is out of order")
        if record is None:
            records[number] = Record(path, entry)
        elif kind == "step":
            record.steps.append(entry)
        else:
            record.end = entry
    return list(records.values())
