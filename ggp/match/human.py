"""People at the terminal."""

import functools
import textwrap
from collections.abc import Sequence

from ggp.game import Game
from ggp.history import Step
from ggp.match.commentary import Commentary
from ggp.match.entrants import Entrant, MatchSettings
from ggp.match.terminal import Terminal
from ggp.match.typed_moves import MoveWords, attempted_move, meant_moves, similar_moves
from ggp.records.entries import EndEntry, Entry, MoveReport, StepEntry
from ggp.records.replayer import Replayer
from ggp.state import facts_of
from ggp.system.text import counted, excerpt
from ggp.why.explaining import why_illegal

MAX_LISTED = 30


def _show_board(terminal: Terminal, game: Game, replayer: Replayer) -> None:
    assert replayer.state is not None
    *board, others = game.picture(replayer.state)
    for line in ["", *board, *textwrap.wrap(others, 100)]:
        terminal.say(line)


class Onlookers:
    """Tells a match to the people at one terminal. Each learns only what their role may know, until it ends."""

    def __init__(self, settings: MatchSettings, people: Sequence[str], terminal: Terminal) -> None:
        self._terminal, self._settings, game = terminal, settings, settings.game
        self._replayer = Replayer(game)
        self._kept: list[str] = []
        if settings.shows_moves or len(people) == 1:
            self._commentaries = [Commentary(game, terminal.say, people)]
        else:
            own = (Commentary(game, functools.partial(terminal.tell, role), [role]) for role in people)
            self._commentaries = [*own, Commentary(game, self._kept.append, people, shows_all=True)]

    def observe(self, entry: Entry) -> None:
        if isinstance(entry, EndEntry) or len(self._commentaries) == 1:
            self._terminal.make_public()
        if self._settings.shows_moves and isinstance(entry, StepEntry):
            self._replayer.advance(entry.moves)
        if self._settings.shows_moves and isinstance(entry, EndEntry):
            _show_board(self._terminal, self._settings.game, self._replayer)
        for commentary in self._commentaries:
            commentary.observe(entry)
        if isinstance(entry, EndEntry):
            for line in self._kept:
                self._terminal.say(line)


class TerminalEntrant(Entrant):
    def __init__(
        self, settings: MatchSettings, role: int, has_clock: bool, terminal: Terminal, people: Sequence[str]
    ) -> None:
        self.has_clock = has_clock
        self._game, self._role, self._terminal = settings.game, settings.game.roles[role], terminal
        self._shows_moves, self._people = settings.shows_moves, people
        self._replayer = Replayer(settings.game)
        self._words = MoveWords.of(settings.game.sheet)
        self._say = terminal.say

    def _follow(self, history: Sequence[Step]) -> None:
        for step in history[self._replayer.steps :] if self._shows_moves else ():
            self._replayer.advance(dict(zip(self._game.roles, step.moves or (), strict=True)))

    def _must_hide(self) -> bool:
        """Whether another person here may not see this move: it is secret, or they have yet to choose their own."""
        state = self._replayer.state
        if not self._shows_moves or state is None:
            return len(self._people) > 1
        return self._terminal.can_hide and sum(len(self._game.legal(state, role)) > 1 for role in self._people) > 1

    def _list(self, moves: Sequence[str]) -> None:
        listed = "  ".join(
            f"#{number}\xa0{move.replace(' ', chr(0xA0))}" for number, move in enumerate(moves[:MAX_LISTED], 1)
        )
        for line in textwrap.wrap(listed, 100, break_on_hyphens=False):
            self._say("  " + line.replace("\xa0", " "))
        if len(moves) > MAX_LISTED:
            self._say(f"  ... {counted(len(moves), 'move')} in all. Type some words of one to narrow them down.")

    async def play(self, history: Sequence[Step], legal: Sequence[str], deadline: float) -> MoveReport:
        if len(legal) == 1:
            return MoveReport(legal[0])
        self._follow(history)
        async with self._terminal.turn(self._role, self._must_hide()):
            if self._shows_moves:
                _show_board(self._terminal, self._game, self._replayer)
            return MoveReport(await self._choose(legal))

    async def _choose(self, legal: Sequence[str]) -> str:
        listed = legal
        self._list(listed)
        while True:
            typed = await self._terminal.ask(f"Your move as {self._role} (its words, or #number): ")
            number = typed[1:].strip()
            if typed.startswith("#") and number.isdecimal():
                if len(number) < 9 and 1 <= int(number) <= len(listed):
                    return listed[int(number) - 1]
                self._say(f"The list has only {counted(len(listed), 'move')}. An empty line lists them all.")
                continue
            meant = meant_moves(typed, legal, self._words)
            if len(meant) == 1:
                return meant[0]
            if not (found := meant or similar_moves(typed, legal)):
                self._say(f"No legal move matches '{excerpt(typed)}', so it is not legal. An empty line lists them.")
                self._say_why(typed, legal)
                continue
            if typed:
                fault = "fits several moves" if meant else "is not legal as it stands, but is part of"
                self._say(f"'{excerpt(typed)}' {fault}:")
            self._list(listed := found)

    def _say_why(self, typed: str, legal: Sequence[str]) -> None:
        """Only where the person may know the state."""
        move, state = attempted_move(typed, legal, self._words), self._replayer.state
        if self._shows_moves and move is not None and state is not None:
            role = self._game.roles.index(self._role)
            if cause := why_illegal(self._game.sheet, facts_of(state), role, move):
                self._say(f"For {excerpt(self._game.sheet.text(move))}, {cause}.")

    async def stop(self, history: Sequence[Step], is_finished: bool) -> None:
        self._terminal.make_public()
