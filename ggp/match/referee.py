"""Runs a match: asks all roles at once, keeps the clocks, and replaces a move that is late or illegal."""

import asyncio
import contextlib
import logging
import random
import time
from collections.abc import Callable, Sequence
from typing import Any

from ggp.errors import GGPError, MoveError, ProtocolError, RulesError
from ggp.gdl.rules import LEGAL
from ggp.gdl.syntax.kif import parse_term
from ggp.hosting.host import Thought
from ggp.match import records
from ggp.match.entrants import Entrant, MatchSettings, NoMoveError
from ggp.match.records import Entry
from ggp.player import Step
from ggp.reasoner.game import State, reasoner_of
from ggp.text import excerpt, printable

log = logging.getLogger("ggp")
MAX_STEPS = 100_000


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
        self._faults: list[dict[str, Any]] = []

    async def run(self) -> dict[str, Any]:
        """The result: goals, steps and faults."""
        settings, game = self._settings, self._game
        is_finished = False
        try:
            await asyncio.gather(*(entrant.prepare() for entrant in self._entrants))
            players = dict(zip(game.roles, self._specs, strict=True))
            source = reasoner_of(game).sheet.source
            clocks = settings.start_clock, settings.play_clock
            self._observe(
                records.start_entry(game.name, source.text, players, settings.seed, *clocks, settings.shows_moves)
            )
            await asyncio.gather(*map(self._start, range(len(game.roles))))
            state = game.initial_state
            while not game.is_terminal(state):
                state = await self._step(state)
            goals = {role: game.goal(state, role) for role in game.roles}
            self._observe(records.end_entry(goals))
            is_finished = True
        finally:
            await asyncio.gather(
                *(e.stop(h, is_finished) for e, h in zip(self._entrants, self._histories, strict=True))
            )
        return {"goals": goals, "steps": len(self._histories[0]), "faults": self._faults}

    def _observe(self, entry: Entry) -> None:
        for observer in self._observers:
            observer(entry)

    async def _start(self, role: int) -> None:
        clock = self._settings.start_clock
        try:
            await asyncio.wait_for(self._entrants[role].start(time.monotonic() + clock), clock)
        except (TimeoutError, GGPError) as error:
            reason = str(error) or "it was not ready in time"
            log.warning("%s did not start well: %s", printable(self._game.roles[role]), printable(reason))

    async def _step(self, state: State) -> State:
        game, number = self._game, len(self._histories[0]) + 1
        if number > MAX_STEPS:
            raise RulesError(f"{game.name} has not ended after {MAX_STEPS} steps")
        legal = [game.legal(state, role) for role in game.roles]
        for role, moves in zip(game.roles, legal, strict=True):
            if not moves:
                sheet = reasoner_of(game).sheet
                place = sheet.place(LEGAL, parse_term(role))
                raise sheet.source.error(place, f"{role} has no legal move in step {number}; see `ggp check`")
        answers = await asyncio.gather(*(self._ask(role, moves) for role, moves in enumerate(legal)))
        faults = [
            {"step": number, "role": role, **fault}
            for role, (_, _, fault) in zip(game.roles, answers, strict=True)
            if fault
        ]
        self._faults += faults
        joint = tuple(move for move, _, _ in answers)
        percepts = {role: game.sees(state, joint, role) for role in game.roles}
        for role, history, (move, thought, _) in zip(game.roles, self._histories, answers, strict=True):
            shown = self._settings.shows_moves
            history.append(Step(move, joint if shown else None, None if shown else percepts[role], thought.get("move")))
        thoughts = {role: answer[1] for role, answer in zip(game.roles, answers, strict=True) if len(answer[1]) > 1}
        self._observe(records.step_entry(dict(zip(game.roles, joint, strict=True)), percepts, faults, thoughts))
        await asyncio.sleep(0)
        return game.next(state, joint)

    async def _ask(self, role: int, legal: tuple[str, ...]) -> tuple[str, Thought, dict[str, str] | None]:
        """The move that counts, what the entrant said, and its fault."""
        entrant, clock = self._entrants[role], self._settings.play_clock
        asking = entrant.play(tuple(self._histories[role]), legal, time.monotonic() + clock)
        move = ""
        try:
            thought = await asyncio.wait_for(asking, clock if entrant.has_clock else None)
        except TimeoutError:
            kind, detail = "late", f"no move within {clock:g} s"
        except (NoMoveError, ProtocolError) as error:
            kind, detail = "error", str(error)
        else:
            with contextlib.suppress(MoveError):
                move = reasoner_of(self._game).text(parse_term(thought["move"]))
            if move in legal:
                return move, thought, None
            kind, detail = "illegal", f"'{excerpt(thought['move'])}' is not a legal move"
        substitute = self._rng.choice(legal)
        return substitute, {"move": move} if move else {}, {"kind": kind, "detail": detail, "substitute": substitute}
