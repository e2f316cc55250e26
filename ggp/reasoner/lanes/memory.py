"""What the kernels share: a circuit's arrays, and moving states in and out of the lanes.

`memory` is flat, WORDS words a slot. A state outside the lanes is a row of words, its phase in the lowest
bits. Arrays that hold a batch have one row an item.
"""

from typing import Any, NamedTuple

from ggp.kernels.arrays import F64_1D, I32_2D, I64_1D, I64_2D, Array
from ggp.kernels.bits import lowest_bit, mix
from ggp.kernels.jit import helper
from ggp.reasoner.circuit.layout import GOALS, LANES, MAX_PHASES, STAGES, WORDS, Layout
from ggp.reasoner.lanes.vectors import call_program, load, splat, store

COUNTER_BITS = 10  # a counter holds a small number for each lane, a slot for each bit
# Slots that the kernels keep for themselves, counted from `CircuitArrays.scratch`. A counter for each goal follows.
GENERATOR, ALIVE, BLOCK, QUOTA = 0, 4, 5, 69
GOAL_COUNTERS = QUOTA + COUNTER_BITS


class CircuitArrays(NamedTuple):
    layout: Layout
    home: int  # the first slot of the states that playouts start from
    scratch: int
    restart_patience: int  # the steps that idle lanes may lose, in all, before they start new matches
    tape: I32_2D
    programs: I64_2D  # [program]: address of its code, first row, last row
    role_starts: I64_2D  # [phase, role]: where the role's moves start in the phase's numbering
    move_ids: I32_2D  # [phase, number in the phase]
    move_numbers: I32_2D  # [phase, move id]
    goal_roles: I64_1D  # [goal]
    goal_values: F64_1D  # [goal]
    percepts: I64_2D  # [percept]: role, key


@helper
def run(arrays: CircuitArrays, memory: Array, phase: int, stage: int) -> None:
    program = phase * STAGES + stage
    call_program(
        arrays.programs[program, 0], memory, arrays.tape, arrays.programs[program, 1], arrays.programs[program, 2]
    )


@helper
def seed_lanes(arrays: CircuitArrays, memory: Array, seed: int) -> None:
    for word in range(4 * WORDS):
        memory[(arrays.scratch + GENERATOR) * WORDS + word] = mix(seed, word)


@helper
def _transpose(memory: Array, first: int) -> None:
    """Flips the eight 64 by 64 bit matrices in 64 slots: lanes become slots, and slots bits."""
    span, mask = 32, 0xFFFFFFFF
    while span:
        shift, kept = splat(span), splat(mask)
        low = 0
        while low < 64:
            a, b = load(memory, first + low), load(memory, first + low + span)
            swapped = ((a >> shift) ^ b) & kept
            store(memory, first + low, a ^ (swapped << shift))
            store(memory, first + low + span, b ^ swapped)
            low = (low + span + 1) & ~span
        span >>= 1
        mask ^= mask << span


@helper
def _cell(first: int, lane: int) -> int:
    """Where a lane's word lies in a transposed block."""
    return (first + (lane & 63)) * WORDS + (lane >> 6)


@helper
def load_states(memory: Array, slot: int, states: Array, rows: Array, used: int) -> None:
    for word in range(states.shape[1]):
        first = slot + 64 * word
        for lane in range(used):
            memory[_cell(first, lane)] = states[rows[lane], word]
        _transpose(memory, first)


@helper
def _store_block(memory: Array, block: int, out: Array, word: int, items: Array, used: int) -> None:
    _transpose(memory, block)
    for lane in range(used):
        out[items[lane], word] = memory[_cell(block, lane)]


@helper
def extract(arrays: CircuitArrays, memory: Array, first: int, bits: int, out: Array, items: Array, used: int) -> None:
    """Writes a run of slots to the rows `items` of `out`, a bit for each slot."""
    block = arrays.scratch + BLOCK
    for word in range((bits + 63) // 64):
        for bit in range(64):
            wire = 64 * word + bit
            store(memory, block + bit, load(memory, first + wire if wire < bits else 0))
        _store_block(memory, block, out, word, items, used)


@helper
def load_moves(arrays: CircuitArrays, memory: Array, phase: int, joint: Array, items: Array, used: int) -> None:
    does = arrays.layout.does
    for number in range(arrays.role_starts[phase, -1]):
        store(memory, does + number, splat(0))
    for lane in range(used):
        for role in range(joint.shape[1]):
            slot = does + arrays.move_numbers[phase, joint[items[lane], role]]
            memory[slot * WORDS + (lane >> 6)] |= 1 << (lane & 63)


@helper
def gather(states: Array, parents: Array, phase: int, cursor: int, lanes: Array) -> tuple[int, int]:
    """Fills the lanes with the next items of one phase: their numbers in row 0, their states in row 1."""
    used = 0
    while cursor < len(parents) and used < LANES:
        if states[parents[cursor], 0] & (MAX_PHASES - 1) == phase:
            lanes[0, used], lanes[1, used] = cursor, parents[cursor]
            used += 1
        cursor += 1
    return cursor, used


@helper
def first_lanes(arrays: CircuitArrays, memory: Array, used: int) -> Any:
    for word in range(WORDS):
        left = used - 64 * word
        memory[(arrays.scratch + ALIVE) * WORDS + word] = -1 if left >= 64 else (1 << max(left, 0)) - 1
    return load(memory, arrays.scratch + ALIVE)


@helper
def increment(memory: Array, counter: int, bits: int, lanes: Any) -> Any:
    """Returns the lanes in which the counter overflowed."""
    for slot in range(counter, counter + bits):
        before = load(memory, slot)
        store(memory, slot, before ^ lanes)
        lanes = before & lanes
    return lanes


@helper
def count_goals(arrays: CircuitArrays, memory: Array, phase: int, ended: Any, bits: int) -> None:
    """Counts each role's highest goal in the ended lanes."""
    run(arrays, memory, phase, GOALS)
    open_lanes = ended
    for goal in range(len(arrays.goal_roles)):
        if goal and arrays.goal_roles[goal] != arrays.goal_roles[goal - 1]:
            open_lanes = ended
        reached = open_lanes & load(memory, arrays.layout.goals + goal)
        open_lanes = open_lanes ^ reached
        if arrays.goal_values[goal]:
            increment(memory, arrays.scratch + GOAL_COUNTERS + goal * COUNTER_BITS, bits, reached)


@helper
def collect_goals(arrays: CircuitArrays, memory: Array, bits: int, items: Array, totals: Array) -> None:
    """Empties the goal counters into the totals of each lane's item."""
    for goal in range(len(arrays.goal_roles)):
        for bit in range(bits):
            slot = arrays.scratch + GOAL_COUNTERS + goal * COUNTER_BITS + bit
            for word in range(WORDS):
                lanes, memory[slot * WORDS + word] = memory[slot * WORDS + word], 0
                while lanes:
                    totals[items[64 * word + lowest_bit(lanes)], arrays.goal_roles[goal]] += arrays.goal_values[
                        goal
                    ] * (1 << bit)
                    lanes &= lanes - 1
