"""What a role can work out about the state. It is given that role's moves and percepts, and nothing else."""

import itertools
import math
import random
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ggp.boards.board import Board
from ggp.errors import RulesError
from ggp.game import Game
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Term, signature
from ggp.history import Step
from ggp.reasoner.clues import Clue, Clues
from ggp.reasoner.engine import Facts
from ggp.reasoner.interpreter.doubt import ANY_MOVE, Doubtful, DoubtfulRules
from ggp.tracker import Tracker

MAX_LISTED, LISTING_SECONDS, SEARCH_SECONDS = 5_000, 0.6, 0.7  # past these, the states are no longer listed
MAX_CASES, MAX_DOUBTFUL, PROBING_SECONDS = 300, 20_000, 0.3


class Known(NamedTuple):
    facts: Facts
    either: list[list[Term]]  # pairs of facts, of which just one holds
    unsure: list[int]  # cells that may hold something else than is known
    states: int | None  # how many fit; None if too many, and the facts are then only those that could be proven


class Knowledge:
    def __init__(self, game: Game, role: int) -> None:
        self._role, self._sheet, self._board = role, game.sheet, game.board or Board()
        # An interpreter of its own, since this runs on another thread than the match.
        self._tracker = Tracker(Game(game.sheet), role, random.Random(0))
        self._tracker.max_states, self._tracker.patience = MAX_LISTED, LISTING_SECONDS
        self._state: Doubtful | None = None  # None once even that is out of reach
        self.by_step = [self._listed([game.interpreter.initial])]

    def advance(self, step: Step, is_last: bool) -> None:
        if self.by_step[-1].states is not None:
            states, is_all = self._tracker.advance(step, SEARCH_SECONDS, is_last)
            if is_all and states:
                self.by_step.append(self._listed(states))
                return
        try:
            self._state = self._state and self._deduced(self._state, step)
        except RulesError:  # the rules passed a limit on so many facts at once
            self._state = None
        self.by_step.append(self._proven(self._state))

    def _listed(self, states: list[Facts]) -> Known:
        self._state = sure, maybe = Doubtful.among(Doubtful(facts, facts) for facts in states)
        unsure = {mark.cell for mark in map(self._board.mark, maybe - sure) if mark}
        either = _pairs([fact for fact in maybe - sure if not self._board.mark(fact)], states)
        return Known(sure, either, sorted(unsure), len(states))

    def _proven(self, state: Doubtful | None) -> Known:
        """A cell is hatched for each kind of fact that may be on it, unless one of that kind is shown there."""
        if state is None:
            return Known(frozenset(), [], list(range(len(self._board.cells))), None)
        shown, possible = (
            {(mark.cell, signature(f)) for f in facts if (mark := self._board.mark(f))} for facts in state
        )
        return Known(state.sure, [], sorted({cell for cell, _ in possible - shown}), None)

    @cached_property
    def _rules(self) -> DoubtfulRules:
        return DoubtfulRules(self._sheet)

    def _deduced(self, state: Doubtful, step: Step) -> Doubtful | None:
        """What is proven after the step. A fact or a move is ruled out if it would have given other percepts."""
        if len(state.maybe) > MAX_DOUBTFUL:
            return None
        rules, known = self._rules, step.known_moves(self._role)
        percepts = None if step.percepts is None else set(map(parse_term, step.percepts))
        told = [known.get(role, ANY_MOVE) for role in range(len(self._sheet.roles))]

        def fits(guess: Doubtful, moves: Sequence[Term]) -> bool:
            sure, maybe = rules.sees(guess, moves, self._role)
            return percepts is None or sure <= percepts <= maybe

        deadline = time.monotonic() + PROBING_SECONDS
        for fact in sorted(state.maybe - state.sure, key=str):
            if time.monotonic() > deadline:
                break
            holds, fails = Doubtful(state.sure | {fact}, state.maybe), Doubtful(state.sure, state.maybe - {fact})
            state = holds if not fits(fails, told) else fails if not fits(holds, told) else state
        clues = Clues(self._sheet, self._role).by_role(percepts or ())
        options = [
            [move] if role in known else list(filter(clues.get(role, Clue()).allows, rules.legal(state, role).maybe))
            for role, move in enumerate(told)
        ]
        while math.prod(map(len, options)) > MAX_CASES:
            max(options, key=len)[:] = [ANY_MOVE]
        cases = [rules.next(state, moves) for moves in itertools.product(*options) if fits(state, moves)]
        return Doubtful.among(cases) if cases else None


def _pairs(facts: Iterable[Term], states: list[Facts]) -> list[list[Term]]:
    """Such as two cards of one rank, which a player cannot tell apart."""
    groups = defaultdict(set)
    for fact in facts:
        if not isinstance(fact, str):
            groups[fact[:-1]].add(fact)
    pairs = (group for group in groups.values() if len(group) == 2)
    return [sorted(pair, key=str) for pair in pairs if all(len(pair & state) == 1 for state in states)]
