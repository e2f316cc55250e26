"""What the gates of the goals tell a search in advance: how high a goal can still get, and which facts help."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ggp.arrays import Array
from ggp.gdl.terms import Term
from ggp.reasoner.circuit.graph import Graph
from ggp.reasoner.circuit.phases import Clock, possible_ticks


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
