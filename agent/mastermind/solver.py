"""Searches for a strategy with the least total number of guesses over the codes that are left."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from agent.mastermind.bounds import IMPOSSIBLE, UNLIMITED, Problem
from agent.mastermind.branching import ESTIMATE_UNIT, FRAME, MAX_LEVELS, Stack, search
from agent.mastermind.codes import History, Space
from agent.mastermind.symmetry import narrow_from_python
from agent.mastermind.tabulation import outcome_number, tabulate
from agent.mastermind.trees import GuessingPlan, GuessTree, is_plainly_least, likely_total

if TYPE_CHECKING:
    from ggp.kernels.arrays import Array

FULL_WIDTH = 8_192  # guesses listed for one set; a proof needs all that could be best among them
MARGIN_STEP = 0.02  # each doubling of the width lets in guesses that look worse by this many guesses for each code
# It is told the share of the first guesses that is done, and the best total. It may raise to stop the search.
Progress = Callable[[float, int | None], None]


class Solver:
    """It holds a byte for each pair of a guess and a code that fits the history. By default any code may be guessed."""

    def __init__(self, space: Space, history: History = (), guesses: Array | None = None) -> None:
        self._space, self._history = space, [guess for guess, _ in history]
        codes = space.guesser(history).hypotheses
        self._guesses = space.codes if guesses is None else np.union1d(guesses, codes)
        self._has_all_guesses = len(self._guesses) == len(space)
        digits = space.digits(self._guesses).astype(np.int8)
        as_guess = np.searchsorted(self._guesses, codes)
        self._scores = {
            outcome_number(space.pegs, score): score
            for placed in range(space.pegs + 1)
            for score in range(10 * placed, 9 * placed + space.pegs + 1)
        }
        self._problem = Problem(
            tabulate(space, digits, as_guess),
            as_guess,
            digits,
            np.random.default_rng(0).integers(1 << 63, size=len(codes)),
            np.array(list(itertools.permutations(range(space.pegs))), np.int64),
            space.colors,
            space.repeats,
            np.zeros((0, 3), np.int64),
            np.zeros(len(digits), np.int64),
        )

    def plan(
        self,
        width: int | None = None,
        max_guesses: int | None = None,
        max_total: int = IMPOSSIBLE - 1,
        progress: Progress = lambda _share, _best: None,
    ) -> GuessingPlan | None:
        """The best strategy within `max_guesses` for any code and `max_total` for all, if there is one.

        With a width, only that many of the most promising guesses are tried for each set of codes.
        """
        count = len(self._problem.as_guess)
        memo = np.zeros((1 << (18 if count <= 1_296 else 23), 3), np.int64)
        run = _Run(self._problem._replace(memo=memo), self._stack(width), progress)
        left = min(max_guesses or UNLIMITED, UNLIMITED)
        made = self._space.digits(np.array(self._history, np.int64)).astype(np.int8)
        lengths: list[int] = []

        def grow(codes: Array, depth: int, guess: int) -> GuessTree:
            outcomes = run.problem.outcomes[codes, guess]
            lengths.extend([depth] * (0 in outcomes))
            branches = {}
            for outcome in sorted(set(outcomes.tolist()) - {0}, reverse=True):
                part = codes[outcomes == outcome]
                branches[self._scores[outcome]] = grow(part, depth + 1, run.best_guess(part, left - depth))
            return GuessTree(int(self._guesses[guess]), branches)

        first = run.best_guess(np.arange(count), left, max_total + 1, made if self._has_all_guesses else None)
        if first < 0:
            return None
        # Most of the tree is in the memo, and the rest is searched again.
        best = int(run.stack.frames[0]["best"])
        run.progress = lambda _share, _best: progress(1.0, best)
        tree = grow(np.arange(count), 1, first)
        total = sum(lengths)
        is_proven = is_plainly_least(count, total) or (self._has_all_guesses and not run.stack.gaps[0])
        return GuessingPlan(tree, count, total, max(lengths), is_proven) if total <= max_total else None

    def _stack(self, width: int | None) -> Stack:
        count, symmetries = len(self._problem.as_guess), len(self._problem.permutations)
        sizes = np.arange(count + 1 if width else 0)
        return Stack(
            np.zeros(MAX_LEVELS, FRAME),
            np.zeros((MAX_LEVELS, count), np.uint32),
            np.zeros((MAX_LEVELS, min(width or FULL_WIDTH, FULL_WIDTH)), np.int64),
            (ESTIMATE_UNIT * likely_total(self._space, sizes)).astype(np.int64),
            MARGIN_STEP * math.log2(width or 1),
            np.zeros(1, np.int64),
            np.zeros((MAX_LEVELS, len(self._scores), 3), np.int64),
            np.zeros((MAX_LEVELS, symmetries + 1, 1 + self._space.colors), np.int64),
            np.zeros(len(self._scores), np.int64),
        )


@dataclass
class _Run:
    """One search, with its own memo."""

    problem: Problem
    stack: Stack
    progress: Progress

    def best_guess(self, codes: Array, left: int, limit: int = IMPOSSIBLE, made: Array | None = None) -> int:
        """Negative if no strategy has a total below the limit. `made` is the digits of the guesses so far."""
        if len(codes) <= min(2, left):
            return int(self.problem.as_guess[codes[0]])
        stack, frame = self.stack, self.stack.frames[0]
        stack.sets[0, : len(codes)] = codes
        frame["count"], frame["left"], frame["best"] = len(codes), left, limit
        frame["best_guess"] = frame["candidates"] = -1
        frame["symmetries"] = self._find_symmetries(made)
        level, work = 0, 1 + (1 << 22) // len(self.problem.seen)
        while (level := search(self.problem, stack, level, work)) >= 0:
            parts = max(int(frame["parts"]), 0) / len(stack.sizes)
            share = (frame["tried"] - parts) / frame["candidates"]
            self.progress(float(share), int(frame["best"]) if frame["best_guess"] >= 0 else None)
        return int(frame["best_guess"])

    def _find_symmetries(self, made: Array | None) -> int:
        """Writes the first level's group. Before any guess every permutation is a symmetry, and no colour is used."""
        group, spare = self.stack.groups[:2]
        if made is None:
            group[0] = 0, *range(self.problem.colors)
            return 1
        count = len(self.problem.permutations)
        group[:, 0], group[:, 1:] = range(len(group)), -1
        for digits in made:
            count = narrow_from_python(self.problem, group[:count], digits, spare)
            group[:count] = spare[:count]
        return count
