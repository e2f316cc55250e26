"""The graph of all states that can follow one."""

from collections import deque
from typing import NamedTuple

import numpy as np

from agent.worlds.transparency import HiddenMoveError, reveals
from ggp.batch import Batch, View
from ggp.budget import Budget
from ggp.checker.trials import dead_end_error
from ggp.errors import DeadEndError, TooLargeError
from ggp.kernels.arrays import F64_1D, F64_2D, I32_1D, I32_2D, I64_1D, Array
from ggp.kernels.keys import Numbering, hashes

PASSES_AT_ONCE = 1_000  # times the engine's width


class StateGraph(NamedTuple):
    """State 0 is the root. A state's edges are its joint moves, with the last role's move changing fastest."""

    goals: F64_2D  # [state, role], zero unless the match has ended
    counts: I32_2D  # [state, role]: legal moves
    starts: I64_1D  # [state]: its first edge
    children: I32_1D  # [edge]: the state that it leads to
    odds: F64_1D  # [edge]: the probability of chance's part in it; empty if chance's moves are equally likely
    chance: int  # the role that moves at random, or -1


class Exploration:
    """Lists states breadth first. What it has found stays, also if `run` raises."""

    def __init__(self, root: Batch, *, checks_percepts: bool = False) -> None:
        self._root, self._checks_percepts = root, checks_percepts
        self.numbering = Numbering()
        self.numbering.add(hashes(root.rows))
        self.dead_end: int | None = None  # the first such state
        self._parts: list[tuple[Array, ...]] = []  # goals, counts and children
        self._entries = [np.zeros(1, np.int64)]  # [state]: the edge by which it was first reached
        self._expanded = self._edges = 0

    def run(self, budget: Budget, max_edges: float, memory: int, *, until_dead_end: bool = False) -> None:
        """Raises TooLargeError, HiddenMoveError or OutOfBudgetError."""
        words, roles = self._root.words, len(self._root.sheet.roles)
        at_once = PASSES_AT_ONCE * self._root.width
        frontier = deque([self._root.rows])
        while frontier:
            states = self._root.with_rows(frontier.popleft())
            view = states.view(budget)
            if self.dead_end is None and (stuck := view.dead_ends()).any():
                self.dead_end = self._expanded + int(stuck.argmax())
                if until_dead_end:
                    return
            edges = view.joint_counts().sum()
            if edges > at_once and len(states) > 1:
                frontier.extendleft(reversed(np.array_split(states.rows, min(len(states), int(2 * edges / at_once)))))
                continue
            waiting = (len(self.numbering) - self._expanded - len(states)) * edges / len(states) / 2
            held = 8 * self._edges + len(self.numbering) * (100 + 8 * words + 24 * roles)
            if self._edges + edges + waiting > max_edges or held + edges * (8 * words + 16 * roles + 60) > memory:
                raise TooLargeError("the game has too many states")
            budget.spend(int(edges))
            if len(new := self._expand(states, view, budget)):
                frontier.append(new)

    def _expand(self, states: Batch, view: View, budget: Budget) -> Array:
        """Returns the rows of the states that were not yet known."""
        parents, joint = view.joint_moves()
        following, percepts = states.successors(parents, joint, budget, percepts=self._checks_percepts)
        if self._checks_percepts and not reveals(parents, joint, following, percepts, budget):
            raise HiddenMoveError
        children, firsts = self.numbering.add(hashes(following.rows), budget)
        self._parts.append((view.goals, view.counts().astype(np.int32), children.astype(np.int32)))
        self._entries.append(self._edges + firsts)
        self._expanded, self._edges = self._expanded + len(states), self._edges + len(parents)
        new: Array = following.rows[firsts]
        return new

    def graph(self) -> StateGraph:
        """States that were reached but not yet expanded have no edges."""
        sheet = self._root.sheet
        shape = len(self.numbering) - self._expanded, len(sheet.roles)
        rest = np.zeros(shape), np.zeros(shape, np.int32), np.zeros(0, np.int32)
        goals, counts, children = map(np.concatenate, zip(*self._parts, rest, strict=True))
        starts = np.append(0, counts.prod(axis=1, dtype=np.int64).cumsum())
        return StateGraph(goals, counts, starts, children, np.zeros(0), -1 if sheet.chance is None else sheet.chance)

    def dead_end_error(self) -> DeadEndError:
        """Names the role that is stuck, and a shortest line of moves that leads there."""
        starts, entries, turns = self.graph().starts, np.concatenate(self._entries), []
        number = self.dead_end
        while number:
            edge = entries[number]
            number = int(np.searchsorted(starts, edge, "right")) - 1
            turns.append(edge - starts[number])
        state, line = self._root, []
        for turn in reversed(turns):
            parents, joint = state.view().joint_moves(np.array([turn + 1]))
            line.append(tuple(map(state.move, joint[-1].tolist())))
            state, _ = state.successors(parents[-1:], joint[-1:])
        return dead_end_error(state.sheet, line, int(state.view().counts()[0].argmin()))
