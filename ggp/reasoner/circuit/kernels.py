"""The compiled loops around a circuit's programs.

`memory` is flat, WORDS words a slot. A state outside the lanes is a row of words, its phase in the lowest
bits. Arrays that hold a batch have one row an item.
"""

from typing import Any, NamedTuple

from ggp.arrays import Array
from ggp.bits import count_bits, lowest_bit
from ggp.jit import helper, kernel
from ggp.reasoner.circuit.layout import (
    ADVANCE,
    CHOOSE,
    CHOOSE_DECISIVE,
    GOALS,
    LANES,
    MAX_PHASES,
    SEES,
    STAGES,
    VIEW,
    WORDS,
    Layout,
)
from ggp.reasoner.circuit.vectors import call_program, count, load, splat, store, without

# Slots at the end of memory that the kernels keep for themselves, counted from `Net.scratch`.
GENERATOR, ALIVE, BLOCK = 0, 4, 5
OWN_SLOTS = BLOCK + 64  # then one slot for each goal


class Net(NamedTuple):
    layout: Layout
    scratch: int
    tape: Array
    programs: Array  # [program]: address of its code, first row, last row
    role_starts: Array  # [phase, role]: where the role's moves start in the phase's numbering
    move_ids: Array  # [phase, number in the phase]
    move_numbers: Array  # [phase, move id]
    goals: Array  # [goal]: role, value
    percepts: Array  # [percept]: role, key


@helper
def _run(net: Net, memory: Array, phase: int, stage: int) -> None:
    program = phase * STAGES + stage
    call_program(net.programs[program, 0], memory, net.tape, net.programs[program, 1], net.programs[program, 2])


@kernel
def run_stage(net: Net, memory: Array, phase: int, stage: int) -> None:
    _run(net, memory, phase, stage)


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
def _load_states(net: Net, memory: Array, states: Array, rows: Array, used: int) -> None:
    for word in range(states.shape[1]):
        first = net.layout.state + 64 * word
        for lane in range(used):
            memory[_cell(first, lane)] = states[rows[lane], word]
        _transpose(memory, first)


@helper
def _extract(net: Net, memory: Array, first: int, bits: int, out: Array, items: Array, used: int) -> None:
    block = net.scratch + BLOCK
    for word in range((bits + 63) // 64):
        for bit in range(64):
            wire = 64 * word + bit
            store(memory, block + bit, load(memory, first + wire if wire < bits else 0))
        _transpose(memory, block)
        for lane in range(used):
            out[items[lane], word] = memory[_cell(block, lane)]


@helper
def _gather(states: Array, parents: Array, phase: int, cursor: int, lanes: Array, repeats: int) -> tuple[int, int]:
    """Fills the lanes with the next items of one phase: their numbers in row 0, their states in row 1."""
    used = 0
    while cursor < len(parents) and used + repeats <= LANES:
        if states[parents[cursor], 0] & (MAX_PHASES - 1) == phase:
            for lane in range(used, used + repeats):
                lanes[0, lane], lanes[1, lane] = cursor, parents[cursor]
            used += repeats
        cursor += 1
    return cursor, used


@helper
def _first_lanes(net: Net, memory: Array, used: int) -> Any:
    for word in range(WORDS):
        left = used - 64 * word
        memory[(net.scratch + ALIVE) * WORDS + word] = -1 if left >= 64 else (1 << max(left, 0)) - 1
    return load(memory, net.scratch + ALIVE)


@helper
def _note_goals(net: Net, memory: Array, phase: int, ended: Any) -> None:
    """Adds the ended lanes to the slot of each role's highest goal."""
    _run(net, memory, phase, GOALS)
    open_lanes = ended
    for goal in range(len(net.goals)):
        if goal and net.goals[goal, 0] != net.goals[goal - 1, 0]:
            open_lanes = ended
        reached = open_lanes & load(memory, net.layout.goals + goal)
        open_lanes = open_lanes ^ reached
        store(memory, net.scratch + OWN_SLOTS + goal, load(memory, net.scratch + OWN_SLOTS + goal) | reached)


@helper
def _collect_goals(net: Net, memory: Array, items: Array, repeats: int, totals: Array) -> None:
    """Empties the goal slots into each item's totals. `repeats` is a power of two up to 64."""
    group = -1 if repeats == 64 else (1 << repeats) - 1
    for goal in range(len(net.goals)):
        role, value = net.goals[goal, 0], net.goals[goal, 1]
        slot = net.scratch + OWN_SLOTS + goal
        for word in range(WORDS if value else 0):
            bits = memory[slot * WORDS + word]
            while bits:
                start = lowest_bit(bits) & -repeats
                totals[items[64 * word + start], role] += value * count_bits(bits & group << start)
                bits &= ~(group << start)
        store(memory, slot, splat(0))


@helper
def _choose(net: Net, memory: Array, phase: int, decisive: bool) -> Any:
    """Views the states and picks moves (with xoshiro256++). Returns the lanes whose match is over."""
    at = net.scratch + GENERATOR
    s0, s1, s2, s3 = load(memory, at), load(memory, at + 1), load(memory, at + 2), load(memory, at + 3)
    for bit in range(net.layout.random_bits):
        total = s0 + s3
        store(memory, net.layout.random + bit, ((total << splat(23)) | (total >> splat(41))) + s0)
        s2, s3 = s2 ^ s0, s3 ^ s1
        s0, s1, s2 = s0 ^ s3, s1 ^ s2, s2 ^ (s1 << splat(17))
        s3 = (s3 << splat(45)) | (s3 >> splat(19))
    store(memory, at, s0)
    store(memory, at + 1, s1)
    store(memory, at + 2, s2)
    store(memory, at + 3, s3)
    _run(net, memory, phase, VIEW)
    program = phase * STAGES + CHOOSE_DECISIVE
    has_decisive = decisive and net.programs[program, 1] < net.programs[program, 2]
    _run(net, memory, phase, CHOOSE_DECISIVE if has_decisive else CHOOSE)
    if decisive and not has_decisive:
        store(memory, net.layout.decisive, splat(0))
    return load(memory, net.layout.terminal) | load(memory, net.layout.stuck)


@helper
def _advance(net: Net, memory: Array, phase: int) -> int:
    _run(net, memory, phase, ADVANCE)
    for bit in range(net.layout.state_bits):
        store(memory, net.layout.state + bit, load(memory, net.layout.next + bit))
    return phase + 1 if phase + 1 < len(net.role_starts) else 0


@kernel
def view(
    net: Net, memory: Array, lanes: Array, states: Array, rows: Array, ended: Array, goals: Array, legal: Array
) -> None:
    """Marks the terminal states and gives their goals; fills `legal` with bit masks unless it has no rows."""
    for phase in range(len(net.role_starts)):
        cursor, used = _gather(states, rows, phase, 0, lanes, 1)
        while used:
            _load_states(net, memory, states, lanes[1], used)
            _run(net, memory, phase, VIEW)
            over = load(memory, net.layout.terminal) & _first_lanes(net, memory, used)
            if count(over):
                for lane in range(used):
                    ended[lanes[0, lane]] = memory[net.layout.terminal * WORDS + (lane >> 6)] >> (lane & 63) & 1
                _note_goals(net, memory, phase, over)
                _collect_goals(net, memory, lanes[0], 1, goals)
            if len(legal):
                _extract(net, memory, net.layout.legal, net.role_starts[phase, -1], legal, lanes[0], used)
            cursor, used = _gather(states, rows, phase, cursor, lanes, 1)


@kernel
def list_moves(net: Net, states: Array, ended: Array, legal: Array, starts: Array, moves: Array) -> None:
    """Turns bit masks into lists: the moves of state s and role r start at starts[s * roles + r]."""
    roles = net.role_starts.shape[1] - 1
    listed = 0
    for state in range(len(states)):
        phase = states[state, 0] & (MAX_PHASES - 1)
        role = 0
        for word in range(0 if ended[state] else legal.shape[1]):
            bits = legal[state, word]
            while bits:
                number = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                while number >= net.role_starts[phase, role + 1]:
                    role += 1
                    starts[state * roles + role] = listed
                moves[listed] = net.move_ids[phase, number]
                listed += 1
        for later in range(role, roles):
            starts[state * roles + later + 1] = listed


@kernel
def step(
    net: Net, memory: Array, lanes: Array, states: Array, parents: Array, joint: Array, out: Array, keys: Array
) -> None:
    """Makes joint[i] in states[parents[i]]. Unless `keys` has no rows, XORs each role's percepts into it."""
    layout = net.layout
    for phase in range(len(net.role_starts)):
        cursor, used = _gather(states, parents, phase, 0, lanes, 1)
        while used:
            _load_states(net, memory, states, lanes[1], used)
            _run(net, memory, phase, VIEW)
            for number in range(net.role_starts[phase, -1]):
                store(memory, layout.does + number, splat(0))
            for lane in range(used):
                for role in range(joint.shape[1]):
                    slot = layout.does + net.move_numbers[phase, joint[lanes[0, lane], role]]
                    memory[slot * WORDS + (lane >> 6)] |= 1 << (lane & 63)
            _run(net, memory, phase, ADVANCE)
            _extract(net, memory, layout.next, layout.state_bits, out, lanes[0], used)
            if len(keys):
                _run(net, memory, phase, SEES)
                _first_lanes(net, memory, used)
                for percept in range(len(net.percepts)):
                    role, key = net.percepts[percept, 0], net.percepts[percept, 1]
                    for word in range(WORDS if key else 0):
                        bits = memory[(layout.percepts + percept) * WORDS + word]
                        bits &= memory[(net.scratch + ALIVE) * WORDS + word]
                        while bits:
                            keys[lanes[0, 64 * word + lowest_bit(bits)], role] ^= key
                            bits &= bits - 1
            cursor, used = _gather(states, parents, phase, cursor, lanes, 1)


@kernel
def playouts(
    net: Net,
    memory: Array,
    lanes: Array,
    states: Array,
    rows: Array,
    repeats: int,
    decisive: bool,
    max_steps: int,
    totals: Array,
) -> None:
    """Adds the goals of `repeats` random matches from each state, cut off after `max_steps`."""
    for first_phase in range(len(net.role_starts)):
        cursor, used = _gather(states, rows, first_phase, 0, lanes, repeats)
        while used:
            _load_states(net, memory, states, lanes[1], used)
            alive = _first_lanes(net, memory, used)
            phase = first_phase
            for steps in range(max_steps + 1):
                over = _choose(net, memory, phase, decisive)
                ended = alive if steps == max_steps else alive & over
                if count(ended):
                    _note_goals(net, memory, phase, ended)
                    alive = alive ^ ended
                    if not count(alive):
                        break
                phase = _advance(net, memory, phase)
            _collect_goals(net, memory, lanes[0], repeats, totals)
            cursor, used = _gather(states, rows, first_phase, cursor, lanes, repeats)


MATCHES, STEPS, FLAGGED, FLAGGED_AND_ENDED, FIRST_GOAL_TOTAL = range(5)


@kernel
def stream(net: Net, memory: Array, start: Array, rounds: int, mode: int, decisive: bool, tally: Array) -> int:
    """Plays random matches for whole rounds of the phases, and returns how many are under way.

    In mode 0 a lane restarts from `start` when its match ends, in mode 1 it rests, and in mode 2 it is cut off.
    """
    alive = load(memory, net.scratch + ALIVE)
    flagged = splat(0)
    for _ in range(rounds):
        if mode == 0:
            idle = without(splat(-1), alive)
            for bit in range(net.layout.state_bits):
                fresh = idle & splat(-(start[bit >> 6] >> (bit & 63) & 1))
                store(memory, net.layout.state + bit, (load(memory, net.layout.state + bit) & alive) | fresh)
            alive = splat(-1)
        for phase in range(len(net.role_starts)):
            over = _choose(net, memory, phase, decisive)
            ended = alive if mode == 2 else alive & over
            alive = alive ^ ended
            tally[STEPS] += count(alive)
            if decisive:
                tally[FLAGGED] += count(flagged)
                tally[FLAGGED_AND_ENDED] += count(flagged & ended)
                flagged = alive & load(memory, net.layout.decisive)
            if count(ended):
                tally[MATCHES] += count(ended)
                _note_goals(net, memory, phase, ended)
            _advance(net, memory, phase)
        for goal in range(len(net.goals)):
            slot = net.scratch + OWN_SLOTS + goal
            tally[FIRST_GOAL_TOTAL + net.goals[goal, 0]] += net.goals[goal, 1] * count(load(memory, slot))
            store(memory, slot, splat(0))
    store(memory, net.scratch + ALIVE, alive)
    return int(count(alive))
