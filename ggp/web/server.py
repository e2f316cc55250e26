"""Serves a room or the lobby on loopback."""

import contextlib
import logging
import secrets
from collections.abc import AsyncIterator, Callable, Iterable
from urllib.parse import urljoin

from aiohttp import web

from ggp.protocol.server import cannot_listen
from ggp.system.text import printable
from ggp.web.requests import HOST, admission, guard
from ggp.web.room import Room
from ggp.web.room_routes import room_routes

log = logging.getLogger("ggp")
MAX_BODY = 2 << 20


@contextlib.asynccontextmanager
async def serving(
    routes: Iterable[web.RouteDef], is_seat: Callable[[web.Request], bool], port: int
) -> AsyncIterator[str]:
    """Gives the owner's address. Without its secret, only requests that `is_seat` accepts get in."""
    secret = secrets.token_hex(24)
    adds_slash = web.normalize_path_middleware(merge_slashes=False)
    app = web.Application(middlewares=[guard, adds_slash, admission(secret, is_seat)], client_max_size=MAX_BODY)
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, HOST, port).start()
        except OSError as error:
            raise cannot_listen(HOST, port, error) from None
        yield f"http://{HOST}:{runner.addresses[0][1]}/?token={secret}"
    finally:
        await runner.cleanup()


@contextlib.asynccontextmanager
async def serving_room(room: Room, port: int) -> AsyncIterator[str]:
    async def only_room(_request: web.Request) -> Room:
        return room

    def is_seat(request: web.Request) -> bool:
        return room.has_seat(request.match_info.get("token", ""))

    async with serving(room_routes("/", only_room), is_seat, port) as address:
        log.info("the match page is at %s", address)
        for token, role in room.seats.items():
            if token:
                log.info("%s plays at %s", printable(role), urljoin(address, f"seat/{token}/"))
        with contextlib.closing(room):
            yield address
