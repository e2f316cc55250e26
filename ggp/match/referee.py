"""Runs a match: asks all roles at once, keeps the clocks, and replaces a move that is late or illegal."""

import asyncio
import contextlib
import logging
import random
import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ggp.errors import GGPError, MoveError, ProtocolError, RulesError
from ggp.gdl.rules import LEGAL
from ggp.gdl.syntax.kif import parse_term
from ggp.history import Step
from ggp.match.entrants import Entrant, MatchSettings, NoMoveError
from ggp.reasoner.engine import MAX_MATCH_STEPS
from ggp.records.entries import EndEntry, Entry, Fault, Goals, MatchResult, MoveReport, StartEntry, StepEntry
from ggp.state import State
from ggp.system.text import excerpt, printable

log = logging.getLogger("ggp")


class Referee:
    """The observers get each entry of the match's record as it happens."""

    def __init__(
        self,
        settings: MatchSettings,
        entrants: Sequence[Entrant],
        specs: Sequence[str],
        observers: Sequence[Callable[[Entry], None]],
    ) -> None:
        self._settings, self._game, self._entrants, self._specs = settings, settings.game, entrants, specs
        self._observers = observers
        self._histories: list[list[Step]] = [[] for _ in entrants]
        self._rng = random.Random(f"substitute {settings.seed}")
        self._faults: list[Fault] = []

    async def run(self, earlier: Sequence[StepEntry] | None = None) -> MatchResult:
        """With `earlier`, it goes on with a match whose start and those steps the observers already have."""
        settings, game = self._settings, self._game
        has_started = is_finished = False
        try:
            await asyncio.gather(*(entrant.prepare() for entrant in self._entrants))
            players = dict(zip(game.roles, self._specs, strict=True))
            source = game.sheet.source
            clocks = settings.start_clock, settings.play_clock
            start = StartEntry(game.name, players, settings.shows_moves, source.text, settings.seed, *clocks)
            if earlier is None:
                self._observe(replace(start, playouts=settings.resources.playouts))
            has_started = True
            await asyncio.gather(*map(self._start, range(len(game.roles))))
            state = game.initial_state
            for entry in earlier or ():
                self._tell(entry, entry.moves)
                state = game.next(state, [entry.moves[role] for role in game.roles])
            while not game.is_terminal(state):
                state = await self._step(state)
            goals: Goals = {role: game.goal(state, role) for role in game.roles}
            self._observe(EndEntry(goals, "finished"))
            is_finished = True
        except RulesError as error:
            if has_started:
                self._observe(EndEntry(None, str(error)))
            raise
        finally:
            await asyncio.gather(
                *(e.stop(h, is_finished) for e, h in zip(self._entrants, self._histories, strict=True))
            )
        return MatchResult(goals, len(self._histories[0]), self._faults)

    def _observe(self, entry: Entry) -> None:
        for observer in self._observers:
            observer(entry)

    async def _start(self, role: int) -> None:
        clock = self._entrants[role].clock(self._settings.start_clock)
        try:
            await asyncio.wait_for(self._entrants[role].start(time.monotonic() + clock), clock)
        except (TimeoutError, GGPError) as error:
            reason = str(error) or "it was not ready in time"
            log.warning("%s did not start well: %s", printable(self._game.roles[role]), printable(reason))

    async def _step(self, state: State) -> State:
        game, number = self._game, len(self._histories[0]) + 1
        if number > MAX_MATCH_STEPS:
            raise RulesError(f"{game.name} has not ended after {MAX_MATCH_STEPS} steps")
        legal = [game.legal(state, role) for role in game.roles]
        for role, moves in zip(game.roles, legal, strict=True):
            if not moves:
                sheet = game.sheet
                place = sheet.place(LEGAL, parse_term(role))
                raise sheet.source.error(place, f"{role} has no legal move in step {number}; see `ggp check`")
        answers = await asyncio.gather(*(self._ask(number, role, moves) for role, moves in enumerate(legal)))
        reports = dict(zip(game.roles, (report for report, _ in answers), strict=True))
        joint = tuple(fault.substitute if fault else report.move for report, fault in answers)
        entry = StepEntry(
            dict(zip(game.roles, joint, strict=True)),
            {role: game.sees(state, joint, role) for role in game.roles},
            [fault for _, fault in answers if fault],
            {role: report for role, report in reports.items() if report.says_more()},
        )
        self._tell(entry, {role: report.move for role, report in reports.items()})
        self._observe(entry)
        await asyncio.sleep(0)
        return game.next(state, joint)

    def _tell(self, entry: StepEntry, sent: dict[str, str]) -> None:
        self._faults += entry.faults
        roles, shows_moves = self._game.roles, self._settings.shows_moves
        for role, history in zip(roles, self._histories, strict=True):
            view = entry.view([role], shows_moves)
            all_moves = tuple(view.moves[mover] for mover in roles) if shows_moves else None
            history.append(Step(view.moves[role], all_moves, view.percepts.get(role), sent[role] or None))

    async def _ask(self, step: int, role: int, legal: tuple[str, ...]) -> tuple[MoveReport, Fault | None]:
        """What the entrant said, and its fault if that does not count."""
        entrant = self._entrants[role]
        clock = entrant.clock(self._settings.play_clock)
        asking = entrant.play(self._histories[role], legal, time.monotonic() + clock)
        move = ""
        try:
            report = await asyncio.wait_for(asking, clock if entrant.has_clock else None)
        except TimeoutError:
            kind, detail = "late", f"no move within {clock:g} s"
        except (NoMoveError, ProtocolError) as error:
            kind, detail = "error", str(error)
        else:
            with contextlib.suppress(MoveError):
                move = self._game.sheet.text(parse_term(report.move))
            if move in legal:
                return replace(report, move=move), None
            kind, detail = "illegal", f"'{excerpt(report.move)}' is not a legal move"
        return MoveReport(move), Fault(step, self._game.roles[role], kind, detail, self._rng.choice(legal))
