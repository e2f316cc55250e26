"""The interface between a player and whoever runs its match."""

import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import asdict

from ggp.game import Game
from ggp.gdl.sheet import Sheet
from ggp.history import Step
from ggp.records.entries import MoveReport, MoveValue
from ggp.records.journal import as_json_data
from ggp.state import State, state_of
from ggp.system.quotas import within_quota
from ggp.tracker import Tracker

__all__ = ["Player", "RandomPlayer", "Seat", "Step", "Turn"]
PLACEHOLDER = "a random legal move"  # as a proposal's method: if the player then fails, the move is not its choice
DEFAULT_MEMORY = within_quota()


@dataclass(frozen=True, kw_only=True)
class _Clocked:
    deadline: float  # on the scale of `time.monotonic`; a safety margin is already taken off
    _is_wanted: Callable[[], bool] = field(repr=False, default=lambda: True)

    def seconds_left(self) -> float:
        """Zero once the answer is due, or no longer wanted."""
        return max(0.0, self.deadline - time.monotonic()) if self._is_wanted() else 0.0


@dataclass(frozen=True)
class Seat(_Clocked):
    """A player's place in one match, and what it may use. Its deadline is that of the start clock."""

    game: Game
    role: str
    rng: random.Random  # seeded from the match's seed
    play_clock: float  # seconds a move
    threads: int = 1
    memory: int = DEFAULT_MEMORY  # bytes
    playouts: int | None = None  # if set, think by this count and not by the clock, so that play repeats
    sees_moves: bool = True  # whether the steps are expected to show the moves of all roles


@dataclass(frozen=True)
class Turn(_Clocked):
    """One request for a move."""

    steps: Sequence[Step] = field(repr=False)  # the history with no copy made; later turns may add to it
    _tracker: Tracker = field(repr=False)
    _report: Callable[[MoveReport], None] = field(repr=False, default=lambda _report: None)
    _seat: Seat | None = field(repr=False, default=None)
    _length: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_length", len(self.steps))

    @cached_property
    def history(self) -> Sequence[Step]:
        """All that this role was told, a step at a time."""
        return tuple(self.steps[: self._length])

    @property
    def _told(self) -> Sequence[Step]:
        return self.steps if len(self.steps) == self._length else self.history

    @property
    def state(self) -> State:
        """The current state. Where information is hidden, one of the states that fit the history."""
        return state_of(self._tracker.follow(self._told, self.seconds_left)[0], self._tracker.game, is_reached=True)

    @property
    def legal(self) -> tuple[str, ...]:
        """The legal moves. Where the history cannot tell, those that are most likely to be legal."""
        return self._tracker.likely_moves(self._told, self.seconds_left)

    def propose(
        self,
        move: str,
        value: float | None = None,
        values: Mapping[str, float] | None = None,
        *,
        error_bounds: Mapping[str, float] | None = None,
        **notes: str | float | None,
    ) -> None:
        """Offers the best move so far, which is played if `play` does not return in time.

        `value` is the expected goal and `values` that of each move. An error bound is 0 for an exact one of those,
        and infinite for an estimate. With the notes, they go to the record.
        """
        top = sorted((values or {}).items(), key=lambda item: -item[1])[:5]
        moves = [asdict(MoveValue.of(str(name), float(worth), (error_bounds or {}).get(name))) for name, worth in top]
        fields = {"move": str(move), "value": None if value is None else float(value), "top": moves}
        self._report(MoveReport.from_flat(as_json_data({**notes, **fields})))


class Player(ABC):
    """Subclass this and write `play`. One instance plays one role of one match."""

    seat: Seat  # set before `start` is called

    def start(self) -> None:  # noqa: B027
        """Called once, on the start clock."""

    @abstractmethod
    def play(self, turn: Turn) -> str:
        """The move to make, as KIF text."""

    def ponder(self, seconds_left: Callable[[], float]) -> None:  # noqa: B027
        """Called after each answer, to think on until `seconds_left()` is zero."""

    _uses_circuit = True  # whether the circuit of its game is made in the background

    @classmethod  # noqa: B027
    def _warm_up(cls, game: Game | None) -> None:
        """One-off work before any clock runs, for one game or for all."""

    def _check_rules(self, sheet: Sheet) -> None:  # noqa: B027
        """Raises GGPError if its settings do not suit the game."""

    def stop(self) -> None:  # noqa: B027
        """Called when the match is over or abandoned."""


class RandomPlayer(Player):
    _uses_circuit = False

    def play(self, turn: Turn) -> str:
        return self.seat.rng.choice(turn.legal)


def take_seat(player: Player, seat: Seat, is_over: threading.Event) -> None:
    """Starts a player. `is_over` must be set when the match ends."""
    player.seat = seat
    if player._uses_circuit:
        seat.game.begin_circuit(seat.memory, is_over, for_use=True)
        if seat.playouts is not None:  # play must repeat, so the engine must not change in the middle
            seat.game.wait_for_circuit(seat.seconds_left())
    player.start()


def player_seed(match_seed: int, role: int) -> int:
    return random.Random(f"player {match_seed} {role}").getrandbits(62)


def chance_source(match_seed: int, role: int) -> random.Random:
    """For a role that moves at random. It is apart from any player's seed, so that no player can foresee it."""
    return random.Random(f"referee {match_seed} {role}")
