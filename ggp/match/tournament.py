"""Games by players by seats, saved as they come so that a stopped run resumes."""

import contextlib
import hashlib
import itertools
import logging
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from ggp.errors import GGPError, RecordError, RulesError, UsageError
from ggp.game import Game
from ggp.gdl import bundled
from ggp.gdl.checks import read_sheet
from ggp.hosting.assignment import Resources
from ggp.match import jobs
from ggp.match.entrants import check_spec, is_url
from ggp.match.jobs import Job
from ggp.match.lineup import thinkers
from ggp.records.files import Recorder
from ggp.records.journal import Journal
from ggp.records.results import TournamentHeader, TournamentResult, header_line, read_results
from ggp.system.quotas import available_cores, available_memory
from ggp.system.text import counted, excerpt

log = logging.getLogger("ggp")
MAX_MATCHES = 1_000_000
MATCH_BYTES = 768 << 20  # the least that is worth giving to an agent, with its helpers


def named_players(texts: Sequence[str], agent: str, games: Sequence[Game]) -> dict[str, str]:
    """Names to specs, from texts of the form [NAME=]SPEC."""
    players: dict[str, str] = {}
    for text in texts:
        if with_settings := re.fullmatch(r"(?:(.*?)=)??((?:auto|random|[^=,]*:[^=,]*),.*)", text):
            name, spec = text if with_settings[1] is None else with_settings[1], with_settings[2]
        else:
            name, _, spec = (text, "", text) if is_url(text) or "=" not in text else text.rpartition("=")
        if spec == "human":
            raise UsageError("a person cannot play in a tournament")
        check_spec(spec, agent, [game.sheet for game in games])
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
        rules = {game.name: game.rules for game in self.games}
        if len(rules) < len(self.games):
            raise UsageError("two of the games have the same name")
        return rules

    def _header(self, seed: int) -> TournamentHeader:
        return TournamentHeader(self.players, seed, *self.clocks, self.resources.playouts, self._rules())

    def _lineups(self, game: Game) -> Iterator[tuple[str | None, ...]]:
        """Every way to seat the players. With too few of them, each takes one seat at least."""
        chance = game.sheet.chance
        seats = len(game.roles) - (chance is not None)
        names = list(self.players)
        ways = itertools.permutations(names, seats) if seats <= len(names) else itertools.product(names, repeat=seats)
        for way in itertools.islice(ways, MAX_MATCHES + 1):
            if len(set(way)) == min(seats, len(names)):
                yield way if chance is None else (*way[:chance], None, *way[chance:])

    def _schedule(self, seed: int, is_recorded: bool) -> list[Job]:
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
                is_recorded,
            )
            for number in range(1, self.rounds + 1)
            for name, seats in lineups
        ]

    def _earlier(self, path: Path, text: str) -> tuple[int | None, list[TournamentResult]]:
        """The seed and the results that a file holds."""
        header, results = read_results(path, text)
        if header is None:
            return None, []
        self.games = [_as_kept(game, header.games.get(game.name, game.rules)) for game in self.games]
        wanted = self._header(header.seed if self.seed is None else self.seed)
        if changed := [name for name in header.__struct_fields__ if getattr(header, name) != getattr(wanted, name)]:
            raise RecordError(
                f"{path} holds a tournament with other {', '.join(changed)}; repeat those, or name a new file"
            )
        roles = {game.name: set(game.roles) for game in self.games}
        for line, result in results.items():
            if not (
                result.game in roles
                and set(result.goals) == (set() if result.error else roles[result.game])
                and roles[result.game].issuperset([*result.seats, *(fault.role for fault in result.faults)])
                and set(result.seats.values()) <= set(self.players)
            ):
                raise RecordError(f"{path}:{line}: this is not the result of one of the tournament's matches")
        return header.seed, list(results.values())

    def run(
        self,
        path: Path | None,
        record: Path | None,
        processes: int | None,
        cluster: str | None,
        progress: Callable[[int, int], None],
    ) -> list[TournamentResult]:
        """The results of all scheduled matches, in the schedule's order."""

        def seats(job: Job) -> dict[str, str]:
            return {role: seat for role, seat in zip(roles[job.game], job.seats, strict=True) if seat is not None}

        with contextlib.ExitStack() as stack:
            is_private = any(game.sheet.is_gdl2 for game in self.games)  # the seed foretells every deal
            journal = stack.enter_context(contextlib.closing(Journal(path, is_private=is_private))) if path else None
            kept_seed, earlier = self._earlier(path, journal.earlier) if path and journal else (None, [])
            roles = {game.name: game.roles for game in self.games}
            recorder = Recorder(record, resume=True, is_private=is_private) if record else None
            if recorder:
                stack.callback(recorder.close)
            seed = next(seed for seed in (kept_seed, self.seed, secrets.randbits(48)) if seed is not None)
            schedule = {_identity(job.game, job.round, seats(job)): job for job in self._schedule(seed, bool(record))}
            played = {_identity(result.game, result.round, result.seats): result for result in earlier}
            results = {identity: result for identity, result in played.items() if identity in schedule}
            waiting = [job for identity, job in schedule.items() if identity not in results]
            if kept_seed is not None:
                done = counted(len(results), "match", "matches")
                log.info("resuming %s: %s played, %d to go", path, done, len(waiting))
            elif journal:
                journal.append(header_line(self._header(seed)))
            progress(len(results), len(schedule))
            agents = max((thinkers(job.specs) for job in waiting), default=1)
            room = min(available_cores() // self.resources.threads, available_memory() // MATCH_BYTES)
            processes = processes or max(1, room // max(1, agents))
            outcomes = jobs.on_cluster(waiting, cluster) if cluster and waiting else jobs.on_pool(waiting, processes)
            for job, outcome in stack.enter_context(contextlib.closing(outcomes)):
                if isinstance(outcome, GGPError):
                    raise outcome
                if recorder:
                    recorder.add_match(outcome.entries)
                fields = msgspec.structs.asdict(outcome.result)
                result = TournamentResult(game=job.game, round=job.round, seats=seats(job), seed=job.seed, **fields)
                result.error = outcome.error
                results[_identity(job.game, job.round, seats(job))] = result
                if journal:
                    journal.append(msgspec.to_builtins(result))
                progress(len(results), len(schedule))
        return [results[identity] for identity in schedule]


def _as_kept(game: Game, rules: str) -> Game:
    """A tournament goes on with the rules that it started with, if only their text has changed or they are bundled."""
    with contextlib.suppress(RulesError):
        if rules != game.rules:
            sheet = read_sheet(rules, game.sheet.source.name)
            if sheet.digest == game.sheet.digest or Path(sheet.source.name).parent == bundled.FOLDER:
                return Game(replace(sheet, title=game.name))
    return game


def _identity(game: str, round_: int, seats: dict[str, str]) -> tuple[object, ...]:
    return game, round_, frozenset(seats.items())
