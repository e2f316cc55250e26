"""The interpreter as an engine."""

import random
from collections.abc import Collection, Sequence

from ggp.budget import Budget
from ggp.gdl import rules as gdl
from ggp.gdl.goals import score
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term, allow_deep_recursion, is_variable, signature
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.codegen import FACTS, GROUPS, MOVES, Module
from ggp.reasoner.interpreter.limits import Limits
from ggp.reasoner.interpreter.plans import CallPlanner
from ggp.reasoner.interpreter.tabling import Table


class Interpreter:
    def __init__(self, sheet: Sheet) -> None:
        allow_deep_recursion()
        self.roles = sheet.roles
        planner = CallPlanner(sheet.rules, sheet.computed)
        single = [planner.plan(call) for call in (("init", "?>0"), ("next", "?>0"), "terminal")]
        per_role = [
            [planner.plan((keyword, role, "?>0")) for role in self.roles] for keyword in ("legal", "goal", "sees")
        ]
        made = [rule.head[1] for rule in sheet.rules if rule.relation in (gdl.INIT, gdl.NEXT)]
        shapes = None if any(map(is_variable, made)) else set(map(signature, made))
        module = Module(list(planner.plans.values()), shapes, Limits(sheet.source))
        initial, self._next, self._terminal = map(module.function, single)
        self._legal, self._goals, self._sees = ([module.function(plan) for plan in row] for row in per_role)
        self.initial: Facts = frozenset(initial(None, None))
        self._last_state = _state_table(self.initial)
        self._last_step: tuple[Table, tuple[Term, ...], Table] = ({}, (), {})
        if planner.growing and not self.is_terminal(self.initial):
            for role in range(
                len(self.roles)
            ):  # most rules that never finish show it here, before time is spent on them
                self.legal(self.initial, role)

    def _state(self, facts: Facts) -> Table:
        table = self._last_state
        if table[FACTS] is not facts:
            table = self._last_state = _state_table(facts)
        return table

    def _step(self, facts: Facts, moves: Sequence[Term]) -> tuple[Table, Table]:
        state, step = self._state(facts), self._last_step
        if step[0] is not state or step[1] != tuple(moves):
            step = self._last_step = state, tuple(moves), {MOVES: list(zip(self.roles, moves, strict=True))}
        return state, step[2]

    def legal(self, facts: Facts, role: int) -> Collection[Term]:
        moves: Collection[Term] = self._legal[role](self._state(facts), None)
        return moves

    def next(self, facts: Facts, moves: Sequence[Term]) -> Facts:
        return frozenset(self._next(*self._step(facts, moves)))

    def sees(self, facts: Facts, moves: Sequence[Term], role: int) -> Collection[Term]:
        percepts: Collection[Term] = self._sees[role](*self._step(facts, moves))
        return percepts

    def is_terminal(self, facts: Facts) -> bool:
        return bool(self._terminal(self._state(facts), None))

    def goals(self, facts: Facts, role: int) -> Collection[Term]:
        values: Collection[Term] = self._goals[role](self._state(facts), None)
        return values

    def playout(
        self, facts: Facts, rng: random.Random, max_steps: int, budget: Budget, *, repeatable: bool = False
    ) -> tuple[list[float], int]:
        """The goals and the length of one uniformly random match.

        The order of a set differs from process to process, so a `repeatable` match sorts the moves.
        """
        state = _state_table(facts)
        uniform = rng.random
        steps = 0
        while steps < max_steps and not self._terminal(state, None):
            moves = []
            for role, legal in zip(self.roles, self._legal, strict=True):
                options = sorted(legal(state, None), key=repr) if repeatable else tuple(legal(state, None))
                if options:
                    moves.append((role, options[int(uniform() * len(options))]))
            if len(moves) < len(self.roles):
                break
            budget.check()
            state = _state_table(self._next(state, {MOVES: moves}))
            steps += 1
        return [score(goals(state, None)) for goals in self._goals], steps


def _state_table(facts: Collection[Term]) -> Table:
    groups: dict[str, list[Term]] = {}
    for fact in facts:
        if type(fact) is tuple:
            try:
                groups[fact[0]].append(fact)
            except KeyError:
                groups[fact[0]] = [fact]
    return {FACTS: facts, GROUPS: groups}
