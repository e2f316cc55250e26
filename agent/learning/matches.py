"""The steps of many matches of self-play, which become examples by TD(λ)."""

from typing import NamedTuple

import numpy as np

from agent.learning.policy import Options, needs_policy, run_end
from ggp.batch import View
from ggp.kernels.arrays import BOOL_1D, BOOL_2D, F32_2D, F32_3D, F64_1D, F64_2D, I64_1D, I64_2D, I64_3D
from ggp.kernels.bits import uniform
from ggp.kernels.jit import helper, kernel

MAX_LENGTH = 512  # a longer match is cut off, and valued by the network


class Picks(NamedTuple):
    """For each state, as places among the options."""

    made: I64_1D  # -1 where some role has no move
    best: I64_1D
    is_greedy: BOOL_1D  # the move that is made is about as good as the best


class Trails(NamedTuple):
    """The matches under way."""

    rows: I64_3D  # [world, step, word]
    best: F32_3D  # [world, step, role]: the values after the best move
    is_greedy: BOOL_2D  # [world, step]: the move that was made was about as good
    lengths: I64_1D  # [world]


class Examples(NamedTuple):
    rows: I64_2D
    targets: F32_2D  # [example, role]
    added: I64_1D  # one number: of all that were ever added


@kernel
def list_options(view: View, most: int, chance: int, seed: I64_1D, options: Options) -> int:
    """Tries the first moves of each player with a choice, against the very first of each other and a draw of chance."""
    joint, listed = options.joint, 0
    roles = joint.shape[1]
    for state in range(len(view.ended)):
        base, choosers, is_drawn, is_stuck = listed, 0, False, False
        options.is_ranked[state] = needs_policy(view, state, most, chance)
        for role in range(roles):
            first = view.starts[state * roles + role]
            count = view.starts[state * roles + role + 1] - first
            is_stuck, choosers = is_stuck | (count == 0), choosers + (count > 1 and role != chance)
            is_drawn |= count > 1 and role == chance
            joint[-1, role] = view.moves[first + int(uniform(seed) * count) * (role == chance)] if count else 0
        options.is_mixed[state] = choosers + is_drawn > 1
        for mover in range(0 if is_stuck else roles):
            first = view.starts[state * roles + mover]
            count = view.starts[state * roles + mover + 1] - first
            is_alone = not choosers and listed == base  # where no player chooses, one joint move is listed
            for place in range(first, first + (min(count, most) if count > 1 and mover != chance else int(is_alone))):
                options.parents[listed], options.movers[listed] = state, mover
                for role in range(roles):
                    joint[listed, role] = view.moves[place] if role == mover and choosers else joint[-1, role]
                listed += 1
    return listed


@kernel
def choose(
    options: Options, values: F64_2D, exploration: F64_1D, temperature: float, seed: I64_1D, picks: Picks
) -> None:
    first = 0
    while first < len(values):
        world, mover = options.parents[first], options.movers[first]
        last, best, made, highest = run_end(options, first, len(values)), first, first, -np.inf
        for option in range(first, last):
            noisy = values[option, mover] + temperature * uniform(seed)
            best = option if values[option, mover] > values[best, mover] else best
            made, highest = option if noisy > highest else made, max(noisy, highest)
        made = first + int(uniform(seed) * (last - first)) if uniform(seed) < exploration[world] else made
        # A move must not be chosen by the others' draws, as if they were known. So there each makes its own draw.
        if options.is_mixed[world]:
            made = best = first
        picks.made[world], picks.best[world] = made, best
        picks.is_greedy[world], first = values[made, mover] >= values[best, mover] - temperature, last


@helper
def _finish(trails: Trails, world: int, decay: float, examples: Examples) -> None:
    """Turns a match into examples. A state's target leans on what came later, unless a poor move came between."""
    room = len(examples.rows)
    for step in range(trails.lengths[world] - 1, -1, -1):
        place = examples.added[0] % room
        later = decay if step + 1 < trails.lengths[world] and trails.is_greedy[world, step] else 0.0
        for role in range(examples.targets.shape[1]):
            following = examples.targets[place - 1, role]
            examples.targets[place, role] = (1 - later) * trails.best[world, step, role] + later * following
        for word in range(examples.rows.shape[1]):
            examples.rows[place, word] = trails.rows[world, step, word]
        examples.added[0] += 1
    trails.lengths[world] = 0


class Prospects(NamedTuple):
    """The states after the options."""

    rows: I64_2D  # with their features
    values: F64_2D
    is_over: BOOL_1D


@kernel
def go_on(
    trails: Trails, rows: I64_2D, after: Prospects, picks: Picks, first: I64_2D, decay: float, examples: Examples
) -> None:
    """Moves each match to its chosen successor. One that is over starts again."""
    for world in range(len(rows)):
        made, step = picks.made[world], trails.lengths[world]
        trails.is_greedy[world, step], trails.lengths[world] = picks.is_greedy[world], step + (made >= 0)
        for role in range(trails.best.shape[2] if made >= 0 else 0):
            trails.best[world, step, role] = after.values[picks.best[world], role]
        is_over = made < 0 or after.is_over[made] or step + 1 == MAX_LENGTH
        for word in range(rows.shape[1]):
            trails.rows[world, step, word] = rows[world, word]
            rows[world, word] = first[0, word] if is_over else after.rows[made, word]
        if is_over:
            _finish(trails, world, decay, examples)
