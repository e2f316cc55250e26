"""The addresses of the lobby. A browser gives a game's name or rules and kinds of seat, never a path or a module."""

import asyncio
import dataclasses
import secrets
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from aiohttp import web
from msgspec import Struct

from ggp.checker.checking import GIVEN_UP, check
from ggp.errors import ChildError, UsageError
from ggp.game import Game, read_game
from ggp.gdl.bundled import bundled_games, description
from ggp.gdl.checks import read_sheet
from ggp.gdl.findings import Finding, InvalidRulesError
from ggp.system.children import call
from ggp.system.files import decode, plain_text
from ggp.system.quotas import within_quota
from ggp.web import page
from ggp.web.archive import MAX_ROLES, NAME
from ggp.web.lobby import STRENGTHS, Lineup, Lobby
from ggp.web.own_rules import OwnRules
from ggp.web.requests import body_of
from ggp.web.room import Room
from ggp.web.room_routes import room_routes

MAX_RULES = 500_000  # characters
MAX_FINDINGS = 50
REPORT_SECONDS, REPORT_GRACE, MAX_REPORTS = 30, 120, 20  # the grace is for compiling kernels
Reporter = Callable[[Game, float], str]  # gives a page, and runs in a child process


class _Wish(Struct, forbid_unknown_fields=True):
    game: str | None = None
    rules: str | None = None
    seats: dict[str, Literal["human", "auto", "random"]] = {}
    strength: str = "strong"
    name: str = ""  # for the rules
    edited: str | None = None  # the kept rules that they are a new version of


class _AboutRules(Struct):
    name: str


class _Upload(Struct):
    data: bytes


class _AboutRoom(Struct):
    room: str


def _load(wish: _Wish) -> tuple[Game | None, list[Finding]]:
    """The game, unless its rules cannot be played, and what the checker found in pasted rules."""
    if wish.rules is None:
        if wish.game not in bundled_games():
            raise UsageError("name a bundled game, or give the rules")
        return Game(read_game(wish.game)), []
    try:
        game = Game(dataclasses.replace(read_sheet(plain_text(wish.rules), wish.name), title=wish.name))
    except InvalidRulesError as error:
        return None, error.findings
    findings = check(game)
    if len(game.roles) > MAX_ROLES:
        findings.append(game.sheet.source.finding(0, "error", f"the lobby seats {MAX_ROLES} roles at most"))
    # A step that the checker could not finish would stall this server.
    is_sound = not any(finding.severity == "error" or finding.message == GIVEN_UP for finding in findings)
    return game if is_sound else None, findings


def _outline(game: Game) -> dict[str, Any]:
    return {"roles": game.roles, "chance": None if game.sheet.chance is None else game.roles[game.sheet.chance]}


def _addresses(name: str, room: Room) -> web.Response:
    seats = [[role, f"/room/{name}/seat/{token}/"] for token, role in room.seats.items() if token]
    return web.json_response({"room": name, "address": f"/room/{name}/", "seats": seats})


class LobbyRoutes:
    def __init__(self, lobby: Lobby, own_rules: OwnRules, reporter: Reporter) -> None:
        self._lobby, self._own_rules, self._reporter = lobby, own_rules, reporter
        self._reports: dict[str, str] = {}  # the latest pages
        self._reporting: threading.Event | None = None  # stops the one under way
        self._loading = asyncio.Lock()  # one at a time, since each check starts a process
        self._games = [
            {"name": name, "description": description(path), **_outline(Game(read_game(name)))}
            for name, path in bundled_games().items()
        ]

    def routes(self) -> list[web.RouteDef]:
        actions = {"check": self._check, "start": self._start, "stop": self._stop, "delete": self._delete}
        actions |= {"seats": self._seats, "rules": self._rules, "remove": self._remove, "decode": self._decode}
        return [
            web.get("/", self._page),
            web.get("/lobby", self._contents),
            web.post("/report", self._report),
            web.get("/report/{name}", self._report_page),
            *(web.post(f"/{name}", handler) for name, handler in actions.items()),
            *room_routes(f"/room/{{room:{NAME}}}/", self._room),
        ]

    def is_seat(self, request: web.Request) -> bool:
        return self._lobby.has_seat(request.match_info.get("room", ""), request.match_info.get("token", ""))

    async def _page(self, _request: web.Request) -> web.Response:
        return web.Response(text=page.document("lobby"), content_type="text/html")

    async def _contents(self, _request: web.Request) -> web.Response:
        lobby, names = self._lobby, self._lobby.names()
        listed = await asyncio.to_thread(lambda: list(map(lobby.archive.summaries, names)))
        rooms = [
            {"name": name, "running": lobby.is_running(name), "in_use": is_in_use, "matches": matches}
            for name, (matches, is_in_use) in zip(names, listed, strict=True)
        ]
        offers = {"games": self._games, "own": self._own_rules.names(), "strengths": list(STRENGTHS)}
        return web.json_response(offers | {"rooms": rooms})

    async def _wish(self, request: web.Request) -> _Wish:
        """Its rules are kept, whether they can be played or not."""
        wish = await body_of(request, _Wish)
        if wish.rules is not None:
            if len(wish.rules) > MAX_RULES:
                raise UsageError(f"the rules have {len(wish.rules):,} characters; the limit is {MAX_RULES:,}")
            if not wish.rules.strip():
                raise UsageError("there are no rules; paste some, or drop a file")
            wish.name = self._own_rules.keep(wish.name, plain_text(wish.rules), wish.edited)
        return wish

    async def _rules(self, request: web.Request) -> web.Response:
        return web.json_response(self._own_rules.read((await body_of(request, _AboutRules)).name))

    async def _remove(self, request: web.Request) -> web.Response:
        self._own_rules.remove((await body_of(request, _AboutRules)).name)
        return web.Response(text="ok")

    async def _decode(self, request: web.Request) -> web.Response:
        """A browser would take every file for UTF-8."""
        return web.json_response(plain_text(decode((await body_of(request, _Upload)).data)))

    async def _seats(self, request: web.Request) -> web.Response:
        name = (await body_of(request, _AboutRoom)).room
        return _addresses(name, await self._open(name))

    async def _check(self, request: web.Request) -> web.Response:
        wish = await self._wish(request)
        async with self._loading:
            game, findings = await asyncio.to_thread(_load, wish)
        shown = sorted(findings, key=lambda own: (not own.is_cause, own.severity != "error"))[:MAX_FINDINGS]
        found = {"findings": list(map(dataclasses.asdict, shown)), "count": len(findings)}
        return web.json_response(found | {"game": game and _outline(game), "name": wish.name})

    async def _start(self, request: web.Request) -> web.Response:
        wish = await self._wish(request)
        if wish.strength not in STRENGTHS:
            raise UsageError(f"the strengths are {', '.join(STRENGTHS)}")
        self._lobby.check_limits()
        game = await self._playable(wish)
        async with self._loading:
            await asyncio.to_thread(lambda: game.board)
        seats = {game.sheet.role_number(role): spec for role, spec in wish.seats.items()}
        specs: list[str] = [
            seats.get(role, "random" if role == game.sheet.chance else "auto") for role in range(len(game.roles))
        ]
        return _addresses(*self._lobby.new_room(Lineup(game, specs, STRENGTHS[wish.strength])))

    async def _report(self, request: web.Request) -> web.Response:
        """A new one takes the place of one that is under way, since its page may have been left."""
        game = await self._playable(await self._wish(request))
        self.close()
        stop = self._reporting = threading.Event()
        work, limit = partial(self._reporter, game, REPORT_SECONDS), REPORT_SECONDS + REPORT_GRACE
        try:
            text = await asyncio.to_thread(call, work, limit, within_quota(2 << 30), stop)
        except ChildError as error:
            raise UsageError("another report was asked for" if stop.is_set() else f"no report, as {error}") from None
        self._reports = dict([*self._reports.items(), (name := secrets.token_hex(8), text)][-MAX_REPORTS:])
        return web.json_response({"address": f"/report/{name}", "name": game.name})

    async def _report_page(self, request: web.Request) -> web.Response:
        if (text := self._reports.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound(text="this report is no longer kept; ask for a new one")
        return web.Response(body=text.encode(errors="replace"), content_type="text/html", charset="utf-8")

    def close(self) -> None:
        if self._reporting is not None:
            self._reporting.set()

    async def _playable(self, wish: _Wish) -> Game:
        async with self._loading:
            game, _ = await asyncio.to_thread(_load, wish)
        if game is None:
            raise UsageError("these rules cannot be played; check them to see why")
        return game

    async def _stop(self, request: web.Request) -> web.Response:
        await self._lobby.stop((await body_of(request, _AboutRoom)).room)
        return web.Response(text="ok")

    async def _delete(self, request: web.Request) -> web.Response:
        await self._lobby.delete((await body_of(request, _AboutRoom)).room)
        return web.Response(text="ok")

    async def _room(self, request: web.Request) -> Room:
        return await self._open(request.match_info["room"])

    async def _open(self, name: str) -> Room:
        if (room := await self._lobby.room(name)) is None:
            raise web.HTTPNotFound(text="this match was deleted, or never was")
        return room
