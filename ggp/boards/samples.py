"""Random matches, to see how moves change facts. They are our own, so a board gives nothing away about a real one."""

import random
from collections import defaultdict
from typing import NamedTuple

from ggp.gdl import rules as gdl
from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Signature, Term, arguments, signature
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.engine import Interpreter

# They are counted and not timed, so that the same rules always give the same board.
MIN_STEPS, MAX_STEPS = 12, 600
MAX_WORK = 90_000  # facts, moves and the conditions of rules, over all steps
RECURSION_COST = 3


class Transition(NamedTuple):
    before: Facts
    choices: dict[int, Term]  # the moves of the roles that had more than one
    after: Facts


class Samples(NamedTuple):
    initial: Facts
    steps: list[Transition]
    legal: dict[Signature, set[Term]]  # every move that was legal at some time
    chosen: set[Signature]  # those of the moves that a player chose among
    ends: list[Transition]  # the last step of each match

    @property
    def shapes(self) -> set[Signature]:
        return {signature(fact) for facts in self.states[:: 1 + len(self.steps) // 20] for fact in facts}

    @property
    def states(self) -> list[Facts]:
        return [self.initial, *(step.after for step in self.steps)]


def is_flat(term: Term) -> bool:
    return all(isinstance(part, str) for part in arguments(term))


def sample(sheet: Sheet, engine: Interpreter) -> Samples:
    rng, facts, work = random.Random(0), engine.initial, 0
    conditions = sum(len(rule.body) for rule in sheet.rules)
    changing = gdl.dependents(sheet.rules, gdl.TRUE)
    recurs = any(rule.relation in changing for rule, _ in gdl.recursive_literals(sheet.rules))
    conditions = conditions * (1 + conditions // 500) * (RECURSION_COST if recurs else 1)
    steps: list[Transition] = []
    seen, chosen, ends = set[Term](), set[Signature](), []
    while len(steps) < (MAX_STEPS if work < MAX_WORK else MIN_STEPS):
        legal = [] if engine.is_terminal(facts) else [engine.legal(facts, role) for role in range(len(engine.roles))]
        if not (legal and all(legal)):
            if facts is engine.initial:
                break
            ends += steps[-1:] if not legal else []
            facts = engine.initial
            continue
        seen.update(*legal)
        work += len(facts) + sum(map(len, legal)) // 2 + conditions
        moves = [rng.choice(sorted(own, key=str)) for own in legal]
        choices = {role: move for role, move in enumerate(moves) if len(legal[role]) > 1}
        chosen.update(signature(move) for role, move in choices.items() if role != sheet.chance)
        steps.append(Transition(facts, choices, facts := engine.next(facts, moves)))
    by_shape = defaultdict(set)
    for move in filter(is_flat, seen):
        by_shape[signature(move)].add(move)
    return Samples(engine.initial, steps, dict(sorted(by_shape.items())), chosen, ends)
