"""A run of matches of one game between the same players, told on the terminal and on the page."""

import contextlib
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click

from agent.cli import options
from agent.player import SPEC
from ggp.hosting.pool import Pool
from ggp.match.commentary import Commentary
from ggp.match.entrants import Entrant, MatchSettings, make_entrant
from ggp.match.human import Onlookers, TerminalEntrant
from ggp.match.lineup import HUMAN
from ggp.match.referee import Referee
from ggp.match.terminal import Terminal
from ggp.records.files import Recorder
from ggp.text import printable


@dataclass
class Series:
    settings: MatchSettings
    specs: Sequence[str]
    people_have_clock: bool
    as_json: bool

    def _terminal_for(self, people: Sequence[str]) -> Terminal:
        terminal = Terminal(sys.stderr if self.as_json else sys.stdout)  # JSON has the standard output to itself
        if len(people) > 1 and not (self.settings.shows_moves or terminal.can_hide):
            raise click.UsageError(
                "this game hides moves, so several people need a terminal that can be wiped between their turns; "
                "or pass --web, which gives each a page of their own"
            )
        return terminal

    async def play(self, matches: int, record: Path | None, web_port: int | None) -> None:
        game = self.settings.game
        people = [role for role, spec in zip(game.roles, self.specs, strict=True) if spec == HUMAN]
        terminal = self._terminal_for(people) if people and web_port is None else None
        results = []
        async with contextlib.AsyncExitStack() as stack:
            pool = stack.enter_context(contextlib.closing(Pool()))
            recorder = stack.enter_context(contextlib.closing(Recorder(record))) if record else None
            site = None
            if web_port is not None:
                from ggp.web.site import open_site  # aiohttp is slow to import

                site = await stack.enter_async_context(open_site(web_port, people))

            def entrant(settings: MatchSettings, role: int) -> Entrant:
                if self.specs[role] != HUMAN:
                    return make_entrant(self.specs[role], settings, role, pool, SPEC)
                if site is not None:
                    return site.entrant(game.roles[role], self.people_have_clock)
                assert terminal is not None
                return TerminalEntrant(settings, role, self.people_have_clock, terminal, people)

            for number in range(matches):
                if number and terminal is not None and len(people) > 1 and terminal.can_hide:
                    await terminal.ask("Press Enter for the next match. ")  # its first screen would cover the result
                settings = replace(self.settings, seed=self.settings.seed + number)
                observers = [recorder.new_match()] if recorder else []
                observers += [site.new_match(game)] if site else []
                if terminal is not None:
                    observers.append(Onlookers(settings, people, terminal).observe)
                elif not self.as_json:
                    observers.append(Commentary(game, options.say, people).observe)
                entrants = [entrant(settings, role) for role in range(len(self.specs))]
                results.append(await Referee(settings, entrants, self.specs, observers).run())
                if self.as_json:
                    options.emit(results[-1])
            if matches > 1 and not self.as_json:
                means = (f"{role} {statistics.fmean(r.goals[role] for r in results):.2f}" for role in game.roles)
                options.say(printable(f"Mean goals over {matches} matches: {', '.join(means)}"))
            if site is not None:
                await site.linger()
