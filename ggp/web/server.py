"""Serves a room or the lobby on loopback."""

import contextlib
import logging
from collections.abc import AsyncIterator, Iterable

from aiohttp import web

from ggp.protocol.server import cannot_listen
from ggp.text import printable
from ggp.web.requests import HOST, guard
from ggp.web.room import Room
from ggp.web.room_routes import room_routes

log = logging.getLogger("ggp")
MAX_BODY = 2 << 20


@contextlib.asynccontextmanager
async def serving(routes: Iterable[web.RouteDef], port: int) -> AsyncIterator[str]:
    """Gives the address."""
    adds_slash = web.normalize_path_middleware(merge_slashes=False)
    app = web.Application(middlewares=[guard, adds_slash], client_max_size=MAX_BODY)
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, HOST, port).start()
        except OSError as error:
            raise cannot_listen(HOST, port, error) from None
        yield f"http://{HOST}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


@contextlib.asynccontextmanager
async def serving_room(room: Room, port: int) -> AsyncIterator[None]:
    async def only_room(_request: web.Request) -> Room:
        return room

    async with serving(room_routes("/", only_room), port) as address:
        log.info("the match page is at %s", address)
        for token, role in room.seats.items():
            if token:
                log.info("%s plays at %sseat/%s/", printable(role), address, token)
        with contextlib.closing(room):
            yield
