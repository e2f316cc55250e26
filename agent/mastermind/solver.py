"""The exact solver: a strategy with the least total number of guesses over all secrets."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from agent.mastermind.bounds import IMPOSSIBLE, UNLIMITED, Problem
from agent.mastermind.branching import FRAME, MAX_LEVELS, Stack, search
from agent.mastermind.codes import MastermindError, Space

if TYPE_CHECKING:
    from ggp.arrays import Array

MAX_CODES = 8_000
FORMAT, VERSION = "mastermind-strategy", 1
Progress = Callable[[float, int | None], None]  # the share of the first guesses that is done, and the best total


class Solver:
    def __init__(self, space: Space, progress: Progress = lambda _share, _best: None) -> None:
        if len(space) > MAX_CODES:
            raise MastermindError(f"{len(space):,} codes are too many to solve exactly; the limit is {MAX_CODES:,}")
        self._space, self._progress = space, progress
        count = len(space)
        scores = np.concatenate(
            [space.scores(rows, space.codes) for rows in np.array_split(space.codes, 1 + count // 500)]
        )
        occurs = np.zeros(space.winning_score + 1, np.bool_)
        occurs[scores] = True
        self._scores = np.flatnonzero(occurs)[::-1]
        numbers = np.zeros(space.winning_score + 1, np.uint8)
        numbers[self._scores] = range(len(self._scores))
        permutations = np.array(list(itertools.permutations(range(space.pegs))), np.int64)
        self._problem = Problem(
            numbers[scores],
            space.digits(space.codes).astype(np.int64),
            np.random.default_rng(0).integers(1 << 63, size=count),
            permutations,
            space.colors,
            space.repeats,
            np.zeros((1 << (18 if count <= 1_296 else 23), 3), np.int64),
            np.zeros(count, np.int64),
        )
        self._stack = Stack(
            np.zeros(MAX_LEVELS, FRAME),
            np.zeros((MAX_LEVELS, count), np.uint32),
            np.zeros((MAX_LEVELS, count), np.int64),
            np.zeros((MAX_LEVELS, len(self._scores), 3), np.int64),
            np.zeros((MAX_LEVELS, len(permutations) + 1, 1 + space.colors), np.int64),
            np.zeros(len(self._scores), np.int64),
        )

    def _best_guess(self, codes: Array, left: int) -> int:
        """Negative if the guesses left do not suffice."""
        stack, is_root = self._stack, len(codes) == len(self._space)
        frame = stack.frames[0]
        stack.sets[0, : len(codes)] = codes
        frame["count"], frame["left"], frame["best"] = len(codes), left, IMPOSSIBLE
        frame["best_guess"] = frame["candidates"] = -1
        # At the root every permutation is a symmetry, and no colour is used yet; elsewhere assume none.
        frame["symmetries"] = len(self._problem.permutations) if is_root else 1
        stack.groups[0, :, 0] = range(stack.groups.shape[1])
        stack.groups[0, :, 1:] = -1 if is_root else range(self._space.colors)
        level = 0
        while (level := search(self._problem, stack, level, 20_000)) >= 0:
            if is_root:
                parts = max(int(frame["parts"]), 0) / len(self._scores)
                share = (frame["tried"] - parts) / frame["candidates"]
                self._progress(float(share), int(frame["best"]) if frame["best_guess"] >= 0 else None)
        return int(frame["best_guess"])

    def strategy(self, max_guesses: int | None = None) -> dict[str, Any]:
        """A document with the total, the worst case and the tree. Raises MastermindError if there is none."""
        space, depths = self._space, []

        def node(codes: Array, depth: int) -> dict[str, Any]:
            left = (UNLIMITED if max_guesses is None else min(max_guesses, MAX_LEVELS - 2)) - depth
            guess = int(codes[0]) if len(codes) <= min(2, left) else self._best_guess(codes, left)
            if guess < 0:
                raise MastermindError(f"no strategy finds every secret within {max_guesses} guesses")
            outcomes = self._problem.outcomes[guess, codes]
            depths.extend([depth + 1] * (0 in outcomes))
            branches = {
                str(self._scores[outcome]): node(codes[outcomes == outcome], depth + 1)
                for outcome in sorted(set(outcomes.tolist()) - {0}, reverse=True)
            }
            return {"guess": space.text(space.codes[guess]), **({"next": branches} if branches else {})}

        tree = node(np.arange(len(space)), 0)
        size = {
            "pegs": space.pegs,
            "colors": space.colors,
            "repeats": space.repeats,
            "max_guesses": max_guesses,
        }
        return {
            "format": FORMAT,
            "version": VERSION,
            **size,
            "total": sum(depths),
            "worst": max(depths),
            "tree": tree,
        }
