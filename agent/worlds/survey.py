"""Sizes a game up from a few random matches."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ggp.batch import MAX_ROLLOUT_STEPS, Batch, View
from ggp.budget import UNLIMITED, Budget
from ggp.kernels.arrays import Array

MIN_PROBES = 30
TWINS, MAX_TOLD_STEPS = 8, 100
MAX_STEPS, FIRST_STEPS = 1_000, 20


def _random_matches(start: Batch, budget: Budget) -> Iterator[tuple[Batch, View]]:
    """For each step, those that the last one left going on."""
    states, rng = start.take(np.zeros(max(MIN_PROBES, start.width), np.int64)), np.random.default_rng(0)
    while len(states):
        yield states, (view := states.view(budget))
        going = np.flatnonzero(view.joint_counts())
        states = states.successors(going, view.random_moves(going, rng), budget)[0]


def seems_larger(start: Batch, histories: float, budget: Budget = UNLIMITED) -> bool:
    """By Knuth's estimate (1975), which tends to be too small where long matches are rare. Raises OutOfBudgetError."""
    widths = np.full(1, 1 / max(MIN_PROBES, start.width))
    for step, (_, view) in enumerate(_random_matches(start, budget)):
        widths = widths[widths > 0] * view.joint_counts()
        if (histories := histories - widths.sum()) < 0 or step == MAX_STEPS:
            return True
    return False


def tells_legal_moves(start: Batch) -> bool:
    """Whether what a player was told always settles its legal moves, as GDL-II asks, as far as random matches show."""
    if (key := ("tells legal moves", start.rows.tobytes())) not in (memo := start.memo()):
        memo[key] = not start.sheet.is_gdl2 or all(_is_told(start, role) for role in start.sheet.players)
    return bool(memo[key])


def _is_told(start: Batch, role: int) -> bool:
    """Each match is followed with twins, which the role cannot tell from it. A twin that it can is drawn anew."""
    states, rng = start.take(np.zeros(2 * start.width, np.int64)), np.random.default_rng(0)
    for _ in range(MAX_TOLD_STEPS):
        view = states.view()
        np.add.at(legal := np.zeros(view.goals.size, np.int64), view.owners(), start.move_keys()[view.moves])
        going, legal = (
            view.joint_counts().reshape(-1, TWINS) > 0,
            legal.reshape(-1, TWINS, view.goals.shape[1])[..., role],
        )
        if (going & (legal != legal[:, :1]))[going[:, 0]].any():
            return False
        if not len(parents := _refilled(going, rng)):
            break
        luck = rng.random((len(parents), view.goals.shape[1]))
        luck[:, role] = luck[::TWINS, role].repeat(TWINS)
        states, percepts = states.successors(parents, view.moves_at(parents, luck), percepts=True)
        seen = percepts[:, role].reshape(-1, TWINS)
        states = states.take(_refilled(seen == seen[:, :1], rng))
    return True


def _refilled(is_kept: Array, rng: np.random.Generator) -> Array:
    """From [match, twin], the places of those kept, with copies in place of the rest. A match ends with its first."""
    places = np.arange(is_kept.size).reshape(is_kept.shape)
    drawn = np.take_along_axis(places, (is_kept * rng.random(is_kept.shape)).argmax(axis=1)[:, None], axis=1)
    return np.where(is_kept, places, drawn)[is_kept[:, 0]].ravel()


def branching(start: Batch) -> float:
    """The moves that the role with the most has, as a mean over the first steps."""
    views = islice(_random_matches(start, UNLIMITED), FIRST_STEPS)
    return float(np.concatenate([view.counts().max(axis=1) for _, view in views]).mean())


def random_goals(start: Batch, budget: Budget) -> Array:
    """[match, player], of one pass of playouts."""
    return start.take(np.zeros(start.width, np.int64)).rollouts(1, budget)[0][:, start.sheet.players]


def are_common(goals: Array) -> bool:
    """Whether the players do better than usual, all of them, where one does best. `goals` is [match, player].

    That they rise and fall together is no sign, since rivals' goals do so too where most matches are drawn.
    """
    best = goals[(goals == goals.max()).any(axis=1)]
    return bool(goals.shape[1] == 1 or not goals.any() or best.min(axis=1).mean() > goals.mean())


def is_team_game(start: Batch) -> bool:
    """As far as random matches show."""
    if (key := ("is team game", start.rows.tobytes())) not in (memo := start.memo()):
        memo[key] = are_common(random_goals(start.with_rows(start.rows, np.random.default_rng(0)), UNLIMITED))
    return bool(memo[key])


def sampled_states(start: Batch, count: int, budget: Budget) -> Batch:
    """From all stages of the matches. Every third is an end, where there are any."""
    rng, passed, ends = np.random.default_rng(0), [], []
    for states, view in islice(_random_matches(start, budget), MAX_ROLLOUT_STEPS):
        passed.append(states.rows[: math.ceil(len(states) / 4)].copy())  # all would take much memory
        ends.append(states.rows[view.ended])
    rows = rng.choice(np.concatenate(passed), count)
    if len(last := np.concatenate(ends)):
        rows[::3] = rng.choice(last, len(rows[::3]))
    return start.with_rows(rows)
