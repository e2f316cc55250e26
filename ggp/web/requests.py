"""What every request must pass: it holds a secret, is from our own page on this machine, and has the right form."""

import secrets
from collections.abc import Callable
from typing import TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from ggp.errors import GGPError

Body = TypeVar("Body")
HOST = "127.0.0.1"
IS_OWNER = web.RequestKey("is_owner", bool)
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Checking the host's name keeps out a site that has pointed its own name at this machine."""
    if request.host.partition(":")[0] not in (HOST, "localhost"):
        raise web.HTTPForbidden(text="this page is served on loopback only")
    own, headers = f"http://{request.host}", request.headers
    if request.method == "POST":
        is_ours = headers.get("Origin") == own and request.content_type == "application/json"
    else:  # a link from elsewhere may open a page, but no other site's script may fetch anything
        is_foreign = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") or headers.get("Origin", own) != own
        is_ours = not is_foreign or headers.get("Sec-Fetch-Dest") == "document"
    if not is_ours:
        raise web.HTTPForbidden(text="requests are taken from this page only")
    try:
        response = await handler(request)
    except GGPError as error:
        response = web.Response(status=400, text=str(error))
    response.headers.update(HEADERS)
    return response


def admission(secret: str, is_seat: Callable[[web.Request], bool]) -> Middleware:
    """Lets in the owner, who has the server's secret, and whoever has the link of a seat."""

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        cookie = f"ggp-{request.url.port}"  # browsers share cookies among the ports of a host
        in_address = is_same_secret(request.query.get("token", ""), secret)
        others = request.cookies.get(cookie, ""), request.headers.get("Authorization", "").removeprefix("token ")
        request[IS_OWNER] = in_address or any(is_same_secret(given, secret) for given in others)
        if not (request[IS_OWNER] or is_seat(request)):
            raise web.HTTPForbidden(text="open the whole address that the command printed, with its token")
        response = await handler(request)
        if in_address:
            response.set_cookie(cookie, secret, httponly=True, samesite="Lax")
        return response

    return admit


def is_same_secret(given: str, secret: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, secret)


async def body_of(request: web.Request, kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"the request cannot be read: {error}") from None
