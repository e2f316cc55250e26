"""Sets each guess of a finished game beside the best one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agent.mastermind.advice import Advice, advise
from agent.mastermind.codes import History, Space

SECONDS = 0.2  # for each search, where the game is too large to be solved at once


class ReviewedGuess(NamedTuple):
    guess: int
    score: int
    before: int  # codes
    after: int
    mean_after: float  # what the guess leaves on average, which takes luck out
    best: int
    best_mean_after: float
    cost: float | None  # how many more guesses are expected than with the best; None if that is not proven


def review(space: Space, history: History) -> Iterator[ReviewedGuess]:
    guesser = space.guesser()
    for turn, (guess, score) in enumerate(history):
        earlier = history[:turn]
        advice = advise(space, earlier, SECONDS if turn else None)
        parts = guesser.splits(np.array([guess, advice.guess]))[:, : space.winning_score].astype(np.float64)
        own_mean, best_mean = (parts**2).sum(axis=1) / len(guesser)
        cost = _cost(space, earlier, guess, np.flatnonzero(parts[0]).tolist(), advice)
        best = (guess, own_mean) if cost == 0 else (advice.guess, best_mean)
        before, guesser = len(guesser), guesser.told(guess, score)
        yield ReviewedGuess(guess, score, before, len(guesser) - (score == space.winning_score), own_mean, *best, cost)


def _cost(space: Space, earlier: History, guess: int, scores: list[int], best: Advice) -> float | None:
    if not best.is_proven:
        return None
    total = float(best.codes)
    for score in scores:
        following = advise(space, [*earlier, (guess, score)], SECONDS)
        if not following.is_proven:
            return None
        total += following.total
    return (total - best.total) / best.codes
