"""Steps whole worlds in place, and turns their bits into arrays of bools.

A world's `options` are a row of bits: whether it has ended, and then for each move whether it is legal.
`option_slots[phase, bit]` is the slot that holds each of those.
"""

from ggp.arrays import Array
from ggp.bits import count_bits, lowest_bit, shift_down, store_flags, uniform
from ggp.jit import helper, kernel
from ggp.reasoner.circuit.layout import ADVANCE, DECOR, LANES, MAX_PHASES, SEES, VIEW
from ggp.reasoner.lanes.memory import (
    CircuitArrays,
    collect_goals,
    count_goals,
    extract,
    extract_listed,
    first_lanes,
    load_moves,
    load_states,
    run,
)
from ggp.reasoner.lanes.vectors import load, store

DRAW = -1  # as a move: any legal one


@helper
def _in_phase(rows: Array, options: Array, phase: int, worlds: Array, count: int) -> int:
    """Appends the worlds of a phase to a list, less the ended ones if there are options. It does not branch."""
    for world in range(len(rows)):
        worlds[count] = world
        has_ended = options[world, 0] & 1 if len(options) else 0
        count += (rows[world, 0] & (MAX_PHASES - 1) | has_ended * MAX_PHASES) == phase
    return count


@kernel
def survey(
    arrays: CircuitArrays, memory: Array, rows: Array, worlds: Array, option_slots: Array, options: Array, goals: Array
) -> None:
    """Fills `options` and `goals`, or the one of them that has rows. `worlds` is scratch, one longer than `rows`."""
    for phase in range(len(option_slots)):
        count = _in_phase(rows, options[:0], phase, worlds, 0)
        for first in range(0, count, LANES):
            items, used = worlds[first:], min(LANES, count - first)
            load_states(memory, arrays.layout.state, rows, items, used)
            run(arrays, memory, phase, VIEW)
            if len(options):
                extract_listed(arrays, memory, option_slots[phase], options, items, used)
            if len(goals):
                count_goals(arrays, memory, phase, first_lanes(arrays, memory, used), 1)
                collect_goals(arrays, memory, 1, items, goals)


@helper
def _bits_between(options: Array, world: int, word: int, low: int, high: int) -> int:
    bits: int = options[world, word]
    if word == low >> 6:
        bits &= -1 << (low & 63)
    if word == high >> 6:
        bits &= ~(-1 << (high & 63))
    return bits


@helper
def _drawn_bit(options: Array, world: int, low: int, high: int, seed: Array) -> int:
    """One of the set bits from `low` up to `high`, or 0 if there is none."""
    total = 0
    for word in range(low >> 6, (high + 63) >> 6):
        total += count_bits(_bits_between(options, world, word, low, high))
    skipped = int(uniform(seed) * total) if total > 1 else 0
    for word in range(low >> 6, (high + 63) >> 6):
        bits = _bits_between(options, world, word, low, high)
        if skipped < count_bits(bits):
            for _ in range(skipped):
                bits &= bits - 1
            return int(64 * word + lowest_bit(bits))
        skipped -= count_bits(bits)
    return 0


@kernel
def settle_moves(options: Array, first_moves: Array, moves: Array, seed: Array, joint: Array) -> int:
    """Checks each role's own numbers and draws the open ones. Returns world * roles + role of a bad one, or -1."""
    roles = joint.shape[1]
    for world in range(len(options)):
        for role in range(0 if options[world, 0] & 1 else roles):
            move, low, high = moves[world, role], 1 + first_moves[role], 1 + first_moves[role + 1]
            if move == DRAW:
                bit = _drawn_bit(options, world, low, high, seed)
            else:
                bit = low + move if 0 <= move < high - low else 0
            if not options[world, bit >> 6] >> (bit & 63) & 1:
                return int(world * roles + role)
            joint[world, role] = bit - 1
    return -1


@kernel
def advance(
    arrays: CircuitArrays,
    memory: Array,
    rows: Array,
    bits: int,
    worlds: Array,
    option_slots: Array,
    options: Array,
    joint: Array,
    seen: Array,
) -> None:
    """Steps the worlds that go on, and renews their options while they are still in the lanes."""
    layout, phases = arrays.layout, len(option_slots)
    ends = worlds[len(worlds) - MAX_PHASES :]  # all are listed first, since a step changes the phase
    for phase in range(phases):
        ends[phase] = _in_phase(rows, options, phase, worlds, ends[phase - 1] if phase else 0)
    for phase in range(phases):
        for first in range(ends[phase - 1] if phase else 0, ends[phase], LANES):
            items, used = worlds[first:], min(LANES, ends[phase] - first)
            load_states(memory, layout.state, rows, items, used)
            run(arrays, memory, phase, VIEW)
            load_moves(arrays, memory, phase, joint, items, used)
            for stage in (ADVANCE, SEES, DECOR):
                run(arrays, memory, phase, stage)
            extract(arrays, memory, layout.next, bits, rows, items, used)
            extract(arrays, memory, layout.percepts, len(arrays.percepts), seen, items, used)
            for bit in range(layout.state_bits):
                store(memory, layout.state + bit, load(memory, layout.next + bit))
            run(arrays, memory, (phase + 1) % phases, VIEW)
            extract_listed(arrays, memory, option_slots[(phase + 1) % phases], options, items, used)


@kernel
def spread(rows: Array, first: int, count: int, blanking: int, flags: Array) -> None:
    """Writes `count` bits of each row to the flat array `flags`, which has 16 spare places at its end.

    With `blanking` at 1, a row whose lowest bit is set gives only false.
    """
    last_word = rows.shape[1] - 1
    for row in range(len(rows)):
        kept = (rows[row, 0] & blanking) - 1 if count else 0
        for offset in range(0, count, 16):
            word, shift = (first + offset) >> 6, (first + offset) & 63
            bits = shift_down(rows[row, word], shift) | rows[row, min(word + 1, last_word)] << 1 << (63 - shift)
            store_flags(flags, row * count + offset, bits & kept)
