"""Random matches on the lanes. A lane whose match ends starts another, so that none idles."""

from typing import Any

from ggp.arrays import Array
from ggp.jit import helper, kernel
from ggp.reasoner.circuit.layout import (
    ADVANCE,
    CHOOSE,
    CHOOSE_OPEN,
    JUDGE,
    LANES,
    PHASE_BITS,
    PREFER,
    STAGES,
    VIEW,
    WORDS,
)
from ggp.reasoner.lanes.memory import (
    ALIVE,
    COUNTER_BITS,
    GENERATOR,
    GOAL_COUNTERS,
    QUOTA,
    CircuitArrays,
    collect_goals,
    count_goals,
    first_lanes,
    gather,
    increment,
    load_states,
    run,
    seed_lanes,
)
from ggp.reasoner.lanes.vectors import count, load, splat, store, without

RESTART, DRAIN, CUT_OFF = range(3)  # what `stream` does with a lane
MATCHES, STEPS, FLAGGED, FLAGGED_AND_ENDED, FIRST_GOAL_COUNT = range(5)  # places in its tally
MAX_TRIES = 16  # for a move that does not let another role win
TOLERATED_BLUNDERS = 4  # so few lanes are not worth another try by all
MAX_QUOTA = (1 << COUNTER_BITS) - 1


@helper
def toss_coins(arrays: CircuitArrays, memory: Array) -> None:
    """Fills the random wires, with xoshiro256++ in each word."""
    at = arrays.scratch + GENERATOR
    s0, s1, s2, s3 = load(memory, at), load(memory, at + 1), load(memory, at + 2), load(memory, at + 3)
    for bit in range(arrays.layout.random_bits):
        total = s0 + s3
        store(memory, arrays.layout.random + bit, ((total << splat(23)) | (total >> splat(41))) + s0)
        s2, s3 = s2 ^ s0, s3 ^ s1
        s0, s1, s2 = s0 ^ s3, s1 ^ s2, s2 ^ (s1 << splat(17))
        s3 = (s3 << splat(45)) | (s3 >> splat(19))
    store(memory, at, s0)
    store(memory, at + 1, s1)
    store(memory, at + 2, s2)
    store(memory, at + 3, s3)


@helper
def _rule_out_blunders(arrays: CircuitArrays, memory: Array, phase: int, playing: Any) -> int:
    """Closes a move that lets another role win, unless it is the last; else closes all others. Counts the former."""
    layout, retries = arrays.layout, 0
    for role in range(arrays.role_starts.shape[1] - 1):
        first, last = arrays.role_starts[phase, role], arrays.role_starts[phase, role + 1]
        others = splat(0)
        for move in range(first, last):
            others = others | without(load(memory, layout.open + move), load(memory, layout.does + move))
        retry = others & load(memory, layout.danger + role) & playing
        retries += count(retry)
        for move in range(first, last):
            store(
                memory,
                layout.open + move,
                load(memory, layout.does + move) ^ load(memory, layout.open + move) & retry,
            )
    return retries


@helper
def _step(
    arrays: CircuitArrays, memory: Array, phase: int, decisive: bool, alive: Any, goal_bits: int, cut_off: Any
) -> Any:
    """Counts the goals of the matches that are over, and returns their lanes. The others get a next state."""
    layout, prefer = arrays.layout, phase * STAGES + PREFER
    is_careful = decisive and arrays.programs[prefer, 1] < arrays.programs[prefer, 2]
    run(arrays, memory, phase, VIEW)
    store(memory, layout.decisive, splat(0))
    if is_careful:
        run(arrays, memory, phase, PREFER)
    for _ in range(MAX_TRIES):
        toss_coins(arrays, memory)
        run(arrays, memory, phase, CHOOSE_OPEN if is_careful else CHOOSE)
        run(arrays, memory, phase, ADVANCE)
        if not is_careful:
            break
        run(arrays, memory, phase, JUDGE)
        if (
            _rule_out_blunders(arrays, memory, phase, without(alive, load(memory, layout.terminal)))
            <= TOLERATED_BLUNDERS
        ):
            break
    ended = alive & (load(memory, layout.terminal) | load(memory, layout.stuck) | cut_off)
    if count(ended):
        count_goals(arrays, memory, phase, ended, goal_bits)
    return ended


@helper
def _enter_states(arrays: CircuitArrays, memory: Array, going_on: Any, starting: Any) -> None:
    for bit in range(arrays.layout.state_bits):
        following = load(memory, arrays.layout.next + bit) & going_on
        store(memory, arrays.layout.state + bit, following | load(memory, arrays.home + bit) & starting)


@helper
def _load_quotas(arrays: CircuitArrays, memory: Array, quotas: Array) -> tuple[int, Any]:
    """Sets each lane's counter so that it overflows with the last match. Gives its size, and the lanes with work."""
    bits = 1
    for lane in range(LANES):
        while quotas[lane] >> bits:
            bits += 1
    busy = splat(0)
    for bit in range(bits):
        for word in range(WORDS):
            plane = 0
            for lane in range(64):
                plane |= (-quotas[64 * word + lane] >> bit & 1) << lane
            memory[(arrays.scratch + QUOTA + bit) * WORDS + word] = plane
        busy = busy | load(memory, arrays.scratch + QUOTA + bit)
    return bits, busy


@kernel
def play_out(
    arrays: CircuitArrays,
    memory: Array,
    states: Array,
    rows: Array,
    quotas: Array,
    seed: int,
    decisive: bool,
    patience: int,
    totals: Array,
    made: Array,
) -> int:
    """Each lane plays quotas[lane] matches from states[rows[lane]], and adds their goals to that row's totals.

    Unless `made` is empty, it is a slot for each move, in which the lanes that make it are marked.
    A match is cut off after between one and two times `patience` steps.
    Returns the number of passes that it took, negated if a match was cut off.
    """
    seed_lanes(arrays, memory, seed)
    load_states(memory, arrays.home, states, rows, LANES)
    bits, unfinished = _load_quotas(arrays, memory, quotas)
    alive, overdue = splat(0), splat(0)
    passes, waited, sign = 0, 0, 1
    while count(unfinished):
        for phase in range(len(arrays.role_starts)):
            starting = without(unfinished, alive)
            for bit in range(PHASE_BITS):
                starting = starting & (load(memory, arrays.home + bit) ^ splat((phase >> bit & 1) - 1))
            _enter_states(arrays, memory, alive, starting)
            alive = alive | starting
            passes, waited = passes + 1, waited + 1 if waited < patience else 1
            is_due = waited == patience
            sign = -1 if is_due and count(overdue) else sign
            ended = _step(arrays, memory, phase, decisive, alive, bits, overdue if is_due else splat(0))
            unfinished = without(unfinished, increment(memory, arrays.scratch + QUOTA, bits, ended))
            alive = without(alive, ended)
            for move in range(arrays.role_starts[phase, -1] if len(made) else 0):
                slot = arrays.move_ids[phase, move]
                store(made, slot, load(made, slot) | load(memory, arrays.layout.does + move) & alive)
            overdue = alive if is_due else overdue & alive
    collect_goals(arrays, memory, bits, rows, totals)
    return sign * passes


@kernel
def stream(
    arrays: CircuitArrays, memory: Array, start: Array, rounds: int, mode: int, decisive: bool, tally: Array
) -> int:
    """Plays from one state of phase 0, for whole rounds of the phases. Returns how many matches are under way."""
    for bit in range(arrays.layout.state_bits):
        store(memory, arrays.home + bit, splat(-(start[bit >> 6] >> (bit & 63) & 1)))
    alive, flagged = load(memory, arrays.scratch + ALIVE), splat(0)
    for _ in range(rounds):
        for phase in range(len(arrays.role_starts)):
            starting = without(splat(-1 if mode == RESTART and phase == 0 else 0), alive)
            _enter_states(arrays, memory, alive, starting)
            alive = alive | starting
            ended = _step(arrays, memory, phase, decisive, alive, 1, splat(-1 if mode == CUT_OFF else 0))
            alive = alive ^ ended
            tally[STEPS] += count(alive)
            if decisive:
                tally[FLAGGED] += count(flagged)
                tally[FLAGGED_AND_ENDED] += count(flagged & ended)
                flagged = alive & load(memory, arrays.layout.decisive)
            if count(ended):
                tally[MATCHES] += count(ended)
                for goal in range(len(arrays.goal_roles)):
                    slot = arrays.scratch + GOAL_COUNTERS + goal * COUNTER_BITS
                    tally[FIRST_GOAL_COUNT + goal] += count(load(memory, slot))
                    store(memory, slot, splat(0))
    store(memory, arrays.scratch + ALIVE, alive)
    return int(count(alive))


@kernel
def try_wins(
    arrays: CircuitArrays,
    memory: Array,
    lanes: Array,
    states: Array,
    rows: Array,
    movers: Array,
    seed: int,
    goals: Array,
) -> None:
    """Makes a move that looks like a win in each state that has one. Where that ends the match, gives the goals."""
    seed_lanes(arrays, memory, seed)
    for phase in range(len(movers)):
        prefer, following = phase * STAGES + PREFER, (phase + 1) % len(movers)
        cursor = 0 if movers[phase] >= 0 and arrays.programs[prefer, 1] < arrays.programs[prefer, 2] else len(rows)
        while cursor < len(rows):
            cursor, used = gather(states, rows, phase, cursor, lanes)
            load_states(memory, arrays.layout.state, states, lanes[1], used)
            run(arrays, memory, phase, VIEW)
            run(arrays, memory, phase, PREFER)
            hopeful = load(memory, arrays.layout.decisive) & first_lanes(arrays, memory, used)
            if count(hopeful):
                toss_coins(arrays, memory)
                run(arrays, memory, phase, CHOOSE_OPEN)
                hopeful = without(hopeful, load(memory, arrays.layout.stuck))
                run(arrays, memory, phase, ADVANCE)
                _enter_states(arrays, memory, hopeful, splat(0))
                run(arrays, memory, following, VIEW)
                count_goals(arrays, memory, following, hopeful & load(memory, arrays.layout.terminal), 1)
                collect_goals(arrays, memory, 1, lanes[0], goals)
