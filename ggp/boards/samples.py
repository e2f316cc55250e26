"""Random matches, to see how moves change facts. They are our own, so a board gives nothing away about a real one."""

import random
import time
from collections import defaultdict
from typing import NamedTuple

from ggp.gdl.terms import Signature, Term, arguments, signature
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.engine import Interpreter

MAX_STEPS, SECONDS = 1_000, 0.4
MIN_STEPS, MAX_SECONDS = 16, 3.0  # slow rules get longer, to show at least a few moves of each role


class Transition(NamedTuple):
    before: Facts
    choices: dict[int, Term]  # the moves of the roles that had more than one
    after: Facts


class Samples(NamedTuple):
    initial: Facts
    steps: list[Transition]
    legal: dict[Signature, set[Term]]  # every move that was legal at some time

    @property
    def states(self) -> list[Facts]:
        return [self.initial, *(step.after for step in self.steps)]


def is_flat(term: Term) -> bool:
    return all(isinstance(part, str) for part in arguments(term))


def sample(engine: Interpreter) -> Samples:
    rng, started, facts = random.Random(0), time.monotonic(), engine.initial
    steps: list[Transition] = []
    seen: set[Term] = set()
    while len(steps) < MAX_STEPS and time.monotonic() - started < (SECONDS if len(steps) >= MIN_STEPS else MAX_SECONDS):
        legal = [] if engine.is_terminal(facts) else [engine.legal(facts, role) for role in range(len(engine.roles))]
        if not (legal and all(legal)):
            if facts is engine.initial:
                break
            facts = engine.initial
            continue
        seen.update(*legal)
        moves = [rng.choice(sorted(own, key=str)) for own in legal]
        choices = {role: move for role, move in enumerate(moves) if len(legal[role]) > 1}
        steps.append(Transition(facts, choices, facts := engine.next(facts, moves)))
    by_shape = defaultdict(set)
    for move in filter(is_flat, seen):
        by_shape[signature(move)].add(move)
    return Samples(engine.initial, steps, dict(by_shape))
