"""What a role observes of many worlds: the facts, their planes, or a log of what it did and was told."""

import contextlib

import numpy as np

from ggp.batch import Batch, whole_number
from ggp.envs.survey import Fan, fan_out, kept_in_the_dark, walk
from ggp.errors import TooLargeError, UsageError
from ggp.game import Game
from ggp.kernels.arrays import Array
from ggp.state import State
from ggp.system.text import excerpt, printable

KINDS = "facts", "planes", "percepts"


class Sight:
    """A kind of observation for one game. It refuses to show a state that the rules do not tell a player."""

    def __init__(self, game: Game, kind: str | None, memory: int) -> None:
        self.game, self.memory = game, whole_number(memory, "memory", 1)
        self.kind = ("percepts" if game.sheet.is_gdl2 else "facts") if kind is None else kind
        if self.kind not in KINDS:
            raise UsageError(f"observation must be one of {', '.join(KINDS)}, not {excerpt(repr(kind), 40)}")
        self.is_log = self.kind == "percepts"
        if self.is_log and not game.sheet.is_gdl2:
            raise UsageError(printable(f"{game.name} has no percepts; observe its facts or planes"))
        self.shape(game.roles[0])  # a game with no board says so now
        self.is_in_doubt = game.sheet.is_gdl2 and not self.is_log
        with contextlib.suppress(TooLargeError):
            for fan in walk(game, once=True) if self.is_in_doubt else ():
                self._check(fan)
            self.is_in_doubt = False

    def shape(self, role: str) -> tuple[int, ...]:
        game = self.game
        if self.is_log:
            return self.memory + 1, max(1, len(game.all_moves(role))) + len(game.all_percepts(role))
        return game.plane_map.facts.shape if self.kind == "planes" else (len(game.all_facts),)

    def guard(self, states: Batch, where: Array) -> None:
        """Before those states are left. Where the game was too large to walk, each step is checked as it comes."""
        if self.is_in_doubt:
            self._check_states(states[where])

    def guard_state(self, state: State) -> None:
        if self.is_in_doubt:
            self._check_states(self.game.batch(1, state))

    def _check_states(self, states: Batch) -> None:
        try:
            self._check(fan_out(self.game, states))
        except TooLargeError:
            if len(states) == 1:
                raise
            self._check_states(states[::2])
            self._check_states(states[1::2])

    def _check(self, fan: Fan) -> None:
        if role := kept_in_the_dark(self.game, fan):
            fault = f"{self.game.name} hides something from {role}, which its {self.kind} would show"
            raise UsageError(printable(f"{fault}; observe its percepts"))

    def of_states(self, states: Batch) -> Array:
        return (states.planes() if self.kind == "planes" else states.facts()).view(np.int8)

    def of_state(self, state: State) -> Array:
        return self.of_states(self.game.batch(1, state))[0]  # type: ignore[no-any-return]


def extended(logs: Array, moves: Array, percepts: Array) -> Array:
    """A log has a row for each past step, the latest first, with the role's own move and then its percepts.

    The last row has all that the steps before those had.
    """
    own = np.arange(logs.shape[2] - percepts.shape[1]) == moves[:, None]
    found = np.concatenate([np.hstack([own, percepts])[:, None], logs[:, :-1]], axis=1)
    found[:, -1] |= logs[:, -1]
    return found
