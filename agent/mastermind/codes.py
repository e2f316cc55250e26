"""Codes and scores. A code is a number written in base `colors`, and shown with digits from 1."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from agent.guesser import Guesser

if TYPE_CHECKING:
    from ggp.arrays import Array

MAX_PEGS, MAX_COLORS = 8, 9
MAX_TABULATED = 60_000  # codes whose features are kept
CHUNK = 1 << 20


class MastermindError(Exception):
    """A size, a code or a score makes no sense."""


@dataclass(frozen=True)
class Space:
    pegs: int = 4
    colors: int = 6
    repeats: bool = True

    def __post_init__(self) -> None:
        if not (1 <= self.pegs <= MAX_PEGS and 1 <= self.colors <= MAX_COLORS):
            raise MastermindError(f"the game takes 1 to {MAX_PEGS} pegs and 1 to {MAX_COLORS} colours")
        if not self.repeats and self.pegs > self.colors:
            raise MastermindError(f"{self.pegs} pegs without repeats need at least {self.pegs} colours")

    def __len__(self) -> int:
        return int(self.colors**self.pegs) if self.repeats else math.perm(self.colors, self.pegs)

    @property
    def winning_score(self) -> int:
        return 10 * self.pegs

    @cached_property
    def codes(self) -> Array:
        """All of them, in rising order."""
        if self.repeats:
            return np.arange(len(self), dtype=np.int32)
        arrangements = itertools.chain.from_iterable(itertools.permutations(range(self.colors), self.pegs))
        return self.number(np.fromiter(arrangements, np.int32).reshape(-1, self.pegs))

    def guesser(self) -> Guesser:
        return Guesser(self.codes, self.scores)

    def digits(self, codes: Array) -> Array:
        """[code, peg], counted from 0."""
        digits: Array = np.asarray(codes)[..., None] // self.colors ** np.arange(self.pegs - 1, -1, -1) % self.colors
        return digits

    def number(self, digits: Array) -> Array:
        codes: Array = (digits @ self.colors ** np.arange(self.pegs - 1, -1, -1)).astype(np.int32)
        return codes

    def text(self, code: int) -> str:
        return "".join(str(digit + 1) for digit in self.digits(np.array(code)))

    def parse_code(self, text: str) -> int:
        if len(text) != self.pegs or not set(text) <= set("123456789"[: self.colors]):
            raise MastermindError(f"{text[:20]!r} is not {self.pegs} digits from 1 to {self.colors}")
        if not self.repeats and len(set(text)) < self.pegs:
            raise MastermindError(f"{text!r} repeats a digit")
        return int(self.number(np.array([int(digit) - 1 for digit in text])))

    def parse_score(self, text: str) -> int:
        figures = "".join(text.split())
        if not (figures.isascii() and figures.isdigit() and len(figures) <= 3):
            raise MastermindError(
                "a score is a number: 10 for each digit in its place, plus 1 for each other digit that is present"
            )
        placed, present = divmod(int(figures), 10)
        if placed + present > self.pegs:
            raise MastermindError(f"{figures} counts {placed + present} digits, but the number has only {self.pegs}")
        if (placed, present) == (self.pegs - 1, 1):
            raise MastermindError(f"{figures} cannot be: with {placed} in place, the last digit has nowhere else to go")
        return int(figures)

    def score(self, guess: int, secret: int) -> int:
        return int(self.scores(np.array([guess]), np.array([secret]))[0, 0])

    def scores(self, guesses: Array, secrets: Array) -> Array:
        """[guess, secret]: 10 for each digit in its place, plus 1 for each other digit that is present."""
        if len(guesses) == 1 and len(secrets) > MAX_TABULATED:
            return self._scores_by_halves(int(guesses[0]), secrets)[None]
        scores: Array = (self._features(guesses) @ self._features(secrets).T).astype(np.uint8)
        return scores

    def _features(self, codes: Array) -> Array:
        return self._all_features[codes] if self.colors**self.pegs <= MAX_TABULATED else self._make_features(codes)

    @cached_property
    def _all_features(self) -> Array:
        return self._make_features(np.arange(self.colors**self.pegs))

    def _make_features(self, codes: Array) -> Array:
        """Vectors whose dot product is the score: 3 for each peg's colour, and each colour's count in unary."""
        placed = self.digits(codes)[:, :, None] == np.arange(self.colors)
        counts = placed.sum(axis=1)[:, None, :] > np.arange(self.pegs)[:, None]
        return np.concatenate([3 * placed, counts], axis=1).reshape(len(codes), -1).astype(np.float32)

    def _scores_by_halves(self, guess: int, secrets: Array) -> Array:
        """For millions of secrets: tabulates the guess against every left half and every right half."""
        digits, split = self.digits(np.array(guess)), self.pegs // 2
        placed, counts, kinds = [], [], []
        for part in (digits[:split], digits[split:]):
            half = Space(len(part), self.colors)
            half_digits = half.digits(half.codes)
            placed.append((9 * (half_digits == part).sum(axis=1)).astype(np.uint8))
            tallies = (half_digits[:, :, None] == np.arange(self.colors)).sum(axis=1)
            distinct, kind = np.unique(tallies, axis=0, return_inverse=True)
            counts.append(distinct)
            kinds.append(kind.ravel())
        common = np.minimum(counts[0][:, None] + counts[1], np.bincount(digits, minlength=self.colors)).sum(axis=2)
        table = np.take(common.astype(np.uint8)[kinds[0]], kinds[1], axis=1)
        table += placed[0][:, None]
        table += placed[1]
        if len(secrets) == table.size:
            return table.ravel()
        return np.concatenate(
            [table.ravel()[secrets[first : first + CHUNK]] for first in range(0, len(secrets), CHUNK)]
        )
