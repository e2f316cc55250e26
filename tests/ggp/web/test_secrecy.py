"""No response to a seat depends on what its role may not know."""

import asyncio
import contextlib
import itertools

import pytest
from aiohttp import ClientSession

import ggp
from ggp.boards import samples
from ggp.match.entrants import MatchSettings
from ggp.match.referee import Referee
from ggp.records.entries import MoveReport
from ggp.web import drawing, knowledge
from ggp.web.room import Room
from ggp.web.server import serving_room


class EchoingCoach:
    """Its hint is all that it was told, so that any secret given to the agent would reach the seat."""

    async def ask(self, game, role, history, seconds):
        return MoveReport(repr((game.rules, role, history)))


@pytest.fixture(autouse=True)
def no_time_limits(monkeypatch):
    """The page shows less when time runs out, so on a slow machine two runs could differ by the clock alone."""
    monkeypatch.setattr(samples, "MAX_STEPS", 100)
    for module, names in [
        (drawing, ["EFFECT_SECONDS"]),
        (knowledge, ["LISTING_SECONDS", "SEARCH_SECONDS", "PROBING_SECONDS"]),
    ]:
        for name in names:
            monkeypatch.setattr(module, name, 600)


async def responses(name, viewer, script):
    """People make the moves of the script. Then, all that can be had from the viewer's seat, and from the room's."""
    game = ggp.load(name, engine="interpreter")
    room = Room(game.roles, EchoingCoach())
    seats = {role: f"seat/{token}/" for token, role in room.seats.items()}
    entrants = [room.entrant(role, False) for role in game.roles]
    seed = hash(tuple(script))
    referee = Referee(MatchSettings(game, seed), entrants, ["human"] * len(entrants), [room.new_match(game)])
    match, found = asyncio.create_task(referee.run()), []

    async with serving_room(room, 0) as printed, ClientSession(address := printed.partition("?")[0]) as client:
        name = (await room.news(None, {}))["version"].partition(".")[0]  # each room draws its own

        async def note(path, body=None):
            headers = {"Origin": address.rstrip("/"), "Authorization": "token " + printed.partition("=")[2]}
            async with client.request("POST" if body else "GET", path, json=body, headers=headers) as reply:
                found.append((reply.status, (await reply.text()).replace(name, "")))

        for role, move in [*script, (viewer, None)]:
            while role not in room.prompts or room.prompts[role].answer.done():
                await asyncio.sleep(0.01)
            if move:
                room.prompts[role].answer.set_result(move)
        number = room.prompts[viewer].number
        for seat in (seats[viewer], ""):
            for view, first in itertools.product(["", *game.roles], [0, 1]):
                edition = repr((name, 0, None, [view] if view else []))
                await note(f"/{seat}data?view={view}&since={first}&edition={edition}")
            for path in ("", "match-1.html", "match-1.jsonl"):
                await note(f"/{seat}{path}")
            for question in range(number + 2):
                await note(f"/{seat}hint", {"question": question})
                await note(f"/{seat}move", {"question": question, "move": "(mark 9 9)"})
            await note(f"/{seat}stop", {"match": 0})
            for role in game.roles:
                await note(f"/{seat}review", {"match": 0, "role": role})
    match.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await match
    return found


@pytest.mark.parametrize(
    ("name", "viewer", "script", "place", "unseen", "seen"),
    [
        (
            "phantom-tictactoe",
            "x",
            [("x", "(mark 2 2)"), ("o", "(mark 1 1)"), ("x", "(mark 3 3)"), ("o", "(mark 1 2)")],
            1,
            "(mark 3 1)",
            "(mark 3 3)",
        ),
        (
            "leduc-poker",
            "second",
            [("random", "(deal jack1 king1)"), ("first", "raise")],
            0,
            "(deal queen2 king2)",
            "(deal jack1 queen1)",
        ),
        (
            "mastermind-classic",
            "player",
            [("random", "(set 1 3 4 5)"), ("player", "(guess 1 1 2 2)")],
            0,
            "(set 6 6 6 2)",
            "(set 6 6 6 6)",
        ),
    ],
)
@pytest.mark.slow
def test_responses_change_only_with_what_the_role_was_told(name, viewer, script, place, unseen, seen):
    def changed(move):
        own = [(role, move if number == place else other) for number, (role, other) in enumerate(script)]
        if move == "(mark 3 3)":  # x then bumps into it, and tries again
            own.insert(3, ("x", "(mark 1 3)"))
        return asyncio.run(responses(name, viewer, own))

    found = changed(script[place][1])
    assert {status for status, _ in found} == {200, 400, 403, 409}
    for first, second in zip(found, changed(unseen), strict=True):
        assert first == second
    assert found != changed(seen)
