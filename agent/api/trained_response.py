"""Bounds a policy's exploitability from below, where the game's tree is too large for an exact best response.

A policy in Python is too slow to train against. So a network learns to imitate the answers that it has given so far.
Each player's response is trained against that on the lanes, and then plays fresh matches against the policy itself.
Both begin as a network of self-play, since a few answers would teach neither the game.
"""

import contextlib
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from agent.api.policy_answers import Policy, ask
from agent.learning.hidden.actor import Actor, lexicon
from agent.learning.hidden.gradients import Trajectories
from agent.learning.hidden.practice import Practice, Pupil, new_pupil, recorded
from agent.settings import Settings
from agent.worlds.strategy import Episodes, News, Strategy
from ggp.batch import Batch, View
from ggp.budget import UNLIMITED, Budget, OutOfBudgetError, Stride
from ggp.errors import DeadEndError, TooLargeError
from ggp.game import Game
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.match.histories import History
from ggp.system.text import printable

SELF_PLAY_SHARE, TRAINING_SHARE, ROUNDS = 0.12, 0.65, 8
ASKING_SHARE, IMITATING_SHARE = 0.65, 0.1  # of what is left of a round
CURIOSITY = 0.1  # the share of a response's moves that are random while it looks for what to ask
TEMPERATURE = 0.04  # a response has no need to be hard to foresee
RESOLVE = 3.0  # when it is tested, its odds are raised to this power
MIN_MATCHES, MAX_MATCHES, BATCH_SECONDS = 32, 512, 0.2
WORK_PER_MATCH = 100  # by count, one against the policy stands for so many choices
MAX_HISTORIES, MAX_RECORDS = 500_000, 256


class LowerBound(float):
    """The true figure is at least this, with a confidence of 97.5%. It may be much more."""

    def __repr__(self) -> str:
        return f"LowerBound({float(self)!r})"


class Opponent(Strategy):
    """The policy, with the answers that it has given. Its memory is the number of a history."""

    def __init__(self, game: Game, start: Batch, policy: Policy) -> None:
        self._game, self._start, self._policy = game, start, policy
        self.forget()

    def forget(self) -> None:
        """Only between batches of matches."""
        self.histories: list[History] = [()] * len(self._game.roles)
        self._following: dict[tuple[int, ...], int] = {}
        self._answers: dict[int, dict[int, float]] = {}

    def blank(self, role: int, worlds: int) -> Array:
        return np.full(worlds, role)

    def remember(self, role: int, memory: Array, worlds: Array, news: News) -> None:
        heard = news.joint[:, [role]] if self._game.sheet.is_gdl2 else news.joint
        for place, key in enumerate(map(tuple, np.column_stack([memory[worlds], news.keys[:, role], heard]).tolist())):
            if key not in self._following:
                self._following[key] = len(self.histories)
                self.histories.append((*self.histories[key[0]], self._told(role, news.joint[place], news.seen[place])))
            memory[worlds[place]] = self._following[key]

    def _told(self, role: int, joint: Array, seen: Array) -> Step:
        start, own = self._start, self._start.move_text(joint[role])
        if not start.sheet.is_gdl2:
            return Step(own, tuple(map(start.move_text, joint)))
        bits = np.unpackbits((seen & lexicon(start).heard[role]).astype("<i8").view(np.uint8), bitorder="little")
        return Step(own, None, start.sheet.texts(start.percepts[bit][1] for bit in np.flatnonzero(bits)))

    def weigh(self, role: int, memory: Array, worlds: Array, view: View, odds: Array) -> None:
        for state in np.flatnonzero(view.counts()[:, role] > 1).tolist():
            legal, first = view.legal(state, role).tolist(), view.starts[state * view.goals.shape[1] + role]
            answer = self.answer(role, int(memory[worlds[state]]), legal)
            odds[first : first + len(legal)] = [answer.get(move, 0.0) for move in legal]

    def answer(self, role: int, history: int, legal: list[int]) -> dict[int, float]:
        """A role that is not told its legal moves may try any."""
        if history not in self._answers:
            words, game = lexicon(self._start), self._game
            moves = legal if words.knows_legal else range(*words.first_moves[role : role + 2])
            texts = list(map(self._start.move_text, moves))
            odds = ask(game, self._policy, game.roles[role], self.histories[history], texts)
            self._answers[history] = {move: share for move, share in zip(moves, odds, strict=True) if share}
        return self._answers[history]


class _CheckedEpisodes(Episodes):
    """Their goals are those of the rules' own ends, since a bound rests on them."""

    def odds(self, view: View) -> Array:
        if len(stuck := np.flatnonzero(view.dead_ends())):
            name = self.states.sheet.role_name(int(view.counts()[stuck[0]].argmin()))
            raise DeadEndError(printable(f"{name} can be left with no legal move; see `ggp check`"))
        return super().odds(view)

    def cut_short(self, budget: Budget) -> None:
        raise TooLargeError(f"a match can last more than {self.max_steps:,} steps")


def _sizes(budget: Budget, least: int) -> Iterator[int]:
    """Of batches of matches. One that has begun is finished, so that no kind of match is favoured."""
    for size in Stride(8, BATCH_SECONDS).sizes(UNLIMITED, lambda: 64 if budget.counted else MAX_MATCHES):
        if budget.is_spent and least <= 0:
            return
        yield size
        budget.charge(size * WORK_PER_MATCH)
        least -= size


def _matches(start: Batch, opponent: Opponent, own: dict[int, Strategy], size: int, straying: float = 0.0) -> Episodes:
    if len(opponent.histories) > MAX_HISTORIES:
        opponent.forget()
    seats = dict.fromkeys(start.sheet.players, opponent) | own
    return _CheckedEpisodes(start.take(np.zeros(size, np.int64)), seats, dict.fromkeys(own, straying))


def goals_against(
    start: Batch, opponent: Opponent, own: dict[int, Strategy], budget: Budget, least: int = MIN_MATCHES
) -> Array:
    """[match, role]. The opponent has all seats but those."""
    return np.concatenate([_matches(start, opponent, own, size).finish(UNLIMITED) for size in _sizes(budget, least)])


def self_taught(start: Batch, budget: Budget) -> Pupil:
    Practice(start, pupil := new_pupil(start, Settings(), UNLIMITED), Settings()).run(budget)
    return pupil


def _copied(pupil: Pupil) -> Pupil:
    networks = (own.copy() for own in (pupil.average, pupil.critic, pupil.average))
    actor, critic, average = networks
    return Pupil(actor, critic, average, choices=pupil.choices // 4)


class Response:
    """One player's strategy against the opponent in all other seats."""

    def __init__(self, start: Batch, opponent: Opponent, role: int, first: Pupil) -> None:
        self._start, self._opponent, self._role, settings = start, opponent, role, Settings()
        self._pupil, copy = _copied(first), _copied(first)
        others = {other: Actor(start, copy.actor) for other in start.sheet.players if other != role}
        eager = replace(settings, actor=settings.actor._replace(temperature=TEMPERATURE))
        self._practice = Practice(start, self._pupil, eager, others)
        self._imitation = Practice(start, copy, settings, {role: Strategy()}) if others else None
        self._records = deque[Trajectories](maxlen=MAX_RECORDS)

    def train(self, budget: Budget) -> None:
        start, own = self._start, Actor(self._start, self._pupil.average)
        if self._imitation is not None:
            for size in _sizes(budget.share(ASKING_SHARE), 1):
                matches = _matches(start, self._opponent, {self._role: own}, size, CURIOSITY)
                self._records.append(recorded(matches, UNLIMITED))
            part = budget.share(IMITATING_SHARE)
            with contextlib.suppress(OutOfBudgetError):
                while not part.is_spent:
                    self._imitation.learn(self._records[start.rng.integers(len(self._records))], part, imitates=True)
        self._practice.run(budget)

    def seat(self) -> dict[int, Strategy]:
        network = self._pupil.average
        return {self._role: Actor(self._start, network.with_weights(network.inputs, RESOLVE * network.outputs))}


def lower_bound(game: Game, policy: Policy, budget: Budget) -> LowerBound:
    """The game needs a circuit. A unit of work is a choice."""
    start, players = game.start(0), game.sheet.players
    opponent = Opponent(game, start, policy)
    first = self_taught(start, budget.share(SELF_PLAY_SHARE))
    responses = [Response(start, opponent, role, first) for role in players]
    training, turns = budget.share(TRAINING_SHARE), ROUNDS * len(players)
    for turn in range(turns):
        if not training.is_spent:
            responses[turn % len(players)].train(training.share(1 / (turns - turn)))
    gains = [
        goals_against(start, opponent, each.seat(), budget.share(1 / (len(players) - n + 0.5)))[:, players[n]]
        for n, each in enumerate(responses)
    ]
    gains.append(-goals_against(start, opponent, {}, budget)[:, players].sum(axis=1))
    error = math.sqrt(sum(gain.var(ddof=1) / len(gain) for gain in gains))
    return LowerBound(max(0.0, (sum(gain.mean() for gain in gains) - 2 * error) / len(players)))
