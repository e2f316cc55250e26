"""What an engine must answer about many states at once. `ggp.Batch` is built on this.

A state is a row of int64 words, and a move is a number that is unique across the roles.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ggp.budget import Budget
from ggp.errors import RulesError
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term
from ggp.kernels.arrays import BOOL_1D, F64_2D, F64_3D, I32_1D, I64_1D, U16_3D, Array
from ggp.reasoner.engine import MAX_MATCH_STEPS, Facts, percept_key

MAX_ROLLOUT_STEPS = 400  # a longer rollout is scored where it stands
GROUP = 16  # traced rollouts from one state


class View(NamedTuple):
    """What the rules say about each of some states."""

    ended: BOOL_1D  # [state] bool
    goals: F64_2D  # [state, role], zero unless it has ended or all were asked for
    starts: I64_1D  # [state * roles + role]: where its legal moves start in `moves`; an ended state has none
    moves: I32_1D

    def counts(self) -> Array:
        """[state, role]: the number of legal moves."""
        return np.diff(self.starts).reshape(self.goals.shape)

    def legal(self, state: int, role: int) -> Array:
        place = state * self.goals.shape[1] + role
        return self.moves[self.starts[place] : self.starts[place + 1]]

    def owners(self) -> Array:
        """For each listed move, `state * roles + role`."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def places(self, states: Array, role: int, moves: Array) -> Array:
        """Where `moves[i]` is listed for the role in `states[i]`, or -1. It needs a circuit's rising order."""
        listed, wanted = self.owners() << 32 | self.moves, (states * self.goals.shape[1] + role) << 32 | moves
        places = listed.searchsorted(wanted)
        return np.where(np.append(listed, -1)[places] == wanted, places, -1)

    def joint_counts(self) -> Array:
        """[state]: the number of joint moves, as a float, since it can be astronomic."""
        counts = self.counts()
        sizes: Array = counts[:, 0].astype(np.float64)
        for role in range(1, counts.shape[1]):
            sizes *= counts[:, role]
        return sizes

    def joint_moves(self, sizes: Array | None = None) -> tuple[Array, Array]:
        """The states and the joint moves: all, or the first `sizes[state]`. The last role's move changes fastest."""
        from ggp.kernels.joint_moves import fill_joint  # it loads numba

        sizes = (self.joint_counts() if sizes is None else sizes).astype(np.int64)
        parents = np.empty(int(sizes.sum()), np.int64)
        joint = np.empty((len(parents), self.goals.shape[1]), np.int32)
        fill_joint(self.starts, self.moves, sizes, parents, joint)
        return parents, joint

    def random_moves(self, parents: Array, rng: np.random.Generator) -> Array:
        """A joint move for each parent, all of whose roles must have a move."""
        return self.moves_at(parents, rng.random((len(parents), self.goals.shape[1])))

    def moves_at(self, parents: Array, points: Array) -> Array:
        """Likewise, where `points[parent, role]`, from 0 to 1, picks among the role's moves."""
        firsts = self.starts[:-1].reshape(self.goals.shape)[parents]
        joint: Array = self.moves[firsts + (points * self.counts()[parents]).astype(np.int64)]
        return joint

    def restricted(self, allowed: dict[int, Array], where: Array | None = None) -> "View":
        """The view in which some roles keep only the given moves; in all states, or in those of a mask."""
        if not allowed:
            return self
        states, roles = np.divmod(self.owners(), self.goals.shape[1])
        kept = np.ones(len(roles), np.bool_)
        for role, numbers in allowed.items():
            kept &= (roles != role) | np.isin(self.moves, numbers)
        if where is not None:
            kept |= ~where[states]
        return View(self.ended, self.goals, np.append(0, kept.cumsum())[self.starts], self.moves[kept])

    def dead_ends(self) -> Array:
        """[state]: the match goes on, but some role has no legal move. GDL forbids that, but rules have slips."""
        stuck: Array = ~self.ended & (self.joint_counts() == 0)
        return stuck


class Traces(NamedTuple):
    """Rollouts in groups, with their moves. Group g starts from state g, modulo the number of states."""

    made: U16_3D  # uint16 [block, move, group in the block]: a bit for each rollout that made the move
    surprises: F64_3D  # [group, rollout, role]: its goal, less the mean of all from its state


NO_TRACES = Traces(np.zeros((0, 0, 0), np.uint16), np.zeros((0, 0, 0)))


class GoalAnalysis(NamedTuple):
    """What an engine found out about the goals while it read the rules."""

    floor: float  # no goal is lower
    ceilings: Array  # [step, role]: no goal from this step on is higher; the last row holds for ever
    rival_floors: Array  # [role, other]: the other's goal is no lower in a match that gives the role its highest
    # The rest is for a lone role, and needs a circuit.
    goals: tuple[float, ...] = ()  # in rising order
    credit: Array = np.zeros(0)  # [bit of a row]: how much its fact counts for the best goal
    timeless: Array = np.array([-1])  # a row with all bits but those of step counters


class Feature(NamedTuple):
    """Something that is true or false of a state, such as that a role can end a fact."""

    kind: str
    facts: tuple[Term, ...]


class RowLayout(NamedTuple):
    """What the bits of a row with features mean. The first few number the phase, such as whose turn it is."""

    phases: int
    phase_bits: int
    words: int
    features: dict[int, Feature]  # by bit; the state's own facts are among them
    only_places: bool  # no move is sure to end a fact, as one that shifts or takes a piece is


class BatchEngine(ABC):
    """Slow calls check their budget, and so may raise OutOfBudgetError."""

    words: int  # in a row
    width: int  # so many states take no longer than one
    goal_analysis: GoalAnalysis

    def __init__(self, sheet: Sheet, rated_pace: float) -> None:
        self.sheet = sheet
        # Steps a second: as guessed from the game's size, which is the same in every run, and as timed here.
        self.rated_pace = self.measured_pace = rated_pace
        self.memo: dict[Any, Any] = {}  # what search has worked out
        self._move_keys = np.zeros(0, np.int64)

    def move_keys(self) -> Array:
        if len(known := self._move_keys) < self.move_count:
            keys = [percept_key([self.move(number)]) for number in range(len(known), self.move_count)]
            known = self._move_keys = np.append(known, np.array(keys, np.int64))
        return known

    def time_steps(self, steps: int, seconds: float) -> None:
        """Moves the measured pace by a bounded factor, since a single timing may include a pause."""
        if steps >= self.width and seconds > 0:
            self.measured_pace *= min(max(steps / seconds / self.measured_pace, 0.25), 4) ** 0.5

    @abstractmethod
    def pack(self, facts: Facts) -> Array:
        """One row, in an array of rows."""

    @abstractmethod
    def unpack(self, row: Array) -> Facts: ...

    @property
    @abstractmethod
    def move_count(self) -> int:
        """Of those that have a number so far."""

    @abstractmethod
    def move_id(self, role: int, move: Term) -> int:
        """Negative for a move that can never be legal."""

    @abstractmethod
    def move(self, number: int) -> Term: ...

    @abstractmethod
    def view(self, rows: Array, budget: Budget, moves: bool, all_goals: bool = False) -> View: ...

    @abstractmethod
    def step(self, rows: Array, parents: Array, joint: Array, budget: Budget, percepts: bool) -> tuple[Array, Array]:
        """The row after the legal moves `joint[i]` in `rows[parents[i]]`, and each player's `percept_key`."""

    @abstractmethod
    def playouts(self, rows: Array, count: int, rng: np.random.Generator) -> Array:
        """[state, role]: the mean goals of exactly `count` whole, uniformly random matches from each state."""

    @abstractmethod
    def rollouts(
        self, rows: Array, count: int, rng: np.random.Generator, budget: Budget, decisive: bool
    ) -> tuple[Array, int]:
        """Like `playouts`, but cut short. Also gives how many were made: by the clock, so many that no lane idles."""

    def traced_rollouts(
        self, rows: Array, rng: np.random.Generator, budget: Budget, decisive: bool
    ) -> tuple[Array, Traces]:
        """The mean goals, and the traces if this engine keeps any."""
        return self.rollouts(rows, GROUP, rng, budget, decisive)[0], NO_TRACES

    def try_wins(self, rows: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Where one role has the choice and a move that looks like a win, makes it.

        Returns that role or -1 for each state, and the goals if the match then ends.
        """
        return np.full(len(rows), -1), np.zeros((len(rows), len(self.sheet.roles)))

    def win_precision(self) -> float:
        """How often, in random play, a move that looks like a win does end the match."""
        return 0.0

    def is_initial(self, row: Array) -> bool:
        """False also where the engine cannot tell."""
        return False

    def row_layout(self) -> RowLayout | None:
        """None unless rows are bits."""
        return None

    def with_features(self, rows: Array, budget: Budget) -> Array:
        """Longer rows, as `row_layout` describes them."""
        return rows

    def interpreted(self, row: Array) -> tuple["BatchEngine", Array]:
        """An engine that runs on the interpreter, and the same state there."""
        return self, row[None]

    def bytes_held(self) -> int:
        """Memory that grows with use, and is freed only with the engine."""
        return 0

    def _endless(self) -> RulesError:
        return RulesError(f"{self.sheet.source.name}: a random match has not ended after {MAX_MATCH_STEPS:,} steps")
