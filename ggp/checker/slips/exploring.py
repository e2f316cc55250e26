"""Gathers steps for the checks that need play: every one in a small game, and else those of random matches."""

import itertools
import math
import random
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from ggp.gdl.terms import Term
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.engine import Interpreter

MAX_STEPS, MAX_MATCHES, MAX_LENGTH = 30_000, 400, 1_000


class Ply(NamedTuple):
    facts: Facts
    moves: tuple[Term, ...] | None  # None in a terminal state
    choosers: tuple[int, ...] = ()  # the roles with more than one move


@dataclass
class Survey:
    plies: list[Ply] = field(default_factory=list)
    matches: list[list[Ply]] = field(default_factory=list)  # random ones that reached their end
    legal: set[tuple[Term, Term]] = field(default_factory=set)  # roles with moves
    is_complete: bool = False  # the plies are all that the game has


def explore(engine: Interpreter, seconds: float, seed: int) -> Survey:
    found, rng, started = Survey(), random.Random(seed), time.monotonic()

    def options(facts: Facts) -> tuple[list[list[Term]], tuple[int, ...]]:
        legal = [sorted(engine.legal(facts, role), key=str) for role in range(len(engine.roles))]
        found.legal.update((role, move) for role, moves in zip(engine.roles, legal, strict=True) for move in moves)
        return legal, tuple(role for role, moves in enumerate(legal) if len(moves) > 1)

    for _ in range(MAX_MATCHES):
        facts, match = engine.initial, list[Ply]()
        while len(match) < MAX_LENGTH and time.monotonic() < started + seconds / 2 and not engine.is_terminal(facts):
            legal, choosers = options(facts)
            if not all(legal):
                break
            match.append(Ply(facts, moves := tuple(map(rng.choice, legal)), choosers))
            facts = engine.next(facts, moves)
        found.plies += match
        if not engine.is_terminal(facts):
            break
        found.plies.append(Ply(facts, None))
        found.matches.append([*match, found.plies[-1]])
    if len({ply.facts for ply in found.plies}) > 0.6 * len(found.plies):  # states that seldom recur are many
        return found
    waiting, seen, plies = [engine.initial], {engine.initial}, list[Ply]()
    for facts in waiting:
        if engine.is_terminal(facts):
            plies.append(Ply(facts, None))
            continue
        legal, choosers = options(facts)
        if len(plies) + math.prod(map(len, legal)) > MAX_STEPS or time.monotonic() > started + seconds:
            return found
        for moves in itertools.product(*legal):
            plies.append(Ply(facts, moves, choosers))
            if (following := engine.next(facts, moves)) not in seen:
                seen.add(following)
                waiting.append(following)
    found.plies, found.is_complete = plies, True
    return found
