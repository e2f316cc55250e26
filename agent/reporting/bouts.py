"""Plays the matches of one line-up in the arena's waves, and keeps what happened in them."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from agent.learning.arena import Wave, paired_seats
from agent.planner import Planner
from agent.search.method import Decision
from agent.settings import Settings
from agent.worlds.position import Observer, Position
from ggp.batch import Batch, View
from ggp.budget import Budget, OutOfBudgetError
from ggp.checker.trials import MAX_STEPS, dead_end_error
from ggp.game import Game
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.match.histories import told

Contestant = Callable[[Budget, Sequence[Position]], Sequence[Decision]]
MAX_WAVE, MAX_HIDDEN_WAVE = 2_048, 16  # matches; each of the latter has beliefs
WAVE_BYTES = 30 << 20  # of the record of one wave, and of all that a bout keeps
MAX_KEPT = 2_000
GLIMPSE = 0.1  # after this part of its time, a wave that cannot end in it is dropped


@dataclass
class Venue:
    """What all bouts of a report share."""

    game: Game
    start: Batch
    settings: Settings
    is_hidden: bool
    solver: Planner | None  # it has solved the whole game
    is_team: bool = False
    usual_length: float = 0.0  # of a random match, once that is known


class Course(NamedTuple):
    """Of one match."""

    rows: Array  # [step, word], with the last state too
    joint: Array  # [step, role]
    counts: Array  # [step, role]: of legal moves
    goals: Array
    is_cut: bool


class _RecordedWave(Wave):
    max_steps = MAX_STEPS

    def __init__(self, venue: Venue, start: Batch, seats: Array, *, has_thinkers: bool) -> None:
        super().__init__(start, venue.settings, seats, 0, None)
        self._venue, self._start = venue, start
        self._trail: list[tuple[Array, ...]] = []
        self.offered: set[int] = set()  # the moves that a player could choose
        watchers = np.ndindex(self._seats.shape if venue.is_hidden and has_thinkers else (0,))
        self._watchers = {
            (match, role): (Observer(start, role, venue.settings, is_trusting=True), list[Step]())
            for match, role in watchers
            if role != start.sheet.chance
        }

    @property
    def steps(self) -> Array:
        return self._steps

    def _position(self, view: View, match: int, role: int, budget: Budget) -> Position | None:
        """In a hidden game a player has only what it was told, as under a manager."""
        self.offered.update(view.legal(match, role).tolist())
        if self._watchers:
            observer, history = self._watchers[match, role]
            found = observer.position(history, Budget(budget.seconds_left, 0))
            return found if found and found.moves else None
        found = super()._position(view, match, role, budget)
        return found and replace(found, history=(Step(),) * self._steps[match])

    def _follow(self, view: View, matches: Array, joint: Array, budget: Budget) -> Batch:
        self._trail.append((matches, self._states.rows[matches], joint, view.counts()[matches].astype(np.int32)))
        for match, moves in zip(matches, joint, strict=True) if self._watchers else ():
            budget.check()
            state, texts = self._states.state(match), tuple(map(self._start.move_text, moves))
            for role in self._start.sheet.players:
                self._watchers[match, role][1].append(told(self._venue.game, state, texts, role))
        if len(stuck := np.flatnonzero(view.dead_ends())):
            match, start = stuck[0], self._start
            made = (moves for some, _, all_moves, _ in self._trail for moves in all_moves[some == match])
            line = [tuple(map(start.move, moves)) for moves in made]
            raise dead_end_error(start.sheet, line, int(view.counts()[match].argmin()))
        return self._states.successors(matches, joint, budget)[0]

    def ends(self) -> tuple[Array, Array]:
        """The goals, and which matches were cut off."""
        view = self._states.view(moves=False, all_goals=True)
        return view.goals, ~view.ended

    def courses(self, most: int, goals: Array, is_cut: Array) -> list[Course]:
        """Of the first matches."""
        matches, *parts = map(np.concatenate, zip(*self._trail, strict=True))
        order = np.argsort(matches, kind="stable")[: self._steps[:most].sum()]
        rows, joint, counts = (np.split(part[order], self._steps[:most].cumsum()[:-1]) for part in parts)
        return [
            Course(np.vstack([rows[n], self._states.rows[n]]), joint[n], counts[n], goals[n], bool(is_cut[n]))
            for n in range(len(rows))
        ]


@dataclass
class Bout:
    """With no contestant all play at random, with one it has every seat, and two play pairs."""

    venue: Venue
    contestants: Sequence[Contestant]
    most: int  # matches
    seconds_each: float = 0.0  # of the last wave, or a guess
    goals: Array = field(init=False)  # [match, role]
    lengths: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    is_cut: Array = field(default_factory=lambda: np.zeros(0, np.bool_))
    courses: list[Course] = field(default_factory=list)  # of the first matches
    offered: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        start = self.venue.start
        self._start = start.with_rows(start.rows, start.rng.spawn(1)[0])
        self.goals = np.zeros((0, len(start.sheet.roles)))

    def __len__(self) -> int:
        return len(self.goals)

    def seats(self, first: int, matches: int) -> Array:
        sheet = self._start.sheet
        if len(self.contestants) == 2:
            return paired_seats(self._start, first // 2, matches // 2, as_team=self.venue.is_team)
        return np.tile(np.isin(np.arange(len(sheet.roles)), sheet.players), (matches, 1, 1))

    def begin(self, budget: Budget) -> None:
        """One wave, which may take all the time."""
        with contextlib.suppress(OutOfBudgetError):
            self._play_wave(self._wave_size(budget, self.most), budget.share(1.0))

    def play(self, budget: Budget, enough: float = np.inf) -> None:
        """Wave after wave, while one is likely to end in time."""
        with contextlib.suppress(OutOfBudgetError):
            while (size := self._wave_size(budget, min(self.most, enough))) > 0:
                self._play_wave(size, budget.share(1.0))

    def _wave_size(self, budget: Budget, most: float) -> int:
        """Waves grow by rule, so that a seed repeats its matches as far as the time goes."""
        venue, twins = self.venue, max(1, len(self.contestants))
        is_one_by_one = not venue.start.has_circuit or (venue.is_hidden and self.contestants)
        size: float = max(twins, len(self)) if is_one_by_one else max(32, 3 * len(self))
        size = min(size, MAX_HIDDEN_WAVE if venue.is_hidden and self.contestants else MAX_WAVE)
        size = min(size, max(twins, WAVE_BYTES // self._bytes_each()), most - len(self))
        affordable = 0.8 * budget.left / self.seconds_each if self.seconds_each else np.inf
        return int(min(size, affordable if len(self) else max(affordable / 2, twins))) // twins * twins

    def _bytes_each(self) -> int:
        length = self.lengths.mean() if len(self) else self.venue.usual_length
        return int((length + 1) * 8 * (self._start.words + 2 * self.goals.shape[1] + 1))

    def _play_wave(self, size: int, budget: Budget) -> None:
        wave = _RecordedWave(self.venue, self._start, self.seats(len(self), size), has_thinkers=bool(self.contestants))
        sides, whole = [partial(each, budget) for each in self.contestants], budget.left
        while not wave.is_over:
            wave.step(sides, budget)
            progress = (wave.steps.mean() + 1) / (self.venue.usual_length / 3 + 1)  # thinkers often end sooner
            if not len(self) and sides and budget.spent > whole * max(GLIMPSE, progress) and not wave.is_over:
                raise OutOfBudgetError
        goals, is_cut = wave.ends()
        self.goals, self.is_cut = np.concatenate([self.goals, goals]), np.append(self.is_cut, is_cut)
        self.lengths, self.seconds_each = np.append(self.lengths, wave.steps), budget.spent / size
        self.offered |= wave.offered
        room = min(MAX_KEPT, max(2, WAVE_BYTES // self._bytes_each())) - len(self.courses)
        if len(sides) < 2 and room > 0:
            self.courses += wave.courses(room, goals, is_cut)
