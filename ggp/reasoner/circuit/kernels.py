"""Views and steps batches of states on the lanes, a phase at a time."""

from ggp.arrays import Array
from ggp.bits import lowest_bit
from ggp.jit import kernel
from ggp.reasoner.circuit.lanes import (
    ALIVE,
    Net,
    collect_goals,
    count_goals,
    extract,
    first_lanes,
    gather,
    load_states,
    run,
)
from ggp.reasoner.circuit.layout import ADVANCE, MAX_PHASES, SEES, VIEW, WORDS
from ggp.reasoner.circuit.vectors import count, load, splat, store


@kernel
def run_stage(net: Net, memory: Array, phase: int, stage: int) -> None:
    run(net, memory, phase, stage)


@kernel
def view(
    net: Net,
    memory: Array,
    lanes: Array,
    states: Array,
    rows: Array,
    ended: Array,
    goals: Array,
    legal: Array,
) -> None:
    """Marks the terminal states and gives their goals; fills `legal` with bit masks unless it has no rows."""
    for phase in range(len(net.role_starts)):
        cursor = 0
        while cursor < len(rows):
            cursor, used = gather(states, rows, phase, cursor, lanes)
            if not used:
                break
            load_states(memory, net.layout.state, states, lanes[1], used)
            run(net, memory, phase, VIEW)
            over = load(memory, net.layout.terminal) & first_lanes(net, memory, used)
            if count(over):
                for lane in range(used):
                    ended[lanes[0, lane]] = memory[net.layout.terminal * WORDS + (lane >> 6)] >> (lane & 63) & 1
                count_goals(net, memory, phase, over, 1)
                collect_goals(net, memory, 1, lanes[0], goals)
            if len(legal):
                extract(net, memory, net.layout.legal, net.role_starts[phase, -1], legal, lanes[0], used)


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
    net: Net,
    memory: Array,
    lanes: Array,
    states: Array,
    parents: Array,
    joint: Array,
    out: Array,
    keys: Array,
) -> None:
    """Makes joint[i] in states[parents[i]]. Unless `keys` has no rows, XORs each role's percepts into it."""
    layout = net.layout
    for phase in range(len(net.role_starts)):
        cursor = 0
        while cursor < len(parents):
            cursor, used = gather(states, parents, phase, cursor, lanes)
            if not used:
                break
            load_states(memory, net.layout.state, states, lanes[1], used)
            run(net, memory, phase, VIEW)
            for number in range(net.role_starts[phase, -1]):
                store(memory, layout.does + number, splat(0))
            for lane in range(used):
                for role in range(joint.shape[1]):
                    slot = layout.does + net.move_numbers[phase, joint[lanes[0, lane], role]]
                    memory[slot * WORDS + (lane >> 6)] |= 1 << (lane & 63)
            run(net, memory, phase, ADVANCE)
            extract(net, memory, layout.next, layout.state_bits, out, lanes[0], used)
            if len(keys):
                run(net, memory, phase, SEES)
                first_lanes(net, memory, used)
                for percept in range(len(net.percepts)):
                    role, key = net.percepts[percept, 0], net.percepts[percept, 1]
                    for word in range(WORDS if key else 0):
                        bits = memory[(layout.percepts + percept) * WORDS + word]
                        bits &= memory[(net.scratch + ALIVE) * WORDS + word]
                        while bits:
                            keys[lanes[0, 64 * word + lowest_bit(bits)], role] ^= key
                            bits &= bits - 1
