"""A compiled circuit as plain data, and the plan of the memory in which it runs.

Memory is a row of slots, each holding one wire for all 512 lanes. Slot 0 is always false.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ggp.gdl.terms import Term
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import Feature
from ggp.reasoner.engine import Facts

WORDS = 8
LANES, SLOT_BYTES = 64 * WORDS, 8 * WORDS
PHASE_BITS = 3  # a state's first wires hold its phase
MAX_PHASES = 1 << PHASE_BITS

# The stages of one step. Each may read what its parent left in memory.
# ADVANCE makes the moves in `does`, and writes the next state beside the present one.
# Playouts are quicker: DRAW picks random moves, and MOVE makes them in place. CHOOSE writes them to `does`.
# PREFER, CHOOSE_OPEN and JUDGE serve the decisive playouts, and are empty in a phase with nothing to find.
# NOTICE gives a part of the features. It is run for every phase, whichever the state is in.
STAGES = 12
VIEW, GOALS, DRAW, MOVE, CHOOSE, PREFER, CHOOSE_OPEN, NOTICE, ADVANCE, SEES, DECOR, JUDGE = range(STAGES)
PARENT = {
    **dict.fromkeys([GOALS, DRAW, PREFER, CHOOSE_OPEN, NOTICE], VIEW),
    **dict.fromkeys([MOVE, CHOOSE], DRAW),
    **dict.fromkeys([SEES, DECOR, JUDGE], ADVANCE),
}


class Layout(NamedTuple):
    """The first slot of each block, and the sizes of some."""

    terminal: int
    stuck: int  # some role has no legal move
    decisive: int  # PREFER found a move that looks like a win
    danger: int  # for each role: its move seems to let another role win
    state: int
    next: int
    legal: int  # by the phase's own numbering of the moves, as are `open` and `does`
    open: int  # the moves that a decisive playout has not ruled out, or else the rows and columns from DRAW
    does: int
    goals: int
    percepts: int
    random: int
    features: int
    free: int
    state_bits: int  # the wires that can affect play; purely decorative facts come after them
    random_bits: int


@dataclass
class Circuit:
    layout: Layout
    slots: int
    # A row a gate: truth table, three operand slots, result slot.
    # In the stage MOVE, a row that has -n for a table skips n rows if its first operand is false in every lane.
    tape: Array
    bounds: Array  # the rows of program `phase * STAGES + stage` run from its bound to the next
    first_scratch: int  # what a program leaves in this slot and the later ones, no other reads
    fluents: list[Term]  # by wire, after the phase bits
    counters: Facts  # no move influences them, and they do not take turns as the periodic ones do
    periodic: Facts
    phases: list[Facts]
    absent: list[Facts]  # for each phase, other facts that it takes to be false
    exclusive: list[Facts]  # of each group, it takes at most one fact to hold
    moves: list[tuple[int, Term]]  # role and move, sorted by role
    phase_moves: list[list[int]]  # the moves that can be legal in each phase
    goals: list[tuple[int, Term]]  # role and value, by role, highest first
    percepts: list[tuple[int, Term]]
    ceilings: Array  # [step, role]: no goal from this step on is higher; the last row holds for ever
    rival_floors: Array  # [role, other]: a goal that the other has whenever the role has its highest, or minus infinity
    has_decisive: bool
    features: list[Feature]  # by wire
    rough_features: int  # so many of the last have no gates of their own
    hints: Array  # [fluent]: how much it counts for or against the best goal, in a game of one role
    has_stable_numbers: bool = True  # the order of facts, moves and percepts is the same on every machine

    def gates(self, *stages: int) -> int:
        """On average over the phases."""
        sizes = np.diff(self.bounds).reshape(-1, STAGES)
        return int(sizes[:, stages].sum() / len(sizes))

    def gates_per_step(self) -> int:
        """For a uniformly random step."""
        return self.gates(VIEW, GOALS, DRAW, MOVE)
