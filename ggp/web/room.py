"""The matches that one page shows, and the people who play in them."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ggp.game import Game
from ggp.history import Step
from ggp.match.entrants import Entrant
from ggp.reasoner.engine import MAX_MATCH_STEPS
from ggp.records.entries import Entry, MoveReport, StartEntry
from ggp.web.coach import Coach
from ggp.web.drawing import clicks_json
from ggp.web.requests import is_same_secret
from ggp.web.review import review, start_review
from ggp.web.timeline import Timeline

POLL_SECONDS = 20.0
GATHERING_SECONDS = 0.005  # a move brings several changes in a row, and the page should draw them once


@dataclass
class Prompt:
    number: int  # made from the match and the step, so that an answer names both
    legal: Sequence[str]
    clicks: list[list[list[int]]]
    deadline: float | None
    answer: asyncio.Future[str]


class Room:
    """One person plays at the room's address. Several each get a secret one, and the room's only looks on."""

    def __init__(self, people: Sequence[str], coach: Coach, tokens: Iterable[str] = ()) -> None:
        tokens = [""] if len(people) == 1 else tokens or [secrets.token_urlsafe(12) for _ in people]
        self.seats = dict(zip(tokens, people, strict=False))
        self.coach = coach
        self.timelines: list[Timeline] = []
        self.prompts: dict[str, Prompt] = {}
        self.is_in_lobby = False
        self.on_next: Callable[[], None] | None = None  # set while a further match can be asked for
        self.on_stop: Callable[[], object] | None = None  # set while the match can be stopped
        self._name = secrets.token_hex(4)  # a page that was left open must not take another run's room for this one
        self._changed = asyncio.Event()
        self._reviews: set[asyncio.Task[None]] = set()

    def notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def new_match(self, game: Game) -> Callable[[Entry], None]:
        return self.observer(Timeline(game))

    def observer(self, timeline: Timeline) -> Callable[[Entry], None]:
        def observe(entry: Entry) -> None:
            timeline.observe(entry)
            if isinstance(entry, StartEntry):
                self.timelines.append(timeline)
            self.notify()

        return observe

    def entrant(self, role: str, has_clock: bool) -> Entrant:
        return _PageEntrant(self, role, has_clock)

    async def ask(self, role: str, legal: Sequence[str], deadline: float | None) -> str:
        timeline = self.timelines[-1]
        facts = None if timeline.is_hidden else timeline.frames[-1].facts
        clicks = clicks_json(timeline.game, timeline.game.roles.index(role), legal, facts)
        number = (len(self.timelines) - 1) * (MAX_MATCH_STEPS + 1) + len(timeline.frames)
        prompt = self.prompts[role] = Prompt(number, legal, clicks, deadline, asyncio.Future())
        self.notify()
        try:
            return await prompt.answer
        finally:
            del self.prompts[role]
            self.notify()

    async def wait_for_next(self) -> None:
        """Until someone asks for the next match."""
        asked = asyncio.Event()
        self.on_next = asked.set
        self.notify()
        await asked.wait()

    def start_review(self, timeline: Timeline, role: str) -> None:
        if role not in timeline.reviews or timeline.reviews[role]["error"]:
            task = asyncio.create_task(review(timeline, role, start_review(timeline, role), self.coach, self.notify))
            self._reviews.add(task)
            task.add_done_callback(self._reviews.discard)
            self.notify()

    def close(self) -> None:
        for task in self._reviews:
            task.cancel()

    def has_seat(self, token: str) -> bool:
        return any(own and is_same_secret(token, own) for own in self.seats)

    def has_say(self, role: str | None) -> bool:
        """An onlooker may not stop or start the matches of others."""
        return role is not None or not self.seats

    def audience(self, role: str | None, timeline: Timeline) -> list[str] | None:
        """Whose secrets a seat may know; None for all. Whoever plays chance watches all, as a dealer does."""
        if not self.seats or not timeline.has_secrets or (role is not None and role not in timeline.players):
            return None
        return [] if role is None else [role]

    def _version(self, role: str | None) -> str:
        """It tells only what the seat is shown anyway. A count of all changes would tell when others had a choice."""
        last, prompt = self.timelines[-1:], self.prompts.get(role or "")
        reviews = (own for timeline in self.timelines for own in timeline.reviews.values())
        parts = (
            self._name,
            len(self.timelines),
            *(2 * len(timeline.frames) + bool(timeline.end) for timeline in last),
            prompt.number if prompt else 0,
            sum(1 + len(own["found"]) + bool(own["error"]) for own in reviews),
            2 * bool(self.on_next) + bool(self.on_stop),
        )
        return ".".join(map(str, parts))

    async def news(self, role: str | None, query: dict[str, str], is_owner: bool = True) -> dict[str, Any]:
        """Waits until there is something newer than the `version` that the page has.

        `match` is by default the latest. `view` is a role whose knowledge is wanted. The frames before `since` are
        left out if the page's `edition` still holds.
        """
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS):
                while query.get("version") == self._version(role):
                    await self._changed.wait()
                    await asyncio.sleep(GATHERING_SECONDS)
        while True:
            number = _number(query.get("match"), len(self.timelines), len(self.timelines) - 1)
            timeline = self.timelines[number] if self.timelines else None
            audience = self.audience(role, timeline) if timeline else None
            viewers = (
                audience if audience is not None else [view for view in _views(timeline) if view == query.get("view")]
            )
            if timeline is None or all(map(timeline.has_learnt, viewers)):
                break
            await asyncio.to_thread(timeline.learn, viewers[0])  # the match may go on meanwhile
        edition = repr((self._name, number, audience, viewers))
        first = (
            _number(query.get("since"), 1 + len(timeline.frames), 0)
            if timeline and query.get("edition") == edition
            else 0
        )
        prompt = self.prompts.get(role or "") if number == len(self.timelines) - 1 else None
        return {
            "version": self._version(role),
            "edition": edition,
            "count": len(self.timelines),
            "number": number,
            "you": role,
            "results": [own.end_json() for own in self.timelines],
            "awaited": role in self.prompts,
            "can": {
                "next": bool(self.on_next) and self.has_say(role),
                "stop": bool(self.on_stop) and self.has_say(role),
                "leave": self.is_in_lobby and is_owner,
            },
            "match": timeline and timeline.told_to(audience, viewers, first),
            "question": prompt
            and {
                "number": prompt.number,
                "legal": prompt.legal,
                "clicks": prompt.clicks,
                "seconds": prompt.deadline and prompt.deadline - time.monotonic(),
            },
        }


def _views(timeline: Timeline | None) -> list[str]:
    return timeline.players if timeline and timeline.is_hidden else []


def _number(text: str | None, limit: int, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 and int(text) < limit else default


class _PageEntrant(Entrant):
    def __init__(self, room: Room, role: str, has_clock: bool) -> None:
        self._room, self._role, self.has_clock = room, role, has_clock

    async def play(self, history: Sequence[Step], legal: Sequence[str], deadline: float) -> MoveReport:
        if len(legal) == 1:
            return MoveReport(legal[0])
        return MoveReport(await self._room.ask(self._role, legal, deadline if self.has_clock else None))
