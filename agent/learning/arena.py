"""Compares two players by pairs of quick matches, and a test that may be stopped at any time.

The matches of a pair have the same random opening and the same luck, and the two players swap seats. Many pairs are
played abreast, so that they share each pass of the circuit.
"""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from agent.hidden.sampling import SampledSearch
from agent.search.evaluator import Evaluator
from agent.search.mcts.search import TreeSearch
from agent.search.method import Champion, Decision, Method
from agent.settings import Settings
from agent.worlds.belief import Belief, BeliefTracker, joined
from agent.worlds.position import Information, Position
from agent.worlds.strategy import Episodes, Strategy, stepped
from agent.worlds.survey import are_common, is_team_game, random_goals
from ggp.batch import MAX_ROLLOUT_STEPS, Batch, View
from ggp.budget import UNLIMITED, Budget, OutOfBudgetError
from ggp.kernels.arrays import Array

STAKES = np.array([[0.4], [0.7], [0.98]])  # parts of a bettor's wealth
OPENINGS = 2, 5  # the range of their steps
MEMORY = 32 << 20  # for each side
PARTICLES = 1_000
Side = Callable[[Sequence[Position]], Sequence[Decision]]


@dataclass
class Trial:
    """Each pair is a bet on the challenger (Ramdas and others, "Game-theoretic statistics", 2023).

    Between equals the bets are fair, so the wealth reaches k times its start in at most one trial of k.
    """

    gains: list[float] = field(default_factory=list)  # [pair]: goal points over the champion

    @property
    def gain(self) -> float:
        return float(np.mean(self.gains or [0]))

    @property
    def standard_error(self) -> float:
        """One pair more counts as far off, since a few often agree by luck."""
        return float(np.hypot(30, np.linalg.norm(np.subtract(self.gains, self.gain))) / max(1, len(self.gains)))

    def wealth(self) -> Array:
        """After each number of pairs. Gains count as parts of the largest so far, so no scale is assumed."""
        gains = np.array([0.0, *self.gains])
        wealth: Array = (1 + STAKES * gains / np.maximum.accumulate(np.abs(gains) + 1e-9)).cumprod(axis=1).mean(axis=0)
        return wealth

    def verdict(self, settings: Settings) -> bool | None:
        """Whether the challenger is accepted. None while the question is open."""
        wealth, (low, high) = self.wealth()[: settings.most_pairs + 1], settings.odds
        ends = wealth[(wealth <= low) | (wealth >= high)]
        return bool(ends[0] >= high) if len(ends) else False if len(self.gains) >= settings.most_pairs else None


def line_up(players: list[int], roles: int, pair: int, *, as_team: bool) -> Array:
    """[match, role]: the challenger's seats. It has one and then all the others; or, as a team, all and then none."""
    seats = np.isin(np.arange(roles), players if as_team else players[pair % len(players)])
    return np.array([seats, np.isin(np.arange(roles), players) & ~seats])


def pair_gain(goals: Array, seats: Array) -> float:
    """Both are [match, role]. Each player has had each role once; what one rival gains, the other loses."""
    difference = (goals[seats].sum() - goals[seats[::-1]].sum()) / seats.sum()
    return float(difference / seats.any(axis=1).sum())


def compare(start: Batch, challenger: Strategy, champion: Strategy, pairs: int, budget: Budget) -> Trial:
    """A whole trial of two strategies. They need no search, so all its matches are played at once."""
    players, roles = start.sheet.players, len(start.sheet.roles)
    trial, as_team = Trial(), is_team_game(start)
    for pair in range(len(players)):
        seats, seed = line_up(players, roles, pair, as_team=as_team), start.rng.integers(1 << 62)
        rows, goals = start.rows.repeat(pairs // len(players) + 1, axis=0), []
        for own in seats:
            sides = {role: challenger if own[role] else champion for role in players}
            goals.append(Episodes(start.with_rows(rows, np.random.default_rng(seed)), sides).finish(budget))
        trial.gains += [pair_gain(each, seats) for each in np.stack(goals, axis=1)]
    return trial


class Arena:
    """It can be interrupted at any moment, and taken up again."""

    def __init__(self, start: Batch, settings: Settings, challenger: Evaluator, champion: Evaluator | Strategy) -> None:
        """A network learns with all cards on the table. Against a strategy, it must show that it helps without."""
        self._start, self._strategy = start, champion if isinstance(champion, Strategy) else None
        self._settings = own = replace(settings, threads=1, memory=MEMORY, only_samples=False)
        self._sides: list[Method] = [SampledSearch(start, own, Champion(challenger))]
        if not isinstance(champion, Strategy):
            self._sides = [TreeSearch(start, own, Champion(side)) for side in (challenger, champion)]
        self._wave: Wave | None = None
        self._leaves = float(settings.leaves[1])
        self._goals: list[Array] = []  # of random matches, and of each wave, which may show what those never reach

    def run(self, trial: Trial, budget: Budget) -> None:
        """Adds one wave, if the time suffices. A count is not charged, since a trial has its own limit in pairs."""
        settings = self._settings
        with contextlib.suppress(OutOfBudgetError):
            self._wave = self._wave or self._next_wave(len(trial.gains), budget)
            wanted = max(settings.least_turns, budget.left / settings.turns_in_trial)
            while not self._wave.is_over:
                started = time.monotonic()
                for _ in self._sides:  # they often take turns, and must get the same
                    sides = [partial(side.abreast, leaves=round(self._leaves), budget=budget) for side in self._sides]
                    self._wave.step(sides, budget)
                if not (budget.counted or self._strategy):
                    change = np.clip(wanted / (time.monotonic() - started), 0.25, 1.5)
                    self._leaves = float(np.clip(self._leaves * change, settings.leaves[0], settings.leaves[2]))
            self._goals.append(self._wave.goals()[:, self._start.sheet.players])
            trial.gains, self._wave = trial.gains + self._wave.gains(), None

    def _next_wave(self, first_pair: int, budget: Budget) -> "Wave":
        start, settings, pairs = self._start, self._settings, self._settings.pairs[bool(self._strategy)]
        self._goals = self._goals or [random_goals(start, budget)]
        seats = paired_seats(start, first_pair, pairs, as_team=are_common(np.concatenate(self._goals)))
        openings = start.rng.integers(*OPENINGS, pairs).repeat(2) * (self._strategy is None)
        return Wave(start, settings, seats, openings, self._strategy)


def paired_seats(start: Batch, first_pair: int, pairs: int, *, as_team: bool) -> Array:
    """[pair, match, role]"""
    players, roles = start.sheet.players, len(start.sheet.roles)
    return np.array([line_up(players, roles, first_pair + pair, as_team=as_team) for pair in range(pairs)])


class Wave:
    """Matches that are played abreast. They count only when all have ended, so that no kind of match is favoured.

    `seats[group, match, role]` are the challenger's. A group is a pair or a single match, and has one run of luck.
    """

    is_over = False
    max_steps = MAX_ROLLOUT_STEPS

    def __init__(
        self, start: Batch, settings: Settings, seats: Array, openings: Array | int, strategy: Strategy | None
    ) -> None:
        players, (groups, self._twins, roles) = start.sheet.players, seats.shape
        self._seats = seats.reshape(-1, roles)
        self._others, count = np.isin(np.arange(roles), players) & ~self._seats, len(self._seats)
        self._states, self._steps = start.take(np.zeros(count, np.int64)), np.zeros(count, np.int64)
        self._openings, self._luck = openings, start.rng.random((1, groups, roles))
        self._trackers = {role: BeliefTracker(start, role, settings) for role in players if strategy}
        self._beliefs = [
            {role: Belief(start, np.ones(1)) for role in self._trackers if own[role]} for own in self._seats
        ]
        self._strategies = dict.fromkeys(players, strategy) if strategy else {}
        self._memories = {role: own.blank(role, count) for role, own in self._strategies.items()}

    def step(self, sides: Sequence[Side], budget: Budget) -> None:
        """Seats with no side move at random. If it raises OutOfBudgetError, no move was made."""
        view, rng = self._states.view(Budget(budget.seconds_left)), self._states.rng
        if self._steps.max() == len(self._luck):
            self._luck = np.concatenate([self._luck, rng.random(self._luck.shape)])
        is_live = view.counts().all(axis=1) & (self._steps < self.max_steps)
        chooses = (view.counts() > 1) & (is_live & (self._steps >= self._openings))[:, None]
        # Where the champion must wait for the challenger, that goes first, so that each side has all its turns at once.
        is_behind = is_live & self._others.any(axis=1) & ~(chooses & self._others).any(axis=1)
        matches = np.flatnonzero(is_behind if is_behind.any() else is_live)
        joint = view.moves_at(matches, self._luck[self._steps[matches], matches // self._twins])
        if self._strategies:
            going, drawn = Episodes(self._states, self._strategies, None, self._memories).draw(view)
            joint = np.where(self._others[matches], drawn[going.searchsorted(matches)], joint)
        for side, seats in zip(sides, (self._seats, self._others), strict=False):
            places = np.argwhere((chooses & seats)[matches]).tolist()
            asked = {(at, role): own for at, role in places if (own := self._position(view, matches[at], role, budget))}
            for (place, role), found in zip(asked, side(list(asked.values())) if asked else (), strict=True):
                if (move := found.draw(rng)) in view.legal(matches[place], role):  # else a manager would replace it
                    joint[place, role] = move
        budget.check()
        self._states.rows[matches] = self._follow(view, matches, joint, budget).rows
        self._steps[matches] += 1
        self.is_over = not len(matches)

    def _follow(self, view: View, matches: Array, joint: Array, budget: Budget) -> Batch:
        return self._tell(matches, joint) if self._strategies else self._states.successors(matches, joint)[0]

    def _tell(self, matches: Array, joint: Array) -> Batch:
        """Gives the successors, and each player its news."""
        following, news = stepped(self._states, matches, joint, UNLIMITED)
        for role, strategy in self._strategies.items():
            strategy.remember(role, self._memories[role], matches, news)
        for place, match in enumerate(matches):
            beliefs, truth = self._beliefs[match], Belief(following[place], np.full(1, 1e-9))
            for role, before in beliefs.items():
                own = {role: joint[place, role : role + 1]}
                belief = self._trackers[role].advance(before, own, news.keys[place, role], PARTICLES, ())
                beliefs[role] = joined(belief, truth).merged().scaled()  # so it is never empty
        return following

    def _position(self, view: View, match: int, role: int, budget: Budget) -> Position | None:
        """Beliefs are small samples, and to keep them quick, players are told their legal moves."""
        moves, belief = sorted(view.legal(match, role).tolist()), self._beliefs[match].get(role)
        if belief is None:
            state = Belief(self._states.take(slice(match, match + 1)), np.ones(1))
            return Position(role, state, (), moves, Information.PERFECT)
        fits = belief.states.view().restricted({role: np.array(moves)}).counts()[:, role] == len(moves)
        return Position(role, belief.take(fits).scaled(), (), moves, Information.HIDDEN)

    def goals(self) -> Array:
        return self._states.view().goals

    def gains(self) -> list[float]:
        shape = -1, 2, self._seats.shape[1]
        return list(map(pair_gain, self.goals().reshape(shape), self._seats.reshape(shape)))
