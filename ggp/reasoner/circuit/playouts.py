"""Random matches on the lanes. A lane whose match ends starts another, so that none idles."""

from typing import Any

from ggp.arrays import Array
from ggp.jit import helper, kernel
from ggp.reasoner.circuit.lanes import (
    ALIVE,
    COUNTER_BITS,
    GENERATOR,
    GOAL_COUNTERS,
    QUOTA,
    Net,
    collect_goals,
    count_goals,
    first_lanes,
    gather,
    increment,
    load_states,
    run,
)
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
)
from ggp.reasoner.circuit.vectors import count, load, splat, store, without

RESTART, DRAIN, CUT_OFF = range(3)  # what `stream` does with a lane
MATCHES, STEPS, FLAGGED, FLAGGED_AND_ENDED, FIRST_GOAL_TOTAL = range(5)  # places in its tally
MAX_TRIES = 16  # for a move that does not let another role win
TOLERATED_BLUNDERS = 4  # so few lanes are not worth another try by all
MAX_QUOTA = (1 << COUNTER_BITS) - 1


@helper
def _toss_coins(net: Net, memory: Array) -> None:
    """Fills the random wires, with xoshiro256++ in each word."""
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


@helper
def _rule_out_blunders(net: Net, memory: Array, phase: int, playing: Any) -> int:
    """Closes a move that lets another role win, unless it is the last; else closes all others. Counts the former."""
    layout, retries = net.layout, 0
    for role in range(net.role_starts.shape[1] - 1):
        first, last = net.role_starts[phase, role], net.role_starts[phase, role + 1]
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
def _step(net: Net, memory: Array, phase: int, decisive: bool, alive: Any, goal_bits: int, cut_off: Any) -> Any:
    """Counts the goals of the matches that are over, and returns their lanes. The others get a next state."""
    layout, prefer = net.layout, phase * STAGES + PREFER
    is_careful = decisive and net.programs[prefer, 1] < net.programs[prefer, 2]
    run(net, memory, phase, VIEW)
    store(memory, layout.decisive, splat(0))
    if is_careful:
        run(net, memory, phase, PREFER)
    for _ in range(MAX_TRIES):
        _toss_coins(net, memory)
        run(net, memory, phase, CHOOSE_OPEN if is_careful else CHOOSE)
        run(net, memory, phase, ADVANCE)
        if not is_careful:
            break
        run(net, memory, phase, JUDGE)
        if _rule_out_blunders(net, memory, phase, without(alive, load(memory, layout.terminal))) <= TOLERATED_BLUNDERS:
            break
    ended = alive & (load(memory, layout.terminal) | load(memory, layout.stuck) | cut_off)
    if count(ended):
        count_goals(net, memory, phase, ended, goal_bits)
    return ended


@helper
def _enter_states(net: Net, memory: Array, going_on: Any, starting: Any) -> None:
    for bit in range(net.layout.state_bits):
        following = load(memory, net.layout.next + bit) & going_on
        store(memory, net.layout.state + bit, following | load(memory, net.home + bit) & starting)


@kernel
def play_out(
    net: Net,
    memory: Array,
    states: Array,
    rows: Array,
    quota: int,
    decisive: bool,
    patience: int,
    totals: Array,
) -> None:
    """Each lane plays `quota` matches from states[rows[lane]], and adds their goals to that row's totals.

    A match is cut off after between one and two times `patience` steps.
    """
    load_states(memory, net.home, states, rows, LANES)
    bits = 1
    while quota >> bits:
        bits += 1
    for bit in range(bits):
        store(memory, net.scratch + QUOTA + bit, splat(-(-quota >> bit & 1)))
    alive, overdue, unfinished = splat(0), splat(0), splat(-1)
    passes = 0
    while count(unfinished):
        for phase in range(len(net.role_starts)):
            starting = without(unfinished, alive)
            for bit in range(PHASE_BITS):
                starting = starting & (load(memory, net.home + bit) ^ splat((phase >> bit & 1) - 1))
            _enter_states(net, memory, alive, starting)
            alive = alive | starting
            passes = passes + 1 if passes < patience else 1
            ended = _step(net, memory, phase, decisive, alive, bits, overdue if passes == patience else splat(0))
            unfinished = without(unfinished, increment(memory, net.scratch + QUOTA, bits, ended))
            alive = without(alive, ended)
            overdue = alive if passes == patience else overdue & alive
    collect_goals(net, memory, bits, rows, totals)


@kernel
def stream(net: Net, memory: Array, start: Array, rounds: int, mode: int, decisive: bool, tally: Array) -> int:
    """Plays from one state of phase 0, for whole rounds of the phases. Returns how many matches are under way."""
    for bit in range(net.layout.state_bits):
        store(memory, net.home + bit, splat(-(start[bit >> 6] >> (bit & 63) & 1)))
    alive, flagged = load(memory, net.scratch + ALIVE), splat(0)
    for _ in range(rounds):
        for phase in range(len(net.role_starts)):
            starting = without(splat(-1 if mode == RESTART and phase == 0 else 0), alive)
            _enter_states(net, memory, alive, starting)
            alive = alive | starting
            ended = _step(net, memory, phase, decisive, alive, 1, splat(-1 if mode == CUT_OFF else 0))
            alive = alive ^ ended
            tally[STEPS] += count(alive)
            if decisive:
                tally[FLAGGED] += count(flagged)
                tally[FLAGGED_AND_ENDED] += count(flagged & ended)
                flagged = alive & load(memory, net.layout.decisive)
            if count(ended):
                tally[MATCHES] += count(ended)
                for goal in range(len(net.goals)):
                    slot = net.scratch + GOAL_COUNTERS + goal * COUNTER_BITS
                    tally[FIRST_GOAL_TOTAL + net.goals[goal, 0]] += net.goals[goal, 1] * count(load(memory, slot))
                    store(memory, slot, splat(0))
    store(memory, net.scratch + ALIVE, alive)
    return int(count(alive))


@kernel
def try_wins(net: Net, memory: Array, lanes: Array, states: Array, rows: Array, movers: Array, goals: Array) -> None:
    """Makes a move that looks like a win in each state that has one. Where that ends the match, gives the goals."""
    for phase in range(len(movers)):
        prefer, following = phase * STAGES + PREFER, (phase + 1) % len(movers)
        cursor = 0 if movers[phase] >= 0 and net.programs[prefer, 1] < net.programs[prefer, 2] else len(rows)
        while cursor < len(rows):
            cursor, used = gather(states, rows, phase, cursor, lanes)
            load_states(memory, net.layout.state, states, lanes[1], used)
            run(net, memory, phase, VIEW)
            run(net, memory, phase, PREFER)
            hopeful = load(memory, net.layout.decisive) & first_lanes(net, memory, used)
            if count(hopeful):
                _toss_coins(net, memory)
                run(net, memory, phase, CHOOSE_OPEN)
                hopeful = without(hopeful, load(memory, net.layout.stuck))
                run(net, memory, phase, ADVANCE)
                _enter_states(net, memory, hopeful, splat(0))
                run(net, memory, following, VIEW)
                count_goals(net, memory, following, hopeful & load(memory, net.layout.terminal), 1)
                collect_goals(net, memory, 1, lanes[0], goals)
