"""One step of a puzzle as a netlist, read back from its tape."""

from typing import NamedTuple

import numpy as np

from ggp.gdl.goals import goal_value
from ggp.kernels.arrays import I32_2D, I64_1D, Array
from ggp.kernels.jit import kernel
from ggp.reasoner.circuit.graph import SELECT
from ggp.reasoner.circuit.layout import ADVANCE, GOALS, PHASE_BITS, STAGES, VIEW, Circuit
from ggp.reasoner.planning.formula import BOTH, mark_operands


class StepLogic(NamedTuple):
    """Node 0 is false. Then come the bits of a state, the moves, and the gates, each after its operands."""

    netlist: Array  # [node]: three operands and a truth table
    state: Array  # [bit]: its node; the arrays below hold nodes too
    does: Array  # [move]
    following: Array  # [bit] of the next state
    legal: Array  # [move]
    terminal: int
    goals: Array
    goal_values: Array
    stages: dict[int, Array]  # the gates of VIEW, of GOALS, which needs VIEW, and of ADVANCE

    def needed_for(self, nodes: Array | list[int]) -> Array:
        """A mask of these nodes and all that they read."""
        needs = np.zeros(len(self.netlist), np.int8)
        needs[nodes] = BOTH
        mark_operands(self.netlist, needs)
        return needs.astype(np.bool_)

    def read_for(self, bits: Array) -> Array:
        """The bits of a state that those of the next one depend on."""
        return np.flatnonzero(self.needed_for(self.following[bits])[self.state])


@kernel
def _trace(tape: I32_2D, holders: I64_1D, first: int, netlist: I32_2D) -> None:
    """`holders` tells which node each slot holds."""
    for row in range(len(tape)):
        for place in range(3):
            netlist[row, place] = holders[tape[row, 1 + place]]
        netlist[row, 3], holders[tape[row, 4]] = tape[row, 0], first + row


def step_logic(circuit: Circuit) -> StepLogic:
    layout, bits = circuit.layout, circuit.layout.state_bits
    state, does = 1 + np.arange(bits), 1 + bits + np.arange(len(circuit.moves))
    parts = [np.zeros((1 + bits + len(does), 4), np.int32)]
    stages: dict[int, list[Array]] = {VIEW: [], GOALS: [], ADVANCE: []}
    outputs: dict[int, Array] = {}

    def added(rows: Array, stage: int) -> Array:
        stages[stage].append(sum(map(len, parts)) + np.arange(len(rows)))
        parts.append(rows.astype(np.int32))
        return stages[stage][-1]

    for phase, moves in enumerate(circuit.phase_moves):
        holders, legal = np.zeros(circuit.slots, np.int64), np.zeros(len(does), np.int64)
        holders[layout.state :][:bits], holders[layout.does :][: len(moves)] = state, does[moves]
        is_now = added(np.array([[*state[:PHASE_BITS], 1 << phase]]), VIEW)[0]
        for stage in stages:
            tape = circuit.tape[slice(*circuit.bounds[phase * STAGES + stage :][:2])]
            _trace(tape, holders, sum(map(len, parts)), rows := np.empty((len(tape), 4), np.int32))
            added(rows, stage)
            legal[moves] = holders[layout.legal :][: len(moves)]
            own = {
                VIEW: np.append(legal, holders[layout.terminal]),
                GOALS: holders[layout.goals :][: len(circuit.goals)].copy(),
                ADVANCE: holders[layout.next :][:bits].copy(),
            }[stage]
            if phase:
                own = added(np.column_stack(np.broadcast_arrays(is_now, own, outputs[stage], SELECT)), stage)
            outputs[stage] = own
    values = np.array([goal_value(value) for _, value in circuit.goals])
    orders = {stage: np.concatenate(own) for stage, own in stages.items()}
    view = outputs[VIEW]
    return StepLogic(
        np.vstack(parts), state, does, outputs[ADVANCE], view[:-1], view[-1], outputs[GOALS], values, orders
    )
