"""A way to play that goes only by what a role was told, and many matches between such strategies at once.

It needs a circuit.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from ggp.batch import MAX_ROLLOUT_STEPS, Batch, View, key_of
from ggp.budget import Budget
from ggp.gdl.terms import to_kif
from ggp.history import Step
from ggp.kernels.arrays import F32_1D, F64_1D, F64_2D, I32_2D, I64_1D, I64_2D, Array
from ggp.kernels.jit import kernel


class News(NamedTuple):
    """One step in each of some worlds. A role may read only its own part."""

    joint: I32_2D  # [world, role]
    keys: I64_2D  # [world, role]: of its percepts
    seen: I64_2D  # [world, word]: a bit for each percept


def stepped(states: Batch, parents: Array, joint: Array, budget: Budget) -> tuple[Batch, News]:
    following, keys, seen = states.successors_seen(parents, joint, budget)
    return following, News(joint, keys, seen)


def percept_keys(start: Batch) -> Array:
    if "percept keys" not in (memo := start.memo()):
        memo["percept keys"] = np.array([key_of([to_kif(percept)]) for _, percept in start.percepts], np.int64)
    return cast(Array, memo["percept keys"])


def heard(start: Batch) -> Array:
    """[role, word]: a bit for each of its percepts."""
    hearers = [role for role, _ in start.percepts] + [-1] * (-len(start.percepts) % 64)
    is_heard = np.arange(len(start.sheet.roles))[:, None] == np.array(hearers, np.int64)
    return np.packbits(is_heard, axis=1, bitorder="little").view("<i8")


def lone_view(moves: Array, role: int, roles: int) -> View:
    """Of one state, in which only that role has moves."""
    return View(np.zeros(1, np.bool_), np.zeros((1, roles)), len(moves) * (np.arange(roles + 1) > role), moves)


class Strategy:
    """This one moves at random. A *memory* has a row for each world, with what one role keeps of its history."""

    def blank(self, role: int, worlds: int) -> Array:
        return np.zeros((worlds, 0))

    def remember(self, role: int, memory: Array, worlds: Array, news: News) -> None:
        """Adds the step `i` of the news to the row `worlds[i]`."""

    def weigh(self, role: int, memory: Array, worlds: Array, view: View, odds: Array) -> None:
        """Writes the probability of each of the role's moves in the view, whose state `i` has the row `worlds[i]`.

        What they leave of one is spread evenly, as a manager replaces an illegal move at random.
        """


class LearntStrategy(Strategy, ABC):
    """One that search can start from."""

    label: str

    def __init__(self, start: Batch) -> None:
        self._start = start

    def recalled(self, role: int, history: Sequence[Step]) -> Array:
        """The memory of one world. It leaves out a step whose move is not known, and a percept that the rules lack."""
        start, memory, shape = self._start, self.blank(role, 1), (1, len(self._start.sheet.roles))
        for step in history:
            if step.move and (move := start.move_number(role, step.move)) >= 0:
                is_seen = np.isin(percept_keys(start), [key_of([percept]) for percept in step.percepts or ()])
                seen = np.packbits(np.pad(is_seen, (0, -len(is_seen) % 64)), bitorder="little").view("<i8")
                news = News(np.full(shape, move, np.int32), np.full(shape, key_of(step.percepts or ())), seen[None])
                self.remember(role, memory, np.zeros(1, np.int64), news)
        return memory

    @abstractmethod
    def prior(self, role: int, memory: Array, moves: Array) -> tuple[Array, float]:
        """The odds of these moves in the first world, and by how many goal points search must beat them to matter."""


@kernel
def _fill_up(view: View, trust: F64_1D, odds: F32_1D) -> None:
    for place in range(len(view.starts) - 1):
        first, last, left = view.starts[place], view.starts[place + 1], 1.0
        for listed in range(first, last):
            odds[listed] *= trust[place % len(trust)]
            left -= odds[listed]
        for listed in range(first, last):
            odds[listed] += max(left, 0.0) / (last - first)


@kernel
def _draw(view: View, odds: F32_1D, luck: F64_2D, states: I64_1D, joint: I32_2D) -> int:
    """Lists the states in which the match goes on, with a joint move for each. Returns how many."""
    roles, going = joint.shape[1], 0
    for state in range(len(view.ended)):
        states[going], goes_on = state, True
        for role in range(roles):
            listed, last = view.starts[state * roles + role], view.starts[state * roles + role + 1]
            if listed == last:
                goes_on = False
                break
            left = luck[state, role] - odds[listed]
            while left >= 0 and listed + 1 < last:
                listed += 1
                left -= odds[listed]
            joint[going, role] = view.moves[listed]
        going += goes_on
    return going


class Episodes:
    """Those that go on. A role with no seat moves at random, and one with a seat does so in `straying` of its moves."""

    max_steps = MAX_ROLLOUT_STEPS

    def __init__(
        self,
        states: Batch,
        seats: Mapping[int, Strategy],
        straying: Mapping[int, float] | None = None,
        memories: Mapping[int, Array] | None = None,
    ) -> None:
        roles = range(len(states.sheet.roles))
        self.states, self.seats, self.worlds = states, seats, np.arange(len(states))
        self.memories = memories or {role: seats[role].blank(role, len(states)) for role in seats}
        self.goals = np.zeros((len(states), len(roles)))  # [match, role], once it has ended
        self._trust, self._steps = np.array([1.0 - (straying or {}).get(role, 0) for role in roles]), 0

    def odds(self, view: View) -> Array:
        """Of each move of the states' view."""
        odds = np.zeros(len(view.moves), np.float32)
        for role, strategy in self.seats.items():
            strategy.weigh(role, self.memories[role], self.worlds, view, odds)
        _fill_up(view, self._trust, odds)
        return odds

    def draw(self, view: View, luck: Array | None = None, odds: Array | None = None) -> tuple[Array, Array]:
        """The states that go on, and a joint move for each. `luck[state, role]`, from 0 to 1, picks the moves."""
        states, joint = np.empty(len(view.ended), np.int64), np.empty(view.goals.shape, np.int32)
        luck = self.states.rng.random(joint.shape) if luck is None else luck
        going = _draw(view, self.odds(view) if odds is None else odds, luck, states, joint)
        if going < len(states):
            self.goals[self.worlds] = view.goals
        return states[:going], joint[:going]

    def make(self, states: Array, joint: Array, budget: Budget) -> News:
        """The other states are dropped. Raises OutOfBudgetError."""
        budget.check()
        self.worlds, self._steps = self.worlds[states], self._steps + 1
        self.states, news = stepped(self.states, states, joint, budget)
        for role, strategy in self.seats.items():
            strategy.remember(role, self.memories[role], self.worlds, news)
        if self._steps >= self.max_steps and len(states):
            self.cut_short(budget)
        return news

    def cut_short(self, budget: Budget) -> None:
        """Scores the matches where they stand."""
        self.goals[self.worlds] = self.states.view(budget, moves=False, all_goals=True).goals
        self.worlds = self.worlds[:0]

    def finish(self, budget: Budget, twins: int = 1) -> Array:
        """Gives the goals. Each run of so many `twins` has the same luck, so that they differ less by chance."""
        while len(self.worlds):
            luck = self.states.rng.random((-(-len(self.goals) // twins), self.goals.shape[1]))
            self.make(*self.draw(self.states.view(budget), luck[self.worlds // twins]), budget)
        return self.goals
