"""A game over batches of states, which is how all search sees it. Both engines provide one.

A state is a row of int64 words and a move is a number. Goals are floats, from 0 to 100 in a sound game.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ggp.arrays import Array
from ggp.gdl.terms import Term
from ggp.reasoner.engine import Facts
from ggp.reasoner.game import Reasoner

MAX_PLAYOUT_STEPS = 400  # in search; a longer playout is scored where it stands


class View(NamedTuple):
    ended: Array  # [state] bool
    goals: Array  # [state, role], zero unless ended
    starts: Array  # [state * roles + role]: where its legal moves start in `moves`; an ended state has none
    moves: Array

    def counts(self) -> Array:
        """[state, role]: the number of legal moves."""
        return np.diff(self.starts).reshape(self.goals.shape)

    def legal(self, state: int, role: int) -> Array:
        place = state * self.goals.shape[1] + role
        return self.moves[self.starts[place] : self.starts[place + 1]]


class Model(ABC):
    """One thread may use an instance at a time; `fork` makes another."""

    words: int  # in a state
    best_goals: Array  # [role]: no goal is higher
    on_lanes: bool

    def __init__(self, reasoner: Reasoner, rng: np.random.Generator) -> None:
        self.reasoner, self.rng = reasoner, rng
        self.roles = len(reasoner.roles)
        self.chance = reasoner.chance
        self.playouts_made = 0
        self.checkpoint: Callable[[], None] = lambda: None  # called within slow work, and may raise to stop it

    @abstractmethod
    def fork(self) -> "Model": ...

    @abstractmethod
    def pack(self, facts: Facts) -> Array:
        """A batch of one state."""

    @abstractmethod
    def move_id(self, role: int, move: Term) -> int:
        """Negative for a move that can never be legal."""

    @abstractmethod
    def move(self, number: int) -> Term: ...

    @abstractmethod
    def view(self, states: Array, *, moves: bool = True) -> View: ...

    @abstractmethod
    def step(self, states: Array, parents: Array, joint: Array, *, percepts: bool = False) -> tuple[Array, Array]:
        """The state after the legal moves `joint[i]` in `states[parents[i]]`, and each role's `percept_key`."""

    @abstractmethod
    def playouts(self, states: Array, repeats: int, *, decisive: bool = False) -> Array:
        """[state, role]: mean goals of about `repeats` random matches from each state, or more if lanes are spare."""

    def settle(self, states: Array) -> tuple[Array, Array]:
        """Which states are seen at a glance to have a certain result, and their goals."""
        return self.view(states, moves=False)[:2]

    def ceiling(self, role: int, step: int) -> float:
        """No match that ends at or after the step gives the role more."""
        return float(self.best_goals[role])

    def bytes_held(self) -> int:
        """Memory that grows with use, and is freed only with the model."""
        return 0

    def initial(self) -> Array:
        return self.pack(self.reasoner.initial)

    def move_text(self, number: int) -> str:
        return self.reasoner.text(self.move(int(number)))


def make_model(reasoner: Reasoner, rng: np.random.Generator) -> Model:
    """On the circuit if the reasoner has one."""
    if reasoner.machine is not None:
        from ggp.reasoner.lanes.batches import CircuitModel

        return CircuitModel(reasoner, reasoner.machine, rng)
    from ggp.reasoner.interpreter.batches import InterpreterModel

    return InterpreterModel(reasoner, rng)
