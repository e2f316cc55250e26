"""The addresses of a room: its page, what that shows, and what a person does on it."""

import asyncio
import json
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Struct, structs

from ggp.errors import GGPError
from ggp.records.entries import Entry
from ggp.records.files import line_of
from ggp.records.journal import as_json_data
from ggp.web import page
from ggp.web.requests import IS_OWNER, body_of
from ggp.web.room import Prompt, Room
from ggp.web.timeline import Timeline

HINT_SECONDS, HINTED_MOVES = 1.0, 5
SeatHandler = Callable[[web.Request, Room, str | None], Awaitable[web.Response]]


class _AboutPrompt(Struct):
    question: int
    move: str = ""


class _AboutMatch(Struct):
    match: int
    role: str = ""


def _prompt(room: Room, role: str | None, number: int) -> Prompt:
    prompt = room.prompts.get(role or "")
    if prompt is None or prompt.number != number or prompt.answer.done():
        raise web.HTTPConflict(text="that step is over")
    return prompt


def _timeline(room: Room, number: int) -> Timeline:
    if not 0 <= number < len(room.timelines):
        raise web.HTTPNotFound(text="no such match")
    return room.timelines[number]


async def _data(request: web.Request, room: Room, role: str | None) -> web.Response:
    return web.json_response(await room.news(role, dict(request.query), request[IS_OWNER]))


async def _rules(_request: web.Request, room: Room, _role: str | None) -> web.Response:
    return web.Response(text=_timeline(room, 0).start.rules)


async def _move(request: web.Request, room: Room, role: str | None) -> web.Response:
    body = await body_of(request, _AboutPrompt)
    prompt = _prompt(room, role, body.question)
    if body.move not in prompt.legal:
        raise web.HTTPBadRequest(text="that move is not legal")
    prompt.answer.set_result(body.move)
    return web.Response(text="ok")


async def _hint(request: web.Request, room: Room, role: str | None) -> web.Response:
    _prompt(room, role, (await body_of(request, _AboutPrompt)).question)
    assert role is not None
    timeline = room.timelines[-1]
    step = len(timeline.frames)
    if (opinion := timeline.hints.get((role, step))) is None:
        opinion = await room.coach.ask(timeline.game, role, timeline.history(role), HINT_SECONDS)
        timeline.hints[role, step] = opinion
    top = sorted(opinion.top, key=lambda option: option.move != opinion.move)[:HINTED_MOVES]
    return web.json_response(structs.replace(opinion, top=top).flat())


async def _review(request: web.Request, room: Room, _role: str | None) -> web.Response:
    body = await body_of(request, _AboutMatch)
    timeline = _timeline(room, body.match)
    if timeline.end is None:
        raise web.HTTPConflict(text="the match is not over")
    if body.role not in timeline.players:
        raise web.HTTPBadRequest(text="no such player")
    room.start_review(timeline, body.role)
    return web.Response(text="ok")


async def _is_about_the_last(request: web.Request, room: Room, role: str | None) -> bool:
    if not room.has_say(role):
        raise web.HTTPForbidden(text="only the people who play can do that")
    return (await body_of(request, _AboutMatch)).match == len(room.timelines) - 1


async def _next(request: web.Request, room: Room, role: str | None) -> web.Response:
    """Several people may ask for the same match, so asking again does nothing."""
    if await _is_about_the_last(request, room, role) and room.on_next is not None:
        room.on_next()
        room.on_next = None
        room.notify()
    return web.Response(text="ok")


async def _stop(request: web.Request, room: Room, role: str | None) -> web.Response:
    if await _is_about_the_last(request, room, role) and room.on_stop is not None:
        room.on_stop()
    return web.Response(text="ok")


async def _export(request: web.Request, room: Room, _role: str | None) -> web.Response:
    number, kind = int(request.match_info["number"]), request.match_info["kind"]
    timeline = _timeline(room, number - 1)
    if timeline.end is None:
        raise web.HTTPConflict(text="a match can be exported once it is over")
    if kind == "html":
        text = await asyncio.to_thread(page.export, [timeline])
    else:
        # In a series, one seed gives away chance in the next match.
        start = structs.replace(timeline.start, seed=None) if timeline.is_hidden else timeline.start
        entries: list[Entry] = [start, *(frame.step for frame in timeline.frames[1:]), timeline.end]
        text = "".join(json.dumps(as_json_data(line_of(1, entry))) + "\n" for entry in entries)
    content_type = "text/html" if kind == "html" else "application/jsonl"
    return web.Response(text=text, content_type=content_type, headers={"Content-Disposition": "attachment"})


def room_routes(base: str, find_room: Callable[[web.Request], Awaitable[Room]]) -> list[web.RouteDef]:
    async def find_seat(request: web.Request) -> tuple[Room, str | None]:
        room, token = await find_room(request), request.match_info.get("token", "")
        # Links from before seats were kept still show the owner the matches.
        if token and token not in room.seats and not (room.is_in_lobby and room.timelines and room.on_stop is None):
            raise web.HTTPNotFound(text="no such seat")
        return room, room.seats.get(token)

    def seated(handler: SeatHandler) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            return await handler(request, *await find_seat(request))

        return handle

    async def show_page(request: web.Request) -> web.Response:
        """Also for a match that cannot be had, since the page then says why and leads on."""
        status = 200
        try:
            await find_seat(request)
        except (web.HTTPNotFound, GGPError) as error:
            status = getattr(error, "status", 400)
        return web.Response(text=page.document("match"), content_type="text/html", status=status)

    pages = {"data": _data, "rules": _rules, "match-{number:[0-9]{1,9}}.{kind:html|jsonl}": _export}
    actions = {"move": _move, "hint": _hint, "review": _review, "next": _next, "stop": _stop}
    prefixes = base, base + "seat/{token}/"
    return [web.get(prefix, show_page) for prefix in prefixes] + [
        route(prefix + name, seated(handler))
        for prefix in prefixes
        for route, handlers in ((web.get, pages), (web.post, actions))
        for name, handler in handlers.items()
    ]
