"""Sizes a game up from a few random matches."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ggp.batch import MAX_ROLLOUT_STEPS, Batch, View
from ggp.budget import UNLIMITED, Budget

MIN_PROBES = 30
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


def branching(start: Batch) -> float:
    """The moves that the role with the most has, as a mean over the first steps."""
    views = islice(_random_matches(start, UNLIMITED), FIRST_STEPS)
    return float(np.concatenate([view.counts().max(axis=1) for _, view in views]).mean())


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
