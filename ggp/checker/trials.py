"""Plays random matches to find the faults that only show in play."""

import os
import random
import shlex
import time
from dataclasses import replace

from ggp.errors import DeadEndError
from ggp.game import Game, goal_fault
from ggp.gdl import rules as gdl
from ggp.gdl.findings import Finding
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, signature
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.system.text import excerpt, printable
from ggp.why.explaining import nearest_to_a_move

MAX_STEPS = 2_000
MAX_MATCHES = 400
MAX_SHOWN_STEPS, MAX_SHOWN_STATE = 60, 600  # the second in characters
Line = list[tuple[Term, ...]]  # joint moves from the initial state


def line_in_words(sheet: Sheet, line: Line) -> str:
    steps = [f"({' '.join(excerpt(sheet.text(move)) for move in moves)})" for moves in line[:MAX_SHOWN_STEPS]]
    more = f" and {len(line) - MAX_SHOWN_STEPS:,} more" if len(line) > MAX_SHOWN_STEPS else ""
    return f"after the moves {' '.join(steps)}{more}" if line else "in the initial state"


def _replayed(sheet: Sheet, engine: Interpreter, line: Line, question: Term) -> tuple[Facts, str]:
    """The state after the line, and the command that asks the question there. It takes only the choices."""
    facts, name = engine.initial, sheet.source.name
    words = [name if os.path.exists(name) else "GAME", sheet.text(question)]
    for moves in line:
        words += [sheet.text(move) for role, move in enumerate(moves) if len(engine.legal(facts, role)) > 1]
        facts = engine.next(facts, moves)
    return facts, shlex.join(["ggp", "why", *["--"] * any(word.startswith("-") for word in words), *words])


def stuck_finding(sheet: Sheet, line: Line, role: int) -> Finding:
    """For a role that has no legal move after the line."""
    facts, command = _replayed(sheet, Interpreter(sheet), line, ("legal", sheet.roles[role], "?move"))
    state = excerpt(" ".join(sheet.texts(facts)), MAX_SHOWN_STATE) or "empty"
    message = f"{sheet.role_name(role)} has no legal move {line_in_words(sheet, line)}; the state is {state}"
    place = sheet.place(gdl.LEGAL, sheet.roles[role])
    if nearest := nearest_to_a_move(sheet, facts, role):
        place, message = nearest[0], f"{message}; nearest to giving one, {nearest[1]}"
    return replace(sheet.source.finding(place, "error", message), command=command)


def _blindness(sheet: Sheet) -> Finding:
    """For a game with chance and no percepts."""
    message = (
        "no role is told anything, so a 'sees' rule is missing: in a game with chance, players get only percepts. "
        "To show all moves, add (<= (sees ?p (did ?r ?m)) (role ?p) (does ?r ?m))"
    )
    return replace(sheet.source.finding(sheet.place(gdl.ROLE, gdl.CHANCE_ROLE), "warning", message), is_cause=True)


def dead_end_error(sheet: Sheet, line: Line, role: int) -> DeadEndError:
    found = stuck_finding(sheet, line, role)
    causes = [f"the likely cause is in line {own.line}: {own.message}" for own in sheet.findings if own.is_cause]
    causes += ["besides, no role is told anything; is a 'sees' rule missing?"] * (sheet.is_gdl2 > sheet.has_percepts)
    lines = [f"{found.file}:{found.line}: {found.message}", *causes[:1], found.command]
    return DeadEndError("\n    ".join(map(printable, lines)))


class Trials:
    """Each kind of fault is reported once for each role, with the shortest line found."""

    def __init__(self, game: Game, seed: int) -> None:
        self._sheet, self._engine, self._rng = game.sheet, game.interpreter, random.Random(seed)
        self._found: dict[tuple[str, int], tuple[Line, str, Term]] = {}  # with a message and a question
        self._deduced: dict[tuple[int, int], tuple[frozenset[Term], Line]] = {}  # by role and what it was told

    def run(self, seconds: float) -> list[Finding]:
        deadline = time.monotonic() + seconds
        for _ in range(MAX_MATCHES):
            if time.monotonic() > deadline or ("end", 0) in self._found:
                break
            self._match(deadline)
        is_blind = not self._sheet.has_percepts and any(kind == "deduction" for kind, _ in self._found)
        causes = [_blindness(self._sheet)] if is_blind else []
        return causes + [self._finding(kind, role, *found) for (kind, role), found in self._found.items()]

    def _match(self, deadline: float) -> None:
        engine, roles = self._engine, range(len(self._sheet.roles))
        facts, told = engine.initial, [0 for _ in roles]
        line: Line = []
        seen = {facts: 0}
        while not engine.is_terminal(facts):
            legal = [sorted(engine.legal(facts, role), key=self._sheet.text) for role in roles]
            for role in roles:
                if not legal[role]:
                    self._report("stuck", role, "", "", line)
            if len(line) >= MAX_STEPS:
                message = f"the game may not end: it still goes on after {MAX_STEPS:,} steps,"
                self._report("end", 0, "terminal", message, line)
            if not all(legal) or len(line) >= MAX_STEPS or time.monotonic() > deadline:
                return
            moves = tuple(self._rng.choice(options) for options in legal)
            if self._sheet.is_gdl2:
                self._try_alternative(facts, legal, moves, told, line)
                told = self._check_deduction(facts, moves, told, line)
            facts = engine.next(facts, moves)
            line = [*line, moves]
            if seen.setdefault(facts, len(line)) < len(line):
                message = f"the game need not end: the state after step {seen[facts]} comes back,"
                self._report("cycle", 0, "terminal", message, line)
        for role in roles:
            values = engine.goals(facts, role)
            if (fault := goal_fault(self._sheet, role, values)) and (len(values) > 1 or role != self._sheet.chance):
                kind = ("no goal", "odd goal", "goals")[min(len(values), 2)]
                self._report(
                    kind, role, ("goal", self._sheet.roles[role], "?value"), f"{fault} in a terminal state", line
                )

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
                move = min(legal ^ expected, key=self._sheet.text)
                message = (
                    f"{self._sheet.role_name(role)} cannot deduce its legal moves from its percepts: "
                    f"{excerpt(self._sheet.text(move))} is legal in only one of two lines that look alike to it, "
                    f"one {line_in_words(self._sheet, other)}, and one"
                )
                self._report("deduction", role, ("legal", self._sheet.roles[role], move), message, line)
        return told

    def _report(self, kind: str, role: int, question: Term, message: str, line: Line) -> None:
        if (kind, role) not in self._found or len(line) < len(self._found[kind, role][0]):
            self._found[kind, role] = line, message, question

    def _finding(self, kind: str, role: int, line: Line, message: str, question: Term) -> Finding:
        sheet = self._sheet
        if kind == "stuck":
            return stuck_finding(sheet, line, role)
        place = sheet.place(signature(question), sheet.roles[role])
        finding = sheet.source.finding(place, "warning", f"{message} {line_in_words(sheet, line)}")
        return replace(finding, command=_replayed(sheet, self._engine, line, question)[1])
