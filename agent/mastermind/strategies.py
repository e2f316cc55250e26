"""Ways to pick the next guess."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from agent.guesser import Criterion, Guesser
from agent.mastermind import books
from agent.mastermind.codes import DIGITS, History, MastermindError, Space

if TYPE_CHECKING:
    from agent.mastermind.trees import GuessTree
    from ggp.kernels.arrays import Array

Strategy = Callable[[Guesser, History], int]
HEURISTICS = ("parts", "entropy", "knuth", "consistent")
NAMES = ("optimal", "book", *HEURISTICS)
MAX_PAIRS = 70_000_000  # of a guess and a code, to weigh for one move; beyond this both are sampled
MAX_LISTED = 60_000
SAMPLED_CODES = 4_000
MAX_STATS_CODES = 60_000


def is_solved_quickly(space: Space) -> bool:
    """Whether the exact solver needs no more than about a second."""
    return space.colors <= len(DIGITS) and (len(space) <= 400 or (space.pegs in (3, 4) and len(space) <= 625))


def default_name(space: Space) -> str:
    if space == Space() or is_solved_quickly(space):
        return "optimal"
    return "book" if space in books.FILES else "entropy"


def make_strategy(name: str, space: Space, rng: np.random.Generator) -> Strategy:
    if name == "consistent":
        return lambda guesser, _history: int(rng.choice(guesser.hypotheses))
    if name in HEURISTICS:
        criteria: dict[str, Criterion] = {"parts": "parts", "entropy": "entropy", "knuth": "knuth"}
        return _OneStep(space, criteria[name], rng).choose
    if name == "book" or space == Space():
        if space not in books.FILES:
            raise MastermindError(f"there is no book for this size; try --strategy {default_name(space)}")
        book = books.shipped_book(space)
        return lambda _guesser, history: book.guess(history)
    if not is_solved_quickly(space):
        raise MastermindError(
            f"the optimal strategy takes too long to find at this size; try --strategy {default_name(space)}"
        )
    from agent.mastermind.solver import Solver

    plan = Solver(space).plan()
    assert plan is not None
    return _following(plan.tree)


def _following(tree: GuessTree) -> Strategy:
    def choose(_guesser: Guesser, history: History) -> int:
        node = tree
        for _, score in history:
            node = node.next[score]
        return node.guess

    return choose


def telling_guess(guesser: Guesser) -> int | None:
    """The lowest code that gets another score from each code, if there is one. No guess can be better."""
    codes = guesser.hypotheses
    if len(codes) > 50:  # more than there are scores
        return None
    is_telling = guesser.splits(codes).max(axis=1) == 1
    return int(codes[is_telling.argmax()]) if is_telling.any() else None


def near_codes(space: Space, codes: Array, count: int, rng: np.random.Generator) -> Array:
    """A sample of the codes, and as many that are a change or two away from one."""
    fitting = codes[rng.integers(len(codes), size=count // 2)]
    near = space.digits(fitting)
    rows = np.arange(len(near))
    for _ in range(2):
        here, there = rng.integers(space.pegs, size=(2, len(near)))
        near[rows, here], near[rows, there] = near[rows, there], near[rows, here]
    if space.repeats:
        near[rows, here] = rng.integers(space.colors, size=len(near))
    return np.unique(np.concatenate([fitting, space.number(near)]))


class _OneStep:
    """Looks one guess ahead. Ties go to a code that can still be the secret, then to the lowest."""

    def __init__(self, space: Space, criterion: Criterion, rng: np.random.Generator) -> None:
        self._space, self._criterion, self._rng = space, criterion, rng
        self._digits = space.digits(space.codes).astype(np.int8) if len(space) <= MAX_LISTED else None

    def choose(self, guesser: Guesser, history: History) -> int:
        codes = guesser.hypotheses
        if (guess := telling_guess(guesser)) is not None:
            return guess
        probes = self._distinct_probes(codes, history) if history else self._openings()
        if probes is None or len(probes) * len(codes) > MAX_PAIRS or len(codes) > MAX_LISTED:
            size = SAMPLED_CODES if history else MAX_LISTED // 2
            sample = codes if len(codes) <= size else codes[self._rng.integers(len(codes), size=size)]
            guesser = Guesser(sample, guesser.outcomes)
            if history:
                probes = near_codes(self._space, codes, min(MAX_PAIRS // len(sample), MAX_LISTED), self._rng)
        assert probes is not None
        can_win = codes[np.minimum(np.searchsorted(codes, probes), len(codes) - 1)] == probes
        return int(probes[guesser.ranked(probes, self._criterion, can_win)[0]])

    def _openings(self) -> Array:
        """One code for each pattern of repeats, such as 1123."""
        space = self._space
        patterns = [[0]]
        for _ in range(space.pegs - 1):
            patterns = [[*pattern, pattern[-1] + step] for pattern in patterns for step in range(1 - space.repeats, 2)]
        sizes = [np.bincount(pattern).tolist() for pattern in patterns]
        kept = [
            p
            for p, size in zip(patterns, sizes, strict=True)
            if len(size) <= space.colors and size == sorted(size)[::-1]
        ]
        return space.number(np.array(kept))

    def _distinct_probes(self, codes: Array, history: History) -> Array | None:
        """All codes, less those that a swap of interchangeable colours turns into a lower one."""
        space, digits = self._space, self._digits
        if digits is None:
            return None
        colors = np.arange(space.colors)
        kept = np.arange(len(digits))
        if space.repeats:
            for absent in np.setdiff1d(colors, space.digits(codes))[1:]:
                kept = kept[(digits[kept] != absent).all(axis=1)]
        unused = np.setdiff1d(colors, space.digits(np.array([guess for guess, _ in history])))
        unused = np.intersect1d(unused, space.digits(codes))
        for lower, higher in itertools.pairwise(unused):
            padded = np.pad(digits[kept], ((0, 0), (0, 2)))
            padded[:, -2:] = lower, higher
            kept = kept[(padded == lower).argmax(axis=1) < (padded == higher).argmax(axis=1)]
        probes: Array = space.codes[kept]
        return probes


def histogram(
    space: Space, strategy: Strategy, progress: Callable[[int], None] = lambda _found: None, history: History = ()
) -> Counter[int]:
    """Plays every secret that fits the history: how many take each number of further guesses."""
    if len(space) > MAX_STATS_CODES:
        raise MastermindError(f"{len(space):,} secrets are too many to play; the limit is {MAX_STATS_CODES:,}")
    counts: Counter[int] = Counter()

    def play(guesser: Guesser, line: History) -> None:
        guess = strategy(guesser, line)
        scores = space.scores(np.array([guess]), guesser.hypotheses)[0]
        for score in np.unique(scores).tolist():
            if score == space.winning_score:
                counts[len(line) - len(history) + 1] += 1
                progress(counts.total())
            else:
                play(Guesser(guesser.hypotheses[scores == score], space.scores), [*line, (guess, score)])

    play(space.guesser(history), history)
    return counts
