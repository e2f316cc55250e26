"""A run of matches of one game between the same players, as `ggp match` plays it."""

import contextlib
import statistics
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ggp.errors import MoveError, UsageError
from ggp.hosting.assignment import available_cores
from ggp.hosting.pool import Pool
from ggp.match.commentary import Commentary
from ggp.match.entrants import Entrant, MatchSettings, check_spec, is_url, make_entrant
from ggp.match.human import TerminalEntrant
from ggp.match.records import Recorder
from ggp.match.referee import Referee
from ggp.reasoner.game import Game, reasoner_of
from ggp.text import excerpt, printable

HUMAN = "human"


def _split_assignment(game: Game, text: str) -> tuple[str, str, str]:
    """A role's own name may hold an equals sign."""
    for role in sorted(game.roles, key=len, reverse=True):
        if text[: len(role) + 1].casefold() == role.casefold() + "=":
            return role, "=", text[len(role) + 1 :]
    return text.partition("=")


def assign_players(game: Game, assignments: Iterable[str]) -> list[str]:
    """A spec for each role, from texts of the form ROLE=SPEC."""
    reasoner = reasoner_of(game)
    given: dict[int, str] = {}
    for text in assignments:
        role, equals, spec = _split_assignment(game, text)
        if not equals:
            raise UsageError(f"expected ROLE=SPEC, such as {printable(game.roles[-1])}=random, not '{excerpt(text)}'")
        try:
            number = reasoner.role_number(role)
        except MoveError as error:
            raise UsageError(str(error)) from None
        if number in given:
            raise UsageError(f"the role {excerpt(role)} is given twice")
        if spec != HUMAN:
            check_spec(spec)
        given[number] = spec
    return [given.get(role, "random" if role == reasoner.chance else "auto") for role in range(len(game.roles))]


def thinkers(specs: Iterable[str]) -> int:
    """How many of the players need a core of this machine."""
    return sum(spec not in ("random", HUMAN) and not is_url(spec) for spec in specs)


def threads_for(specs: Iterable[str]) -> int:
    return max(1, available_cores() // max(1, thinkers(specs)))


@dataclass
class Series:
    settings: MatchSettings
    specs: Sequence[str]
    agent: str
    people_have_clock: bool = False

    async def play(
        self, matches: int, record: Path | None, web_port: int | None, on_result: Callable[[Any], None] | None
    ) -> None:
        """Without `on_result`, tells the matches on standard output."""
        people = [role for role, spec in enumerate(self.specs) if spec == HUMAN]
        results = []
        async with contextlib.AsyncExitStack() as stack:
            pool = stack.enter_context(contextlib.closing(Pool()))
            recorder = stack.enter_context(contextlib.closing(Recorder(record))) if record else None
            site = None
            if web_port is not None:
                from ggp.web.site import open_site

                site = await stack.enter_async_context(
                    open_site(web_port, [self.settings.game.roles[p] for p in people])
                )

            def entrant(settings: MatchSettings, role: int) -> Entrant:
                if role not in people:
                    return make_entrant(self.specs[role], settings, role, pool, self.agent)
                if site is not None:
                    return site.entrant(settings.game.roles[role], self.people_have_clock)
                return TerminalEntrant(settings, role, self.people_have_clock, sys.stderr if on_result else sys.stdout)

            for number in range(matches):
                settings = replace(self.settings, seed=self.settings.seed + number)
                observers = [recorder.new_match()] if recorder else []
                observers += [site.new_match(settings.game)] if site else []
                observers += [] if on_result else [Commentary(settings.game, people).observe]
                entrants = [entrant(settings, role) for role in range(len(self.specs))]
                results.append(await Referee(settings, entrants, self.specs, observers).run())
                if on_result:
                    on_result(results[-1])
            if matches > 1 and not on_result:
                means = (
                    f"{role} {statistics.fmean(r['goals'][role] for r in results):.2f}" for role in settings.game.roles
                )
                print(printable(f"Mean goals over {matches} matches: {', '.join(means)}"), flush=True)
            if site is not None:
                await site.linger()
