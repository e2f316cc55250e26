"""What a role can work out about the state. It is given that role's moves and percepts, and nothing else."""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ggp.boards.board import Board
from ggp.game import Game
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Term
from ggp.history import Step
from ggp.reasoner.engine import Facts
from ggp.tracker import Tracker

MAX_LISTED, LISTING_SECONDS = 5_000, 0.6  # past either, only a sample of the states is kept
SAMPLED, SAMPLING_SECONDS, SEARCH_SECONDS = 100, 0.03, 0.7


class Known(NamedTuple):
    facts: Facts
    either: list[list[Term]]  # pairs of facts, of which just one holds
    unsure: list[int]  # cells that may hold something else than is known
    states: int | None  # how many fit; None if too many, and the facts are then only what a sample has in common


class Knowledge:
    def __init__(self, game: Game, role: int) -> None:
        self._role, self._board = role, game.board
        # An interpreter of its own, since this runs on another thread than the match.
        self._tracker = Tracker(Game(game.sheet), role, random.Random(0))
        self._tracker.max_states, self._tracker.patience = MAX_LISTED, LISTING_SECONDS
        self._visited: set[int] = set()  # cells that the role's own moves have named
        self.by_step = [self._known([game.interpreter.initial], is_all=True)]

    def advance(self, step: Step, is_last: bool) -> None:
        states, is_all = self._tracker.advance(step, SEARCH_SECONDS, is_last)
        if not is_all:
            self._tracker.max_states, self._tracker.patience = SAMPLED, SAMPLING_SECONDS
        if self._board and step.move:
            self._visited.update(self._board.path(parse_term(step.move)))
        self.by_step.append(self._known(states, is_all and bool(states)))

    def _known(self, states: list[Facts], is_all: bool) -> Known:
        board = self._board or Board()
        common = frozenset[Term].intersection(*states) if states else frozenset()
        if is_all:
            doubtful = frozenset[Term]().union(*states) - common
            unsure = {mark.cell for mark in map(board.mark, doubtful) if mark}
            return Known(
                common, _pairs([fact for fact in doubtful if not board.mark(fact)], states), sorted(unsure), len(states)
            )
        # What a few states have in common by chance is mostly about the others. The role's own affairs seldom are.
        kept = frozenset(fact for fact in common if self._is_own(board, fact))
        shown = {mark.cell for mark in map(board.mark, kept) if mark}
        return Known(kept, [], [cell for cell in range(len(board.cells)) if cell not in shown], None)

    def _is_own(self, board: Board, fact: Term) -> bool:
        if mark := board.mark(fact):
            was_met = mark.cell in self._visited and mark.owner is not None and not mark.is_note
            return mark.owner == self._role or was_met or mark.side is not None
        return self._tracker.game.sheet.roles[self._role] in fact[1:] and not isinstance(fact, str)


def _pairs(facts: Iterable[Term], states: list[Facts]) -> list[list[Term]]:
    """Such as two cards of one rank, which a player cannot tell apart."""
    groups = defaultdict(set)
    for fact in facts:
        if not isinstance(fact, str):
            groups[fact[:-1]].add(fact)
    pairs = (group for group in groups.values() if len(group) == 2)
    return [sorted(pair, key=str) for pair in pairs if all(len(pair & state) == 1 for state in states)]
