"""Reads the JSON in which ggp-base saves a match. It names its rules by an address, and does not hold them."""

import datetime

from msgspec import Struct, field

from ggp.game import Game
from ggp.records.entries import EndEntry, Fault, StartEntry, StepEntry
from ggp.records.files import Record
from ggp.records.lines import JsonLine
from ggp.system.text import counted, excerpt

FAULTS = {"TO": ("late", "no move in time"), "IL": ("illegal", "an illegal move"), "CE": ("error", "no connection")}


class BaseMatch(Struct, rename="camel"):
    match_id: str
    moves: list[list[str]]
    game_meta_url: str = field(default="", name="gameMetaURL")
    errors: list[list[str]] = field(default_factory=list)  # by step and role, after a row for the start
    goal_values: list[int] = field(default_factory=list)
    player_names_from_host: list[str] = field(default_factory=list)
    is_completed: bool = False
    is_aborted: bool = False
    start_clock: float | None = None
    play_clock: float | None = None
    start_time: int = 0  # milliseconds


def is_base_match(line: JsonLine) -> bool:
    return "matchId" in line.fields


def base_record(line: JsonLine, game: Game | None) -> Record:
    """Raises RecordError."""
    match = line.typed(BaseMatch)
    if game is None:
        where = f", which were at {excerpt(match.game_meta_url, 120)}" if match.game_meta_url else ""
        raise line.error(f"a match of ggp-base does not hold its rules{where}; name your copy with --game")
    roles = game.roles
    if any(len(row) != len(roles) for row in [*match.moves, match.goal_values or roles]):
        raise line.error(f"this is no match of {game.name}, which has {counted(len(roles), 'role')}")
    names = dict.fromkeys(roles, "unknown") | dict(zip(roles, match.player_names_from_host, strict=False))
    started = datetime.datetime.fromtimestamp(min(max(match.start_time, 0), 2**42) // 1000, datetime.UTC).isoformat()
    start = StartEntry(game.name, names, True, game.rules, None, match.start_clock, match.play_clock, started)
    record = Record(line.path, start, [line.number] * (len(match.moves) + 2))
    for number, row in enumerate(match.moves, 1):
        codes = match.errors[number] if number < len(match.errors) else []
        faults = [
            Fault(number, role, *FAULTS.get(code[:2], ("error", code)), move)
            for role, move, code in zip(roles, row, codes, strict=False)
            if code
        ]
        record.steps.append(StepEntry(dict(zip(roles, row, strict=True)), {}, faults, {}))
    if match.is_completed or match.is_aborted:
        goals = dict(zip(roles, match.goal_values, strict=False))
        record.end = EndEntry({**goals} or None, "finished" if match.is_completed else "aborted")
    return record
