"""A run of matches of one game between the same players, told on the terminal and on the page."""

import asyncio
import contextlib
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click

from agent.cli import options
from agent.cli.running import drop_output, show_error
from agent.player import SPEC
from ggp.errors import RulesError
from ggp.hosting.pool import Pool
from ggp.match.commentary import Commentary
from ggp.match.entrants import Entrant, MatchSettings, make_entrant
from ggp.match.human import Onlookers, TerminalEntrant
from ggp.match.lineup import HUMAN
from ggp.match.referee import Referee
from ggp.match.terminal import Terminal
from ggp.records.files import Recorder
from ggp.system.text import printable


@dataclass
class Series:
    settings: MatchSettings
    specs: Sequence[str]
    people_have_clock: bool
    as_json: bool
    record: Path | None
    failures: int = 0  # matches that an error in the rules stopped

    def _say(self, line: str) -> None:
        try:
            options.say(line)
        except BrokenPipeError:
            if self.record is None:
                raise
            drop_output()  # the matches go on for their record

    def _terminal_for(self, people: Sequence[str]) -> Terminal:
        terminal = Terminal(sys.stderr if self.as_json else sys.stdout)  # JSON has the standard output to itself
        if len(people) > 1 and not (self.settings.shows_moves or terminal.can_hide):
            raise click.UsageError(
                "this game hides moves, so several people need a terminal that can be wiped between their turns; "
                "or pass --web, which gives each a page of their own"
            )
        return terminal

    async def play(self, matches: int, web_port: int | None) -> None:
        game = self.settings.game
        people = [role for role, spec in zip(game.roles, self.specs, strict=True) if spec == HUMAN]
        terminal = self._terminal_for(people) if people and web_port is None else None
        results = []
        async with contextlib.AsyncExitStack() as stack:
            pool = stack.enter_context(contextlib.closing(Pool()))
            recorder = Recorder(self.record, is_private=game.sheet.is_gdl2) if self.record else None
            if recorder:
                stack.callback(recorder.close)
            room = None
            if web_port is not None:
                from agent.api.coaching import serve  # the page's modules are slow to import
                from ggp.web.coach import Coach
                from ggp.web.room import Room
                from ggp.web.server import serving_room

                room = Room(people, stack.enter_context(contextlib.closing(Coach(serve))))
                await stack.enter_async_context(serving_room(room, web_port))

            def entrant(settings: MatchSettings, role: int) -> Entrant:
                if self.specs[role] != HUMAN:
                    return make_entrant(self.specs[role], settings, role, pool, SPEC)
                if room is not None:
                    return room.entrant(game.roles[role], self.people_have_clock)
                assert terminal is not None
                return TerminalEntrant(settings, role, self.people_have_clock, terminal, people)

            for number in range(matches):
                if number and terminal is not None and len(people) > 1 and terminal.can_hide:
                    await terminal.ask("Press Enter for the next match. ")  # its first screen would cover the result
                if number and room is not None and people and self.people_have_clock:
                    await room.wait_for_next()  # else their clock would run while they read the result
                settings = replace(self.settings, seed=self.settings.seed + number)
                observers = [recorder.new_match()] if recorder else []
                observers += [room.new_match(game)] if room else []
                if terminal is not None:
                    observers.append(Onlookers(settings, people, terminal).observe)
                elif not self.as_json:
                    observers.append(Commentary(game, self._say, people).observe)
                entrants = [entrant(settings, role) for role in range(len(self.specs))]
                try:
                    results.append(await Referee(settings, entrants, self.specs, observers).run())
                except RulesError as error:
                    self.failures += 1
                    show_error(error)
                    continue
                if self.as_json:
                    self._say(options.json_line(results[-1]))
            if matches > 1 and results and not self.as_json:
                means = (f"{role} {statistics.fmean(r.goals[role] for r in results):.2f}" for role in game.roles)
                self._say(printable(f"Mean goals over {len(results)} matches: {', '.join(means)}"))
            if room is not None:
                options.log.info("the page stays up until Ctrl-C")
                await asyncio.Event().wait()
