"""The best next guess after any guesses, with what is known of how good it is."""

from __future__ import annotations

import contextlib
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from agent.guesser import Guesser
from agent.mastermind import books
from agent.mastermind.codes import History, Space
from agent.mastermind.strategies import (
    histogram,
    is_solved_quickly,
    make_strategy,
    near_codes,
    telling_guess,
)
from agent.mastermind.trees import GuessingPlan, is_plainly_least, likely_total

if TYPE_CHECKING:
    from agent.mastermind.solver import Solver
    from ggp.kernels.arrays import Array

DEFAULT_SECONDS = 1.0
MAX_PAIRS = 1 << 28  # of a guess and a code; the solver holds a byte for each
MAX_GUESSES = 1 << 20  # the solver numbers them in 20 bits
SAMPLED_PAIRS, SAMPLED_GUESSES = 1 << 26, 30_000  # where not every guess can be weighed
MAX_SEARCHED = 8_000  # codes, with sampled guesses
WIDTHS = (4, 16, 64, 256, 1_024, None)


@dataclass(frozen=True)
class Advice:
    """The numbers of guesses count the advised one, and are those of a strategy that was played through."""

    guess: int
    codes: int  # that fit
    total: float  # over all those codes
    worst: int | None  # None if the codes were too many to play through; the total is then an estimate
    is_proven: bool  # no strategy needs fewer guesses on average

    @property
    def expected(self) -> float:
        return self.total / self.codes


def advise(space: Space, history: History, seconds: float | None = None) -> Advice:
    """Some code must fit the history. The seconds are for improving on a first strategy; small sizes need none."""
    guesser = space.guesser(history)
    count = len(guesser)
    if any(score == space.winning_score for _, score in history):
        return Advice(int(guesser.hypotheses[0]), 1, 0, 0, True)
    if (guess := telling_guess(guesser)) is not None:
        return Advice(guess, count, 2 * count - 1, min(count, 2), True)
    if space == Space() or is_solved_quickly(space):
        return _searched(space, history, None, None)
    booked = _from_book(space, history, count)
    if booked and (booked.is_proven or seconds is None):
        return booked
    seconds = DEFAULT_SECONDS if seconds is None else seconds
    if len(space) <= MAX_GUESSES and count * len(space) <= MAX_PAIRS:
        found = _searched(space, history, None, seconds)
    elif count <= MAX_SEARCHED:
        size = min(SAMPLED_GUESSES, SAMPLED_PAIRS // count)
        found = _searched(space, history, near_codes(space, guesser.hypotheses, size, _rng()), seconds)
    else:
        return booked or _estimated(space, guesser, history)
    return booked if booked and booked.total <= found.total and not found.is_proven else found


def _rng() -> np.random.Generator:
    """The same question should get the same advice."""
    return np.random.default_rng(0)


def _from_book(space: Space, history: History, count: int) -> Advice | None:
    if space not in books.FILES:
        return None
    book, scores = books.shipped_book(space), [score for _, score in history]
    guess = book.relabelled_guess(history)
    if guess is None:
        return None
    if not history:
        return Advice(guess, count, book.total, book.worst, False)
    own = list(zip(book.line(scores) or (), scores, strict=False))
    lengths = histogram(space, make_strategy("book", space, _rng()), history=own)
    total = sum(length * codes for length, codes in lengths.items())
    return Advice(guess, count, total, max(lengths), is_plainly_least(count, total))


def _searched(space: Space, history: History, guesses: Array | None, seconds: float | None) -> Advice:
    """With no limit of time it is exact. Else it widens the search until that proves its result or time runs out."""
    from agent.mastermind.solver import Solver  # numba is slow to import

    solver = Solver(space, history, guesses)
    plan = solver.plan(None if seconds is None else 1)
    assert plan is not None
    best = _improved(solver, plan, float("inf") if seconds is None else time.monotonic() + seconds)
    return Advice(best.tree.guess, best.codes, best.total, best.worst, best.is_proven)


def _improved(solver: Solver, best: GuessingPlan, deadline: float) -> GuessingPlan:
    def check_time(*_progress: object) -> None:
        if time.monotonic() >= deadline:
            raise TimeoutError

    with contextlib.suppress(TimeoutError):
        for width in WIDTHS:
            if not best.is_proven:
                check_time()
                best = solver.plan(width, max_total=best.total, progress=check_time) or best
        # Of the optimal strategies, one with the least worst case. So the next advice keeps this one's promise.
        while best.is_proven and (shorter := solver.plan(None, best.worst - 1, best.total, check_time)):
            best = replace(shorter, is_proven=True)
    return best


def _estimated(space: Space, guesser: Guesser, history: History) -> Advice:
    guess = make_strategy("entropy", space, _rng())(guesser, history)
    parts = guesser.splits(np.array([guess]))[0, : space.winning_score]
    return Advice(guess, len(guesser), len(guesser) + float(likely_total(space, parts).sum()), None, False)
