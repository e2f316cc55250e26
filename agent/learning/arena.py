"""Compares two players by pairs of quick matches, and a test that may be stopped at any time.

The matches of a pair have the same random opening and the same luck, and the two players swap seats. Many pairs are
played abreast, so that they share each pass of the circuit.
"""

import contextlib
import time
from dataclasses import dataclass, field, replace

import numpy as np

from agent.hidden.sampling import SampledSearch
from agent.search.evaluator import Evaluator
from agent.search.mcts.search import TreeSearch
from agent.search.method import Champion, Method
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
        self._wave: _Wave | None = None
        self._leaves = float(settings.leaves[1])
        self._goals: list[Array] = []  # of random matches, and of each wave, which may show what those never reach

    def run(self, trial: Trial, budget: Budget) -> None:
        """Adds one wave, if the time suffices. A count is not charged, since a trial has its own limit in pairs."""
        settings = self._settings
        with contextlib.suppress(OutOfBudgetError):
            self._wave = self._wave or _Wave(
                self._start, settings, len(trial.gains), self._strategy, as_team=self._is_team(budget)
            )
            wanted = max(settings.least_turns, budget.left / settings.turns_in_trial)
            while not self._wave.is_over:
                started = time.monotonic()
                for _ in self._sides:  # they often take turns, and must get the same
                    self._wave.step(self._sides, round(self._leaves), budget)
                if not (budget.counted or self._strategy):
                    change = np.clip(wanted / (time.monotonic() - started), 0.25, 1.5)
                    self._leaves = float(np.clip(self._leaves * change, settings.leaves[0], settings.leaves[2]))
            self._goals.append(self._wave.goals()[:, self._start.sheet.players])
            trial.gains, self._wave = trial.gains + self._wave.gains(), None

    def _is_team(self, budget: Budget) -> bool:
        self._goals = self._goals or [random_goals(self._start, budget)]
        return are_common(np.concatenate(self._goals))


class _Wave:
    """Pairs that are played abreast. They count only when all have ended, so that no kind of match is favoured."""

    is_over = False

    def __init__(
        self, start: Batch, settings: Settings, first_pair: int, strategy: Strategy | None, *, as_team: bool
    ) -> None:
        players, roles, pairs = start.sheet.players, len(start.sheet.roles), settings.pairs[bool(strategy)]
        self._seats = np.concatenate([line_up(players, roles, first_pair + n, as_team=as_team) for n in range(pairs)])
        self._others = self._seats.reshape(pairs, 2, roles)[:, ::-1].reshape(-1, roles)
        self._states, self._steps = start.take(np.zeros(2 * pairs, np.int64)), np.zeros(2 * pairs, np.int64)
        self._openings = start.rng.integers(*OPENINGS, pairs).repeat(2) * (strategy is None)
        self._luck = start.rng.random((MAX_ROLLOUT_STEPS, pairs, roles))
        self._trackers = {role: BeliefTracker(start, role, settings) for role in players if strategy}
        self._beliefs = [
            {role: Belief(start, np.ones(1)) for role in self._trackers if seats[role]} for seats in self._seats
        ]
        self._strategies = dict.fromkeys(players, strategy) if strategy else {}
        self._memories = {role: own.blank(role, 2 * pairs) for role, own in self._strategies.items()}

    def step(self, sides: list[Method], leaves: int, budget: Budget) -> None:
        """If it raises OutOfBudgetError, no move was made."""
        view = self._states.view()
        is_live = view.counts().all(axis=1) & (self._steps < MAX_ROLLOUT_STEPS)
        chooses = (view.counts() > 1) & (is_live & (self._steps >= self._openings))[:, None]
        # Where the champion must wait for the challenger, that goes first, so that each side has all its turns at once.
        is_behind = is_live & self._others.any(axis=1) & ~(chooses & self._others).any(axis=1)
        matches = np.flatnonzero(is_behind if is_behind.any() else is_live)
        joint = view.moves_at(matches, self._luck[self._steps[matches], matches // 2])
        if self._strategies:
            going, drawn = Episodes(self._states, self._strategies, None, self._memories).draw(view)
            joint = np.where(self._others[matches], drawn[going.searchsorted(matches)], joint)
        for method, seats in zip(sides, (self._seats, self._others), strict=False):
            if asked := np.argwhere((chooses & seats)[matches]).tolist():
                positions = [self._position(view, matches[place], role) for place, role in asked]
                for (place, role), found in zip(asked, method.abreast(positions, leaves, budget), strict=True):
                    joint[place, role] = found.draw(self._states.rng)
        budget.check()
        following = self._tell(matches, joint) if self._strategies else self._states.successors(matches, joint)[0]
        self._states.rows[matches] = following.rows
        self._steps[matches] += 1
        self.is_over = not len(matches)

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

    def _position(self, view: View, match: int, role: int) -> Position:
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
