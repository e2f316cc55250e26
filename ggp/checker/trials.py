"""Plays random matches to find the faults that only show in play."""

import random
import time

from ggp.game import Game, goal_fault
from ggp.gdl import rules as gdl
from ggp.gdl.findings import Finding, Severity
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term
from ggp.reasoner.engine import Facts
from ggp.system.text import excerpt

MAX_STEPS = 2_000
MAX_MATCHES = 400
MAX_SHOWN_STEPS = 60
Line = list[tuple[Term, ...]]  # joint moves from the initial state


def line_in_words(sheet: Sheet, line: Line) -> str:
    steps = [f"({' '.join(excerpt(sheet.text(move)) for move in moves)})" for moves in line[:MAX_SHOWN_STEPS]]
    more = f" and {len(line) - MAX_SHOWN_STEPS:,} more" if len(line) > MAX_SHOWN_STEPS else ""
    return f"after the moves {' '.join(steps)}{more}" if line else "in the initial state"


class Trials:
    """Each kind of fault is reported once for each role, with the shortest line found."""

    def __init__(self, game: Game, seed: int) -> None:
        self._sheet, self._engine, self._rng = game.sheet, game.interpreter, random.Random(seed)
        self._found: dict[tuple[str, int], tuple[int, Finding]] = {}
        self._deduced: dict[tuple[int, int], tuple[frozenset[Term], Line]] = {}  # by role and what it was told

    def run(self, seconds: float) -> list[Finding]:
        deadline = time.monotonic() + seconds
        for _ in range(MAX_MATCHES):
            if time.monotonic() > deadline or ("end", 0) in self._found:
                break
            self._match(deadline)
        return [finding for _, finding in self._found.values()]

    def _match(self, deadline: float) -> None:
        engine, roles = self._engine, range(len(self._sheet.roles))
        facts, told = engine.initial, [0 for _ in roles]
        line: Line = []
        seen = {facts: 0}
        while not engine.is_terminal(facts):
            legal = [sorted(engine.legal(facts, role), key=self._sheet.text) for role in roles]
            for role in roles:
                if not legal[role]:
                    self._report(
                        "stuck", role, gdl.LEGAL, "error", f"{self._sheet.role_name(role)} has no legal move", line
                    )
            if len(line) >= MAX_STEPS:
                self._report(
                    "end",
                    0,
                    gdl.TERMINAL,
                    "warning",
                    f"the game may not end: it still goes on after {MAX_STEPS:,} steps",
                    line,
                )
            if not all(legal) or len(line) >= MAX_STEPS or time.monotonic() > deadline:
                return
            moves = tuple(self._rng.choice(options) for options in legal)
            if self._sheet.is_gdl2:
                self._try_alternative(facts, legal, moves, told, line)
                told = self._check_deduction(facts, moves, told, line)
            facts = engine.next(facts, moves)
            line = [*line, moves]
            if seen.setdefault(facts, len(line)) < len(line):
                message = f"the game need not end: the state after step {seen[facts]} comes back"
                self._report("cycle", 0, gdl.TERMINAL, "warning", message, line)
        for role in roles:
            values = engine.goals(facts, role)
            if (fault := goal_fault(self._sheet, role, values)) and (len(values) > 1 or role != self._sheet.chance):
                kind = ("no goal", "odd goal", "goals")[min(len(values), 2)]
                self._report(kind, role, gdl.GOAL, "warning", f"{fault} in a terminal state", line)

    def _try_alternative(
        self, facts: Facts, legal: list[list[Term]], moves: tuple[Term, ...], told: list[int], line: Line
    ) -> None:
        """Random matches rarely share a long history, so one role's move is varied on the spot."""
        if choosers := [role for role, options in enumerate(legal) if len(options) > 1]:
            role = self._rng.choice(choosers)
            self._check_deduction(facts, (*moves[:role], self._rng.choice(legal[role]), *moves[role + 1 :]), told, line)

    def _check_deduction(self, facts: Facts, moves: tuple[Term, ...], told: list[int], line: Line) -> list[int]:
        """Two lines that a role cannot tell apart must leave it the same moves. Returns what each was told."""
        engine, line = self._engine, [*line, moves]
        told = [hash((past, moves[role], frozenset(engine.sees(facts, moves, role)))) for role, past in enumerate(told)]
        following = engine.next(facts, moves)
        for role in range(0 if engine.is_terminal(following) else len(told)):
            if role == self._sheet.chance:
                continue
            legal = frozenset(engine.legal(following, role))
            expected, other = self._deduced.setdefault((role, told[role]), (legal, line))
            if legal != expected:
                move = self._sheet.texts(legal ^ expected)[0]
                message = (
                    f"{self._sheet.role_name(role)} cannot deduce its legal moves from its percepts: "
                    f"{excerpt(move)} is legal in only one of two lines that look alike to it, "
                    f"one {line_in_words(self._sheet, other)}, and one"
                )
                self._report("deduction", role, gdl.LEGAL, "warning", message, line)
        return told

    def _report(self, kind: str, role: int, relation: Signature, severity: Severity, message: str, line: Line) -> None:
        if len(line) < self._found.get((kind, role), (MAX_STEPS + 1,))[0]:
            place = self._sheet.place(relation, self._sheet.roles[role])
            joint = "," if kind in ("end", "cycle") else ""
            finding = self._sheet.source.finding(
                place, severity, f"{message}{joint} {line_in_words(self._sheet, line)}"
            )
            self._found[kind, role] = len(line), finding
