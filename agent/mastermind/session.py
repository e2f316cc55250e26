"""One game: a thin adapter between the guesser and a person's digits."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from agent.mastermind.codes import Space
from agent.mastermind.contradictions import smallest_contradiction
from agent.mastermind.strategies import Strategy

if TYPE_CHECKING:
    from agent.guesser import Guesser


class GuessingSession:
    """The strategy plays on digits and places that are relabelled at random. That changes no score."""

    def __init__(self, space: Space, strategy: Strategy, rng: np.random.Generator) -> None:
        self._space, self._strategy = space, strategy
        self._colors, self._places = rng.permutation(space.colors), rng.permutation(space.pegs)
        self._guessers: list[Guesser] = [space.guesser()]
        self._history: list[tuple[int, int]] = []
        self._pending: int | None = None

    @property
    def guesses(self) -> int:
        """How many were scored."""
        return len(self._history)

    @property
    def remaining(self) -> int:
        return len(self._guessers[-1])

    def _shown(self, code: int) -> int:
        return int(self._space.number(self._colors[self._space.digits(np.array(code))][self._places]))

    def guess(self) -> int:
        if self._pending is None:
            self._pending = self._strategy(self._guessers[-1], self._history)
        return self._shown(self._pending)

    def score(self, score: int) -> None:
        assert self._pending is not None
        self._guessers.append(self._guessers[-1].told(self._pending, score))
        self._history.append((self._pending, score))
        self._pending = None

    def undo(self) -> None:
        """Takes the last score back; its guess stands again."""
        self._guessers.pop()
        self._pending, _ = self._history.pop()

    def contradiction(self) -> list[tuple[int, int, int]]:
        """A smallest set of scores that no code fits, as the guess's number, the guess and its score."""
        places = smallest_contradiction(self._space, self._history)
        return [(place + 1, self._shown(self._history[place][0]), self._history[place][1]) for place in places]
