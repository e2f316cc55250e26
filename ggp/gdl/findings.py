"""Errors and warnings, each tied to a place in the rule text."""

import bisect
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ggp.errors import RulesError
from ggp.system.text import printable

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    file: str
    line: int
    column: int
    severity: Severity
    message: str
    text: str = ""  # the offending line, or the part of it around the column
    caret: int = 0
    lint: bool = False  # of interest to the author alone, so not shown when the game is played
    rank: int = 0  # 0 is certain, 1 a likely slip, and 2 may well be by design
    is_cause: bool = False  # other findings are likely to follow from it, so it comes first
    command: str = ""  # one that shows more

    def headline(self) -> str:
        return printable(f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}")

    def __str__(self) -> str:
        place = [printable(self.text), " " * len(printable(self.text[: self.caret])) + "^"] * bool(self.text.strip())
        return "\n    ".join([self.headline(), *place, *[printable(self.command)] * bool(self.command)])


class InvalidRulesError(RulesError):
    """Carries every finding on the sheet; its text shows the errors, after their likely causes."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        causes = [str(finding) for finding in self.findings if finding.is_cause]
        errors = [str(finding) for finding in self.findings if finding.severity == "error"]
        more = [f"... and {len(errors) - 10} more errors"] if len(errors) > 10 else []
        return "\n".join(causes[:3] + errors[:10] + more)


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_of(self, offset: int) -> int:
        return bisect.bisect_right(self.line_starts, offset)

    def finding(self, offset: int, severity: Severity, message: str, *, lint: bool = False) -> Finding:
        line = self.line_of(offset)
        line_start = self.line_starts[line - 1]
        start = max(line_start, offset - 70)
        shown = self.text[start : offset + 70].partition("\n")[0].replace("\t", " ").rstrip()
        return Finding(self.name, line, offset - line_start + 1, severity, message, shown, offset - start, lint)

    def error(self, offset: int, message: str) -> InvalidRulesError:
        return InvalidRulesError([self.finding(offset, "error", message)])
