"""All findings on a rule sheet. The trial matches run in a child process, since one step can take for ever."""

import os
import re
from functools import partial

from ggp.budget import checked_seconds
from ggp.children import call
from ggp.errors import ChildError
from ggp.game import Game, read_game
from ggp.gdl.checks import read_sheet
from ggp.gdl.findings import Finding, InvalidRulesError
from ggp.gdl.sheet import Sheet
from ggp.trials import Trials

GRACE_SECONDS = 10.0
MAX_BYTES = 2 << 30
GIVEN_UP = "trial matches were given up, since one step takes too much time or memory"


def check(rules: str | os.PathLike[str] | Game, seconds: float = 1.0, seed: int = 0) -> list[Finding]:
    """The errors and warnings for rules: their text, a bundled name, a path or a game.

    Random matches are played for `seconds`. Raises RulesError only if a file cannot be read at all.
    """
    seconds = seconds and checked_seconds(seconds)
    try:
        if isinstance(rules, Game):
            sheet = rules.sheet
        elif isinstance(rules, str) and re.search(r"[()\n]|^\s*$", rules) and not os.path.exists(rules):
            sheet = read_sheet(rules)
        else:
            sheet = read_game(rules)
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
        return [sheet.source.finding(0, "warning", GIVEN_UP)]


def _play_trials(sheet: Sheet, seconds: float, seed: int) -> list[Finding]:
    return Trials(Game(sheet), seed).run(seconds)
