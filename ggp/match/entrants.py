"""Whoever fills a role for the referee: a player in a worker, a remote one, or plain chance."""

import asyncio
import contextlib
import functools
import logging
import math
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ggp.errors import GGPError, ProtocolError, UsageError
from ggp.game import Game
from ggp.gdl.sheet import Sheet
from ggp.history import Step
from ggp.hosting.assignment import Assignment, Resources
from ggp.hosting.host import Host
from ggp.hosting.pool import Pool
from ggp.hosting.specs import check_player, named_class
from ggp.player import chance_source, player_seed
from ggp.protocol import messages
from ggp.protocol.messages import Dialect
from ggp.records.entries import MoveReport
from ggp.system.text import excerpt

log = logging.getLogger("ggp")
FAREWELL_SECONDS = 1.0
GDL1_HINT = "if it knows no GDL-II, as ggp-base's players do not, pass --dialect gdl1, which shows it all moves"


@dataclass(frozen=True)
class MatchSettings:
    """The conditions of one match."""

    game: Game
    seed: int
    start_clock: float = 10.0
    play_clock: float = 2.0
    resources: Resources = field(default_factory=Resources)
    dialect: Dialect | None = None  # None: by the rules

    @property
    def shows_moves(self) -> bool:
        return not self.game.sheet.is_gdl2 if self.dialect is None else self.dialect == Dialect.GDL1


class NoMoveError(GGPError):
    """An entrant knows that it will not answer."""


class Entrant(ABC):
    has_clock = True

    def clock(self, seconds: float) -> float:
        """What a clock of the match comes to for this entrant."""
        return seconds

    async def prepare(self) -> None:  # noqa: B027
        """Before any clock runs."""

    async def start(self, deadline: float) -> None:  # noqa: B027
        pass

    @abstractmethod
    async def play(self, history: Sequence[Step], legal: Sequence[str], deadline: float) -> MoveReport:
        """`legal` is for chance and for people. A program must work it out from the history."""

    async def stop(self, history: Sequence[Step], is_finished: bool) -> None:  # noqa: B027
        pass


class RandomEntrant(Entrant):
    def __init__(self, settings: MatchSettings, role: int) -> None:
        self._rng = chance_source(settings.seed, role)

    async def play(self, history: Sequence[Step], legal: Sequence[str], deadline: float) -> MoveReport:
        return MoveReport(self._rng.choice(legal))


class HostedEntrant(Entrant):
    def __init__(self, settings: MatchSettings, role: int, spec: str, pool: Pool, *, backup: bool) -> None:
        game, sheet = settings.game, settings.game.sheet
        seed = player_seed(settings.seed, role)
        assignment = Assignment(
            sheet.source.text,
            sheet.source.name,
            game.roles[role],
            seed,
            settings.play_clock,
            settings.resources,
            settings.shows_moves,
        )
        self._host = Host(pool, spec, assignment, backup=backup, label=excerpt(game.roles[role]))

    async def prepare(self) -> None:
        await self._host.warm_up()

    async def start(self, deadline: float) -> None:
        await self._host.start(_with_margin(deadline))

    async def play(self, history: Sequence[Step], legal: Sequence[str], deadline: float) -> MoveReport:
        answer = await self._host.play(history, _with_margin(deadline), deadline)
        if answer.report is None or answer.is_backup:
            raise NoMoveError(answer.failure) if answer.failure else TimeoutError
        return answer.report

    async def stop(self, history: Sequence[Step], is_finished: bool) -> None:
        released = self._host.close()
        if is_finished:
            await asyncio.gather(*released)


def _with_margin(deadline: float) -> float:
    return deadline - min(0.05, (deadline - time.monotonic()) * 0.15)


class RemoteEntrant(Entrant):
    def __init__(self, settings: MatchSettings, role: int, url: str) -> None:
        self._settings, self._role, self._url = settings, role, url
        self._dialect = settings.dialect or (Dialect.GDL1 if settings.shows_moves else Dialect.LONG)
        self._match = f"match.{uuid.uuid4().hex[:12]}"
        self._rules = settings.game.plain_sheet().kif()
        self._has_moved = False  # in answer to percepts

    def clock(self, seconds: float) -> float:
        return max(seconds, 1.0)

    async def _send(self, message: str) -> str:
        from ggp.protocol.client import send  # aiohttp is slow to import, and most matches are local

        sender = messages.BASE_SENDER if self._dialect == Dialect.GDL1 else messages.DRESDEN_SENDER
        return await send(self._url, message, sender, f"role{self._role + 1}")

    async def start(self, deadline: float) -> None:
        settings = self._settings
        clocks = [math.floor(self.clock(clock)) for clock in (settings.start_clock, settings.play_clock)]
        if min(settings.start_clock, settings.play_clock) < 1:
            _warn_once("the protocol has whole seconds only, so a remote player gets 1 s at least")
        reply = await self._send(
            messages.write_start(self._match, settings.game.roles[self._role], self._rules, *clocks)
        )
        if reply.lower() == "busy":
            raise ProtocolError("it is busy")

    async def play(self, history: Sequence[Step], legal: Sequence[str], deadline: float) -> MoveReport:
        reply = ""
        try:
            reply = await self._send(messages.write_update("PLAY", self._match, history, self._dialect))
        finally:
            self._has_moved |= reply.lower() not in ("", "nil", "busy") and bool(history)
            if self._dialect != Dialect.GDL1 and not self._has_moved and reply.lower() in ("", "nil", "busy"):
                _warn_once(f"{excerpt(self._url)} gave no move; {GDL1_HINT}")
        return MoveReport(reply)

    async def stop(self, history: Sequence[Step], is_finished: bool) -> None:
        """A player that did not understand STOP would stay busy for ever, so it is sent ABORT too."""
        stop = messages.write_update("STOP", self._match, history, self._dialect)
        for farewell in [stop] * is_finished + [f"(ABORT {self._match})"]:
            with contextlib.suppress(ProtocolError, TimeoutError):
                if (await asyncio.wait_for(self._send(farewell), FAREWELL_SECONDS)).lower() == "done":
                    return


@functools.lru_cache(maxsize=100)
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def is_url(spec: str) -> bool:
    return spec.lower().startswith(("http://", "https://"))


def check_spec(spec: str, agent: str, sheets: Sequence[Sheet]) -> None:
    """Raises GGPError unless the spec names chance, a URL or a player class with settings that suit these games."""
    name = named_class(spec, agent).partition(",")[0]
    if is_url(spec):
        try:
            address = urlsplit(spec)
            is_sound = bool(address.hostname) and address.port != 0
        except ValueError:
            is_sound = False
        if not is_sound:
            raise UsageError(f"'{excerpt(spec)}' is not an address like http://127.0.0.1:9147")
    elif name.rpartition(":")[2].isdecimal() and ":" in name:
        raise UsageError(f"an address needs its scheme: http://{excerpt(spec)}")
    elif ":" in name:
        check_player(named_class(spec, agent), sheets)
    elif name in ("random", "human") and name != spec:
        raise UsageError(f"the player {name} takes no settings")
    elif spec != "random":
        raise UsageError(f"unknown player '{excerpt(spec)}'; use auto, random, human, http://HOST:PORT or module:Class")


def make_entrant(spec: str, settings: MatchSettings, role: int, pool: Pool, agent: str) -> Entrant:
    """`agent` is the class that `auto` stands for. Only it gets a backup, so that other players' faults show."""
    if spec == "random" or (spec == "auto" and role == settings.game.sheet.chance):
        return RandomEntrant(settings, role)
    if is_url(spec):
        return RemoteEntrant(settings, role, spec)
    named = named_class(spec, agent)
    return HostedEntrant(settings, role, named, pool, backup=named != spec)
