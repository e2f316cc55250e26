"""A run of matches of one game between the same players, told on the terminal and on the page."""

import contextlib
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent.cli import options
from agent.player import SPEC
from ggp.hosting.pool import Pool
from ggp.match.commentary import Commentary
from ggp.match.entrants import Entrant, MatchSettings, make_entrant
from ggp.match.human import TerminalEntrant
from ggp.match.lineup import HUMAN
from ggp.match.referee import Referee
from ggp.records.files import Recorder
from ggp.text import printable


@dataclass
class Series:
    settings: MatchSettings
    specs: Sequence[str]
    people_have_clock: bool
    as_json: bool

    async def play(self, matches: int, record: Path | None, web_port: int | None) -> None:
        game = self.settings.game
        people = [role for role, spec in zip(game.roles, self.specs, strict=True) if spec == HUMAN]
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
                return TerminalEntrant(
                    settings, role, self.people_have_clock, sys.stderr if self.as_json else sys.stdout
                )

            for number in range(matches):
                settings = replace(self.settings, seed=self.settings.seed + number)
                observers = [recorder.new_match()] if recorder else []
                observers += [site.new_match(game)] if site else []
                observers += [] if self.as_json else [Commentary(game, options.say, people).observe]
                entrants = [entrant(settings, role) for role in range(len(self.specs))]
                results.append(await Referee(settings, entrants, self.specs, observers).run())
                if self.as_json:
                    options.emit(results[-1])
            if matches > 1 and not self.as_json:
                means = (f"{role} {statistics.fmean(r.goals[role] for r in results):.2f}" for role in game.roles)
                options.say(printable(f"Mean goals over {matches} matches: {', '.join(means)}"))
            if site is not None:
                await site.linger()
