"""Plays a match in the caller's own process, where breakpoints, profilers and a notebook's classes work."""

import contextlib
import random
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ggp.batch import whole_number
from ggp.budget import checked_seconds
from ggp.errors import DeadEndError, MoveError, RulesError, UsageError
from ggp.game import Game, checked_game, generator
from ggp.gdl.syntax.kif import parse_term
from ggp.history import Step
from ggp.player import DEFAULT_MEMORY, Player, Seat, Turn, chance_source, player_seed, take_seat
from ggp.reasoner.engine import MAX_MATCH_STEPS
from ggp.state import State
from ggp.system.text import excerpt, printable
from ggp.tracker import Tracker

MIN_START_CLOCK = 2.0


@dataclass(frozen=True)
class Match:
    goals: dict[str, float]
    moves: list[tuple[str, ...]]  # for each step, the move of each role
    states: list[State] = field(repr=False)  # from the initial one to the last
    seed: int


class Seated:
    """A player with all that it has been told."""

    def __init__(self, player: Player, seat: Seat, seed: int) -> None:
        self.player, self._seat = player, seat
        self._role = seat.game.roles.index(seat.role)
        self._tracker = Tracker(seat.game, self._role, random.Random(seed))
        self._history: list[Step] = []

    def legal_move(self, legal: tuple[str, ...]) -> str:
        """Raises MoveError if it answers with another."""
        seat, deadline = self._seat, time.monotonic() + self._seat.play_clock
        answer = str(self.player.play(Turn(self._history, self._tracker, _seat=seat, deadline=deadline)))
        with contextlib.suppress(MoveError):
            answer = seat.game.sheet.text(parse_term(answer))
        if answer not in legal:
            fault = f"step {len(self._history) + 1}: {excerpt(answer)} is not legal for {seat.role}"
            raise MoveError(printable(f"{fault}; its moves are: {excerpt(' '.join(legal), 200)}"))
        return answer

    def tell(self, state: State, moves: tuple[str, ...]) -> None:
        seat, own = self._seat, moves[self._role]
        percepts = None if seat.sees_moves else seat.game.sees(state, moves, seat.role)
        self._history.append(Step(own, moves if seat.sees_moves else None, percepts, own))


def play(
    game: Game,
    players: Mapping[str, Player | Callable[[], Player]] | None = None,
    seed: int | None = None,
    play_clock: float = 2.0,
    *,
    start_clock: float | None = None,
    threads: int = 1,
    playouts: int | None = None,
) -> Match:
    """Each role gets a player's class or an instance; the others move at random. They think one after the other.

    Clocks are told and not enforced. A player's own exception passes through, and an illegal move raises MoveError.
    """
    game, play_clock = checked_game(game), checked_seconds(play_clock, "play_clock")
    start_clock = (
        max(play_clock, MIN_START_CLOCK) if start_clock is None else checked_seconds(start_clock, "start_clock")
    )
    threads, playouts = whole_number(threads, "threads", 1), playouts and whole_number(playouts, "playouts", 1)
    drawn = int(generator(seed).integers(1 << 48))
    seed = drawn if seed is None else int(seed)
    seated: dict[int, Seated] = {}
    with contextlib.ExitStack() as stack:
        stack.callback((is_over := threading.Event()).set)
        for role, player in _instances(game, players).items():
            player._check_rules(game.sheet)
            player._warm_up(game)
            own_seed, deadline = player_seed(seed, role), time.monotonic() + start_clock
            means = play_clock, threads, DEFAULT_MEMORY, playouts or None, not game.sheet.is_gdl2
            seat = Seat(game, game.roles[role], random.Random(f"{own_seed} {role}"), *means, deadline=deadline)
            take_seat(player, seat, is_over)
            stack.callback(player.stop)
            seated[role] = Seated(player, seat, own_seed)
        return _run(game, seated, seed)


def _instances(game: Game, players: object) -> dict[int, Player]:
    if not isinstance(players, Mapping | None):
        raise UsageError(f"expected the players as a dictionary by role, not {type(players).__name__}")
    found: dict[int, Player] = {}
    for role, given in (players or {}).items():
        number = game.sheet.role_number(role)
        is_maker = callable(given) and (not isinstance(given, type) or issubclass(given, Player))
        try:
            player = given() if is_maker and not isinstance(given, Player) else given
        except TypeError as error:
            raise UsageError(f"the player of {excerpt(str(role))} cannot be made: {error}") from error
        if not isinstance(player, Player):
            raise UsageError(f"the player of {excerpt(str(role))} is no ggp.Player: {excerpt(repr(given))}")
        if number in found or any(player is other for other in found.values()):
            raise UsageError(f"each role takes one player of its own, and {excerpt(str(role))} does not")
        found[number] = player
    return dict(sorted(found.items()))


def _run(game: Game, seated: dict[int, Seated], seed: int) -> Match:
    chance = [chance_source(seed, role) for role in range(len(game.roles))]
    states = [game.initial_state]
    line: list[tuple[str, ...]] = []

    def move(role: int) -> str:
        name, step = game.roles[role], len(line) + 1
        if not (legal := game.legal(states[-1], name)):
            raise DeadEndError(printable(f"{game.name}: {name} has no legal move in step {step}"))
        return seated[role].legal_move(legal) if role in seated else chance[role].choice(legal)

    while not game.is_terminal(states[-1]):
        if len(line) == MAX_MATCH_STEPS:
            raise RulesError(f"{game.name} has not ended after {MAX_MATCH_STEPS:,} steps")
        line.append(tuple(map(move, range(len(game.roles)))))
        for player in seated.values():
            player.tell(states[-1], line[-1])
        states.append(game.next(states[-1], line[-1]))
    return Match({role: game.goal(states[-1], role) for role in game.roles}, line, states, seed)
