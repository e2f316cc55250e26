"""Many worlds of one game, stepped together."""

import operator
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ggp.budget import UNLIMITED, Budget
from ggp.errors import BatchIndexError, MoveError
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import BatchEngine, View
from ggp.state import Origin, State, facts_of, state_of
from ggp.system.text import excerpt, printable

if TYPE_CHECKING:  # importing it would load numba
    from ggp.reasoner.lanes.worlds import Columns, Worlds


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or operator.index(value) < least:
        raise MoveError(f"{name} must be a whole number of {least} or more, not {excerpt(repr(value), 40)}")
    return operator.index(value)


def _as_array(value: object, name: str) -> Array:
    try:
        return np.asarray(value)
    except ValueError as error:
        raise MoveError(f"{name} must be an array: {error}") from None


def _unpickled(game: Any, count: int, start: State, columns: "Columns", rng: np.random.Generator | None) -> "Batch":
    batch: Batch = game.batch(count, state_of(facts_of(start), game, is_reached=True))
    batch._own.fill(columns)
    batch._rng = rng
    return batch


class Batch:
    """Worlds of one game, as made by `Game.batch`. Separate batches may be used from separate threads.

    Facts, moves and percepts are numbered by their places in `Game.all_facts`, `all_moves` and `all_percepts`.
    A call that raises changes nothing.
    """

    def __init__(self, engine: BatchEngine, rows: Array | None, rng: np.random.Generator | None) -> None:
        self.engine, self.sheet, self._rng = engine, engine.sheet, rng
        self._worlds: Worlds | None = None
        self._game: Origin | None = None
        if rows is not None:
            self.rows = rows

    @classmethod
    def of_worlds(cls, worlds: "Worlds", rng: np.random.Generator | None, game: Origin | None) -> "Batch":
        """A batch that is stepped in place keeps a row for each wire, where search keeps one for each world."""
        batch = cls(worlds.engine, None, rng)
        batch._worlds, batch._game = worlds, game
        return batch

    @property
    def rng(self) -> np.random.Generator:
        """Without a seed it is made at its first use, so that copies made before then go their own ways."""
        self._rng = self._rng or np.random.default_rng()
        return self._rng

    def __reduce__(self) -> tuple[Callable[..., "Batch"], tuple[object, ...]]:
        """By the names of facts and percepts, so that it does not depend on the circuit."""
        start = state_of(self._own.start_facts, None, is_reached=False)
        return _unpickled, (self._game, len(self), start, self._own.columns(), self._rng)

    @cached_property
    def rows(self) -> Array:
        return self._own.rows(np.arange(len(self)))

    @property
    def _own(self) -> "Worlds":
        assert self._worlds is not None  # as in every batch that users are given
        return self._worlds

    def __len__(self) -> int:
        return len(self.rows) if self._worlds is None else self._worlds.count

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} worlds>"

    def __getitem__(self, indices: Any) -> "Batch":
        """A copy of some worlds, by a number, a slice, a list of numbers or a mask."""
        try:
            places = np.arange(len(self))[indices]
        except (IndexError, ValueError, TypeError) as error:
            raise BatchIndexError(f"these are not worlds of a batch of {len(self)}: {error}") from None
        if places.ndim > 1:
            raise BatchIndexError(f"worlds are picked along one axis, not {places.ndim}")
        places, rng = np.array(places, np.int64).reshape(-1), self._rng and self._rng.spawn(1)[0]
        if self._worlds is None:
            return Batch(self.engine, self.rows[places], rng)
        return Batch.of_worlds(self._worlds.picked(places), rng, self._game)

    def __copy__(self) -> "Batch":
        return self[:]

    def __deepcopy__(self, _memo: object) -> "Batch":
        return self[:]

    def state(self, world: int) -> State:
        if isinstance(world, bool) or not hasattr(world, "__index__") or not -len(self) <= world < len(self):
            raise BatchIndexError(f"there is no world {excerpt(repr(world), 40)} in a batch of {len(self)}")
        row = self.rows[world] if self._worlds is None else self._worlds.rows(np.array([int(world) % len(self)]))[0]
        return state_of(self.engine.unpack(row), self._game, is_reached=bool(self.sheet.computed))

    def facts(self) -> Array:
        """bool [world, fact]"""
        return self._own.facts()

    def legal(self, role: str) -> Array:
        """bool [world, move], all false in a world that has ended."""
        return self._own.legal(self.sheet.role_number(role))

    def sees(self, role: str) -> Array:
        """bool [world, percept], of the last step. All false in a world that did not move in it."""
        return self._own.percepts(self.sheet.role_number(role))

    def is_terminal(self) -> Array:
        """bool [world]"""
        return self._own.ended()

    def goals(self) -> Array:
        """float [world, role], as `Game.goal` gives them."""
        return self._own.goals()

    def step(self, moves: ArrayLike) -> None:
        """Makes the moves, int [world, role]. -1 draws a legal move. Ended worlds stay as they are."""
        given, shape = _as_array(moves, "moves"), (len(self), len(self.sheet.roles))
        if given.shape != shape:
            raise MoveError(f"expected moves of the shape {shape}, one for each world and role, not {given.shape}")
        if given.dtype.kind not in "iu":
            raise MoveError(f"expected moves as integers, not as {given.dtype}")
        if given.dtype == np.uint64:
            given = np.minimum(given, 1 << 62)  # the largest would turn into -1
        if bad := self._own.step(np.require(given, np.int64, ["C", "W"]), self.rng):
            raise self._bad_move(*bad, int(given[bad]))
        self.__dict__.pop("rows", None)

    def _bad_move(self, world: int, role: int, move: int) -> MoveError:
        name, moves = self.sheet.role_name(role), self._own.engine.all_moves[role]
        if move == -1:
            fault = f"{name} has no legal move"
        elif 0 <= move < len(moves):
            fault = f"move {move}, {excerpt(moves[move])}, is not legal for {name}"
        else:
            fault = f"move {move} is out of range for {name}, whose moves are numbered 0 to {len(moves) - 1}"
        return MoveError(printable(f"world {world}: {fault}"))

    def reset(self, where: ArrayLike | None = None) -> None:
        """Puts all worlds, or those of a bool mask, back in the state that the batch started in."""
        mask = np.ones(len(self), np.bool_) if where is None else _as_array(where, "the mask")
        if mask.shape != (len(self),) or mask.dtype != np.bool_:
            raise MoveError(
                f"expected a mask of {len(self)} bools, not an array of {mask.dtype} of the shape {mask.shape}"
            )
        self._own.reset(mask)
        self.__dict__.pop("rows", None)

    def playouts(self, count: int) -> Array:
        """float [world, role]: the mean goals of `count` uniformly random matches from each. The worlds do not move."""
        return self.engine.playouts(self.rows, whole_number(count, "the count of playouts", 1), self.rng)

    # The rest is for search, and is not public. It works on either engine, takes the engine's own move numbers, and
    # checks nothing. The batches that it returns share this one's random source.

    def with_rows(self, rows: Array) -> "Batch":
        return Batch(self.engine, rows, self.rng)

    def take(self, indices: Array | slice) -> "Batch":
        return Batch(self.engine, self.rows[indices], self.rng)

    def view(self, budget: Budget = UNLIMITED, *, moves: bool = True) -> View:
        return self.engine.view(self.rows, budget, moves)

    def successors(
        self, parents: Array, joint: Array, budget: Budget = UNLIMITED, *, percepts: bool = False
    ) -> tuple["Batch", Array]:
        """The world after `joint[i]` in world `parents[i]`, and if asked for, a key of each player's percepts."""
        started = time.perf_counter()
        rows, keys = self.engine.step(self.rows, parents, joint, budget, percepts)
        self.engine.time_steps(len(parents), time.perf_counter() - started)
        return self.with_rows(rows), keys

    def rollouts(self, count: int, budget: Budget = UNLIMITED, *, decisive: bool = False) -> tuple[Array, int]:
        """The mean goals of about `count` playouts from each world, and how many were made in all.

        Long ones are cut short. Decisive ones take a win if they see it.
        """
        return self.engine.rollouts(self.rows, count, self.rng, budget, decisive)

    def move_text(self, move: int) -> str:
        return self.sheet.text(self.engine.move(int(move)))
