"""Finds the facts that no move can influence, such as whose turn it is and a step counter.

Their whole future is known in advance. Those that repeat with a short period define the game's phases,
and are constants in each phase's circuit. Those that never hold together are exclusive inputs.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ggp.gdl import rules as gdl
from ggp.gdl.terms import Term, signature
from ggp.reasoner.circuit.graph import Graph
from ggp.reasoner.circuit.layout import MAX_PHASES
from ggp.reasoner.circuit.translate import Translator, Workshop
from ggp.reasoner.engine import Facts
from ggp.reasoner.grounding.program import GroundProgram

MAX_SIMULATED_GATES = 3_000_000
MAX_TICKS = 5_000
MANY_READERS = 32  # ground rules


@dataclass
class Clock:
    fluents: Facts
    ticks: list[Facts]  # the clock's facts at each step, until they repeat
    loop_start: int  # the step that follows the last one
    periodic: Facts
    phases: list[Facts]  # the periodic facts that hold in each phase; they differ, so that a state tells its phase
    absent: list[Facts]  # for each phase, the facts that it never has, of those that the periodic ones follow from
    much_read: Facts = frozenset()  # by many rules, and not periodic

    def exclusive_groups(self) -> list[list[Term]]:
        families = defaultdict(list)
        for fluent in sorted(self.fluents - self.periodic, key=repr):
            families[signature(fluent)].append(fluent)
        return [
            family
            for family in families.values()
            if len(family) > 1 and all(len(tick.intersection(family)) <= 1 for tick in self.ticks)
        ]


NO_CLOCK = Clock(frozenset(), [frozenset()], 0, frozenset(), [frozenset()], [frozenset()])


def find_clock(program: GroundProgram, initial: Facts) -> Clock:
    moved = program.influenced_by(program.atoms[gdl.DOES].values())
    fluents = {fluent: atom for (fluent,), atom in program.atoms[gdl.TRUE].items() if not moved[atom]}
    graph = Graph()
    translator = Translator(Workshop(graph, program))
    for atom in fluents.values():
        translator.assign(atom, graph.input())
    successors = {fluent: program.atom(gdl.NEXT, fluent) for fluent in fluents}
    translator.translate(program.read_by(successors.values()))
    outputs = {fluent: translator.wire(atom) for fluent, atom in successors.items()}
    gates = [(node, graph.gates[node]) for node in graph.cone(outputs.values()) if graph.gates[node]]
    seen: dict[Facts, int] = {}
    tick = initial.intersection(fluents)
    while tick not in seen:
        if len(seen) > MAX_TICKS or len(seen) * (len(gates) + len(fluents)) > MAX_SIMULATED_GATES:
            return NO_CLOCK
        seen[tick] = len(seen)
        values = [0] * len(graph.gates)
        for fluent in tick:
            values[translator.wire(fluents[fluent]) >> 1] = 1
        for node, (a, b) in gates:
            values[node] = (values[a >> 1] ^ a) & (values[b >> 1] ^ b) & 1
        tick = frozenset(fluent for fluent, wire in outputs.items() if (values[wire >> 1] ^ wire) & 1)
    clock = _with_phases(frozenset(fluents), list(seen), seen[tick])
    read = set(graph.cone(outputs[fluent] for fluent in clock.periodic))
    watched = frozenset(fluent for fluent, atom in fluents.items() if translator.wire(atom) >> 1 in read)
    readers = np.bincount(np.abs(program.literals), minlength=program.size)
    clock.much_read = frozenset(f for f, atom in fluents.items() if readers[atom] > MANY_READERS) - clock.periodic
    period, loop = len(clock.phases), clock.ticks[clock.loop_start :]
    ticks = clock.ticks + loop * period  # by then each tick of the loop has been in every phase that it can
    clock.absent = [watched.difference(clock.periodic, *ticks[phase::period]) for phase in range(period)]
    return clock


def _with_phases(fluents: Facts, ticks: list[Facts], loop_start: int) -> Clock:
    loop = ticks[loop_start:]
    unrolled = ticks + loop * math.ceil(2 * MAX_PHASES / len(loop))
    periodic: set[Term] = set()
    period = 1
    for candidate in range(1, MAX_PHASES + 1):
        breaks = frozenset().union(*(a ^ b for a, b in zip(unrolled, unrolled[candidate:], strict=False)))
        wider, longer = periodic | (fluents - breaks), math.lcm(period, candidate)
        if wider != periodic and longer <= MAX_PHASES and len({tick & wider for tick in unrolled[:longer]}) == longer:
            periodic, period = wider, longer
    phases = [tick & periodic for tick in unrolled[:period]]
    return Clock(fluents, ticks, loop_start, frozenset(periodic), phases, [])


def possible_ticks(graph: Graph, wires: list[int], inputs: dict[int, Term], clock: Clock) -> list[int]:
    """For each wire, a bit for each tick at which it may be true, whatever the other facts are."""
    always = (1 << len(clock.ticks)) - 1
    holds: defaultdict[Term, int] = defaultdict(int)
    for step, tick in enumerate(clock.ticks):
        for fluent in tick:
            holds[fluent] |= 1 << step
    may_be = {0: 0, 1: always}
    for node in graph.cone(wires, first=1):
        wire = 2 * node
        if gate := graph.gates[node]:
            a, b = gate
            may_be[wire], may_be[wire + 1] = may_be[a] & may_be[b], may_be[a ^ 1] | may_be[b ^ 1]
        elif wire in graph.sets:
            group, mask = graph.sets[wire]
            members = graph.groups[group].members
            may_be[wire] = sum(holds[inputs[m]] for place, m in enumerate(members) if mask >> place & 1)
            may_be[wire + 1] = always ^ may_be[wire]
        elif inputs[wire] in clock.fluents:
            may_be[wire], may_be[wire + 1] = holds[inputs[wire]], always ^ holds[inputs[wire]]
        else:
            may_be[wire] = may_be[wire + 1] = always
    return [may_be[wire] for wire in wires]
