"""The process in which a player runs. It plays one match at a time, and many in its life."""

import contextlib
import gc
import logging
import queue
import random
import time
import traceback
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ggp.children import Parent
from ggp.errors import GGPError
from ggp.gdl import rules as gdl
from ggp.gdl.sheet import read_sheet
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import allow_deep_recursion, is_variable, signature
from ggp.hosting.assignment import Assignment, Outline, player_class
from ggp.hosting.unscramble import scrambled_sees, with_sees_restored
from ggp.player import Player, Seat, Step, Turn
from ggp.reasoner.game import Game, Reasoner, reasoner_of
from ggp.reasoner.tracker import Tracker
from ggp.text import excerpt

SCRAMBLED = "the manager seems to have scrambled 'sees'"
PONDER_CLOCKS = 3  # a silent manager is pondered at for this many play clocks


@lru_cache(maxsize=2)
def _load(rules: str, name: str, may_be_scrambled: bool) -> tuple[Game, tuple[str, ...]]:
    sheet = read_sheet(rules, name)
    warnings = [finding.headline() for finding in sheet.findings if not finding.lint]
    if may_be_scrambled and (word := scrambled_sees(sheet)):
        with contextlib.suppress(GGPError):
            sheet = read_sheet(with_sees_restored(rules, word), name)
            warnings.append(f"{SCRAMBLED}; taking '{excerpt(word)}' for it")
    return Game(Reasoner(sheet)), tuple(warnings)


def _outline(game: Game, role: int, warnings: tuple[str, ...]) -> Outline:
    reasoner = reasoner_of(game)
    moves = [rule.head[2] for rule in reasoner.sheet.rules if rule.relation == gdl.LEGAL]
    is_guess = any(SCRAMBLED in warning for warning in warnings)
    shapes = None if any(map(is_variable, moves)) else frozenset(map(signature, moves))
    return Outline(game.roles, role, reasoner.has_percepts and not is_guess, shapes, warnings)


class _Forwarder(logging.Handler):
    def __init__(self, parent: Parent) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        self._parent.send(("log", record.levelno, record.getMessage()))


class Worker:
    """Each message from the host names one of the `on_` methods, and ends any thinking under way."""

    def __init__(self) -> None:
        self._inbox: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self._parent = Parent(self._inbox.put)
        self._match: tuple[type[Player], Seat, Tracker] | None = None
        self._player: Player | None = None
        log = logging.getLogger("ggp")
        log.addHandler(_Forwarder(self._parent))
        log.setLevel(logging.INFO)
        log.propagate = False

    def run(self) -> None:
        while True:
            kind, *arguments = self._inbox.get()
            try:
                getattr(self, f"on_{kind}")(*arguments)
            except Exception as error:
                self._player = None  # its state is in doubt, so a new one catches up from the history
                place = traceback.extract_tb(error.__traceback__)[-1]
                cause = f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
                self._parent.send(("failed", kind, arguments[0] if kind == "turn" else None, cause))

    def on_warm(self, spec: str, assignment: Assignment | None) -> None:
        game = _load(assignment.rules, assignment.name, assignment.may_be_scrambled)[0] if assignment else None
        player_class(spec)._warm_up(game)
        self._parent.send(("warm",))

    def on_start(self, spec: str, assignment: Assignment, deadline: float) -> None:
        try:
            game, warnings = _load(assignment.rules, assignment.name, assignment.may_be_scrambled)
            reasoner = reasoner_of(game)
            role = reasoner.role_number(assignment.role)
        except GGPError as error:
            self._parent.send(("invalid", str(error)))
            return
        self._parent.send(("loaded", _outline(game, role, warnings)))
        seat = Seat(
            game,
            game.roles[role],
            random.Random(f"{assignment.seed} {role}"),
            assignment.play_clock,
            assignment.resources.threads,
            assignment.resources.memory,
            assignment.resources.playouts,
            not reasoner.has_percepts if assignment.sees_moves is None else assignment.sees_moves,
            deadline=deadline,
            _is_wanted=self._inbox.empty,
        )
        self._match = player_class(spec), seat, Tracker(reasoner, role, random.Random(assignment.seed))
        player = self._started_player()
        self._parent.send(("ready",))
        self._ponder(player)

    def _started_player(self) -> Player:
        assert self._match is not None
        if self._player is None:
            player = self._match[0]()
            player.seat = self._match[1]
            player.start()
            self._player = player
        return self._player

    def on_turn(self, number: int, history: Sequence[Step], deadline: float) -> None:
        if self._match is None or not self._inbox.empty():
            return
        _, seat, tracker = self._match
        latest: dict[str, Any] = {}

        def spelt(move: object) -> str:
            try:
                return reasoner_of(seat.game).text(parse_term(str(move)))
            except GGPError:
                return str(move)

        def report(thought: dict[str, Any]) -> None:
            latest.update(thought, move=spelt(thought["move"]))
            self._parent.send(("proposal", number, latest))

        player = self._started_player()
        move = spelt(player.play(Turn(history, tracker, report, deadline=deadline, _is_wanted=self._inbox.empty)))
        self._parent.send(("move", number, latest if latest.get("move") == move else {"move": move}))
        self._ponder(player)

    def on_judge(self, number: int, history: Sequence[Step], deadline: float) -> None:
        """As the backup: lists the moves that are most likely to be legal, and says if they surely are."""
        if self._match is not None:
            tracker = self._match[2]
            moves = Turn(history, tracker, deadline=deadline).legal
            self._parent.send(("legal", number, moves, all(step.moves for step in history)))

    def _ponder(self, player: Player) -> None:
        until = time.monotonic() + PONDER_CLOCKS * player.seat.play_clock
        player.ponder(lambda: max(0.0, until - time.monotonic()) if self._inbox.empty() else 0.0)

    def on_stop(self) -> None:
        player, self._player, self._match = self._player, None, None
        if player is not None:
            player.stop()
        del player
        gc.collect()
        self._parent.send(("idle",))


if __name__ == "__main__":
    allow_deep_recursion()
    Worker().run()
