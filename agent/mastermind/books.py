"""The strategies that come with the package. `mastermind solve` made each; docs/mastermind.md has the commands."""

import gzip
import itertools
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from agent.mastermind.codes import History, Space

FOLDER = Path(__file__).with_name("shipped")
FILES = {
    Space(): "4x6.json",
    Space(4, 10, False, "0123456789"): "bulls-and-cows.json.gz",
    Space(5, 8): "5x8.json.gz",
}


class Book:
    """A stored strategy. Its nodes stay as they were read, since a game visits few of them."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.space = Space(document["pegs"], document["colors"], document["repeats"], document.get("symbols", ""))
        self.total: int = document["total"]
        self.worst: int = document["worst"]
        self._tree = document["tree"]

    def _nodes(self, scores: Iterable[int]) -> list[dict[str, Any]]:
        """From the root along these scores. Raises KeyError if no code gives them."""
        nodes = [self._tree]
        for score in scores:
            nodes.append(nodes[-1]["next"][str(score)])
        return nodes

    def line(self, scores: Iterable[int]) -> list[int] | None:
        """Its guesses as it gets these scores, and the guess after them. None if no code gives those scores."""
        try:
            return [self.space.parse_code(node["guess"]) for node in self._nodes(scores)]
        except KeyError:
            return None

    def guess(self, history: History) -> int:
        """After its own guesses."""
        return self.space.parse_code(self._nodes(score for _, score in history)[-1]["guess"])

    def relabelled_guess(self, history: History) -> int | None:
        """After guesses that are its own up to a change of colours and places; None after any others."""
        line = self.line([score for _, score in history])
        if line is None:
            return None
        space = self.space
        *own, following = space.digits(np.array(line)).tolist()
        theirs = space.digits(np.array([guess for guess, _ in history], np.int64)).ravel().tolist()
        for places in itertools.permutations(range(space.pegs)):
            pairs = set(zip((digits[place] for digits in own for place in places), theirs, strict=True))
            colors = dict(pairs)
            if len(pairs) == len(colors) == len(set(colors.values())):
                unused = iter(sorted(set(range(space.colors)) - set(colors.values())))
                colors |= {color: next(unused) for color in range(space.colors) if color not in colors}
                return int(space.number(np.array([colors[following[place]] for place in places])))
        return None


@cache
def shipped_book(space: Space) -> Book:
    path = FOLDER / FILES[space]
    return Book(json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()))
