"""What finished matches teach the policy network, which is the *actor*, and its *critic*.

The critic sees the state, and values each legal move. The actor shifts its odds towards the moves that are worth more,
and towards even odds, which keeps self-play from going in circles. This is magnetic mirror descent with a uniform
magnet (Sokota and others, 2023), a small step at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from agent.learning.descent import Lesson, blame, blame_heads, note_error, teach
from agent.learning.hidden.actor import FAINT, KEPT, Lexicon, add_tokens, fill_odds, list_choices, list_tokens
from agent.learning.network import Network, list_bits
from agent.learning.policy import SLOPE, fill_units, guess, level_of
from agent.worlds.strategy import News
from ggp.kernels.arrays import F32_1D, F32_2D, F64_2D, I32_1D, I64_1D, I64_2D, U32_1D, Array
from ggp.kernels.jit import helper, kernel
from ggp.kernels.units import all_at, get, put

RARE = 1e-3  # odds that are not worth lowering
FAINT_ODDS = math.exp(FAINT)


class Trajectories(NamedTuple):
    """The steps of some matches."""

    order: I64_1D  # the steps, match after match
    ends: I64_1D  # [match]: where it begins in `order`; and then the end
    goals: F64_2D  # [match, role], as the critic scales them
    rows: I64_2D  # [step]: the state before it, with its features
    firsts: I64_2D  # [step, role]: where its legal moves begin in `moves`
    counts: I64_2D
    moves: I32_1D
    odds: F32_1D  # with which those were drawn
    news: News


class Aims(NamedTuple):
    """Values are on the critic's scale."""

    temperature: float  # a move that is worse by this should be played about a third as often
    penalty: float  # of an illegal move, below the random one that replaces it
    trace_decay: float
    imitates: bool  # it learns the recorded odds, and not what wins


class Scratch(NamedTuple):
    memories: F32_2D  # [step of one match, unit]
    owed: F32_2D  # [block, unit]: the blame of later choices, which falls on the tokens before them
    choices: U32_1D  # the moves that are chosen among
    logits: F32_1D  # [move], as are the next two
    odds: F32_1D
    pulls: F32_1D  # how much each logit should rise


@helper
def _criticise(
    critic: Network,
    lesson: Lesson,
    record: Trajectories,
    step: int,
    role: int,
    result: float,
    aims: Aims,
    room: Scratch,
) -> tuple[float, float]:
    """Puts each legal move's worth in its pull, given the `result` of the one that was made.

    Returns the worth of an illegal move, and the result for the role's choice before this one.
    """
    first, count, made = record.firsts[step, role], record.counts[step, role], record.news.joint[step, role]
    bits = list_bits(record.rows, step, lesson.bits)
    fill_units(critic, lesson.bits, bits, lesson.units)
    lesson.heads[0] = (record.rows[step, 0] & critic.phase_mask) * record.goals.shape[1] + role
    base, expected, illegal, mean, drawn = level_of(critic, lesson.units, lesson.heads[0]), 0.0, 1.0, 0.0, 1.0
    for listed in range(first, first + count):
        move = record.moves[listed]
        value, odds = base + guess(critic, lesson.units, move) / SLOPE, room.odds[move]
        expected, illegal, mean = expected + odds * value, illegal - odds, mean + value / count
        room.pulls[move] = value - aims.temperature * max(room.logits[move], FAINT)
        if move == made:
            drawn, result = record.odds[listed], result - value
    lesson.errors[0] = -result
    note_error(lesson, result)
    blame(critic, lesson, teach(critic, lesson, 1, made, -result), bits)
    room.pulls[made] += result / max(drawn, room.odds[made] / 4)  # this makes up for the critic's errors
    return mean - aims.penalty, expected + illegal * mean + aims.trace_decay * min(
        1.0, room.odds[made] / drawn
    ) * result


@helper
def _pull(moves: Array, illegal: float, room: Scratch) -> None:
    """From each move's worth, or NaN for an illegal one, to how much its logit should rise."""
    mean = 0.0
    for move in moves:
        mean += room.odds[move] * (illegal if math.isnan(room.pulls[move]) else room.pulls[move])
    for move in moves:
        # The root, where a plain policy gradient has the odds themselves, lets a neglected move come back.
        if not math.isnan(room.pulls[move]):
            room.pulls[move] = math.sqrt(room.odds[move] + FAINT_ODDS) * (room.pulls[move] - mean)
        else:
            room.pulls[move] = math.sqrt(room.odds[move]) * (illegal - mean) * (room.odds[move] > RARE)


@kernel
def add_gradients(
    actor: Network,
    critic: Network,
    words: Lexicon,
    acting: Lesson,
    judging: Lesson,
    record: Trajectories,
    role: int,
    aims: Aims,
    room: Scratch,
) -> None:
    """Of one role's choices. Each match is gone through forwards for the memories, and then backwards."""
    (blocks, height, _), tokens = acting.gradients.shape, acting.bits
    for match in range(len(record.goals)):
        steps, result = record.order[record.ends[match] : record.ends[match + 1]], record.goals[match, role]
        for number in range(len(steps) - 1):
            count = list_tokens(words, record.news, steps[number], role, tokens)
            add_tokens(actor, tokens, count, room.memories, number, number + 1)
        for block in range(blocks):
            put(room.owed, block, all_at(0.0))
        for number in range(len(steps) - 1, -1, -1):
            step, heads = steps[number], 0
            count = list_tokens(words, record.news, step, role, tokens)
            if record.counts[step, role] > 1:
                first, total = record.firsts[step, role], 0.0
                legal = record.moves[first : first + record.counts[step, role]]
                moves = room.choices[: list_choices(words, role, legal, room.choices)]
                fill_odds(actor, words, role, moves, room.memories[number], acting.units, room.logits, room.odds)
                for move in moves:
                    room.pulls[move] = 0 if aims.imitates else np.nan
                if aims.imitates:
                    for place in range(len(legal)):
                        room.pulls[legal[place]] = record.odds[first + place]
                else:
                    illegal, result = _criticise(critic, judging, record, step, role, result, aims, room)
                    _pull(moves, illegal, room)
                for move in moves:
                    total += room.pulls[move]
                for move in moves:
                    if room.odds[move] > RARE or room.pulls[move]:
                        heads = teach(actor, acting, heads, move, room.odds[move] * total - room.pulls[move])
            for block in range(blocks):
                owed, own = get(room.owed, block), blame_heads(actor, acting, block, heads)
                for place in range(np.uint64(count)):
                    row = block * height + tokens[place]
                    put(acting.gradients, row, get(acting.gradients, row) + owed)
                row = block * height + actor.inputs.shape[1] - len(words.heard) + role
                put(acting.gradients, row, get(acting.gradients, row) + own)
                put(room.owed, block, owed * get(KEPT, 0) + own)
