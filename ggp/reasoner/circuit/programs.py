"""From a finished graph to the programs of all its phases."""

from typing import NamedTuple

import numpy as np

from ggp.kernels.arrays import Array
from ggp.reasoner.circuit.chooser import RandomMove
from ggp.reasoner.circuit.graph import Graph
from ggp.reasoner.circuit.layout import ADVANCE, MOVE, STAGES
from ggp.reasoner.circuit.netlist import LEAF, TABLE, cone, copies, netlist_rows
from ggp.reasoner.circuit.sets import set_gates
from ggp.reasoner.circuit.skipping import skippable_parts
from ggp.reasoner.circuit.tape import Blocks, Part, TapeWriter, pins


class PhasePlan(NamedTuple):
    inputs: Blocks  # the facts come first
    stages: dict[int, Blocks]  # their outputs
    choices: dict[int, RandomMove]  # by the group of a role's moves
    guards: list[int]  # the wires of facts that are often false in all lanes at once


def _parts(graph: Graph, plan: PhasePlan, first_free: int) -> tuple[list[Part], int]:
    if not plan.guards:
        return [], first_free
    facts, outputs = pins(plan.inputs[:1]), pins(plan.stages[MOVE])
    slots = dict(zip((facts.wires >> 1).tolist(), facts.slots.tolist(), strict=True))
    wires = dict(zip(outputs.slots.tolist(), outputs.wires.tolist(), strict=True))
    return skippable_parts(graph, slots, wires, [wire >> 1 for wire in plan.guards], first_free)


def write_programs(graph: Graph, plans: list[PhasePlan], first_free: int) -> tuple[list[Array], int]:
    """The programs by phase and stage, and the first slot in which none leaves anything for another."""
    job, netlist = len(graph.gates), netlist_rows(graph.gates)
    cuts = [_parts(graph, plan, first_free) for plan in plans]
    writers, first_free = [], max(free for _, free in cuts)
    for plan, (parts, _) in zip(plans, cuts, strict=True):
        # The stages before ADVANCE make the moves that they have drawn. From there on, moves are inputs.
        for stages, choices in ((range(ADVANCE), plan.choices), (range(ADVANCE, STAGES), {})):
            outputs = {stage: pins(plan.stages[stage]) for stage in stages}
            read = cone(job, netlist, np.concatenate([wires >> 1 for wires, _ in outputs.values()]))
            sets = set_gates(graph, read[netlist[read, TABLE] == LEAF].tolist(), choices)
            netlist = np.vstack([netlist, netlist_rows(graph.gates[len(netlist) :])])
            own = netlist.copy()
            own[list(sets)] = netlist_rows(list(sets.values()))
            for group, choice in choices.items():
                chosen = np.array(choice.chosen, np.int32)
                own[np.array(graph.groups[group].members, np.int32) >> 1] = copies(chosen >> 1, chosen & 1)
            writers.append(TapeWriter(job, own, pins(plan.inputs), outputs, parts if MOVE in stages else []))
    pairs = list(zip(writers[::2], writers[1::2], strict=True))
    first_scratch = first_free + max(drawing.kept_slots + stepping.kept_slots for drawing, stepping in pairs)
    programs = []
    for drawing, stepping in pairs:
        programs += drawing.programs(first_free, first_scratch)
        programs += stepping.programs(first_free + drawing.kept_slots, first_scratch)
    return programs, first_scratch
