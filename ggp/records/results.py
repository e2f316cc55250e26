"""The lines of a tournament's results file."""

from pathlib import Path

import msgspec
from msgspec import Struct

from ggp.records.entries import Fault, Goals
from ggp.records.journal import naming_the_field, read_journal

FORMAT, VERSION = "ggp-tournament", 1


class TournamentHeader(Struct):
    """What must stay the same for a tournament to resume."""

    players: dict[str, str]
    seed: int
    start_clock: float
    play_clock: float
    playouts: int | None
    games: dict[str, str]  # a name to its rules


class TournamentResult(Struct, kw_only=True):
    game: str
    round: int
    seats: dict[str, str]  # a role to its player's name
    seed: int | None = None
    goals: Goals
    steps: int = 0
    faults: list[Fault]


def header_line(header: TournamentHeader) -> dict[str, object]:
    return {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(header)}


def read_results(path: Path) -> tuple[TournamentHeader, dict[int, TournamentResult]]:
    """The header, and the results by their lines. Raises RecordError."""
    (line, fields), *rest = read_journal(path, FORMAT, VERSION)
    with naming_the_field(path, line):
        header = msgspec.convert(fields, TournamentHeader)
    results = {}
    for line, fields in rest:
        with naming_the_field(path, line):
            results[line] = msgspec.convert(fields, TournamentResult)
    return header, results
