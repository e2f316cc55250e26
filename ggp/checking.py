"""All findings on a rule sheet. The trial matches run in a child process, since one step can take for ever."""

from functools import partial
from pathlib import Path

from ggp.children import call
from ggp.errors import ChildError
from ggp.game import Game, read_game
from ggp.gdl.findings import Finding, InvalidRulesError
from ggp.gdl.sheet import Sheet
from ggp.trials import Trials

GRACE_SECONDS = 10.0
MAX_BYTES = 2 << 30


def check(game: str | Path, seconds: float, seed: int) -> list[Finding]:
    """Raises RulesError only if the file cannot be read at all."""
    try:
        sheet = read_game(game)
        if sheet.suspect_negation is not None:
            Game(sheet)
    except InvalidRulesError as error:
        return error.findings
    found = sheet.findings + (_trials(sheet, seconds, seed) if seconds else [])
    return sorted(found, key=lambda finding: (finding.line, finding.column))


def _trials(sheet: Sheet, seconds: float, seed: int) -> list[Finding]:
    try:
        return call(partial(_play_trials, sheet, seconds, seed), seconds + GRACE_SECONDS, MAX_BYTES)
    except InvalidRulesError as error:
        return error.findings
    except ChildError:
        message = "trial matches were given up, since one step takes too much time or memory"
        return [sheet.source.finding(0, "warning", message)]


def _play_trials(sheet: Sheet, seconds: float, seed: int) -> list[Finding]:
    return Trials(Game(sheet), seed).run(seconds)
