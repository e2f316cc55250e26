"""Views and steps batches of states on the lanes, a phase at a time."""

from ggp.kernels.arrays import BOOL_1D, F64_2D, I32_1D, I32_2D, I64_1D, I64_2D
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import kernel
from ggp.reasoner.circuit.layout import ADVANCE, LANES, MAX_PHASES, NOTICE, PHASE_BITS, SEES, STAGES, VIEW, WORDS
from ggp.reasoner.lanes.memory import (
    ALIVE,
    CircuitArrays,
    collect_goals,
    count_goals,
    extract,
    first_lanes,
    gather,
    load_moves,
    load_states,
    run,
)
from ggp.reasoner.lanes.vectors import count, load, store


@kernel
def view(
    arrays: CircuitArrays,
    memory: I64_1D,
    lanes: I64_2D,
    states: I64_2D,
    rows: I64_1D,
    ended: BOOL_1D,
    goals: F64_2D,
    legal: I64_2D,
    all_goals: bool,
) -> None:
    """Marks the terminal states and gives their goals, or all; fills `legal` with bit masks unless it has no rows."""
    for phase in range(len(arrays.role_starts)):
        cursor = 0
        while cursor < len(rows):
            cursor, used = gather(states, rows, phase, cursor, lanes)
            if not used:
                break
            load_states(memory, arrays.layout.state, states, lanes[1], used)
            run(arrays, memory, phase, VIEW)
            over = first_lanes(arrays, memory, used)
            if not all_goals:
                over = over & load(memory, arrays.layout.terminal)
            if count(over):
                for lane in range(used):
                    ended[lanes[0, lane]] = memory[arrays.layout.terminal * WORDS + (lane >> 6)] >> (lane & 63) & 1
                count_goals(arrays, memory, phase, over, 1)
                collect_goals(arrays, memory, 1, lanes[0], goals)
            if len(legal):
                extract(arrays, memory, arrays.layout.legal, arrays.role_starts[phase, -1], legal, lanes[0], used)


@kernel
def list_moves(
    arrays: CircuitArrays, states: I64_2D, ended: BOOL_1D, legal: I64_2D, starts: I64_1D, moves: I32_1D
) -> None:
    """Turns bit masks into lists: the moves of state s and role r start at starts[s * roles + r]."""
    roles = arrays.role_starts.shape[1] - 1
    listed = 0
    for state in range(len(states)):
        phase = states[state, 0] & (MAX_PHASES - 1)
        role = 0
        for word in range(0 if ended[state] else legal.shape[1]):
            bits = legal[state, word]
            while bits:
                number = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                while number >= arrays.role_starts[phase, role + 1]:
                    role += 1
                    starts[state * roles + role] = listed
                moves[listed] = arrays.move_ids[phase, number]
                listed += 1
        for later in range(role, roles):
            starts[state * roles + later + 1] = listed


@kernel
def step(
    arrays: CircuitArrays,
    memory: I64_1D,
    lanes: I64_2D,
    states: I64_2D,
    parents: I64_1D,
    joint: I32_2D,
    out: I64_2D,
    keys: I64_2D,
    seen: I64_2D,
) -> None:
    """Makes joint[i] in states[parents[i]].

    Unless `keys` has no rows, XORs each role's percepts into it. Unless `seen` has none, it gets a bit for each one.
    """
    layout = arrays.layout
    for phase in range(len(arrays.role_starts)):
        cursor = 0
        while cursor < len(parents):
            cursor, used = gather(states, parents, phase, cursor, lanes)
            if not used:
                break
            load_states(memory, arrays.layout.state, states, lanes[1], used)
            load_moves(arrays, memory, phase, joint, lanes[0], used)
            run(arrays, memory, phase, ADVANCE)
            extract(arrays, memory, layout.next, layout.state_bits, out, lanes[0], used)
            if len(keys):
                run(arrays, memory, phase, SEES)
                first_lanes(arrays, memory, used)
                for percept in range(len(arrays.percepts)):
                    role, key = arrays.percepts[percept, 0], arrays.percepts[percept, 1]
                    for word in range(WORDS if key else 0):
                        bits = memory[(layout.percepts + percept) * WORDS + word]
                        bits &= memory[(arrays.scratch + ALIVE) * WORDS + word]
                        while bits:
                            keys[lanes[0, 64 * word + lowest_bit(bits)], role] ^= key
                            bits &= bits - 1
                if len(seen):
                    extract(arrays, memory, layout.percepts, len(arrays.percepts), seen, lanes[0], used)


@kernel
def notice(
    arrays: CircuitArrays, memory: I64_1D, features: int, rough: int, states: I64_2D, rows: I64_1D, out: I64_2D
) -> None:
    """Copies some rows of the states to `out`, with their features after them. The last `rough` have no gates."""
    layout, facts = arrays.layout, rough // len(arrays.role_starts)
    for first in range(0, len(rows), LANES):
        items = rows[first : first + LANES]
        for row in items:
            for word in range(states.shape[1]):
                out[row, word] = states[row, word]
        if features:
            load_states(memory, arrays.layout.state, states, items, len(items))
            for phase in range(len(arrays.role_starts)):
                notices = phase * STAGES + NOTICE
                if rough or arrays.programs[notices, 1] < arrays.programs[notices, 2]:
                    run(arrays, memory, phase, VIEW)
                    run(arrays, memory, phase, NOTICE)
                if rough:
                    for move in range(arrays.role_starts[phase, -1]):
                        store(memory, layout.does + move, load(memory, layout.legal + move))
                    run(arrays, memory, phase, ADVANCE)
                    for bit in range(PHASE_BITS, PHASE_BITS + facts):
                        change = load(memory, layout.state + bit) ^ load(memory, layout.next + bit)
                        store(memory, layout.features + features - rough + phase * facts + bit - PHASE_BITS, change)
            extract(arrays, memory, arrays.layout.features, features, out[:, states.shape[1] :], items, len(items))
