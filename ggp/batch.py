"""Many worlds of one game, stepped together."""

import operator
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ggp.budget import UNLIMITED, Budget
from ggp.errors import BatchIndexError, MoveError
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Term
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import (
    GROUP,
    MAX_ROLLOUT_STEPS,
    NO_TRACES,
    BatchEngine,
    Feature,
    GoalAnalysis,
    RowLayout,
    Traces,
    View,
)
from ggp.reasoner.clues import Clues
from ggp.reasoner.engine import MAX_MATCH_STEPS, percept_key
from ggp.reasoner.tagged import TaggedBatches, with_tags
from ggp.state import Origin, State, facts_of, state_of
from ggp.system.text import excerpt, printable

if TYPE_CHECKING:  # importing it would load numba
    from ggp.reasoner.lanes.batches import LaneBatches
    from ggp.reasoner.lanes.episodes import Conduct
    from ggp.reasoner.lanes.worlds import Columns, Worlds
    from ggp.reasoner.planning.unrolling import Unrolling

__all__ = [
    "GROUP",
    "MAX_MATCH_STEPS",
    "MAX_ROLLOUT_STEPS",
    "NO_TRACES",
    "Batch",
    "Feature",
    "Traces",
    "Unrolling",
    "View",
]


def key_of(texts: Iterable[str]) -> int:
    """Of a move or a set of percepts, as `Batch.move_keys` and `Batch.successors` give it."""
    return percept_key(map(parse_term, texts))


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
        """By the names of facts and percepts, so that it does not depend on the circuit. One for search does."""
        if self._worlds is None:
            return Batch, (self.engine, self.rows, self._rng)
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

    def planes(self) -> Array:
        """bool [world, plane, row, column], as `Game.plane_names` has them. Raises UsageError with no board."""
        return self._own.laid_out(cast(Any, self._game).plane_map.facts)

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

    # These two are for the environments, and are not public.

    def choosing(self) -> Array:
        """bool [role, world]: whether it has several legal moves."""
        return self._own.choosing()

    def play(self, marks: Array, conduct: "Conduct", moves: Array) -> tuple[Array, Array] | None:
        self.__dict__.pop("rows", None)
        return self._own.play(marks, conduct, moves, self.rng)

    # The rest is for search, and is not public. It works on either engine, takes the engine's own move numbers, and
    # checks nothing. The batches that it returns share this one's random source.

    @property
    def width(self) -> int:
        """So many worlds take no longer than one."""
        return self.engine.width

    @property
    def words(self) -> int:
        """In a world's row."""
        return self.engine.words

    @property
    def has_circuit(self) -> bool:
        """Only then are rows bits, and do threads gain anything."""
        return self.engine.row_layout() is not None

    @property
    def layout(self) -> RowLayout:
        """Of rows `with_features`. It needs a circuit."""
        layout = self.engine.row_layout()
        assert layout is not None
        return layout

    @property
    def goal_analysis(self) -> GoalAnalysis:
        return self.engine.goal_analysis

    @property
    def rated_pace(self) -> float:
        """Steps a second, as guessed from the game's size. It is the same in every run."""
        return self.engine.rated_pace

    @property
    def measured_pace(self) -> float:
        return self.engine.measured_pace

    def bytes_held(self) -> int:
        """Memory that grows with use, and is freed only with all batches that came from one `Game.start`."""
        return self.engine.bytes_held()

    def memo(self, budget: Budget = UNLIMITED) -> dict[Any, Any]:
        """For what is worked out about the game, for its next match. It is empty where play must repeat."""
        return {} if budget.counted else self.engine.memo

    def is_initial(self) -> bool:
        """Of the first world. False also where the engine cannot tell."""
        return self.engine.is_initial(self.rows[0])

    def at(self, state: State) -> "Batch":
        return self.with_rows(self.engine.pack(facts_of(state)))

    def on_interpreter(self) -> "Batch":
        """The first world. Moves have other numbers there."""
        return Batch(*self.engine.interpreted(self.rows[0]), self.rng)

    def unrolled(self, memory: int, budget: Budget) -> "Unrolling":
        """The lines from the first world of a puzzle, as a formula for a solver. It needs a circuit."""
        from ggp.reasoner.planning.unrolling import Unrolling  # it loads clingo

        return Unrolling(cast("LaneBatches", self.engine).logic, self.rows[0], memory, budget)

    def read_for(self, bits: Array) -> Array:
        """The bits of a puzzle's row that those of the next row depend on. It needs a circuit."""
        return cast("LaneBatches", self.engine).logic.read_for(bits)

    def with_rows(self, rows: Array, rng: np.random.Generator | None = None) -> "Batch":
        return Batch(self.engine, rows, rng or self.rng)

    def told_apart(self) -> "Batch":
        """The same worlds, with rows that all differ, as do those of what follows from each."""
        return Batch(TaggedBatches(self.engine, self.rng), with_tags(self.rows, np.arange(len(self))), self.rng)

    def take(self, indices: Array | slice) -> "Batch":
        return Batch(self.engine, self.rows[indices], self.rng)

    def view(self, budget: Budget = UNLIMITED, *, moves: bool = True, all_goals: bool = False) -> View:
        return self.engine.view(self.rows, budget, moves, all_goals)

    def successors(
        self, parents: Array, joint: Array, budget: Budget = UNLIMITED, *, percepts: bool = False
    ) -> tuple["Batch", Array]:
        """The world after `joint[i]` in world `parents[i]`, and if asked for, a key of each player's percepts."""
        started = time.perf_counter()
        rows, keys = self.engine.step(self.rows, parents, joint, budget, percepts)
        self.engine.time_steps(len(parents), time.perf_counter() - started)
        return self.with_rows(rows), keys

    def successors_seen(self, parents: Array, joint: Array, budget: Budget) -> tuple["Batch", Array, Array]:
        """Likewise, and for each step a row with a bit for each of `percepts`. It needs a circuit."""
        rows, keys, seen = cast("LaneBatches", self.engine).step_seen(self.rows, parents, joint, budget)
        return self.with_rows(rows), keys, seen

    @property
    def percepts(self) -> list[tuple[int, Term]]:
        """Each with the role that can be told it. It needs a circuit."""
        return cast("LaneBatches", self.engine).percepts

    def rollouts(self, count: int, budget: Budget = UNLIMITED, *, decisive: bool = False) -> tuple[Array, int]:
        """The mean goals of about `count` playouts from each world, and how many were made in all.

        Long ones are cut short. Decisive ones take a win if they see it.
        """
        return self.engine.rollouts(self.rows, count, self.rng, budget, decisive)

    def traced_rollouts(self, budget: Budget, *, decisive: bool) -> tuple[Array, Traces]:
        """In groups of GROUP, with the moves that they made."""
        return self.engine.traced_rollouts(self.rows, self.rng, budget, decisive)

    def try_wins(self) -> tuple[Array, Array]:
        """Where one role has the choice and a move that looks like a win: that role or -1, and the goals after it."""
        return self.engine.try_wins(self.rows, self.rng)

    def win_precision(self) -> float:
        """How often, in random play, a move that looks like a win does end the match."""
        if "win precision" not in (known := self.memo()):
            known["win precision"] = self.engine.win_precision()
        return float(known["win precision"])

    def with_features(self, budget: Budget = UNLIMITED) -> Array:
        """Longer rows, as `layout` describes them."""
        return self.engine.with_features(self.rows, budget)

    @property
    def move_count(self) -> int:
        """Of those that have a number so far; with a circuit, of all."""
        return self.engine.move_count

    def move(self, number: int) -> Term:
        return self.engine.move(int(number))

    def mover(self, move: int) -> int:
        """The role whose move that is. It needs a circuit."""
        return cast("LaneBatches", self.engine).mover(move)

    def move_text(self, move: int) -> str:
        return self.sheet.text(self.move(move))

    def move_number(self, role: int, move: str) -> int:
        """Negative for a move that can never be legal."""
        return self.engine.move_id(role, parse_term(move))

    def move_keys(self) -> Array:
        """[move]: a key made from its text, which is the same on every engine and in every process."""
        return self.engine.move_keys()

    def hinted_moves(self, role: int, percepts: Iterable[str]) -> Callable[[View], dict[int, Array]]:
        """For the roles whose moves these percepts tell something of: the moves of a view that can have given them."""
        if ("clues", role) not in (known := self.memo()):
            known["clues", role] = Clues(self.sheet, role)
        clues = known["clues", role].by_role(map(parse_term, percepts))

        def allowed(view: View) -> dict[int, Array]:
            listed = np.flatnonzero(np.bincount(view.moves)).tolist() if clues else []
            return {mover: np.array([m for m in listed if clue.allows(self.move(m))]) for mover, clue in clues.items()}

        return allowed
