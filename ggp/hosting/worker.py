"""The process in which a player runs. It plays one match at a time, and many in its life."""

import contextlib
import dataclasses
import gc
import random
import threading
import time
import traceback
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from ggp.errors import GGPError
from ggp.game import Game
from ggp.gdl import rules as gdl
from ggp.gdl.checks import read_sheet
from ggp.gdl.sheet import Sheet
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import allow_deep_recursion, is_variable, signature
from ggp.gdl.unscramble import scrambled_chance, scrambled_sees, with_sees_restored
from ggp.history import Step
from ggp.hosting.assignment import Assignment
from ggp.hosting.exchange import (
    AskLegal,
    AskMove,
    Begin,
    Failed,
    Idle,
    Invalid,
    Leave,
    LegalMoves,
    Outline,
    Proposal,
    Question,
    Ready,
    Warm,
    WarmUp,
    WorkerReply,
    WorkerRequest,
)
from ggp.hosting.specs import new_player, player_class
from ggp.player import Player, Seat, Turn, take_seat
from ggp.records.entries import Goals, MoveReport
from ggp.state import facts_of
from ggp.system.children import Parent
from ggp.system.text import excerpt
from ggp.tracker import Tracker
from ggp.why.questions import Questions

SCRAMBLED = "the manager seems to have scrambled 'sees'"
MAX_FRAMES = 20
PONDER_CLOCKS = 3  # a silent manager is pondered at for this many play clocks


def _load(assignment: Assignment) -> tuple[Game, tuple[str, ...]]:
    """The game, and the warnings about it. A game that is played again is the same object, and so keeps its memos."""
    sheet, warnings, was_scrambled = _read(assignment.rules, assignment.name, assignment.may_be_scrambled)
    chance = sheet.chance
    if (
        was_scrambled
        and chance is None
        and (chance := scrambled_chance(sheet, parse_term(assignment.role))) is not None
    ):
        warnings += (f"taking the role '{excerpt(sheet.role_name(chance))}', whose goal never varies, for 'random'",)
    return _game(sheet, chance), warnings


@lru_cache(maxsize=2)
def _read(rules: str, name: str, may_be_scrambled: bool) -> tuple[Sheet, tuple[str, ...], bool]:
    sheet = read_sheet(rules, name)
    warnings = tuple(finding.headline() for finding in sheet.findings if not finding.lint)
    if may_be_scrambled and (word := scrambled_sees(sheet)):
        with contextlib.suppress(GGPError):
            restored = read_sheet(with_sees_restored(rules, word), name)
            return restored, (*warnings, f"{SCRAMBLED}; taking '{excerpt(word)}' for it"), True
    return sheet, warnings, False


@lru_cache(maxsize=2)
def _game(sheet: Sheet, chance: int | None) -> Game:
    return Game(dataclasses.replace(sheet, chance=chance))


def _outline(game: Game, role: int, warnings: tuple[str, ...]) -> Outline:
    moves = [rule.head[2] for rule in game.sheet.rules if rule.relation == gdl.LEGAL]
    is_guess = any(SCRAMBLED in warning for warning in warnings)
    shapes = None if any(map(is_variable, moves)) else frozenset(map(signature, moves))
    return Outline(game.roles, role, game.sheet.has_percepts and not is_guess, shapes, warnings)


@lru_cache(maxsize=2)
def _who_is_in_control(sheet: Sheet) -> Questions:
    return Questions(sheet, [gdl.Rule(("is", "?role"), (gdl.Literal((gdl.MOVER, "?role")),))])


def _mover(sheet: Sheet, turn: Turn) -> int | None:
    found = _who_is_in_control(sheet).answers(facts_of(turn.state)) if sheet.is_translated else ()
    return next((number for number, role in enumerate(sheet.roles) if ("is", role) in found), None)


def _describe(error: BaseException) -> tuple[str, tuple[str, ...]]:
    """The error in one line, and its traceback. Our own frames are left out, unless there are no others."""
    frames, ours = traceback.extract_tb(error.__traceback__), Path(__file__).parents[1]
    shown = [frame for frame in frames if ours not in Path(frame.filename).parents] or frames
    [*_, message] = traceback.format_exception_only(error)
    trace = "".join(traceback.format_list(shown[-MAX_FRAMES:])).splitlines()
    return f"{message.strip()} ({shown[-1].filename}, line {shown[-1].lineno})", tuple(trace)


class Worker:
    def __init__(self, parent: Parent[WorkerRequest, WorkerReply]) -> None:
        self._parent = parent
        self._match: tuple[str, Seat, Tracker] | None = None
        self._player: Player | None = None
        self._is_over = threading.Event()
        self._history: list[Step] = []
        self._knows_moves = True  # of all roles, in every step

    def handle(self, request: WorkerRequest) -> None:
        try:
            if isinstance(request, Question):
                self._take(request.steps)
            match request:
                case WarmUp():
                    self._warm_up(request)
                case Begin():
                    self._begin(request)
                case AskMove():
                    self._move(request)
                case AskLegal():
                    self._list_legal(request)
                case Leave():
                    self._leave(request)
        except BaseException as error:  # a player may call sys.exit
            self._player = None  # its state is in doubt, so a new one catches up from the history
            number = request.number if isinstance(request, Question) else None
            self._parent.send(Failed(type(request), number, *_describe(error)))

    def _take(self, steps: Sequence[Step]) -> None:
        self._history += steps
        self._knows_moves &= all(step.moves for step in steps)

    def _warm_up(self, request: WarmUp) -> None:
        assignment = request.assignment
        game = _load(assignment)[0] if assignment else None
        player_class(request.spec)._warm_up(game)
        self._parent.send(Warm())

    def _begin(self, request: Begin) -> None:
        assignment, self._history, self._knows_moves = request.assignment, [], True
        try:
            game, warnings = _load(assignment)
            role = game.sheet.role_number(assignment.role)
        except GGPError as error:
            self._parent.send(Invalid(str(error)))
            return
        self._parent.send(_outline(game, role, warnings))
        seat = Seat(
            game,
            game.roles[role],
            random.Random(f"{assignment.seed} {role}"),
            assignment.play_clock,
            assignment.resources.threads,
            assignment.resources.memory,
            assignment.resources.playouts,
            not game.sheet.has_percepts if assignment.sees_moves is None else assignment.sees_moves,
            deadline=request.deadline,
            _is_wanted=self._parent.is_quiet,
        )
        self._match = request.spec, seat, Tracker(game, role, random.Random(assignment.seed))
        player = self._started_player()
        self._parent.send(Ready())
        self._ponder(player)

    def _started_player(self) -> Player:
        assert self._match is not None
        if self._player is None:
            player = new_player(self._match[0])
            take_seat(player, self._match[1], self._is_over)
            self._player = player
        return self._player

    def _move(self, question: AskMove) -> None:
        if self._match is None or not self._parent.is_quiet():
            return
        _, seat, tracker = self._match
        latest = MoveReport()

        def spelt(move: object) -> str:
            try:
                return seat.game.sheet.text(parse_term(str(move)))
            except GGPError:
                return str(move)

        def propose(report: MoveReport) -> None:
            nonlocal latest
            latest = replace(report, move=spelt(report.move), notes=latest.notes | report.notes)
            self._parent.send(Proposal(question.number, latest, is_final=False))

        player = self._started_player()
        turn = Turn(self._history, tracker, propose, seat, deadline=question.deadline, _is_wanted=self._parent.is_quiet)
        move = spelt(player.play(turn))
        self._parent.send(Proposal(question.number, latest if latest.move == move else MoveReport(move), is_final=True))
        self._ponder(player)

    def _list_legal(self, question: AskLegal) -> None:
        if self._match is not None:
            tracker = self._match[2]
            turn = Turn(self._history, tracker, deadline=question.deadline)
            moves, mover = turn.legal, _mover(tracker.game.sheet, turn)
            self._parent.send(LegalMoves(question.number, moves, self._knows_moves, tuple(tracker.doubts), mover))
            tracker.doubts.clear()

    def _ponder(self, player: Player) -> None:
        until = time.monotonic() + PONDER_CLOCKS * player.seat.play_clock
        player.ponder(lambda: max(0.0, until - time.monotonic()) if self._parent.is_quiet() else 0.0)

    def _goals(self, last_steps: Sequence[Step]) -> Goals | None:
        self._take(last_steps)
        if self._match is None or not self._knows_moves:
            return None
        game, before = self._match[1].game, Turn(self._history[:-1], self._match[2], deadline=time.monotonic() + 1)
        with contextlib.suppress(GGPError):
            if game.is_terminal(state := game.next(before.state, self._history[-1].moves or ())):
                return {role: game.goal(state, role) for role in game.roles}
        return None

    def _leave(self, request: Leave) -> None:
        goals = None if request.last_steps is None else self._goals(request.last_steps)
        player, self._player, self._match = self._player, None, None
        self._is_over.set()
        self._is_over = threading.Event()
        if player is not None:
            player.stop()
        del player
        gc.collect()
        self._parent.send(Idle(goals))


def serve(parent: Parent[WorkerRequest, WorkerReply]) -> None:
    allow_deep_recursion()
    worker = Worker(parent)
    while True:
        worker.handle(parent.receive())
