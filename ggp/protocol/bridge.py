"""The server's end of the bridge to Stanford's Gamemaster. A page passes on that manager's messages, and the replies.

Each becomes a message of the dialect that shows all moves. The manager tells only the last move, so the backup is
asked who was in control.
"""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated

import msgspec
from aiohttp import web

from ggp.errors import GGPError, ProtocolError
from ggp.gdl.rules import IDLE
from ggp.protocol import framing, stanford
from ggp.protocol.messages import BRIDGE_SENDER, Abort, Message, Probe, UnknownMatchError, Update
from ggp.protocol.session import MatchSession
from ggp.system.text import counted, excerpt, printable

log = logging.getLogger("ggp")
PATH = "/bridge"
BROWSER_SHARE, BROWSER_SECONDS = 0.1, 1.0  # of a clock, and at most: for a message to pass between tabs, both ways
SILENCE = 5.0  # seconds beyond the clock; the manager writes to every player at each step
# Any page may ask, since the secret decides. The last is for browsers that send a preflight before they call loopback.
HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Private-Network": "true",
    "Cache-Control": "no-store",
}
WRONG_SECRET = "this page's secret is not the server's; use the page that `ggp serve --bridge` has written"


class _Passed(msgspec.Struct):
    text: str
    age: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 0.0  # seconds since the page got it


class _Delivery(msgspec.Struct):
    secret: str
    tab: Annotated[str, msgspec.Meta(pattern=r"^\w{0,16}$")] = ""
    messages: list[_Passed] = []  # all but the last are some that the server has missed


@dataclass(frozen=True)
class BridgeSettings:
    secret: str
    relay: str  # the page of the window that calls the server where the player's page may not


@dataclass
class _Chair:
    """One tab's place in a match."""

    session: MatchSession
    bracketed: set[str]
    numbers: set[str] = field(default_factory=set)  # of the messages that were taken
    mover: asyncio.Task[int | None] | None = None  # the role in control; there is none before the first `play`
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # keeps the messages in order


class Bridge:
    def __init__(
        self,
        settings: BridgeSettings,
        answer: Callable[[Message, str, tuple[str, ...], float], Awaitable[str]],
        sessions: list[MatchSession],
        most: int,
    ) -> None:
        self._settings, self._answer, self._sessions, self._most = settings, answer, sessions, most
        self._chairs: dict[tuple[str, str], _Chair] = {}  # by tab and identifier

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if request.method == "GET":
            return web.Response(
                text=self._settings.relay, content_type="text/html", headers={"X-Frame-Options": "DENY"}
            )
        if request.method != "POST":
            return web.Response(body=b"", headers=HEADERS)
        try:
            delivery = msgspec.json.decode(await request.content.read(), type=_Delivery)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            delivery = _Delivery("")
        if not secrets.compare_digest(delivery.secret.encode(), self._settings.secret.encode()):
            return _refusal(403, WRONG_SECRET)
        if len(delivery.messages) > 1:
            log.warning(
                "the page had lost its connection; catching up on %s", counted(len(delivery.messages), "message")
            )
        try:
            reply: dict[str, str] = {}
            for message in delivery.messages:
                arrival = float(request.headers[framing.ARRIVAL]) - message.age
                envelope = await asyncio.to_thread(stanford.parse_envelope, message.text)
                body = await self._take(envelope, (delivery.tab, envelope.receiver), arrival)
                reply = {"to": envelope.sender, "reply": envelope.reply(body)} if body else {}
        except GGPError as error:
            return _refusal(404 if isinstance(error, UnknownMatchError) else 400, str(error))
        return web.json_response(reply, headers=HEADERS)

    def _ask(self, message: Message, arrival: float) -> Awaitable[str]:
        return self._answer(message, BRIDGE_SENDER, (PATH,), arrival)

    async def _take(self, envelope: stanford.Envelope, key: tuple[str, str], arrival: float) -> str | None:
        """Gives the body of the reply, if there is to be one."""
        if envelope.kind in ("ping", "start"):
            await self._make_room(arrival)
        self._chairs = {own: chair for own, chair in self._chairs.items() if chair.session in self._sessions}
        chair = self._chairs.get(key)
        if envelope.kind == "ping":
            return _ready(await self._ask(Probe("ping"), arrival))
        if envelope.kind in ("start", "abort") and chair:
            await self._ask(Abort(chair.session.start.match), arrival)
        if envelope.kind == "start":
            return await self._start(envelope, key, arrival)
        if chair and envelope.kind != "abort":
            return await self._step(chair, envelope, arrival)
        if envelope.kind == "play":
            raise UnknownMatchError(f"{excerpt(envelope.receiver)} is in no match here; start one in the manager")
        return None

    async def _make_room(self, now: float) -> None:
        """A tab that is closed says nothing. One that was only paused will send its match again."""
        for session in [chair.session for chair in self._chairs.values()]:
            patience = SILENCE + max(session.start.start_clock, session.start.play_clock)
            if session in self._sessions and now > session.last_heard + patience and len(self._sessions) >= self._most:
                await self._ask(Abort(session.start.match), now)

    async def _start(self, envelope: stanford.Envelope, key: tuple[str, str], arrival: float) -> str:
        match = f"{envelope.receiver}-{key[0]}-{envelope.number}"
        start = await asyncio.to_thread(stanford.parse_start, match, envelope.fields)
        bracketed = await asyncio.to_thread(stanford.bracketed_names, start.rules)
        answer = asyncio.ensure_future(self._ask(start, _earlier(arrival, start.start_clock)))
        await asyncio.sleep(0)  # now its session is there, and the manager may go on before it is ready
        for session in (own for own in self._sessions if own.start is start):
            self._chairs[key] = _Chair(session, bracketed)
        return _ready(await answer)

    async def _step(self, chair: _Chair, envelope: stanford.Envelope, arrival: float) -> str | None:
        session, move, is_last = chair.session, stanford.as_kif(envelope.fields[0]), envelope.kind == "stop"
        arrival = _earlier(arrival, session.start.play_clock)
        async with chair.lock:
            if envelope.number in chair.numbers:
                return None
            if chair.mover is None and move != "nil":
                raise ProtocolError(f"the first 'play' must carry no move, but has {excerpt(envelope.fields[0])}")
            joint = None if chair.mover is None else session.joint_move(await chair.mover, move)
            chair.numbers.add(envelope.number)
            answer = asyncio.ensure_future(self._ask(Update(session.start.match, is_last, joint), arrival))
            chair.mover = mover = asyncio.create_task(session.mover(len(chair.numbers) - 1))
        own = await answer
        is_asked = not is_last and (own != IDLE or session.is_own(await mover))
        return stanford.as_stanford(own, chair.bracketed) if is_asked else None


def _earlier(arrival: float, clock: float) -> float:
    return arrival - min(BROWSER_SHARE * clock, BROWSER_SECONDS)


def _ready(answer: str) -> str:
    if answer != "ready":
        raise ProtocolError("the server is busy with as many matches as --max-matches allows")
    return answer


def _refusal(status: int, reason: str) -> web.Response:
    log.warning("refused a message of the bridge: %s", printable(reason.partition("\n")[0]))
    return web.json_response({"error": reason}, status=status, headers=HEADERS)
