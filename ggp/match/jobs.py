"""One match of a tournament as a unit of work, and the two places where such work runs."""

import asyncio
import contextlib
import queue
import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from ggp.errors import GGPError, RulesError
from ggp.game import Game
from ggp.gdl.checks import read_sheet
from ggp.hosting.assignment import Resources
from ggp.hosting.pool import Pool
from ggp.match.entrants import MatchSettings, make_entrant
from ggp.match.lineup import thinkers
from ggp.match.referee import Referee
from ggp.records.entries import Entry, MatchResult
from ggp.system.children import Child, Parent
from ggp.system.clusters import Connection, result_of
from ggp.system.quotas import within_quota

Outcome = tuple["Job", "Played | GGPError"]
_per_thread = threading.local()


@dataclass(frozen=True)
class Job:
    game: str
    rules: str
    round: int
    seats: tuple[str | None, ...]  # for each role, its player's name; None for chance
    specs: tuple[str, ...]
    agent: str
    seed: int
    clocks: tuple[float, float]
    resources: Resources
    is_recorded: bool


@dataclass(frozen=True)
class Played:
    result: MatchResult
    entries: list[Entry]  # of its record, if one is kept
    error: str | None = None  # what in the rules stopped it


@lru_cache(maxsize=8)
def _game(rules: str, name: str) -> Game:
    return Game(read_sheet(rules, name))


def play(job: Job, at_once: int) -> Played | GGPError:
    """Each thread keeps its event loop and its workers for its next match."""
    if not hasattr(_per_thread, "loop"):
        _per_thread.loop, _per_thread.pool = asyncio.new_event_loop(), Pool()
    entries: list[Entry] = []
    try:
        memory = job.resources.memory or within_quota(users=at_once * thinkers(job.specs))
        settings = MatchSettings(
            _game(job.rules, job.game), job.seed, *job.clocks, replace(job.resources, memory=memory)
        )
        entrants = [
            make_entrant(spec, settings, role, _per_thread.pool, job.agent) for role, spec in enumerate(job.specs)
        ]
        names = [seat or spec for seat, spec in zip(job.seats, job.specs, strict=True)]
        referee = Referee(settings, entrants, names, [entries.append] * job.is_recorded)
        return Played(_per_thread.loop.run_until_complete(referee.run()), entries)
    except RulesError as error:
        return Played(MatchResult({}, 0, []), entries, str(error))
    except GGPError as error:
        return error


def _serve(parent: Parent[tuple[Job, int], Played | GGPError]) -> None:
    while True:
        parent.send(play(*parent.receive()))


def on_pool(jobs: Sequence[Job], processes: int) -> Generator[Outcome, None, None]:
    """Yields outcomes as they come."""
    finished: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
    waiting = list(reversed(jobs))
    running: dict[int, Job] = {}
    with contextlib.ExitStack() as stack:
        children: list[Child[tuple[Job, int], Played | GGPError]] = []

        def hand_out(number: int) -> None:
            if waiting:
                running[number] = waiting.pop()
                children[number].send((running[number], min(processes, len(jobs))))

        for number in range(min(processes, len(jobs))):
            children.append(Child(_serve, partial(lambda n, result: finished.put((n, result)), number)))
            stack.callback(children[number].kill)
            hand_out(number)
        while running:
            number, result = finished.get()
            if result is None:
                raise GGPError("a process of the tournament died; run the same command again to go on")
            job = running.pop(number)
            hand_out(number)
            yield job, result


def _play_on_cluster(job: Job) -> Played | GGPError:
    from distributed import get_worker

    return play(job, get_worker().state.nthreads)


def on_cluster(jobs: Sequence[Job], address: str) -> Generator[Outcome, None, None]:
    with contextlib.closing(Connection(address)) as connection:
        futures = {connection.submit(_play_on_cluster, job): job for job in jobs}
        while futures:
            if future := connection.next_finished():
                yield futures.pop(future), result_of(future, "a match")
