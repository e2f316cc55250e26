"""What kind of GDL-II game this is, judged from its rules and from a few random matches."""

import random
import time
from functools import lru_cache

from ggp.gdl import rules as gdl
from ggp.gdl.terms import is_variable
from ggp.reasoner.game import Reasoner

SAMPLED_STEPS = 150
ALTERNATIVES = 6
MAX_SECONDS = 0.5


@lru_cache(maxsize=2)
def is_transparent(reasoner: Reasoner) -> bool:
    """Whether each player's percepts seem always to tell it the next state."""
    engine, rng = reasoner.interpreter, random.Random(0)
    roles = range(len(reasoner.roles))
    facts, deadline = reasoner.initial, time.monotonic() + MAX_SECONDS
    for _ in range(SAMPLED_STEPS):
        legal = [sorted(engine.legal(facts, role), key=str) for role in roles]
        if engine.is_terminal(facts) or not all(legal):
            facts = reasoner.initial
            continue
        moves = [rng.choice(options) for options in legal]
        following = engine.next(facts, moves)
        for role in roles:
            if role == reasoner.chance:
                continue
            seen = set(engine.sees(facts, moves, role))
            others = {
                tuple(moves[r] if r == role else rng.choice(legal[r]) for r in roles) for _ in range(ALTERNATIVES)
            }
            if any(
                set(engine.sees(facts, other, role)) == seen and engine.next(facts, other) != following
                for other in others
            ):
                return False
        facts = following
        if time.monotonic() > deadline:
            break
    return True


def chance_role(reasoner: Reasoner, own_role: int) -> int | None:
    """`random`; or, since a manager may scramble that name, the one other role whose goal never varies."""
    if reasoner.chance is not None:
        return reasoner.chance
    goals = [rule.head for rule in reasoner.sheet.rules if rule.relation == gdl.GOAL]
    indifferent = []
    for number, role in enumerate(reasoner.roles):
        values = {head[2] for head in goals if head[1] == role or is_variable(head[1])}
        if number != own_role and len(values) <= 1 and not any(map(is_variable, values)):
            indifferent.append(number)
    return indifferent[0] if len(indifferent) == 1 else None
