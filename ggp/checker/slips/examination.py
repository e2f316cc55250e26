"""Runs all the checks for slips."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ggp.checker.slips.declarations import declaration_slips
from ggp.checker.slips.exploring import explore
from ggp.checker.slips.playing import idle_rules, odd_outcomes, spent_counters
from ggp.checker.slips.secrets import Secrets
from ggp.checker.slips.slip import Slip
from ggp.checker.slips.values import Values
from ggp.checker.slips.writing import writing_slips
from ggp.errors import RulesError
from ggp.gdl.findings import Finding
from ggp.gdl.sheet import Sheet
from ggp.reasoner.interpreter.engine import Interpreter

MAX_OF_A_KIND = 10


class Examination(NamedTuple):
    findings: list[Finding]
    summary: list[str]  # of what each role learns, where information is hidden


def examine(sheet: Sheet, seconds: float, seed: int) -> Examination:
    """With no seconds, no match is played."""
    # A translation has rules of ours that may idle, and that the author could not mend.
    values, summary = None if sheet.is_translated else Values(sheet), list[str]()

    def checks() -> Iterator[Iterator[Slip]]:
        yield from () if values is None else (values.slips(), writing_slips(sheet))
        if not seconds:
            return
        engine = Interpreter(sheet)
        found = explore(engine, seconds, seed)
        yield odd_outcomes(sheet, found, engine)
        if sheet.is_gdl2:
            secrets = Secrets(sheet, found, engine)
            summary.extend(secrets.summary())
            yield secrets.slips()
        if values is not None:
            yield spent_counters(sheet, found, engine)
            yield declaration_slips(sheet, found)
            yield idle_rules(sheet, found, values.dead, time.monotonic() + 2 * seconds)

    slips: list[Slip] = []
    with contextlib.suppress(RulesError):  # rules that pass a limit in play are reported by the trial matches
        for check in checks():
            slips += sorted({slip.offset: slip for slip in check}.values(), key=lambda slip: (slip.rank, slip.offset))[
                :MAX_OF_A_KIND
            ]
    findings = (sheet.source.finding(slip.offset, "warning", slip.message, lint=True) for slip in slips)
    return Examination(
        [replace(finding, rank=int(slip.rank)) for finding, slip in zip(findings, slips, strict=True)], summary
    )
