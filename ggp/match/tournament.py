"""Games by players by seats, saved as they come so that a stopped run resumes."""

import contextlib
import hashlib
import itertools
import json
import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ggp.errors import GGPError, RecordError, UsageError
from ggp.hosting.assignment import Resources, available_cores
from ggp.match import jobs
from ggp.match.entrants import check_spec, is_url
from ggp.match.jobs import Job
from ggp.match.journal import Journal, read_journal
from ggp.match.series import thinkers
from ggp.reasoner.game import Game, reasoner_of
from ggp.text import counted, excerpt

log = logging.getLogger("ggp")
FORMAT, VERSION = "ggp-tournament", 1
MAX_MATCHES = 1_000_000
Result = dict[str, Any]


def named_players(texts: Sequence[str]) -> dict[str, str]:
    """Names to specs, from texts of the form [NAME=]SPEC."""
    players: dict[str, str] = {}
    for text in texts:
        name, _, spec = (text, "", text) if is_url(text) or "=" not in text else text.rpartition("=")
        if spec == "human":
            raise UsageError("a person cannot play in a tournament")
        check_spec(spec)
        if name in players or not name:
            raise UsageError(f"each player needs a name of its own, such as one={excerpt(spec)}")
        players[name] = spec
    return players


@dataclass
class Tournament:
    games: Sequence[Game]
    players: dict[str, str]
    rounds: int
    seed: int | None
    clocks: tuple[float, float]
    resources: Resources
    agent: str

    def _rules(self) -> dict[str, str]:
        rules = {game.name: reasoner_of(game).sheet.source.text for game in self.games}
        if len(rules) < len(self.games):
            raise UsageError("two of the games have the same name")
        return rules

    def _header(self, seed: int) -> Result:
        settings = {
            "start_clock": self.clocks[0],
            "play_clock": self.clocks[1],
            "playouts": self.resources.playouts,
        }
        return {
            "format": FORMAT,
            "version": VERSION,
            "players": self.players,
            "seed": seed,
            **settings,
            "games": self._rules(),
        }

    def _lineups(self, game: Game) -> Iterator[tuple[str | None, ...]]:
        """Every way to seat the players. With too few of them, each takes one seat at least."""
        chance = reasoner_of(game).chance
        seats = len(game.roles) - (chance is not None)
        names = list(self.players)
        ways = itertools.permutations(names, seats) if seats <= len(names) else itertools.product(names, repeat=seats)
        for way in itertools.islice(ways, MAX_MATCHES + 1):
            if len(set(way)) == min(seats, len(names)):
                yield way if chance is None else (*way[:chance], None, *way[chance:])

    def _schedule(self, seed: int) -> list[Job]:
        """The lineups of one round share a seed, so that chance treats them alike."""
        rules = self._rules()
        lineups = [(game.name, seats) for game in self.games for seats in self._lineups(game)]
        if len(lineups) * self.rounds > MAX_MATCHES:
            raise UsageError(f"that would be more than {MAX_MATCHES:,} matches")
        return [
            Job(
                name,
                rules[name],
                number,
                seats,
                tuple("random" if seat is None else self.players[seat] for seat in seats),
                self.agent,
                int.from_bytes(hashlib.sha256(ascii((seed, name, number)).encode()).digest()[:6]),
                self.clocks,
                self.resources,
            )
            for number in range(1, self.rounds + 1)
            for name, seats in lineups
        ]

    def _earlier(self, path: Path) -> tuple[int, list[Result]]:
        (_, header), *rest = read_journal(path, FORMAT, VERSION)
        seed = header.get("seed") if self.seed is None else self.seed
        if not isinstance(seed, int):
            raise RecordError(f"{path}:1: the field 'seed' is missing or malformed")
        if changed := [
            key for key, value in self._header(seed).items() if key != "version" and header.get(key) != value
        ]:
            raise RecordError(
                f"{path} holds a tournament with other {', '.join(changed)}; repeat those, or name a new file"
            )
        roles = {game.name: set(game.roles) for game in self.games}
        for line, result in rest:
            try:
                is_sound = (
                    set(result["goals"]) == roles[result["game"]] >= set(result["seats"])
                    and all(isinstance(number, int) for number in (result["round"], *result["goals"].values()))
                    and set(result["seats"].values()) <= set(self.players)
                    and all(fault["role"] in result["goals"] for fault in result["faults"])
                )
            except (KeyError, TypeError, AttributeError):
                is_sound = False
            if not is_sound:
                raise RecordError(f"{path}:{line}: this is not the result of one of the tournament's matches")
        return seed, [result for _, result in rest]

    def run(
        self,
        path: Path | None,
        processes: int | None,
        cluster: str | None,
        progress: Callable[[int, int], None],
    ) -> list[Result]:
        """The results of all scheduled matches, in the schedule's order."""
        resumes = path is not None and path.exists() and path.stat().st_size > 0
        seed, earlier = (
            self._earlier(path) if path and resumes else (secrets.randbits(48) if self.seed is None else self.seed, [])
        )
        roles = {game.name: game.roles for game in self.games}

        def heading(job: Job) -> Result:
            seats = {role: seat for role, seat in zip(roles[job.game], job.seats, strict=True) if seat is not None}
            return {"game": job.game, "round": job.round, "seats": seats, "seed": job.seed}

        schedule = {_identity(heading(job)): job for job in self._schedule(seed)}
        results = {_identity(result): result for result in earlier if _identity(result) in schedule}
        waiting = [job for identity, job in schedule.items() if identity not in results]
        if resumes:
            log.info(
                "resuming %s: %s played, %d to go",
                path,
                counted(len(results), "match", "matches"),
                len(waiting),
            )
        busiest = max((thinkers(job.specs) for job in waiting), default=1) * self.resources.threads
        with contextlib.ExitStack() as stack:
            journal = stack.enter_context(contextlib.closing(Journal(path, resume=True))) if path else None
            if journal and not resumes:
                journal.append(self._header(seed))
            progress(len(results), len(schedule))
            processes = processes or max(1, available_cores() // max(1, busiest))
            outcomes = jobs.on_cluster(waiting, cluster) if cluster and waiting else jobs.on_pool(waiting, processes)
            for job, outcome in stack.enter_context(contextlib.closing(outcomes)):
                if isinstance(outcome, GGPError):
                    raise outcome
                result = results[_identity(heading(job))] = heading(job) | outcome
                if journal:
                    journal.append(result)
                progress(len(results), len(schedule))
        return [results[identity] for identity in schedule]


def _identity(result: Result) -> str:
    return json.dumps([result["game"], result["round"], result["seats"]], sort_keys=True)
