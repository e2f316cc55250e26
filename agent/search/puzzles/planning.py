"""Asks a solver for a line: among the sets of moves where their order does not matter, and else step by step."""

import itertools
from collections import defaultdict
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import numpy as np

from agent.search.aids import ceiling
from agent.search.puzzles.progress import Progress, Searcher, played
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.gdl.terms import Signature, Term, arguments, signature
from ggp.kernels.arrays import Array
from ggp.kernels.keys import hashes

if TYPE_CHECKING:
    from ggp.batch import Unrolling

SAMPLED_MOVES, MAX_ARGUMENTS = 24, 7
FIRST_SECONDS, PATIENCE = 0.1, 1.4  # for the solver: at first, and as a factor after each time that it runs out
FIRST_HORIZON, HORIZON_GROWTH = 4, 1.4


def moves_commute(root: Batch, budget: Budget) -> bool:
    """Whether two moves that can be made one after the other mostly can the other way round, and end the same."""
    moves = root.rng.permutation(root.view(budget).moves)[:SAMPLED_MOVES]
    once, _ = root.successors(np.zeros(len(moves), np.int64), moves[:, None], budget)
    firsts, seconds = once.view(budget).restricted({0: moves}).joint_moves()
    twice, _ = once.successors(firsts, seconds, budget)
    pairs = zip(moves[firsts].tolist(), seconds[:, 0].tolist(), hashes(twice.rows).tolist(), strict=True)
    ends = {(first, second): key for first, second, key in pairs if first != second}
    return 2 * sum(ends.get((second, first)) == key for (first, second), key in ends.items()) >= len(ends)


def _in_order(root: Batch, budget: Budget) -> list[int]:
    """All moves, with those last that end the match at once, such as handing the puzzle in."""
    moves = root.view(budget).moves
    once, _ = root.successors(np.zeros(len(moves), np.int64), moves[:, None], budget)
    return sorted(range(len(root.move_keys())), key=set(moves[once.view(budget).ended].tolist()).__contains__)


def _tight_groups(root: Batch, moves: list[int], excluded: Array) -> Iterator[list[int]]:
    """Places of moves that share some arguments and exclude each other, such as the digits for one cell.

    Of such ways to group the moves, those with the fewest groups limit a line's length. Puzzles tend to need a move
    from each of these groups, and a solver cannot count well enough to see that.
    """
    kinds = defaultdict[Signature, dict[int, tuple[Term, ...]]](dict)
    for place in np.flatnonzero(~excluded.diagonal()).tolist():
        move = root.move(moves[place])
        kinds[signature(move)][place] = arguments(move)
    for (_, arity), own in kinds.items():
        ways = []
        for shared in itertools.product((False, True), repeat=min(arity, MAX_ARGUMENTS)):
            groups = defaultdict(list)
            for place, parts in own.items():
                groups[tuple(itertools.compress(parts, shared))].append(place)
            if all(excluded[np.ix_(group, group)].sum() == len(group) * (len(group) - 1) for group in groups.values()):
                ways.append(list(groups.values()))
        fewest = min([len(own) - 1, *map(len, ways)])
        yield from (group for way in ways if len(way) == fewest for group in way)


class Planning:
    """Each time that the solver runs out of time, it is asked in another way and gets more."""

    def __init__(self, progress: Progress, memory: int, budget: Budget, seed: int) -> None:
        self._progress, self._memory, self._budget = progress, memory, budget
        self._seconds, self._tries = FIRST_SECONDS, seed

    def _goal(self, goals: list[float]) -> float:
        """The highest, and now and then a smaller gain."""
        return goals[-1] if self._tries % 4 < 2 else goals[(len(goals) - 1) // (4 - self._tries % 4 + 1)]

    def _line(self, lines: "Unrolling") -> Generator[float, None, list[int] | None]:
        """Raises OutOfBudgetError."""
        yield (seconds := self._seconds + 2 * lines.loading_seconds())
        return lines.line(self._tries, self._budget.at_most(seconds))

    def _wait_longer(self) -> None:
        self._budget.spend(1)
        self._seconds, self._tries = self._seconds * PATIENCE, self._tries + 1

    def _answer(self, lines: "Unrolling") -> Generator[float, None, list[int] | None]:
        """However long it takes."""
        while True:
            try:
                return (yield from self._line(lines))
            except OutOfBudgetError:
                self._wait_longer()

    def by_sets(self) -> Searcher:
        progress, is_careful = self._progress, False
        order, too_high = _in_order(progress.root, self._budget), np.inf
        while goals := [goal for goal in progress.open_goals() if goal < too_high]:
            lines = yield from self._sets(order, is_careful=is_careful)
            lines.require_goal(goal := self._goal(goals))
            try:
                moves = yield from self._line(lines)
            except OutOfBudgetError:
                self._wait_longer()
                continue
            if moves is None:
                too_high = goal
            else:
                is_careful |= self._offer(moves) < goal
        if too_high < np.inf:  # no line reaches that goal either, if each can be put in the order of the sets
            lines = yield from self._sets(order, is_careful=is_careful)
            yield from lines.require_a_line_that_is_no_set(is_careful=is_careful)
            if (yield from self._answer(lines)) is None:
                progress.rule_out(too_high)

    def by_tight_sets(self) -> Searcher:
        """Looks for the best goal among the sets that have a move from each tight group. That proves nothing."""
        root = self._progress.root
        for is_careful in (False, True):
            if not (goals := self._progress.open_goals()):
                return
            lines = yield from self._sets(_in_order(root, self._budget), is_careful=is_careful)
            lines.require_goal(goals[-1])
            for group in _tight_groups(root, lines.moves, (yield from lines.find_exclusions())):
                lines.require_one_of(group)
            if (moves := (yield from self._answer(lines))) is None:
                return
            self._offer(moves)

    def _offer(self, moves: list[int], method: str = "search of sets of moves") -> float:
        """Gives their goal. A set that was not careful may end the match too early."""
        moves, goal = played(self._progress.root, moves, self._budget)
        self._progress.offer(moves, goal, method)
        return goal

    def _sets(self, order: list[int], *, is_careful: bool) -> Generator[float, None, "Unrolling"]:
        lines = self._progress.root.unrolled(self._memory, self._budget)
        yield from lines.add_set(order, is_careful=is_careful)
        return lines

    def by_steps(self) -> Searcher:
        progress, horizons = self._progress, defaultdict[float, float](lambda: FIRST_HORIZON)
        while goals := progress.open_goals():
            goal, lines, is_all = self._goal(goals), progress.root.unrolled(self._memory, self._budget), False
            # Just short of the shortest line it is hard to tell that there is none, so every other try looks further.
            horizon = horizons[goal] * HORIZON_GROWTH ** (self._tries % 2)
            for step in range(progress.step + 1, progress.step + 1 + int(horizon)):
                yield 0.0
                lines.add_step()
                if is_all := lines.has_ended or ceiling(progress.root, 0, step + 1) < goal:
                    break
            lines.require_goal(goal)
            try:
                moves = yield from self._line(lines)
            except OutOfBudgetError:
                self._wait_longer()
                continue
            if moves is not None:
                self._offer(moves, "planning")
            elif is_all:
                progress.rule_out(goal)
            else:
                horizons[goal] = horizon * HORIZON_GROWTH
