"""Who plays the roles that a learner does not: a function of observations, or a player for each world."""

import copy
import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from ggp.budget import checked_seconds
from ggp.errors import MoveError, UsageError
from ggp.game import Game
from ggp.hosting.specs import named_class, new_player
from ggp.kernels.arrays import Array
from ggp.player import DEFAULT_MEMORY, Player, Seat, take_seat
from ggp.playing import Seated
from ggp.state import State
from ggp.system.text import excerpt, printable

AGENT = "agent:Agent"
Observation = dict[str, Array]


class OtherSide(ABC):
    @abstractmethod
    def moves(self, role: int, worlds: Array, observe: Callable[[], Observation]) -> Array:
        """A legal one for each of those worlds, in all of which the role has a choice."""

    def restart(self, where: Array, roles: list[int], rng: np.random.Generator) -> None:  # noqa: B027
        """New matches begin in the worlds of that mask."""

    def tell(self, worlds: Array, joint: Array) -> None:  # noqa: B027
        """Those worlds have made their moves."""

    def close(self) -> None:  # noqa: B027
        """No match goes on."""


class _ByFunction(OtherSide):
    def __init__(self, policy: Callable[[Observation], object]) -> None:
        self._policy = policy

    def moves(self, role: int, worlds: Array, observe: Callable[[], Observation]) -> Array:
        mask = (seen := observe())["action_mask"].copy()
        actions = np.asarray(self._policy(seen))
        if actions.shape != worlds.shape or actions.dtype.kind not in "iu":
            found = f"{actions.dtype} of the shape {actions.shape}"
            raise MoveError(f"the opponent must give a whole number for each of {len(worlds)} worlds, not {found}")
        is_legal = (mask * (np.arange(mask.shape[1]) == actions[:, None])).any(axis=1)
        if not is_legal.all():
            raise MoveError(f"the opponent's action {actions[is_legal.argmin()]} is not legal; see its action_mask")
        return actions


class _ByPlayers(OtherSide):
    def __init__(self, game: Game, maker: Callable[[], Player], clock: float) -> None:
        self._game, self._maker, self._clock = game, maker, clock
        self._matches: dict[int, tuple[State, dict[int, Seated]]] = {}
        (player := maker())._check_rules(game.sheet)
        player._warm_up(game)

    def restart(self, where: Array, roles: list[int], rng: np.random.Generator) -> None:
        for world in np.flatnonzero(where).tolist():
            self._stop(world)
            seated = {role: self._seated(role, int(rng.integers(1 << 62)), len(where)) for role in roles}
            self._matches[world] = self._game.initial_state, seated

    def _seated(self, role: int, seed: int, count: int) -> Seated:
        game, player, deadline = self._game, self._maker(), time.monotonic() + self._clock
        means = self._clock, 1, DEFAULT_MEMORY // count, None, not game.sheet.is_gdl2
        seat = Seat(game, game.roles[role], random.Random(seed), *means, deadline=deadline)
        take_seat(player, seat, threading.Event())
        return Seated(player, seat, seed)

    def moves(self, role: int, worlds: Array, observe: Callable[[], Observation]) -> Array:
        name, matches = self._game.roles[role], [self._matches[world] for world in worlds.tolist()]
        answers = [seated[role].legal_move(self._game.legal(state, name)) for state, seated in matches]
        return np.array(list(map(self._game.all_moves(name).index, answers)))

    def tell(self, worlds: Array, joint: Array) -> None:
        game = self._game
        for world in worlds.tolist():
            state, seated = self._matches[world]
            moves = tuple(game.all_moves(role)[move] for role, move in zip(game.roles, joint[world], strict=True))
            for player in seated.values():
                player.tell(state, moves)
            self._matches[world] = game.next(state, moves), seated

    def _stop(self, world: int) -> None:
        for seated in self._matches.pop(world)[1].values() if world in self._matches else ():
            seated.player.stop()

    def close(self) -> None:
        for world in list(self._matches):
            self._stop(world)


def opponent_of(game: Game, given: object, play_clock: float) -> OtherSide | None:
    """None for one that moves at random."""
    clock = checked_seconds(play_clock, "play_clock")
    if isinstance(given, str):
        if given != "random" and given.partition(",")[0] != "auto" and ":" not in given:
            raise UsageError(printable(f"unknown opponent '{excerpt(given, 40)}'; name random, auto or module:Class"))
        return None if given == "random" else _ByPlayers(game, partial(new_player, named_class(given, AGENT)), clock)
    if isinstance(given, Player):
        return _ByPlayers(game, partial(copy.copy, given), clock)
    if isinstance(given, type) and issubclass(given, Player):
        return _ByPlayers(game, given, clock)
    if not callable(given):
        raise UsageError(f"the opponent must be a name, a ggp.Player or a function, not {excerpt(repr(given), 40)}")
    return _ByFunction(given)
