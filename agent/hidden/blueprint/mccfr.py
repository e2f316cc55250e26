"""Outcome-sampling regret minimisation (Lanctot and others, 2009), with a match in each lane.

In each match one player learns: it sometimes tries a random move, and compares what follows with the values that it
has met so far (Schmid and others, 2019). The others play as they would, and add that to their average strategy.

Regrets become probabilities by Hedge, at a temperature that falls slowly. Regret matching swings from one pure strategy
to another where information sets are merged, and its average there is far easier to exploit.
"""

import math
from typing import NamedTuple

import numpy as np

from agent.hidden.blueprint.frames import Frames, blank_memory, least_frames, remember
from agent.hidden.blueprint.table import AVERAGE, COUNT, ODDS, REGRET, UPDATES, VALUE, VISITS, RegretTable, add, find
from agent.worlds.recall import set_keys
from agent.worlds.strategy import stepped
from ggp.batch import Batch, View
from ggp.budget import Budget
from ggp.kernels.arrays import BOOL_1D, F32_2D, F64_2D, I8_2D, I32_1D, I32_2D, I32_3D, I64_1D, I64_2D, I64_4D, Array
from ggp.kernels.bits import lowest_bit, uniform
from ggp.kernels.jit import helper, kernel

MAX_DEPTH = 60  # steps; a playout finishes a longer match
EXPLORATION = 0.45
SPLIT_VISITS = 2_000  # after about so many, a history gets an exact set of its own
RECENCY = 2.0  # the newest regret counts so many times as much as it would in a plain mean
VALUE_RATE = 0.004
FRESH_UPDATES, REFRESH = 64, 8  # after so many updates, the probabilities follow only at every eighth
EXACT, MERGED, OUTSIDE = range(3)  # the kind of set that a role last chose in; it is never exact again once it was not


class Schedule(NamedTuple):
    """What changes in the course of training. Temperatures are in goal points."""

    weight: float  # of these matches in the average strategy
    temperature: float
    doubt: float  # a set with n updates is warmer by this over the root of n


class _Matches(NamedTuple):
    learners: I64_1D  # [match]
    lengths: I64_1D  # [match]: the learner's choices so far
    choices: I32_3D  # [match, choice]: the set's first row, and the move's row
    odds: F32_2D  # [match, choice]: the probability with which it was drawn
    kinds: I8_2D  # [match, role]
    memories: I64_4D  # [role, match, frame, key]
    goals: F64_2D  # [match, role]
    is_open: BOOL_1D  # [match]: every player left the table before the end
    leaves: I64_2D  # [match]: the state in which an open one stopped
    frames: Frames
    images: I32_1D  # room for the legal moves, as a frame shows them
    chance: int
    is_alone: bool  # the only player learns in every match, and must add to its average too
    seed: I64_1D


@helper
def _split(table: RegretTable, exact: int, merged: int) -> int:
    """Adds a set that goes on from what the merged one has learnt, but starts an average of its own."""
    count = int(table.rows[merged, COUNT])
    node = add(table, exact, table.moves, merged + 1, count)
    if node:
        table.rows[node, UPDATES] = min(table.rows[merged, UPDATES], SPLIT_VISITS)
        for move in range(1, count + 1):
            for column in (REGRET, VALUE, ODDS):
                table.rows[node + move, column] = table.rows[merged + move, column]
    return node


@helper
def _draw_frame(matches: _Matches, match: int, role: int) -> int:
    left, count = least_frames(matches.memories[role], match)
    for _ in range(int(uniform(matches.seed) * count) if count > 1 else 0):
        left &= left - 1
    return int(lowest_bit(left))


@helper
def _locate(table: RegretTable, matches: _Matches, match: int, role: int, moves: Array, frame: int) -> int:
    """The set that the role chooses in, or 0. Only a role that was in the table at its last choice adds a blank one."""
    keys = matches.frames.move_keys[frame]
    exact, merged = set_keys(matches.memories[role], match, frame, moves, 0, len(moves), keys)
    kind = matches.kinds[match, role]
    node = find(table, exact) if kind == EXACT else 0
    if node:
        return node
    node = find(table, merged)
    if not node:
        matches.kinds[match, role] = OUTSIDE
        for place in range(len(moves)):
            matches.images[place] = matches.frames.moves[frame, moves[place]]
        return 0 if kind == OUTSIDE else add(table, merged, matches.images, 0, len(moves))
    own = 0
    if kind == EXACT and uniform(matches.seed) * SPLIT_VISITS < 1:
        own = _split(table, exact, node)
    matches.kinds[match, role] = EXACT if own else MERGED
    return own if own else node


@helper
def _draw(table: RegretTable, matches: _Matches, match: int, role: int, node: int, count: int, weight: float) -> int:
    learns, draw = role == matches.learners[match], uniform(matches.seed)
    exploration = EXPLORATION if learns else 0.0
    chosen, drawn_odds = 0, 1.0
    for move in range(count):
        odds = table.rows[node + 1 + move, ODDS] * (1 - exploration) + exploration / count
        if not learns or matches.is_alone:
            table.rows[node + 1 + move, AVERAGE] += weight * table.rows[node + 1 + move, ODDS]
        if draw >= 0:
            chosen, drawn_odds = move, odds
        draw -= odds
    if learns:
        length = matches.lengths[match]
        matches.choices[match, length, 0], matches.choices[match, length, 1] = node, node + 1 + chosen
        matches.odds[match, length], matches.lengths[match] = drawn_odds, length + 1
    if not learns or matches.is_alone:
        table.rows[node, VISITS] += 1
    return int(table.moves[node + 1 + chosen])


@helper
def _pick(table: RegretTable, matches: _Matches, match: int, role: int, moves: Array, weight: float) -> int:
    """The place of a player's move among its legal ones."""
    frame, count, chosen = _draw_frame(matches, match, role), len(moves), 0
    node = _locate(table, matches, match, role, moves, frame)
    if not node:
        return int(uniform(matches.seed) * count)
    image = _draw(table, matches, match, role, node, count, weight)
    for place in range(count):
        chosen = place if matches.frames.moves[frame, np.uint32(moves[place])] == image else chosen
    return chosen


@kernel
def _choose(
    table: RegretTable,
    matches: _Matches,
    view: View,
    rows: I64_2D,
    weight: float,
    live: I64_1D,
    parents: I64_1D,
    joint: I32_2D,
) -> int:
    """World i is in match `live[i]`. Moves those that go on to the front of the last three arrays, and counts them."""
    roles, going = joint.shape[1], 0
    for world in range(len(rows)):
        match, is_inside, is_over = live[world], False, False
        for role in range(roles):
            first = view.starts[world * roles + role]
            count = view.starts[world * roles + role + 1] - first
            if count == 0:
                is_over = True
                break
            chosen = 0
            if role == matches.chance:
                chosen = int(uniform(matches.seed) * count)
            elif count > 1:
                chosen = _pick(table, matches, match, role, view.moves[first : first + count], weight)
            is_inside |= role != matches.chance and matches.kinds[match, role] != OUTSIDE
            joint[going, role] = view.moves[first + chosen]
        if is_over:
            for role in range(roles):
                matches.goals[match, role] = view.goals[world, role]
        elif is_inside:
            live[going], parents[going] = match, world
            going += 1
        else:
            matches.is_open[match] = True
            for word in range(rows.shape[1]):
                matches.leaves[match, word] = rows[world, word]
    return going


@helper
def _hedge(table: RegretTable, first: int, last: int, temperature: float) -> None:
    highest, total = -np.inf, 0.0
    for row in range(first, last):
        highest = max(highest, table.rows[row, REGRET])
    # Other threads may be at work here, so no number that is read again is trusted to be the same.
    for row in range(first, last):
        total += math.exp(min(table.rows[row, REGRET] - highest, 0.0) / temperature)
    for row in range(first, last):
        share = math.exp(min(table.rows[row, REGRET] - highest, 0.0) / temperature)
        table.rows[row, ODDS] = share / max(total, share, 1e-300)


@helper
def _update(table: RegretTable, schedule: Schedule, node: int, chosen: int, odds: float, result: float) -> float:
    """`result` estimates the value of the chosen move. Returns an estimate of the set's own."""
    rows, first, last = table.rows, node + 1, node + 1 + int(table.rows[node, COUNT])
    updates = rows[node, UPDATES] = rows[node, UPDATES] + 1
    surprise, expected = result - rows[chosen, VALUE], 0.0
    for row in range(first, last):
        expected += rows[row, ODDS] * rows[row, VALUE]
    value, rate = expected + min(rows[chosen, ODDS] / odds, 10.0) * surprise, RECENCY / (updates + RECENCY)
    for row in range(first, last):
        rows[row, REGRET] += rate * (rows[row, VALUE] - expected - rows[row, REGRET])
    rows[chosen, REGRET] += rate * surprise / odds
    rows[chosen, VALUE] += min(1.0, max(VALUE_RATE, (last - first) / updates)) * surprise
    if updates < FRESH_UPDATES or int(updates) % REFRESH == 0:
        _hedge(table, first, last, schedule.temperature + schedule.doubt / math.sqrt(updates))
    return float(value)


@kernel
def _learn(table: RegretTable, matches: _Matches, schedule: Schedule) -> None:
    for match in range(len(matches.goals)):
        result = matches.goals[match, matches.learners[match]]
        for place in range(matches.lengths[match] - 1, -1, -1):
            node, chosen = matches.choices[match, place, 0], matches.choices[match, place, 1]
            result = _update(table, schedule, node, chosen, matches.odds[match, place], result)


class Outcome(NamedTuple):
    steps: int
    coverage: float  # the share of the matches in which no player's last choice was new to the table
    goals: Array  # [match, role]


def sample(table: RegretTable, frames: Frames, start: Batch, size: int, schedule: Schedule, budget: Budget) -> Outcome:
    """Plays so many matches, and learns from them. A playout finishes one that leaves the table.

    Raises OutOfBudgetError.
    """
    states, learners = start.take(np.zeros(size, np.int64)), start.rng.choice(start.sheet.players, size)
    view, sheet, roles = states.view(), states.sheet, len(states.sheet.roles)
    live, parents, joint = np.arange(size), np.empty(size, np.int64), np.empty((size, roles), np.int32)
    matches = _Matches(
        learners,
        np.zeros(size, np.int64),
        np.empty((size, MAX_DEPTH, 2), np.int32),
        np.empty((size, MAX_DEPTH), np.float32),
        np.zeros((size, roles), np.int8),
        np.array([blank_memory(frames, role, size) for role in range(roles)]),
        np.zeros((size, roles)),
        np.zeros(size, np.bool_),
        np.empty_like(states.rows),
        frames,
        np.empty(start.move_count, np.int32),
        -1 if sheet.chance is None else sheet.chance,
        len(sheet.players) == 1,
        states.rng.integers(1 << 62, size=1),
    )
    steps = 0
    for _ in range(MAX_DEPTH):
        budget.check()
        going = _choose(table, matches, view, states.rows, schedule.weight, live, parents, joint)
        live, steps = live[:going], steps + going
        if not going:
            break
        states, news = stepped(states, parents[:going], joint[:going], budget)
        for role in sheet.players:
            remember(frames, role, matches.memories[role], live, news)
        view = states.view(budget)
    else:
        matches.is_open[live], matches.leaves[live] = True, states.rows
    if matches.is_open.any():
        matches.goals[matches.is_open] = states.with_rows(matches.leaves[matches.is_open]).rollouts(1, budget)[0]
    _learn(table, matches, schedule)
    is_covered = ~matches.is_open & (matches.kinds != OUTSIDE).all(axis=1)
    return Outcome(steps, float(is_covered.mean()), matches.goals)
