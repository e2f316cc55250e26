"""What the gates of the goals tell a search in advance: how high a goal can still get, and which facts help."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ggp.gdl.terms import Term
from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.graph import FALSE, TRUE, Graph
from ggp.reasoner.circuit.phases import Clock, possible_ticks
from ggp.system.graphs import reachable


def ceilings_by_step(
    graph: Graph,
    clock: Clock,
    inputs: dict[int, Term],
    endings: list[list[int]],
    goals: list[tuple[int, float]],
    roles: int,
) -> Array:
    """[step, role]. `endings` has for each phase the wire for the end, and then one for each role and goal value."""
    ceilings = np.zeros((len(clock.ticks), roles))
    for phase, wires in enumerate(endings):
        ends, *reached = possible_ticks(graph, wires, inputs, clock)
        for (role, value), ticks in zip(goals, reached, strict=True):
            steps = [step for step in range(phase, len(clock.ticks), len(endings)) if (ends & ticks) >> step & 1]
            ceilings[steps, role] = np.maximum(ceilings[steps, role], value)
    ceilings[clock.loop_start :] = ceilings[clock.loop_start :].max(axis=0)
    return np.maximum.accumulate(ceilings[::-1])[::-1].copy()


def rival_floors(graph: Graph, wires: list[list[int]], goals: list[tuple[int, float]], highest: Array) -> Array:
    """[role, other]. `wires` has for each phase one for each role and goal value. Only plain implications are seen."""
    floors = np.full((len(highest), len(highest)), np.inf)
    for own in wires:
        for (role, value), best in zip(goals, own, strict=True):
            if value >= highest[role] and best != FALSE:
                implied, found = _conjuncts(graph, best) | {TRUE}, np.full(len(highest), -np.inf)
                for (other, worth), wire in zip(goals, own, strict=True):
                    if worth > found[other] and _follows(graph, wire, implied):
                        found[other] = worth
                floors[role] = np.minimum(floors[role], found)
    floors[(highest <= 0)[:, None] | (floors == np.inf)] = -np.inf  # a role can score 0 by having no goal
    return floors


def _conjuncts(graph: Graph, wire: int) -> set[int]:
    return reachable([wire], lambda part: graph.gates[part >> 1] if _is_and(graph, part) else ())


def _is_and(graph: Graph, wire: int) -> bool:
    return not wire & 1 and len(graph.gates[wire >> 1]) == 2


def _follows(graph: Graph, wire: int, implied: set[int]) -> bool:
    """Whether it is implied itself, or is an OR with an operand that is."""
    return any(part ^ 1 in implied for part in _conjuncts(graph, wire ^ 1))


def credit_for(graph: Graph, goals: list[int], facts: Sequence[int]) -> Array:
    """Shares a unit of credit for each goal out among the operands of each gate, down to the facts."""
    credit: defaultdict[int, float] = defaultdict(float)
    for wire in goals:
        credit[wire >> 1] += -1.0 if wire & 1 else 1.0
    cone = graph.cone(goals)
    leaves: dict[int, float] = {}  # under each node, so that a long chain shares out evenly
    for node in cone:
        leaves[node] = min(sum(leaves[operand] for operand in graph.operands(node)) or 1.0, 1e100)
    for node in reversed(cone):
        for wire in graph.gates[node]:
            credit[wire >> 1] += credit[node] * leaves[wire >> 1] / leaves[node] * (-1 if wire & 1 else 1)
    return np.array([credit[wire >> 1] for wire in facts])
