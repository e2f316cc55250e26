"""Starts the matches that people ask for in the lobby, and finds past ones again."""

import asyncio
import contextlib
import logging
import secrets
from dataclasses import dataclass, replace
from typing import NamedTuple

from ggp.errors import GGPError, RecordError, UsageError
from ggp.game import Game
from ggp.hosting.assignment import Resources
from ggp.hosting.pool import Pool
from ggp.match.entrants import MatchSettings, make_entrant
from ggp.match.lineup import HUMAN, thinkers, threads_for
from ggp.match.referee import Referee
from ggp.records.entries import EndEntry
from ggp.records.files import Recorder
from ggp.system.quotas import within_quota
from ggp.system.text import printable
from ggp.web.archive import Archive, close
from ggp.web.coach import Coach
from ggp.web.requests import is_same_secret
from ggp.web.room import Room
from ggp.web.timeline import Timeline

log = logging.getLogger("ggp")
MAX_RUNNING, MAX_STORED, MAX_IN_ROOM = 4, 500, 100
MAX_IDLE = 12  # rooms in memory; the others are read again when someone opens them


class Strength(NamedTuple):
    start_clock: float
    play_clock: float
    playouts: int | None = None


STRENGTHS = {
    "beginner": Strength(30, 15, 20),
    "casual": Strength(30, 15, 1_000),
    "strong": Strength(4, 1),
    "strongest": Strength(20, 5),
}


@dataclass(frozen=True)
class Lineup:
    game: Game
    specs: list[str]  # by role
    strength: Strength

    @classmethod
    def of(cls, timeline: Timeline) -> "Lineup | None":
        """None for a record that the lobby did not write, since that may name any module or address."""
        start, game = timeline.start, timeline.game
        specs = [start.players.get(role, "") for role in game.roles]
        # Early records have no count of playouts, and get the stronger one that their clocks allow.
        strengths = [own for own in STRENGTHS.values() if own[:2] == (start.start_clock, start.play_clock)]
        if not (strengths and set(specs) <= {HUMAN, "auto", "random"} and timeline.frames[-1].facts is not None):
            return None
        strength = next((own for own in strengths if own.playouts == start.playouts), strengths[-1])
        return cls(Game(replace(game.sheet, title=start.game)), specs, strength)


class Lobby:
    """`agent` is the class that `auto` stands for."""

    def __init__(self, archive: Archive, agent: str, coach: Coach, memory: int | None) -> None:
        self.archive, self._agent, self._coach, self._memory = archive, agent, coach, memory
        self._pool = Pool()
        self._rooms: dict[str, Room] = {}  # the one that was used last comes last
        self._running: dict[str, asyncio.Task[None]] = {}
        self._sizes: dict[str, int | None] = {}  # of each room's record, when it was last the same as the room
        self._opening, self._is_closing = asyncio.Lock(), False

    def is_running(self, name: str) -> bool:
        return name in self._running

    def has_seat(self, name: str, token: str) -> bool:
        return bool(name) and any(is_same_secret(token, own) for own in self.archive.tokens(name))

    def names(self) -> list[str]:
        return sorted({*self._running, *self.archive.names()}, reverse=True)

    def check_limits(self) -> None:
        """Raises UsageError unless there is room for a new match."""
        self._check_running()
        if len(self.names()) >= MAX_STORED:
            raise UsageError(f"{MAX_STORED} past matches are kept, which is the limit; delete some")

    def _check_running(self) -> None:
        if len(self._running) >= MAX_RUNNING:
            raise UsageError(f"{MAX_RUNNING} matches are running, which is the limit; finish or stop one")

    def new_room(self, lineup: Lineup) -> tuple[str, Room]:
        self.check_limits()
        people = [role for role, spec in zip(lineup.game.roles, lineup.specs, strict=True) if spec == HUMAN]
        room = Room(people, self._coach, self.archive.tokens(name := self.archive.new_name()))
        self._start(name, room, lineup)
        return name, self._keep(name, room)

    def _start(self, name: str, room: Room, lineup: Lineup) -> None:
        """The next match, unless the room's last one has not ended."""
        self._check_running()
        recorder = Recorder(self.archive.path(name), resume=True, is_private=lineup.game.sheet.is_gdl2)
        if room.timelines and self._sizes.get(name) != self.archive.size(name):
            recorder.close()
            raise RecordError("another lobby has just added to this match; open it again")
        task = self._running[name] = asyncio.create_task(self._play(room, lineup, recorder))
        room.on_stop = task.cancel

        def when_over(_task: object) -> None:
            recorder.close()
            del self._running[name]
            self._sizes[name] = self.archive.size(name)
            self._offer_next(name, room, lineup)

        task.add_done_callback(when_over)

    def _offer_next(self, name: str, room: Room, lineup: Lineup) -> None:
        room.on_stop = None
        room.on_next = (lambda: self._start(name, room, lineup)) if len(room.timelines) < MAX_IN_ROOM else None
        room.notify()

    async def _play(self, room: Room, lineup: Lineup, recorder: Recorder) -> None:
        game, specs, (start_clock, play_clock, playouts) = lineup.game, lineup.specs, lineup.strength
        memory = self._memory or within_quota(users=thinkers(specs) * len(self._running) + 1)  # one more for the coach
        resources = Resources(threads_for(specs), memory, playouts)
        settings = MatchSettings(game, secrets.randbits(48), start_clock, play_clock, resources)
        entrants = [
            room.entrant(game.roles[role], False)
            if spec == HUMAN
            else make_entrant(spec, settings, role, self._pool, self._agent)
            for role, spec in enumerate(specs)
        ]
        observers, steps, reason = [room.new_match(game), recorder.new_match()], None, "stopped"
        if room.timelines and (last := room.timelines[-1]).end is None:
            observers, steps = [room.observer(last), recorder.last_match()], [own.step for own in last.frames[1:]]
        try:
            await Referee(settings, entrants, specs, observers).run(steps)
        except GGPError as error:
            reason = str(error)
            log.warning("%s", printable(reason))
        finally:
            if room.timelines and room.timelines[-1].end is None and not self._is_closing:  # else it goes on later
                for observer in observers:
                    with contextlib.suppress(RecordError):
                        observer(EndEntry(None, reason))

    async def room(self, name: str) -> Room | None:
        if name in self._rooms and name not in self._running and self._sizes.get(name) != self.archive.size(name):
            self._forget(name)  # another lobby has added to it, or deleted it
        if name not in self._rooms:
            async with self._opening:
                if name not in self._rooms and (size := self.archive.size(name)) is not None:
                    self._sizes[name] = size
                    self._reopen(name, await asyncio.to_thread(self.archive.timelines, name))
        return self._keep(name, self._rooms[name]) if name in self._rooms else None

    def _reopen(self, name: str, timelines: list[Timeline]) -> None:
        """A match that its server left unfinished goes on."""
        people = [role for role, spec in timelines[0].start.players.items() if spec == HUMAN]
        room, lineup = Room(people, self._coach, self.archive.tokens(name)), Lineup.of(timelines[-1])
        room.timelines = timelines
        if lineup is None:
            close(timelines[-1])
        else:
            lineup.game.board_or_reason = timelines[-1].game.board_or_reason  # finding it again would stall the server
            (self._offer_next if timelines[-1].end else self._start)(name, room, lineup)
        self._keep(name, room)

    def _keep(self, name: str, room: Room) -> Room:
        room.is_in_lobby = True
        self._rooms.pop(name, None)
        self._rooms[name] = room
        for old in [other for other in self._rooms if other not in self._running][:-MAX_IDLE]:
            self._forget(old)
        return room

    def _forget(self, name: str) -> None:
        self._sizes.pop(name, None)
        if room := self._rooms.pop(name, None):
            room.on_next = None
            room.close()

    async def stop(self, name: str) -> None:
        if task := self._running.get(name):
            task.cancel()
            await asyncio.wait([task])

    async def delete(self, name: str) -> None:
        await self.stop(name)
        self._forget(name)
        self.archive.delete(name)

    async def close(self) -> None:
        self._is_closing = True
        await asyncio.gather(*map(self.stop, list(self._running)))
        for name in list(self._rooms):
            self._forget(name)
        self._pool.close()
