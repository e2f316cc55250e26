"""One role in one match on the server: turns a manager's messages into a history, and asks for moves."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from dataclasses import replace

from ggp.errors import MoveError, ProtocolError, RecordError
from ggp.gdl.rules import IDLE
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import signature
from ggp.history import Step
from ggp.hosting.host import Host
from ggp.protocol.messages import BASE_SENDER, DRESDEN_SENDER, Dialect, Start, Update
from ggp.records.entries import EndEntry, Entry, Fault, Goals, MoveReport, StartEntry, StepEntry
from ggp.records.files import Recorder
from ggp.system.text import counted, excerpt

log = logging.getLogger("ggp")
MAX_MARGIN_SHARE = 0.3  # of a clock
MAX_SKIPPED_TURNS = 100
MOVER_SECONDS = 30.0  # beyond the clock, for the backup to tell who is in control


class MatchSession:
    def __init__(
        self, start: Start, host: Host, address: tuple[str, ...], dialect: Dialect | None, margin: float
    ) -> None:
        self.start, self.address = start, address
        self.label = host.label
        self.requests = 0
        self.last_heard = time.monotonic()
        self.sent: str | None = None
        self.record: Callable[[Entry], None] | None = None
        self._host, self._dialect, self._margin = host, dialect, margin
        self._history: list[Step] = []
        self._report = MoveReport()
        self._fault: Fault | None = None  # the move that was sent was not the player's own
        self._had_moves = self._had_percepts = False  # in some step
        self._reply: asyncio.Task[str] | None = None
        self._header: Callable[[bool], Entry] | None = None

    def _deadline(self, arrival: float, clock: float) -> float:
        return arrival + clock - min(self._margin, MAX_MARGIN_SHARE * clock)

    async def begin(self, arrival: float, spec: str, seed: int, recorder: Recorder | None) -> None:
        start = self.start
        players, clocks = {start.role: spec}, (start.start_clock, start.play_clock)
        self._header = lambda shows: StartEntry(start.match, players, shows, start.rules, seed, *clocks)
        self.record = recorder.new_match() if recorder else None
        await self._host.start(self._deadline(arrival, start.start_clock))
        for warning in self._host.outline.warnings if self._host.outline else ():
            log.warning("%s: %s", self.label, warning.replace(": warning: ", ": "))
        log.info("%s: ready, with clocks of %g s and %g s", self.label, *clocks)

    async def play(self, update: Update, sender: str, arrival: float) -> str:
        deadline = self._deadline(arrival, self.start.play_clock)
        if update.items is not None:
            await self._host.wait_for_outline(deadline)
        if self._take(update, sender) or self._reply is None:
            self._reply = asyncio.create_task(self._move(deadline, arrival + self.start.play_clock))
        return await asyncio.shield(self._reply)

    async def mover(self, steps: int) -> int | None:
        """In Stanford's language, the role that is in control once the move after so many steps has been asked for."""
        return await self._host.mover(steps, time.monotonic() + MOVER_SECONDS + self.start.play_clock)

    def is_own(self, role: int | None) -> bool:
        return self._host.outline is not None and self._host.outline.role == role

    def joint_move(self, mover: int | None, move: str) -> tuple[str, ...]:
        if mover is None or (outline := self._host.outline) is None:
            raise ProtocolError(
                self._host.invalid or "no one role is known to be in control, so the match is lost track of"
            )
        if not self.is_own(mover):  # the manager did not wait for that
            self.sent, self._fault = IDLE, None
        return tuple(move if role == mover else IDLE for role in range(len(outline.roles)))

    async def _move(self, deadline: float, due: float) -> str:
        turn, previous = len(self._history), self.sent
        self.sent, self._report = None, MoveReport()
        answer = await self._host.play(self._history, deadline, (deadline + due) / 2)
        report = answer.report or MoveReport(previous or "nil", method="a guess")
        if answer.report is None:
            log.warning("%s: no legal move is known for turn %d", self.label, turn)
        if turn == len(self._history):
            self.sent, self._report = report.move, report
            if answer.is_backup or answer.report is None:
                self._fault = Fault(turn + 1, self.start.role, *answer.fault(), report.move)
        log.info("%s: turn %d: %s", self.label, turn, _summary(report, due - time.monotonic()))
        return report.move

    def finish(self, update: Update | None, sender: str, reason: str) -> None:
        try:
            if update is not None:
                with contextlib.suppress(ProtocolError):
                    self._take(update, sender)
            self._write(EndEntry(None, reason))
        finally:
            for release in self._host.close(self._history if update else None):
                release.add_done_callback(self._log_goals)
            log.info("%s: %s after %s", self.label, reason, counted(len(self._history), "step"))

    def _log_goals(self, release: asyncio.Task[Goals | None]) -> None:
        if not release.cancelled() and (goals := release.result()):
            log.info("%s: goals: %s", self.label, excerpt(", ".join(f"{r} {goal}" for r, goal in goals.items()), 400))

    def _take(self, update: Update, sender: str) -> bool:
        """Extends the history, unless the message repeats an earlier one."""
        if update.items is None or (update.turn is not None and update.turn <= len(self._history)):
            return False
        if update.turn is not None and (skipped := update.turn - 1 - len(self._history)):
            if skipped > MAX_SKIPPED_TURNS:
                raise ProtocolError(f"turn {update.turn} cannot follow turn {len(self._history)}")
            log.warning(
                "%s: turn %d follows turn %d; the steps between are unknown",
                self.label,
                update.turn,
                len(self._history),
            )
            for _ in range(skipped):
                self._append(Step(sent=self.sent))
        outline = self._host.outline
        if update.turn is None and self._are_moves(update.items, sender):
            self._append(Step(update.items[outline.role] if outline else None, update.items, None, self.sent))
        else:
            self._append(Step(update.own_move, None, update.items, self.sent))
        return True

    def _are_moves(self, items: tuple[str, ...], sender: str) -> bool:
        """The two dialects with three fields look alike; the sender, the rules and the items tell them apart."""
        outline = self._host.outline
        if outline is None:
            return self._dialect in (None, Dialect.GDL1) and sender != DRESDEN_SENDER
        if self._dialect not in (None, Dialect.GDL1) or self._had_percepts:
            return False
        expects_moves = self._dialect == Dialect.GDL1 or (not outline.has_percepts and sender != DRESDEN_SENDER)
        shapes = outline.move_shapes

        def look_like_moves() -> bool:
            return shapes is not None and shapes.issuperset(signature(parse_term(item)) for item in items)

        if len(items) != len(outline.roles):
            if expects_moves and (
                self._dialect or sender == BASE_SENDER or self._history or (items and look_like_moves())
            ):
                raise ProtocolError(
                    f"expected one move for each of the {len(outline.roles)} roles, but got {len(items)}"
                )
            return False
        if expects_moves or sender == BASE_SENDER or self._had_moves:
            return True
        if sender == DRESDEN_SENDER and outline.has_percepts:
            return False
        if shapes is None and outline.has_percepts:
            return self.sent is not None and parse_term(items[outline.role]) == parse_term(self.sent)
        return shapes is None or look_like_moves()

    def _append(self, step: Step) -> None:
        try:
            parse_term(step.sent or "nil")
        except MoveError:  # no manager can have made it
            step = replace(step, sent=None)
        self._history.append(step)
        self._had_moves, self._had_percepts = (
            self._had_moves or bool(step.moves),
            self._had_percepts or step.percepts is not None,
        )
        role, outline = self.start.role, self._host.outline
        own = step.move or step.sent
        moves = (
            dict(zip(outline.roles, step.moves, strict=True)) if outline and step.moves else {role: own} if own else {}
        )
        others = [f"{mover} {move}" for mover, move in moves.items() if mover.casefold() != role.casefold()]
        if news := ", ".join(others) if step.moves else " ".join(step.news(role)):
            verb = "others played" if step.moves else "saw"
            log.info("%s: turn %d: %s %s", self.label, len(self._history) - 1, verb, excerpt(news, 400))
        faults, self._fault = [self._fault] if self._fault else [], None
        if step.move and step.move.casefold() != (step.sent or "").casefold():
            detail = f"the manager replaced {excerpt(step.sent or 'a missing move')}"
            faults.append(Fault(len(self._history), role, "replaced", detail, step.move))
            log.warning("%s: %s by %s", self.label, detail, excerpt(step.move))
        percepts = {} if step.percepts is None else {role: step.percepts}
        thoughts = {role: self._report} if self._report.says_more() else {}
        self._write(StepEntry(moves, percepts, faults, thoughts, unconfirmed=bool(own and not step.move)))
        self.sent, self._report = None, MoveReport()

    def _write(self, entry: Entry) -> None:
        """The header waits for the first step, which shows the dialect. A full disk must not cost the match."""
        try:
            if self.record is not None and self._header is not None:
                header, self._header = self._header(bool(self._history and self._history[0].moves)), None
                self.record(header)
            if self.record is not None:
                self.record(entry)
        except RecordError as error:
            log.warning("%s: %s; the rest of this match is not recorded", self.label, error)
            self.record = None


def _summary(report: MoveReport, seconds_left: float) -> str:
    value = "unknown" if report.value is None else f"{report.value:.1f}"
    remarks = [excerpt(report.method or "", 200), report.guarantee and report.guarantee.in_words(report.error_bound)]
    how = f" ({'; '.join(filter(None, remarks))})" if any(remarks) else ""
    return f"{excerpt(report.move)}, value {value}, {report.playouts or 0:,} playouts, {seconds_left:.2f} s left{how}"
