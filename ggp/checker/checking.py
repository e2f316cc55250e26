"""All findings on a rule sheet. The trial matches run in a child process, since one step can take for ever."""

import os
import re
from functools import partial

from ggp.budget import checked_seconds
from ggp.checker.slips.examination import Examination, examine
from ggp.checker.trials import Trials
from ggp.errors import ChildError
from ggp.game import Game, read_game
from ggp.gdl.checks import read_sheet
from ggp.gdl.findings import Finding, InvalidRulesError
from ggp.gdl.sheet import Sheet
from ggp.system.children import call
from ggp.system.quotas import within_quota

GRACE_SECONDS = 10.0
MAX_BYTES = within_quota(2 << 30)
GIVEN_UP = "trial matches were given up, since one step takes too much time or memory"


def check(rules: str | os.PathLike[str] | Game, seconds: float = 1.0, seed: int = 0) -> list[Finding]:
    """The errors and warnings for rules: their text, a bundled name, a path or a game.

    Random matches are played for `seconds`. Raises RulesError only if a file cannot be read at all.
    """
    return full_check(rules, seconds, seed).findings


def full_check(
    rules: str | os.PathLike[str] | Game, seconds: float, seed: int, syntax: str | None = None
) -> Examination:
    """The findings, the most certain first, and what each role learns."""
    seconds = seconds and checked_seconds(seconds)
    try:
        if isinstance(rules, Game):
            sheet = rules.sheet
        elif isinstance(rules, str) and re.search(r"[()\n]|^\s*$", rules) and not os.path.exists(rules):
            sheet = read_sheet(rules)
        else:
            sheet = read_game(rules, syntax)
        if sheet.suspect_negation is not None:
            Game(sheet)
    except InvalidRulesError as error:
        return Examination(error.findings, [])
    found = sheet.findings + (_trials(sheet, seconds, seed) if seconds else [])
    slips, summary = list[Finding](), list[str]()
    if not any(finding.message == GIVEN_UP for finding in found):
        try:
            slips, summary = call(partial(examine, sheet, seconds, seed), 3 * seconds + GRACE_SECONDS, MAX_BYTES)
        except ChildError:
            summary = ["the search for slips was given up, since it takes too much time or memory"]
    taken = {(finding.line, finding.column) for finding in sheet.findings}  # one cause needs one finding
    found += [slip for slip in slips if (slip.line, slip.column) not in taken]
    return Examination(sorted(found, key=lambda own: (own.rank, not own.is_cause, own.line, own.column)), summary)


def _trials(sheet: Sheet, seconds: float, seed: int) -> list[Finding]:
    try:
        return call(partial(_play_trials, sheet, seconds, seed), seconds + GRACE_SECONDS, MAX_BYTES)
    except InvalidRulesError as error:
        return error.findings
    except ChildError:
        return [sheet.source.finding(0, "warning", GIVEN_UP)]


def _play_trials(sheet: Sheet, seconds: float, seed: int) -> list[Finding]:
    return Trials(Game(sheet), seed).run(seconds)
