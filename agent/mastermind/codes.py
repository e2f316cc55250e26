"""Codes and scores. A code is a number written in base `colors`, and shown with a symbol for each colour."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from agent.guesser import Guesser

if TYPE_CHECKING:
    from ggp.kernels.arrays import Array

MAX_PEGS, MAX_COLORS = 8, 36
MAX_NUMBERED = 10**8  # colours to the power of pegs
DIGITS = "123456789"
MAX_TABULATED = 60_000  # codes whose features are kept
CHUNK = 1 << 20
History = Sequence[tuple[int, int]]  # guesses with their scores


class MastermindError(Exception):
    """A size, a code or a score makes no sense."""


def without_spacing(text: str) -> str:
    """People may put spaces or commas between symbols. Some emoji bring an invisible character."""
    return re.sub(r"[\s,\ufe0f]", "", text)


@dataclass(frozen=True)
class Space:
    """All the codes of one game. Games that differ only in their symbols are equal."""

    pegs: int = 4
    colors: int = 6
    repeats: bool = True
    symbols: str = field(default="", compare=False)  # by default, digits from 1

    def __post_init__(self) -> None:
        if not (1 <= self.pegs <= MAX_PEGS and 1 <= self.colors <= MAX_COLORS):
            raise MastermindError(f"the game takes 1 to {MAX_PEGS} pegs and 1 to {MAX_COLORS} colours")
        if self.colors**self.pegs > MAX_NUMBERED:
            raise MastermindError(
                f"{self.pegs} pegs in {self.colors} colours make {self.colors**self.pegs:,} combinations; "
                f"the limit is {MAX_NUMBERED:,}"
            )
        if not self.repeats and self.pegs > self.colors:
            raise MastermindError(f"{self.pegs} pegs without repeats need at least {self.pegs} colours")
        if not self.symbols and self.colors > len(DIGITS):
            raise MastermindError(f"more than {len(DIGITS)} colours need names, such as --symbols 0123456789")
        object.__setattr__(self, "symbols", self.symbols or DIGITS[: self.colors])
        if len(self.symbols) != self.colors:
            raise MastermindError(f"{len(self.symbols)} symbols cannot name {self.colors} colours")
        for color, symbol in enumerate(self.symbols):
            is_plain = symbol.isprintable() and unicodedata.category(symbol)[0] != "M"  # M marks another character
            if symbol in '=:;"' or not is_plain or not unicodedata.is_normalized("NFKC", symbol):
                raise MastermindError(f"{symbol!r} cannot be a symbol")
            if self._colors[symbol.casefold()] != color:
                raise MastermindError(f"the symbol {symbol} is given twice; upper and lower case count as one")

    @cached_property
    def _colors(self) -> dict[str, int]:
        return {symbol.casefold(): color for color, symbol in enumerate(self.symbols)}

    @property
    def is_numeric(self) -> bool:
        """Whether the symbols are a run of digits, so that a code can be called a number."""
        return self.symbols in "0" + DIGITS

    @property
    def peg_name(self) -> str:
        return "digit" if self.is_numeric else "colour"

    @property
    def code_name(self) -> str:
        return "number" if self.is_numeric else "code"

    @property
    def choices(self) -> str:
        if self.is_numeric:
            return f"digits from {self.symbols[0]} to {self.symbols[-1]}"
        return f"colours from {self.symbols}"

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
        colors, codes = np.arange(self.colors, dtype=np.int32), np.zeros(1, np.int32)
        for length in range(self.pegs):
            is_free = np.ones((len(codes), self.colors), np.bool_)
            for place in range(length):
                is_free[np.arange(len(codes)), codes // self.colors**place % self.colors] = False
            codes = (codes[:, None] * self.colors + colors)[is_free]
        return codes

    def guesser(self, history: History = ()) -> Guesser:
        """It holds the codes that fit these scores."""
        guesser = Guesser(self.codes, self.scores)
        for guess, score in history:
            guesser = guesser.told(guess, score)
        return guesser

    def digits(self, codes: Array) -> Array:
        """[code, peg], counted from 0."""
        digits: Array = np.asarray(codes)[..., None] // self.colors ** np.arange(self.pegs - 1, -1, -1) % self.colors
        return digits

    def number(self, digits: Array) -> Array:
        codes: Array = (digits @ self.colors ** np.arange(self.pegs - 1, -1, -1)).astype(np.int32)
        return codes

    def text(self, code: int) -> str:
        return "".join(self.symbols[digit] for digit in self.digits(np.array(code)))

    def is_symbol(self, character: str) -> bool:
        return character.casefold() in self._colors

    def parse_code(self, text: str) -> int:
        symbols = without_spacing(text)
        if len(symbols) != self.pegs or not all(map(self.is_symbol, symbols)):
            raise MastermindError(f"{text[:20]!r} is not {self.pegs} {self.choices}")
        digits = [self._colors[symbol.casefold()] for symbol in symbols]
        if not self.repeats and len(set(digits)) < self.pegs:
            raise MastermindError(f"{symbols!r} repeats a {self.peg_name}")
        return int(self.number(np.array(digits)))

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
        return np.concatenate([3 * placed, counts], axis=1).reshape(-1, 2 * self.pegs * self.colors).astype(np.float32)

    def _scores_by_halves(self, guess: int, secrets: Array) -> Array:
        """For millions of secrets: tabulates the guess against every left half and every right half."""
        digits, split = self.digits(np.array(guess)), self.pegs // 2
        colors, wanted = np.unique(digits, return_counts=True)
        placed, counts, kinds = [], [], []
        for part in (digits[:split], digits[split:]):
            half = Space(len(part), self.colors, symbols=self.symbols)
            half_digits = half.digits(half.codes)
            placed.append((9 * (half_digits == part).sum(axis=1)).astype(np.uint8))
            tallies = (half_digits[:, :, None] == colors).sum(axis=1)
            distinct, kind = np.unique(tallies, axis=0, return_inverse=True)
            counts.append(distinct)
            kinds.append(kind.ravel())
        common = np.minimum(counts[0][:, None] + counts[1], wanted).sum(axis=2)
        table = np.take(common.astype(np.uint8)[kinds[0]], kinds[1], axis=1)
        table += placed[0][:, None]
        table += placed[1]
        if len(secrets) == table.size:
            return table.ravel()
        return np.concatenate(
            [table.ravel()[secrets[first : first + CHUNK]] for first in range(0, len(secrets), CHUNK)]
        )
