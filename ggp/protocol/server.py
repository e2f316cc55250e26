"""The player server. It never thinks: it reads messages, keeps the clocks and talks to workers."""

import asyncio
import contextlib
import errno
import gc
import logging
import secrets
import signal
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from aiohttp import web

from ggp.errors import GGPError, ProtocolError
from ggp.hosting.assignment import Assignment, Resources
from ggp.hosting.host import Host
from ggp.hosting.pool import Pool
from ggp.hosting.specs import BACKUP
from ggp.protocol import bridge, framing
from ggp.protocol.messages import (
    BASE_SENDER,
    BRIDGE_SENDER,
    CODEC,
    Abort,
    Dialect,
    Message,
    Probe,
    Start,
    UnknownMatchError,
    Update,
    parse_message,
)
from ggp.protocol.session import MatchSession
from ggp.records.files import Recorder
from ggp.system.quotas import available_cores, within_quota
from ggp.system.text import excerpt, printable

log = logging.getLogger("ggp")
NAME = "ggp-agent"
LARGE_MESSAGE = 100_000  # characters; these are split on a thread


@dataclass(frozen=True)
class ServerSettings:
    player: str  # module:Class
    resources: Resources  # with no threads, the matches share the cores
    margin: float = 0.3
    max_matches: int = 8
    expiry: float = 60.0  # seconds of silence, beyond twice the longer clock
    dialect: Dialect | None = None
    origins: tuple[str, ...] = ()
    seed: int | None = None
    name: str = NAME
    page: bridge.BridgeSettings | None = None


class PlayerServer:
    def __init__(self, settings: ServerSettings, recorder: Recorder | None) -> None:
        self._cores = available_cores()
        self._settings, self._recorder = settings, recorder
        self._pool = Pool()
        self._sessions: list[MatchSession] = []
        self._started = 0
        self._bridge = settings.page and bridge.Bridge(
            settings.page, self._answer, self._sessions, settings.max_matches
        )

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if self._bridge and request.path == bridge.PATH:
            return await self._bridge.handle(request)
        origin = request.headers.get("Origin")
        headers = {}
        if origin is not None or request.headers.get("Sec-Fetch-Site", "none") != "none":
            if origin is None or not {origin.lower(), "*"} & {o.rstrip("/").lower() for o in self._settings.origins}:
                return _refusal(
                    403, f"requests from web pages are refused; see --allow-origin ({excerpt(origin or '')})"
                )
            headers = {
                "Access-Control-Allow-Origin": origin,
                "Access-Control-Allow-Methods": "POST, OPTIONS",
                "Access-Control-Allow-Headers": "Accept, Content-Type, Receiver, Sender",
                "Vary": "Origin",
            }
        try:
            if request.method == "POST":
                reply = await self._read_and_answer(request)
                response = web.Response(body=reply.encode(*CODEC), content_type="text/acl")
            elif request.method == "OPTIONS" and headers:
                response = web.Response(body=b"")
            else:
                response = _refusal(405, "this is a GGP player; send it messages such as (INFO) by POST")
        except GGPError as error:
            response = _refusal(404 if isinstance(error, UnknownMatchError) else 400, str(error))
        response.headers.update(headers)
        return response

    async def _read_and_answer(self, request: web.BaseRequest) -> str:
        arrival = float(request.headers[framing.ARRIVAL])
        text = (await request.content.read()).decode(*CODEC)
        message = await asyncio.to_thread(parse_message, text) if len(text) > LARGE_MESSAGE else parse_message(text)
        sender = request.headers.get("Sender", "")
        address = request.headers.get("Receiver", ""), request.headers.get("Host", ""), request.path
        return await self._answer(message, sender, address, arrival)

    async def _answer(self, message: Message, sender: str, address: tuple[str, ...], arrival: float) -> str:
        is_full = len(self._sessions) >= self._settings.max_matches
        match message:
            case Probe("info"):
                return f"((name {self._settings.name}) (status {'busy' if is_full else 'available'}))"
            case Probe():
                return "busy" if is_full else "ready"
            case Start():
                return await self._start(message, sender, address, arrival)
            case Abort(match):
                # With two roles at one address, each is sent its own ABORT.
                self._end(self._session(match, address, None), None, sender, "aborted")
                return "aborted"
            case Update(match, is_last=True):
                self._end(self._session(match, address, message), message, sender, "finished")
                return "done"
        session = self._session(message.match, address, message)
        session.requests += 1
        session.last_heard = arrival
        try:
            return await session.play(message, sender, arrival)
        except ProtocolError:
            session.requests -= 1
            raise

    async def _start(self, start: Start, sender: str, address: tuple[str, ...], arrival: float) -> str:
        settings = self._settings
        seat = start.match.casefold(), start.role.casefold()
        earlier = [s for s in self._sessions if (s.start.match.casefold(), s.start.role.casefold()) == seat]
        if len(self._sessions) - len(earlier) >= settings.max_matches:
            return "busy"
        threads = settings.resources.threads or max(1, self._cores // (len(self._sessions) + 1))
        memory = settings.resources.memory or within_quota(users=len(self._sessions) + 1)
        seed = secrets.randbits(48) if settings.seed is None else settings.seed + self._started
        self._started += 1
        dialect = Dialect.GDL1 if sender == BRIDGE_SENDER else settings.dialect
        sees_moves = dialect == Dialect.GDL1 if dialect else (sender == BASE_SENDER or None)
        assignment = Assignment(
            start.rules,
            "rules",
            start.role,
            seed,
            start.play_clock,
            replace(settings.resources, threads=threads, memory=memory),
            sees_moves,
            not sees_moves,
        )
        label = f"{excerpt(start.match, 40)} {excerpt(start.role, 30)}"
        host = Host(self._pool, settings.player, assignment, backup=True, label=label)
        session = MatchSession(start, host, address, dialect, settings.margin)
        self._sessions.insert(0 if earlier else len(self._sessions), session)
        try:
            await session.begin(arrival, settings.player, seed, self._recorder)
        except GGPError:
            session.record = None
            self._end(session, None, sender, "refused")
            raise
        for old in earlier:
            self._end(old, None, sender, "started again")
        return "ready"

    def _session(self, match: str, address: tuple[str, ...], update: Update | None) -> MatchSession:
        """PLAY names no role. Among the roles of one match, the address decides, then the own move, then turns."""
        seats = [s for s in self._sessions if s.start.match == match]
        seats = seats or [s for s in self._sessions if s.start.match.casefold() == match.casefold()]
        if not seats:
            raise UnknownMatchError(
                f"unknown match '{excerpt(match, 60)}'; it was never started here, or has ended or expired"
            )
        own_move = (update.own_move or "").casefold() if update else ""
        return min(
            seats,
            key=lambda s: (
                s.address != address,
                s.requests,
                (s.sent or "").casefold() != own_move and bool(own_move),
            ),
        )

    def _end(self, session: MatchSession, update: Update | None, sender: str, reason: str) -> None:
        if session in self._sessions:
            self._sessions.remove(session)
            session.finish(update, sender, reason)

    async def watch(self) -> None:
        """Keeps workers warm and expires matches, until cancelled."""
        for spec in (BACKUP, self._settings.player):
            self._pool.keep_spare(spec)
        while True:
            await asyncio.sleep(min(1.0, self._settings.expiry))
            for session in list(self._sessions):
                patience = self._settings.expiry + 2 * max(session.start.start_clock, session.start.play_clock)
                if time.monotonic() > session.last_heard + patience:
                    self._end(session, None, "", "expired")

    def close(self) -> None:
        for session in list(self._sessions):
            self._end(session, None, "", "the server stopped")
        self._pool.close()


def _refusal(status: int, reason: str) -> web.Response:
    log.warning("refused a request: %s", printable(reason.partition("\n")[0]))
    return web.Response(status=status, body=f"error: {reason}".encode(errors="replace"), content_type="text/plain")


def cannot_listen(host: str, port: int, error: OSError) -> GGPError:
    if error.errno == errno.EADDRINUSE:
        return GGPError(
            f"port {port} on {host} is already in use; stop the program that holds it or choose another port"
        )
    return GGPError(f"cannot listen on {excerpt(host)} port {port}: {error.strerror or error}")


@contextlib.asynccontextmanager
async def listening(settings: ServerSettings, host: str, port: int, record: Path | None = None) -> AsyncIterator[int]:
    """Serves while the context lasts, and gives the port."""
    async with contextlib.AsyncExitStack() as stack:
        recorder = stack.enter_context(contextlib.closing(Recorder(record, resume=True))) if record else None
        player = PlayerServer(settings, recorder)
        http = web.Server(player.handle, access_log=None)
        try:
            listener = await asyncio.get_running_loop().create_server(lambda: framing.Framing(http), host, port)
        except OSError as error:
            raise cannot_listen(host, port, error) from None
        stack.push_async_callback(http.shutdown, 0.5)
        stack.callback(player.close)
        stack.callback(listener.close)
        stack.callback(asyncio.create_task(player.watch()).cancel)
        yield listener.sockets[0].getsockname()[1]


async def serve(
    settings: ServerSettings, host: str, port: int, record: Path | None, on_bound: Callable[[int], None]
) -> None:
    """Until SIGTERM, or until SIGINT cancels it."""
    stop = asyncio.Event()
    with contextlib.suppress(NotImplementedError):  # on Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with listening(settings, host, port, record) as bound:
        on_bound(bound)
        gc.freeze()  # keeps collections, which would pause every clock, short
        log.info("listening on http://%s:%d", host, bound)
        if host not in ("127.0.0.1", "localhost", "::1"):
            log.warning("the GGP protocol has no authentication: whoever reaches this port can start matches")
        await stop.wait()
