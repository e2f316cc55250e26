"""Follows a match on the interpreter, with a few states that fit what one role was told.

It is light and always ready, so it supplies the move that goes out when nothing better comes in time.
"""

import functools
import itertools
import math
import random
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from ggp.game import Game
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Term
from ggp.history import Step
from ggp.reasoner.clues import Clue, Clues
from ggp.reasoner.engine import Facts
from ggp.system.text import excerpt

MAX_STATES = 24
PATIENCE_SECONDS = 0.02  # spent on further states once one is found
MAX_SHUFFLED = 4_096
TRIES_PER_STEP = 400  # of a search that goes back, before it goes back twice as far


class _Evidence(NamedTuple):
    """What a step says, in the form that is tested against each state."""

    percepts: set[Term] | None
    known: dict[int, list[Term]]  # by role, the only moves that it can have made
    clues: dict[int, Clue]  # for the other roles


class Tracker:
    def __init__(self, game: Game, role: int, rng: random.Random) -> None:
        self.max_states, self.patience = MAX_STATES, PATIENCE_SECONDS
        self._sheet, self._engine, self._role, self._rng = game.sheet, game.interpreter, role, rng
        self.game, self._clues = game, Clues(game.sheet, role)
        self._layers: list[list[Facts]] = [[game.interpreter.initial]]
        self._readings: list[Step] = []
        self.doubts: list[str] = []  # what was wrong with steps that were followed all the same
        self._last_step: int | None = None  # the match goes on after every other step
        self._complete = True  # the last layer holds every state that fits
        self._has_sampled = False  # some state had too many joint moves to try them all

    def follow(self, history: Sequence[Step], seconds_left: Callable[[], float]) -> list[Facts]:
        """Never empty: if nothing fits a step, less and less of it is believed."""
        for step in history[len(self._readings) :]:
            illegal = self._illegal_moves(step)
            if illegal and self._readings and step.moves == self._readings[-1].moves:
                self.doubts.append(f"step {len(self._layers)} repeats the one before it, and is passed over")
                self._readings.append(step)
                self._layers.append(self._layers[-1])
                continue
            for reading in step.loosened():
                states = self._extend(reading, time.monotonic() + min(max(seconds_left() / 4, 0.01), 2.0))
                if states:
                    break
            if illegal:
                self.doubts.append(f"in step {len(self._layers)}, {' and '.join(illegal)}; playing on all the same")
            self._readings.append(reading)
            self._layers.append(states or self._layers[-1])
        return self._layers[len(history)]

    def advance(self, step: Step, seconds: float, is_last: bool) -> tuple[list[Facts], bool]:
        """States that fit all steps so far, and whether they are all that do. Once none is found, none ever is."""
        self._last_step = len(self._layers) if is_last else None
        states = self._extend(step, time.monotonic() + seconds) if self._layers[-1] else []
        self._readings.append(step)
        self._layers.append(states)
        return states, self._complete and not self._has_sampled

    def _illegal_moves(self, step: Step) -> list[str]:
        facts = self._layers[-1][0]
        return [
            f"{excerpt(move)} is not legal for {self._sheet.role_name(role)}"
            for role, move in enumerate(step.moves or ())
            if parse_term(move) not in self._engine.legal(facts, role)
        ]

    def fits(self, history: Sequence[Step], seconds: float, is_finished: bool) -> tuple[int, bool]:
        """How many steps from the first some match was found to agree with, and whether no match agrees further."""
        self._last_step = len(history) if is_finished else None
        for fitting, step in enumerate(history):
            deadline = time.monotonic() + seconds
            if not (states := self._extend(step, deadline)):
                tried_all = not self._has_sampled and (self._complete or step.percepts is not None)
                return fitting, tried_all and time.monotonic() < deadline
            self._readings.append(step)
            self._layers.append(states)
        return len(history), True

    def likely_moves(self, history: Sequence[Step], seconds_left: Callable[[], float]) -> tuple[str, ...]:
        states = self.follow(history, seconds_left)
        counts = Counter(move for facts in states for move in self._engine.legal(facts, self._role))
        most = max(counts.values(), default=0)
        return self._sheet.texts(move for move, count in counts.items() if count == most)

    def _goes_as_told(self, facts: Facts, steps: int) -> bool:
        return self._engine.is_terminal(facts) == (steps == self._last_step)

    def _extend(self, step: Step, deadline: float) -> list[Facts]:
        found: dict[Facts, None] = {}
        patience = time.monotonic() + self.patience
        evidence = self._evidence(step)
        searches = [self._successors(facts, evidence) for facts in self._layers[-1]]
        for successor in itertools.chain.from_iterable(itertools.zip_longest(*searches)):
            if successor is not None and self._goes_as_told(successor, len(self._layers)):
                found[successor] = None
            if len(found) >= self.max_states or time.monotonic() > (patience if found else deadline):
                self._complete = False
                break
        if found or self._complete or step.percepts is None:
            return list(found)
        return self._replay([*self._readings, step], deadline)

    def _replay(self, readings: list[Step], deadline: float) -> list[Facts]:
        """A depth-first search for a whole history that fits, restarting ever further back."""
        evidence = functools.cache(lambda place: self._evidence(readings[place]))
        back = 1
        while time.monotonic() < deadline:
            start = max(0, len(self._layers) - 1 - back)
            path = [self._successors(self._rng.choice(self._layers[start]), evidence(start))]
            seen: set[tuple[int, Facts]] = set()
            for _ in range(TRIES_PER_STEP * back):
                if not path or time.monotonic() > deadline:
                    break
                facts = next(path[-1], False)
                if facts is False:
                    path.pop()
                elif isinstance(facts, frozenset) and (len(path), facts) not in seen:
                    seen.add((len(path), facts))
                    if not self._goes_as_told(facts, start + len(path)):
                        continue
                    if start + len(path) == len(readings):
                        return [facts]
                    path.append(self._successors(facts, evidence(start + len(path))))
            if start == 0 and not path:
                break
            back *= 2
        return []

    def _evidence(self, step: Step) -> _Evidence:
        percepts = None if step.percepts is None else set(map(parse_term, step.percepts))
        clues = self._clues.by_role(percepts or ())
        known = {role: spelt for role, clue in clues.items() if (spelt := clue.spelt_out()) is not None}
        known |= {role: [move] for role, move in step.known_moves(self._role).items()}
        return _Evidence(percepts, known, {role: clue for role, clue in clues.items() if role not in known})

    def _successors(self, facts: Facts, evidence: _Evidence) -> Iterator[Facts | None]:
        """Yields for every joint move it tries, None for one that does not fit, so callers can watch the clock."""
        percepts, known, clues = evidence
        legal = functools.cache(functools.partial(self._engine.legal, facts))
        options = [known[role] if role in known else legal(role) for role in range(len(self._sheet.roles))]
        for role, clue in clues.items():
            options[role] = list(filter(clue.allows, options[role]))
        for moves in self._joint_moves(options):
            fits = percepts is None or set(self._engine.sees(facts, moves, self._role)) == percepts
            # Checked last, since listing a role's moves can cost far more than trying one.
            fits = fits and all(moves[role] in legal(role) for role in known)
            yield self._engine.next(facts, moves) if fits else None

    def _joint_moves(self, options: list[Collection[Term]]) -> Iterator[Sequence[Term]]:
        if math.prod(map(len, options)) <= MAX_SHUFFLED:
            joint = list(itertools.product(*options))
            self._rng.shuffle(joint)
            yield from joint
        else:
            self._has_sampled = True
            listed = [list(moves) for moves in options]
            for _ in range(8 * MAX_SHUFFLED):
                yield [self._rng.choice(moves) for moves in listed]
