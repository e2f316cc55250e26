"""Steps worlds that stay in the form of the lanes, so that nothing has to be turned around between steps.

A plane holds one bit for each of 512 worlds. `planes[block]` is flat, and has the planes that `Sections` lists.
"""

from typing import Any, NamedTuple

from ggp.kernels.arrays import BOOL_1D, F64_2D, I64_1D, I64_2D, Array
from ggp.kernels.bits import lowest_bit, store_flags
from ggp.kernels.jit import helper, kernel
from ggp.reasoner.circuit.layout import ADVANCE, CHOOSE, DECOR, DRAW, LANES, PHASE_BITS, SEES, VIEW, WORDS
from ggp.reasoner.lanes.memory import (
    CircuitArrays,
    collect_goals,
    count_goals,
    first_lanes,
    load_states,
    run,
    seed_lanes,
)
from ggp.reasoner.lanes.playouts import toss_coins
from ggp.reasoner.lanes.vectors import has_any, load, splat, store, without

ANY = -1  # as a move: any legal one


class Sections(NamedTuple):
    """The first plane of each part of a block. The state's wires come before them."""

    ended: int
    choosing: int  # for each role, whether it has several legal moves
    legal: int  # by the moves' ids; none is legal in a world that has ended
    seen: int
    size: int


@helper
def _in_phase(block: Array, phase: int, lanes: Any) -> Any:
    for bit in range(PHASE_BITS):
        lanes = lanes & (load(block, bit) ^ splat((phase >> bit & 1) - 1))
    return lanes


@helper
def _view(arrays: CircuitArrays, memory: Array, block: Array, phase: int) -> None:
    for bit in range(arrays.layout.state_bits):
        store(memory, arrays.layout.state + bit, load(block, bit))
    run(arrays, memory, phase, VIEW)


@helper
def blend(block: Array, plane: int, wire: Any, lanes: Any) -> None:
    store(block, plane, without(load(block, plane), lanes) | wire & lanes)


@helper
def survey_block(arrays: CircuitArrays, memory: Array, sections: Sections, block: Array) -> None:
    for plane in range(sections.ended, sections.seen):
        store(block, plane, splat(0))
    for phase in range(len(arrays.role_starts)):
        lanes = _in_phase(block, phase, splat(-1))
        if has_any(lanes):
            _view(arrays, memory, block, phase)
            blend(block, sections.ended, load(memory, arrays.layout.terminal), lanes)
            lanes = without(lanes, load(memory, arrays.layout.terminal))
            for role in range(sections.legal - sections.choosing):
                some = several = splat(0)
                for move in range(arrays.role_starts[phase, role], arrays.role_starts[phase, role + 1]):
                    legal = load(memory, arrays.layout.legal + move)
                    blend(block, sections.legal + arrays.move_ids[phase, move], legal, lanes)
                    some, several = some | legal, several | some & legal
                blend(block, sections.choosing + role, several, lanes)


@kernel
def survey(arrays: CircuitArrays, memory: I64_1D, sections: Sections, planes: I64_2D) -> None:
    """Works out which worlds have ended, and which moves are legal."""
    for number in range(len(planes)):
        survey_block(arrays, memory, sections, planes[number])


@helper
def count_block_goals(arrays: CircuitArrays, memory: Array, block: Array, counted: Any) -> None:
    for phase in range(len(arrays.role_starts)):
        lanes = _in_phase(block, phase, counted)
        if has_any(lanes):
            _view(arrays, memory, block, phase)
            count_goals(arrays, memory, phase, lanes, 1)


@kernel
def tally_goals(arrays: CircuitArrays, memory: I64_1D, planes: I64_2D, places: I64_1D, goals: F64_2D) -> None:
    """`places` counts up to LANES."""
    for number in range(len(planes)):
        count_block_goals(arrays, memory, planes[number], first_lanes(arrays, memory, len(goals) - number * LANES))
        collect_goals(arrays, memory, 1, places, goals[number * LANES :])


@helper
def write_wishes(wish: Array, first: int, size: int, moves: Array) -> None:
    """One role's, from the first worlds of `moves`."""
    for word in range(WORDS):
        part, bits, before = moves[64 * word : 64 * word + 64], 0, ANY
        for lane in range(len(part)):  # equal moves in a row, as draws and waits come, are written at once
            move = part[lane]
            bits = (bits if move == before else wish[_plane(first, size, move) * WORDS + word]) | 1 << lane
            wish[_plane(first, size, move) * WORDS + word], before = bits, move


@kernel
def take_moves(sections: Sections, planes: I64_2D, first_moves: I64_1D, moves: I64_2D, wishes: I64_2D) -> int:
    """Turns moves into planes, and checks them. Returns world * roles + role for the first bad one, or -1.

    In `wishes[block]`, each role has a plane for a draw, one for each of its moves, and one for any other number.
    """
    roles = moves.shape[1]
    for number in range(len(planes)):
        block, wish, bad = planes[number], wishes[number], LANES * roles
        for role in range(roles):
            first, size = first_moves[role] + 2 * role, first_moves[role + 1] - first_moves[role]
            write_wishes(wish, first, size, moves[number * LANES :, role])
            wrong, any_legal = load(wish, first + size + 1), splat(0)
            for move in range(size):
                legal = load(block, sections.legal + first_moves[role] + move)
                wrong, any_legal = wrong | without(load(wish, first + 1 + move), legal), any_legal | legal
            wrong = without(wrong | without(load(wish, first), any_legal), load(block, sections.ended))
            store(wish, first + size + 1, wrong)
            for word in range(WORDS):
                if wish[(first + size + 1) * WORDS + word]:
                    bad = min(bad, (64 * word + lowest_bit(wish[(first + size + 1) * WORDS + word])) * roles + role)
        if bad < LANES * roles:
            return int(number * LANES * roles + bad)
    return -1


@helper
def _plane(first: int, size: int, move: int) -> int:
    return first + 1 + (move if ANY <= move < size else size)


@helper
def advance_block(
    arrays: CircuitArrays, memory: Array, sections: Sections, block: Array, first_moves: Array, wish: Array, moving: Any
) -> Any:
    """Returns the lanes in which some role has no legal move."""
    layout, stuck = arrays.layout, splat(0)
    for plane in range(sections.seen, sections.size):
        store(block, plane, splat(0))
    for phase in range(len(arrays.role_starts)):
        lanes = _in_phase(block, phase, moving)
        if not has_any(lanes):
            continue
        moving = without(moving, lanes)
        for bit in range(layout.state_bits, sections.ended):  # facts that cannot affect play
            store(memory, layout.state + bit, load(block, bit))
        _view(arrays, memory, block, phase)
        toss_coins(arrays, memory)
        run(arrays, memory, phase, DRAW)
        run(arrays, memory, phase, CHOOSE)
        stuck = stuck | load(memory, layout.stuck) & lanes
        for role in range(len(first_moves) - 1):
            drawn = load(wish, first_moves[role] + 2 * role)
            for move in range(arrays.role_starts[phase, role], arrays.role_starts[phase, role + 1]):
                wished = load(wish, arrays.move_ids[phase, move] + 2 * role + 1)
                store(memory, layout.does + move, load(memory, layout.does + move) & drawn | wished)
        for stage in (ADVANCE, SEES, DECOR):
            run(arrays, memory, phase, stage)
        for bit in range(sections.ended):
            blend(block, bit, load(memory, layout.next + bit), lanes)
        for percept in range(sections.size - sections.seen):
            blend(block, sections.seen + percept, load(memory, layout.percepts + percept), lanes)
    return stuck


@kernel
def advance(
    arrays: CircuitArrays,
    memory: I64_1D,
    sections: Sections,
    planes: I64_2D,
    first_moves: I64_1D,
    wishes: I64_2D,
    worlds: int,
    seed: int,
) -> None:
    """Makes the moves that `take_moves` has passed. `survey` must follow."""
    seed_lanes(arrays, memory, seed)
    for number in range(len(planes)):
        moving = without(first_lanes(arrays, memory, worlds - number * LANES), load(planes[number], sections.ended))
        advance_block(arrays, memory, sections, planes[number], first_moves, wishes[number], moving)


@kernel
def restore(planes: I64_2D, start: I64_1D, masks: I64_1D) -> None:
    """Copies the block `start` into the lanes of `masks`, which has a plane for each block."""
    for number in range(len(planes)):
        for plane in range(len(start) // WORDS):
            blend(planes[number], plane, load(start, plane), load(masks, number))


@kernel
def spread(planes: I64_2D, picked: I64_1D, worlds: int, flags: BOOL_1D) -> None:
    """Writes some planes to `flags` as rows of `worlds` bools. It is flat, and has 64 spare places at its end.

    A negative number picks a plane that is all false.
    """
    for row in range(len(picked)):
        for word in range((worlds + 63) >> 6):
            bits = planes[word // WORDS, picked[row] * WORDS + word % WORDS] if picked[row] >= 0 else 0
            for quarter in range(4):
                store_flags(flags, row * worlds + 64 * word + 16 * quarter, bits >> 16 * quarter)


@kernel
def pick(planes: I64_2D, places: I64_1D, picked: I64_2D) -> None:
    """Copies worlds into empty planes."""
    for world in range(len(places)):
        place = places[world]
        source, target = planes[place // LANES], picked[world // LANES]
        for plane in range(planes.shape[1] // WORDS):
            bit = source[plane * WORDS + (place >> 6) % WORDS] >> (place & 63) & 1
            target[plane * WORDS + (world >> 6) % WORDS] |= bit << (world & 63)


@kernel
def from_rows(arrays: CircuitArrays, memory: I64_1D, rows: I64_2D, places: I64_1D, planes: I64_2D) -> None:
    """Copies the states of a search into planes. `places` counts up to LANES."""
    for number in range(len(planes)):
        own = rows[number * LANES :]
        load_states(memory, arrays.layout.state, own, places, min(len(own), LANES))
        for bit in range(arrays.layout.state_bits):
            store(planes[number], bit, load(memory, arrays.layout.state + bit))


@kernel
def as_rows(planes: I64_2D, bits: int, places: I64_1D, rows: I64_2D) -> None:
    """Copies the states of worlds into empty rows."""
    for world in range(len(places)):
        place = places[world]
        for bit in range(bits):
            value = planes[place // LANES, bit * WORDS + (place >> 6) % WORDS] >> (place & 63) & 1
            rows[world, bit >> 6] |= value << (bit & 63)
