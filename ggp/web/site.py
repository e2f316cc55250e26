"""Serves the live page on loopback, and takes people's moves from it."""

import asyncio
import contextlib
import itertools
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler

from ggp.game import Game
from ggp.history import Step
from ggp.match.entrants import Entrant
from ggp.protocol.server import cannot_listen
from ggp.records.entries import Entry, MoveReport, StartEntry
from ggp.text import printable
from ggp.web.page import document
from ggp.web.timeline import Timeline

log = logging.getLogger("ggp")
HOST = "127.0.0.1"
POLL_SECONDS = 20.0


@dataclass
class _Prompt:
    number: int
    legal: Sequence[str]
    deadline: float | None
    answer: asyncio.Future[str]


class Site:
    """One person plays at `/`. Several get an address each that cannot be guessed, and `/` is for onlookers."""

    def __init__(self, people: Sequence[str]) -> None:
        self.seats = {("" if len(people) == 1 else secrets.token_urlsafe(12)): role for role in people}
        self._timelines: list[Timeline] = []
        self._questions: dict[str, _Prompt] = {}
        self._numbers = itertools.count(1)
        self._version = 0
        self._changed = asyncio.Event()

    def _notify(self) -> None:
        self._version += 1
        self._changed.set()
        self._changed = asyncio.Event()

    def new_match(self, game: Game) -> Callable[[Entry], None]:
        timeline = Timeline(game)

        def observe(entry: Entry) -> None:
            timeline.observe(entry)
            if isinstance(entry, StartEntry):
                self._timelines.append(timeline)
            self._notify()

        return observe

    def entrant(self, role: str, has_clock: bool) -> Entrant:
        return _PageEntrant(self, role, has_clock)

    async def ask(self, role: str, legal: Sequence[str], deadline: float | None) -> str:
        question = self._questions[role] = _Prompt(next(self._numbers), legal, deadline, asyncio.Future())
        self._notify()
        try:
            return await question.answer
        finally:
            del self._questions[role]
            self._notify()

    async def linger(self) -> None:
        log.info("the page stays up until Ctrl-C")
        await asyncio.Event().wait()

    def _role(self, request: web.Request) -> str | None:
        token = request.match_info.get("token", "")
        if token and token not in self.seats:
            raise web.HTTPNotFound(text="no such seat")
        return self.seats.get(token)

    async def page(self, request: web.Request) -> web.Response:
        self._role(request)
        return web.Response(text=document(None), content_type="text/html")

    async def data(self, request: web.Request) -> web.Response:
        """Waits until there is something newer than the version that the page has."""
        role = self._role(request)
        if request.query.get("version") == str(self._version):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), POLL_SECONDS)
        numbers = {str(number): number for number in range(len(self._timelines))}
        number = numbers.get(request.query.get("match", ""), len(self._timelines) - 1)
        viewer = None if not self.seats else [] if role is None else [role]
        question = self._questions.get(role or "") if number == len(self._timelines) - 1 else None
        return web.json_response(
            {
                "version": self._version,
                "count": len(self._timelines),
                "number": number,
                "you": role,
                "match": self._timelines[number].told_to(viewer) if self._timelines else None,
                "question": question
                and {
                    "number": question.number,
                    "legal": question.legal,
                    "seconds": question.deadline and question.deadline - time.monotonic(),
                },
            }
        )

    async def move(self, request: web.Request) -> web.Response:
        role = self._role(request)
        if request.headers.get("Origin") != f"http://{request.host}" or request.content_type != "application/json":
            raise web.HTTPForbidden(text="moves are taken from this page only")
        try:
            body = await request.json()
            number, move = body["question"], body["move"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise web.HTTPBadRequest(text="expected JSON with a question and a move") from None
        question = self._questions.get(role or "")
        if question is None or question.number != number or question.answer.done():
            raise web.HTTPConflict(text="no move is being asked for")
        if move not in question.legal:
            raise web.HTTPBadRequest(text="that move is not legal")
        question.answer.set_result(move)
        return web.Response(text="ok")


class _PageEntrant(Entrant):
    def __init__(self, site: Site, role: str, has_clock: bool) -> None:
        self._site, self._role, self.has_clock = site, role, has_clock

    async def play(self, history: Sequence[Step], legal: Sequence[str], deadline: float) -> MoveReport:
        if len(legal) == 1:
            return MoveReport(legal[0])
        return MoveReport(await self._site.ask(self._role, legal, deadline if self.has_clock else None))


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Checking the host's name keeps out a site that has pointed its own name at this machine."""
    if request.host.partition(":")[0] not in (HOST, "localhost"):
        raise web.HTTPForbidden(text="this page is served on loopback only")
    response = await handler(request)
    response.headers.update(
        {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}
    )
    return response


@contextlib.asynccontextmanager
async def open_site(port: int, people: Sequence[str]) -> AsyncIterator[Site]:
    site = Site(people)
    app = web.Application(middlewares=[_guard])
    for prefix in ("/", "/seat/{token}/"):
        app.add_routes(
            [
                web.get(prefix, site.page),
                web.get(prefix + "data", site.data),
                web.post(prefix + "move", site.move),
            ]
        )
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, HOST, port).start()
        except OSError as error:
            raise cannot_listen(HOST, port, error) from None
        address = f"http://{HOST}:{runner.addresses[0][1]}/"
        log.info("the match page is at %s", address)
        for token, role in site.seats.items():
            if token:
                log.info("%s plays at %sseat/%s/", printable(role), address, token)
        yield site
    finally:
        await runner.cleanup()
