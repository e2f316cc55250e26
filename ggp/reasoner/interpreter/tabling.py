"""What the generated code needs at run time: tables of answers, and least fixed points."""

from collections.abc import Callable
from typing import Any, TypeAlias

Table: TypeAlias = dict[Any, Any]
Body: TypeAlias = Callable[..., Any]  # (state table, move table, *inputs) -> a bool or a collection

MAX_STATIC_ANSWERS = 100_000
MAX_NESTING = 60  # deeper recursive calls wait on a work list, so that long chains need no deep stack


class StaticTable(Table):
    """The answers to a call that depends on no state, computed once each."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __missing__(self, key: Any) -> Any:
        if len(self) > MAX_STATIC_ANSWERS:
            self.clear()
        answer = self[key] = self._compute(key)
        return answer


class _TabledCall:
    __slots__ = ("answers", "body", "key", "users")

    def __init__(self, body: Body, key: tuple[Any, ...], nothing: Any) -> None:
        self.body, self.key, self.answers = body, key, nothing
        self.users: dict[_TabledCall, None] = {}


class Fixpoint:
    """Solves mutually recursive calls: a goal runs again whenever one that it read gains answers."""

    __slots__ = ("current", "done", "goals", "moves", "nesting", "stale", "state", "sums", "work")

    def __init__(self, done: Table, state: Table, moves: Table | None) -> None:
        self.done, self.state, self.moves = done, state, moves
        self.goals: dict[tuple[Any, ...], _TabledCall] = {}
        self.stale: dict[_TabledCall, None] = {}
        self.nesting = self.sums = self.work = 0

    def solve(self, body: Body, key: tuple[Any, ...], nothing: Any) -> Any:
        root = self.goals[key] = self.current = _TabledCall(body, key, nothing)
        self._run(root)
        while self.stale:
            self._run(self.stale.popitem()[0])
        for goal in self.goals.values():
            self.done[goal.key] = goal.answers
            goal.users.clear()
        return root.answers

    def ask(self, body: Body, key: tuple[Any, ...], nothing: Any) -> Any:
        """The answers known so far, for a call from inside the recursion."""
        answers = self.done.get(key)
        if answers is not None:
            return answers
        goal = self.goals.get(key)
        if goal is None:
            goal = self.goals[key] = _TabledCall(body, key, nothing)
            if self.nesting < MAX_NESTING:
                self._run(goal)
            else:
                self.stale[goal] = None
        goal.users[self.current] = None
        return goal.answers

    def _run(self, goal: _TabledCall) -> None:
        caller, self.current = self.current, goal
        self.nesting += 1
        answers = goal.body(self, self.state, self.moves, *goal.key[1:])
        self.nesting -= 1
        self.current = caller
        if answers and (not goal.answers or (answers is not True and len(answers) > len(goal.answers))):
            goal.answers = answers
            if goal.users:
                self.stale.update(goal.users)


class ComputedIndex:
    """Stands in for the index of a relation's facts, and works each one out when it is asked for."""

    def __init__(self, function: Callable[[tuple[Any, ...]], Any], arity: int) -> None:
        self._results, self._arity = StaticTable(function), arity

    def get(self, key: Any, nothing: tuple[()]) -> tuple[Any, ...]:
        result = self._results[key if self._arity > 1 else (key,)]
        return nothing if result is None else (result,)

    def __contains__(self, key: tuple[Any, ...]) -> bool:
        return bool(self._results[key[:-1]] == key[-1])
