"""The lines of a tournament's results file."""

from pathlib import Path

import msgspec
from msgspec import Struct

from ggp.records.entries import Fault, Goals
from ggp.records.lines import json_lines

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
    error: str | None = None  # what in the rules stopped the match, which then has no goals


def header_line(header: TournamentHeader) -> dict[str, object]:
    return {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(header)}


def read_results(path: Path, text: str) -> tuple[TournamentHeader | None, dict[int, TournamentResult]]:
    """The header, unless no line was ever finished, and the results by their lines. Raises RecordError."""
    header: TournamentHeader | None = None
    results = {}
    for line in json_lines(path, text):
        line.check(FORMAT, VERSION)
        if "format" in line.fields:
            earlier, header = header, line.typed(TournamentHeader)
            if earlier not in (None, header):
                raise line.error("another tournament starts here; give each a file of its own")
        elif header is None:
            raise line.error(f"not an entry of a {FORMAT} file, or its first line is missing")
        else:
            results[line.number] = line.typed(TournamentResult)
    return header, results
