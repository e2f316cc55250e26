"""Random matches on the lanes. A lane whose match ends soon starts another."""

from typing import Any

from ggp.kernels.arrays import F64_2D, I64_1D, I64_2D, Array
from ggp.kernels.bits import lowest_bit
from ggp.kernels.jit import helper, kernel
from ggp.reasoner.circuit.layout import (
    ADVANCE,
    CHOOSE,
    CHOOSE_OPEN,
    DRAW,
    JUDGE,
    LANES,
    MOVE,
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
from ggp.reasoner.lanes.vectors import count, has_any, load, splat, store, without

RESTART, DRAIN, CUT_OFF = range(3)  # what `stream` does with a lane
MATCHES, STEPS, LOST, FLAGGED, FLAGGED_AND_ENDED, FIRST_GOAL_COUNT = range(6)  # places in its tally
MAX_TRIES = 16  # for a move that does not let another role win
TOLERATED_BLUNDERS = 4  # so few lanes are not worth another try by all
MAX_QUOTA = (1 << COUNTER_BITS) - 1


@helper
def toss_coins(arrays: CircuitArrays, memory: Array) -> None:
    """Fills the random wires, with xoshiro256+ in each word."""
    at = arrays.scratch + GENERATOR
    s0, s1, s2, s3 = load(memory, at), load(memory, at + 1), load(memory, at + 2), load(memory, at + 3)
    for bit in range(arrays.layout.random_bits):
        store(memory, arrays.layout.random + bit, s0 + s3)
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
def _choose(arrays: CircuitArrays, memory: Array, phase: int, decisive: bool, alive: Any) -> bool:
    """Views the states and picks moves. Says whether it looked ahead, which has left the next states in their slots."""
    prefer = phase * STAGES + PREFER
    run(arrays, memory, phase, VIEW)
    store(memory, arrays.layout.decisive, splat(0))
    is_careful = decisive and arrays.programs[prefer, 1] < arrays.programs[prefer, 2]
    if is_careful:
        run(arrays, memory, phase, PREFER)
    playing = without(alive, load(memory, arrays.layout.terminal))
    for _ in range(MAX_TRIES):
        toss_coins(arrays, memory)
        run(arrays, memory, phase, CHOOSE_OPEN if is_careful else DRAW)
        if not is_careful:
            break
        run(arrays, memory, phase, ADVANCE)
        run(arrays, memory, phase, JUDGE)
        if _rule_out_blunders(arrays, memory, phase, playing) <= TOLERATED_BLUNDERS:
            break
    return bool(is_careful)


@helper
def _enter_next_states(arrays: CircuitArrays, memory: Array) -> None:
    for bit in range(arrays.layout.state_bits):
        store(memory, arrays.layout.state + bit, load(memory, arrays.layout.next + bit))


@helper
def _step(
    arrays: CircuitArrays,
    memory: Array,
    phase: int,
    decisive: bool,
    alive: Any,
    goal_bits: int,
    cut_off: Any,
    is_traced: bool,
) -> Any:
    """Counts the goals of the matches that are over, and returns their lanes. The others go on to a next state.

    If it is traced, the moves are left in `does`.
    """
    has_looked_ahead = _choose(arrays, memory, phase, decisive, alive)
    ended = alive & (load(memory, arrays.layout.terminal) | load(memory, arrays.layout.stuck) | cut_off)
    if has_any(ended):
        count_goals(arrays, memory, phase, ended, goal_bits)
    if has_looked_ahead:
        _enter_next_states(arrays, memory)
    else:
        if is_traced:
            run(arrays, memory, phase, CHOOSE)
        run(arrays, memory, phase, MOVE)
    return ended


@helper
def _restart(arrays: CircuitArrays, memory: Array, lanes: Any) -> None:
    for bit in range(arrays.layout.state_bits):
        others = without(load(memory, arrays.layout.state + bit), lanes)
        store(memory, arrays.layout.state + bit, others | load(memory, arrays.home + bit) & lanes)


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
    memory: I64_1D,
    states: I64_2D,
    rows: I64_1D,
    quotas: I64_1D,
    seed: int,
    decisive: bool,
    patience: int,
    totals: F64_2D,
    made: I64_1D,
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
    passes, waited, sign, lost = 0, 0, 1, 0
    while has_any(unfinished):
        # Lanes of every phase start in the same round.
        is_restart = lost >= arrays.restart_patience or not has_any(alive)
        lost = 0 if is_restart else lost
        for phase in range(len(arrays.role_starts)):
            starting = without(unfinished, alive)
            if is_restart:
                for bit in range(PHASE_BITS):
                    starting = starting & (load(memory, arrays.home + bit) ^ splat((phase >> bit & 1) - 1))
                if has_any(starting):
                    _restart(arrays, memory, starting)
                    alive = alive | starting
            if not has_any(alive):
                continue
            lost += count(without(unfinished, alive))
            passes, waited = passes + 1, waited + 1 if waited < patience else 1
            is_due = waited == patience
            sign = -1 if is_due and has_any(overdue) else sign
            ended = _step(arrays, memory, phase, decisive, alive, bits, overdue if is_due else splat(0), len(made) > 0)
            unfinished = without(unfinished, increment(memory, arrays.scratch + QUOTA, bits, ended))
            alive = without(alive, ended)
            for move in range(arrays.role_starts[phase, -1] if len(made) else 0):
                slot = arrays.move_ids[phase, move]
                store(made, slot, load(made, slot) | load(memory, arrays.layout.does + move) & alive)
            overdue = alive if is_due else overdue & alive
    collect_goals(arrays, memory, bits, rows, totals)
    return sign * passes


@helper
def _restart_all(arrays: CircuitArrays, memory: Array, start: Array, kept: Any) -> None:
    """Quicker than `_restart`, since all lanes start from one state, in which few facts hold."""
    first, restarted = arrays.layout.state, without(splat(-1), kept)
    for slot in range(first, first + arrays.layout.state_bits):
        store(memory, slot, load(memory, slot) & kept)
    for word in range(len(start)):
        bits = start[word]
        while bits:
            slot, bits = first + 64 * word + lowest_bit(bits), bits & bits - 1
            store(memory, slot, load(memory, slot) | restarted)


@helper
def _tally_goals(arrays: CircuitArrays, memory: Array, tally: Array) -> None:
    for goal in range(len(arrays.goal_roles)):
        if arrays.goal_values[goal]:
            slot = arrays.scratch + GOAL_COUNTERS + goal * COUNTER_BITS
            tally[FIRST_GOAL_COUNT + goal] += count(load(memory, slot))
            store(memory, slot, splat(0))


@kernel
def stream(
    arrays: CircuitArrays, memory: I64_1D, start: I64_1D, rounds: int, mode: int, decisive: bool, tally: I64_1D
) -> int:
    """Plays from one state of phase 0, for whole rounds of the phases. Returns how many matches are under way."""
    alive, flagged = load(memory, arrays.scratch + ALIVE), splat(0)
    phases, playing, lost, steps = len(arrays.role_starts), count(alive), tally[LOST], 0
    matches = playing  # those that have started, until the end
    for _ in range(rounds):
        lost += phases * (LANES - playing)
        if mode == RESTART and playing < LANES and (lost >= arrays.restart_patience or not playing):
            _tally_goals(arrays, memory, tally)
            _restart_all(arrays, memory, start, alive)
            alive, matches, playing, lost = splat(-1), matches + LANES - playing, LANES, 0
        for phase in range(phases):
            ended = _step(arrays, memory, phase, decisive, alive, 1, splat(-1 if mode == CUT_OFF else 0), False)
            alive = alive ^ ended
            if decisive:
                tally[FLAGGED] += count(flagged)
                tally[FLAGGED_AND_ENDED] += count(flagged & ended)
                flagged = alive & load(memory, arrays.layout.decisive)
            if has_any(ended):
                playing = count(alive)
            steps += playing
    _tally_goals(arrays, memory, tally)
    store(memory, arrays.scratch + ALIVE, alive)
    tally[MATCHES], tally[STEPS], tally[LOST] = tally[MATCHES] + matches - playing, tally[STEPS] + steps, lost
    return int(playing)


@kernel
def try_wins(
    arrays: CircuitArrays,
    memory: I64_1D,
    lanes: I64_2D,
    states: I64_2D,
    rows: I64_1D,
    movers: I64_1D,
    seed: int,
    goals: F64_2D,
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
                _enter_next_states(arrays, memory)
                run(arrays, memory, following, VIEW)
                count_goals(arrays, memory, following, hopeful & load(memory, arrays.layout.terminal), 1)
                collect_goals(arrays, memory, 1, lanes[0], goals)
