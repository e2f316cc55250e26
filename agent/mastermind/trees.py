"""Strategies as trees of guesses, and their stored form."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from agent.mastermind.codes import DIGITS, Space

if TYPE_CHECKING:
    from ggp.kernels.arrays import Array

FORMAT, VERSION = "mastermind-strategy", 1


class GuessTree(NamedTuple):
    guess: int
    next: dict[int, GuessTree]  # by score


@dataclass(frozen=True)
class GuessingPlan:
    """A strategy for some codes, with the number of guesses that it takes for all of them and for the hardest."""

    tree: GuessTree
    codes: int
    total: int
    worst: int
    is_proven: bool  # no strategy has a smaller total

    def encoded(self, space: Space, max_guesses: int | None) -> bytes:
        def node(tree: GuessTree) -> dict[str, Any]:
            branches = {str(score): node(branch) for score, branch in tree.next.items()}
            return {"guess": space.text(tree.guess), **({"next": branches} if branches else {})}

        document = {
            "format": FORMAT,
            "version": VERSION,
            "pegs": space.pegs,
            "colors": space.colors,
            "repeats": space.repeats,
            **({} if DIGITS.startswith(space.symbols) else {"symbols": space.symbols}),
            "max_guesses": max_guesses,
            **({} if self.is_proven else {"proven": False}),
            "total": self.total,
            "worst": self.worst,
            "tree": node(self.tree),
        }
        return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def is_plainly_least(codes: int, total: int) -> bool:
    """The first guess wins at most one code, so one less than twice their number is the floor.

    The search always finds a guess that reaches the floor, so one more than that is proven too.
    """
    return total <= 2 * codes


def likely_total(space: Space, codes: Array) -> Array:
    """An estimate of the guesses that good play takes for sets of so many codes."""
    total: Array = codes * (1 + np.log(np.maximum(codes, 1)) / np.log(2 * space.pegs))
    return total
