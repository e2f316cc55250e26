"""Holds one seat of one match, and answers in time whatever its player does."""

import asyncio
import contextlib
import logging
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ggp.errors import RulesError
from ggp.history import Step
from ggp.hosting.assignment import Assignment
from ggp.hosting.exchange import (
    AskLegal,
    AskMove,
    Begin,
    Failed,
    Invalid,
    Leave,
    LegalMoves,
    Outline,
    Proposal,
    Ready,
    WorkerReply,
)
from ggp.hosting.pool import MAX_WARM_UP_SECONDS, Handle, Pool
from ggp.hosting.specs import BACKUP
from ggp.player import PLACEHOLDER
from ggp.records.entries import Goals, MoveReport
from ggp.system.text import excerpt, printable

log = logging.getLogger("ggp")
HANG_SECONDS = 2.0  # past its deadline, a silent worker is replaced at the next request
POLL_SECONDS = 0.1
CHECK_SECONDS = 1.0  # a move waits this long at most for the backup to confirm that it is legal
MAX_REPLACEMENTS = 3  # more than one, since an idle worker may have died with the one that it replaces
BASE_BYTES = 512 << 20  # allowed on top of the player's memory before its worker is killed


@dataclass
class _Request:
    number: int
    deadline: float  # for the workers
    report: MoveReport | None = None
    is_final: bool = False
    legal: tuple[str, ...] | None = None
    legal_is_certain: bool = False
    mover: int | None = None
    replacements: Counter[object] = field(default_factory=Counter)  # by kind of question
    failure: str = ""


@dataclass
class _Post:
    """A job that some worker must fill."""

    spec: str
    question: type[AskMove | AskLegal]
    handle: Handle | None = None
    is_ready: bool = False
    due: float | None = None  # when its oldest open answer was
    told: int = 0  # the steps that its worker knows


class Answer(NamedTuple):
    report: MoveReport | None  # None if there is no move at all
    failure: str = ""  # why the move is not the player's own; empty if it was merely late
    is_backup: bool = False

    def fault(self) -> tuple[str, str]:
        """The kind and the detail of the fault, for a move that is not the player's own."""
        return ("error", self.failure) if self.failure else ("late", "the player had no move in time")


class Host:
    """With `backup`, a second worker on the interpreter supplies a legal move when the player has none."""

    def __init__(self, pool: Pool, spec: str, assignment: Assignment, *, backup: bool, label: str) -> None:
        self._pool, self._assignment, self.label = pool, assignment, label
        self._player = _Post(spec, AskMove)
        self._backup = _Post(BACKUP, AskLegal) if backup else None
        self._posts = [post for post in (self._backup, self._player) if post]
        self._request = _Request(0, 0.0, is_final=True)
        self._history: list[Step] = []
        self._knows_moves = True  # of all roles, in every step
        self._traces: set[tuple[str, ...]] = set()  # each is logged once
        self._watcher: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self.invalid: str | None = None
        self._is_closed = False
        self._rng = random.Random(assignment.seed)
        self.outline: Outline | None = None

    async def warm_up(self) -> None:
        """For a referee, which can do this before it starts the clock."""
        for post in self._posts:
            post.handle = self._pool.take(post.spec, self._assignment.rules)
        await asyncio.gather(*(self._pool.warm_up(p.handle, self._assignment) for p in self._posts if p.handle))

    async def start(self, deadline: float) -> None:
        """Returns when the player is ready or time is up. Raises RulesError for bad rules or a bad role."""
        own_deadline = _earlier(deadline)
        if self._backup is not None:
            self._fill(self._backup, own_deadline)
            await self.wait_for_outline(min(own_deadline, time.monotonic() + 1))
        if self.invalid is None and not self._is_closed and not self._request.number:
            self._fill(self._player, own_deadline)
            await self._wait(lambda: self._player.is_ready or self._request.number > 0, deadline)
        if self.invalid is not None:
            raise RulesError(self.invalid)

    async def wait_for_outline(self, deadline: float) -> None:
        await self._wait(lambda: self.outline is not None, deadline)

    async def play(self, history: Sequence[Step], deadline: float, last_chance: float) -> Answer:
        """The best move there is by the deadline, or the first by `last_chance`. The history may only ever grow."""
        self._knows_moves &= all(step.moves for step in history[len(self._history) :])
        self._history += history[len(self._history) :]
        request = self._request = _Request(self._request.number + 1, _earlier(deadline))
        self._changed.set()
        for post in self._posts:
            patience = HANG_SECONDS if post.is_ready else MAX_WARM_UP_SECONDS
            if post.handle is not None and post.due is not None and time.monotonic() > post.due + patience:
                self._dismiss(post, "hangs")
            self._ask(post)

        def is_over() -> bool:
            return self._request is not request

        def has_legal() -> bool:
            return self._backup is None or request.legal is not None

        await self._wait(lambda: is_over() or request.is_final, deadline)
        if request.report is not None and self._knows_moves:
            await self._wait(lambda: is_over() or has_legal(), min(deadline, time.monotonic() + CHECK_SECONDS))
        elif request.report is None:
            await self._wait(lambda: is_over() or has_legal() or request.report is not None, last_chance)
        request.is_final = True
        return self._answer(request)

    async def mover(self, steps: int, deadline: float) -> int | None:
        await self._wait(lambda: len(self._history) == steps and self._request.legal is not None, deadline)
        return self._request.mover if len(self._history) == steps else None

    def _answer(self, request: _Request) -> Answer:
        report, legal = request.report, request.legal
        if report and report.method == PLACEHOLDER and request.failure:
            return Answer(report, request.failure, is_backup=True)
        if not legal or (report and (not request.legal_is_certain or report.move in legal)):
            return Answer(report, "" if report else request.failure)
        failure = f"{excerpt(report.move)} is illegal" if report else request.failure
        method = f"backup move: {failure or 'the player had none'}"
        was_forced = len(legal) == 1 and request.legal_is_certain and not failure  # then there was nothing to choose
        return Answer(MoveReport(self._rng.choice(legal), method=method), failure, is_backup=not was_forced)

    def close(self, history: Sequence[Step] | None = None) -> list[asyncio.Task[Goals | None]]:
        """Ends all waiting. The tasks finish when the workers are free again.

        Given the whole history, the backup's task gives the goals if they can be told.
        """
        self._is_closed = True
        self._changed.set()
        if self._watcher is not None:
            self._watcher.cancel()
        released = []
        for post in self._posts:
            if post.handle is not None:
                leave = Leave(history[post.told :]) if history and post is self._backup else None
                released.append(self._pool.give_back(post.handle, leave))
                post.handle = None
        return released

    async def _wait(self, is_done: Callable[[], bool], deadline: float) -> None:
        while not (is_done() or self._is_closed or self.invalid) and (left := deadline - time.monotonic()) > 0:
            self._changed.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._changed.wait()

    async def _watch_memory(self) -> None:
        """For the whole match, since players also think between requests."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for post in self._posts:
                if post.handle and post.handle.child.memory() > self._assignment.resources.memory + BASE_BYTES:
                    self._dismiss(post, "ran out of memory")
                    self._replace(post)

    def _fill(self, post: _Post, deadline: float) -> None:
        if post.handle is not None and not post.handle.child.alive:
            self._dismiss(post, "died while it warmed up")
        self._watcher = self._watcher or asyncio.create_task(self._watch_memory())
        handle = post.handle = post.handle or self._pool.take(post.spec, self._assignment.rules)
        handle.listener = lambda reply: self._receive(post, reply)
        assignment = replace(self._assignment, seed=self._assignment.seed + self._request.number)
        handle.child.send(Begin(post.spec, assignment, deadline))
        post.is_ready, post.due, post.told = False, deadline, 0

    def _ask(self, post: _Post) -> None:
        if self._is_closed:
            return
        if post.handle is None:
            self._fill(post, time.monotonic())
        assert post.handle is not None
        request = self._request
        post.handle.child.send(post.question(request.number, self._history[post.told :], request.deadline))
        post.due, post.told = post.due or request.deadline, len(self._history)

    def _dismiss(self, post: _Post, why: str) -> None:
        assert post.handle is not None
        log.warning("%s: the %s %s; replacing it", self.label, "worker" if post is self._player else "backup", why)
        if post is self._player and not self._request.is_final:
            self._request.failure = f"its worker {why}"
        post.handle.child.kill()
        self._pool.give_back(post.handle)
        post.handle = None

    def _replace(self, post: _Post) -> None:
        """Only a few times a move, in case the rules themselves are what kills it."""
        if not self._request.is_final and self._request.replacements[post.question] < MAX_REPLACEMENTS:
            self._request.replacements[post.question] += 1
            self._ask(post)
        else:
            post.is_ready = True
            self._request.is_final |= post is self._player
        self._changed.set()

    def _receive(self, post: _Post, reply: WorkerReply | None) -> None:
        request = self._request
        match reply:
            case None:
                self._dismiss(post, "died")
                self._replace(post)
            case Invalid(reason):
                self.invalid = reason
            case Outline():
                self.outline = reply
            case Ready():
                post.is_ready, post.due = True, None if request.is_final else request.deadline
            case Failed(_, number, cause, trace):
                log.warning("%s: the player failed: %s", self.label, excerpt(cause, 400))
                for line in () if trace in self._traces else trace:
                    log.info("%s", printable(line))
                self._traces.add(trace)
                post.is_ready, post.due = True, None
                if post is self._player and number == request.number:
                    request.is_final, request.failure = True, f"the player failed: {excerpt(cause, 400)}"
            case LegalMoves(number, moves, is_certain, doubts, mover):
                post.due = None
                for doubt in doubts:
                    log.warning("%s: %s", self.label, printable(doubt))
                if number == request.number:
                    request.legal, request.legal_is_certain, request.mover = moves, is_certain, mover
            case Proposal(number, report, is_final):
                post.due = None if is_final else post.due
                if number == request.number and not request.is_final:
                    request.report, request.is_final = report, is_final
                    request.failure = "" if is_final else request.failure
        self._changed.set()


def _earlier(deadline: float) -> float:
    """The deadline that a worker gets, which leaves time for its last batch and for the pipe."""
    return deadline - min(0.08, max(0.0, deadline - time.monotonic()) * 0.15)
