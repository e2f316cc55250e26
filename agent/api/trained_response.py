"""Bounds a policy's exploitability from below, where the game's tree is too large for an exact best response.

A policy in Python is too slow to train against. So each player trains on the lanes against a copy of the answers that
the policy has given so far, and then plays fresh matches against the policy itself.
"""

import contextlib
import math
from collections.abc import Callable

import numpy as np

from agent.api.policy_answers import Policy, ask
from agent.hidden.blueprint.mccfr import Schedule, first_roots, sample
from agent.hidden.blueprint.policies import best_moves, copy_answer, listed_keys
from agent.hidden.blueprint.table import new_table, with_room
from agent.hidden.blueprint.training import DOUBT, MAX_BATCH
from agent.worlds.recall import ORDERED, blank_recall, step
from ggp.batch import MAX_ROLLOUT_STEPS, Batch
from ggp.budget import UNLIMITED, Budget, OutOfBudgetError, Stride
from ggp.errors import DeadEndError, TooLargeError
from ggp.game import Game
from ggp.kernels.arrays import Array
from ggp.match.histories import Node, after
from ggp.player import DEFAULT_MEMORY
from ggp.system.text import printable

TRAINING_SHARE, ROUNDS = 0.7, 12
ASKING_SHARE = 0.6  # of a round
CURIOSITY = 0.15  # the share of a response's moves that are random while it looks for what to ask
TEMPERATURE = 0.01  # as a share of the spread of the goals
MIN_MATCHES, BATCH_SECONDS = 32, 0.2
MAX_ANSWERS = 2_000_000


class LowerBound(float):
    """The true figure is at least this, with a confidence of 97.5%. It may be much more."""

    def __repr__(self) -> str:
        return f"LowerBound({float(self)!r})"


class Opponent:
    """The policy, with the answers that it has given."""

    def __init__(self, game: Game, start: Batch, policy: Policy) -> None:
        self._game, self._start, self._policy = game, start, policy
        self._answers: dict[int, Array] = {}

    def odds(self, key: int, role: int, moves: Array, made: Callable[[], list[Array]]) -> Array:
        """`made` gives the joint moves that led here."""
        if key not in self._answers:
            if len(self._answers) >= MAX_ANSWERS:
                self._answers.clear()
            game, text = self._game, self._start.move_text
            node: Node = game.initial_state, {role: ()}
            for joint in made():
                node = after(game, node, tuple(map(text, joint)))
            self._answers[key] = np.array(ask(game, self._policy, game.roles[role], node[1][role], [*map(text, moves)]))
        return self._answers[key]


class Response:
    """One player's strategy against the opponent in all other seats. Without a role, the opponent has every seat."""

    def __init__(self, start: Batch, opponent: Opponent, role: int | None) -> None:
        self._start, self._opponent, self._role = start, opponent, role
        self._table, self._trained = new_table(), 0
        self._sets: dict[int, int] = {}  # by a history of its own: the key that also covers the legal moves

    def train(self, budget: Budget) -> None:
        start, no_prior = self._start, new_table(1)
        spread = max(float(self.matches(budget.share(ASKING_SHARE), CURIOSITY).std(axis=0).max()), 1.0)
        schedule = Schedule(0.0, TEMPERATURE * spread, DOUBT * spread)
        with contextlib.suppress(OutOfBudgetError):
            while not budget.is_spent:
                size = min(MAX_BATCH, 64 + self._trained // 32)
                sample(self._table, no_prior, first_roots(start, np.full(size, self._role)), schedule, budget)
                self._trained += size
                budget.charge(size)
                self._grow()

    def _grow(self) -> None:
        self._table = with_room(self._table, DEFAULT_MEMORY // 2 // len(self._start.sheet.players), UNLIMITED)

    def matches(self, budget: Budget, curiosity: float = 0.0) -> Array:
        """[match, role]: the goals. A batch that has begun is finished, so that no kind of match is favoured."""
        goals, stride = list[Array](), Stride(8, BATCH_SECONDS)
        for size in stride.sizes(UNLIMITED, lambda: 8 if budget.counted else MAX_BATCH):
            if budget.is_spent and sum(map(len, goals)) >= (1 if curiosity else MIN_MATCHES):
                break
            goals.append(self._play(size, curiosity))
            budget.charge(size)
        return np.concatenate(goals)

    def _play(self, size: int, curiosity: float) -> Array:
        states, roles = self._start.take(np.zeros(size, np.int64)), len(self._start.sheet.roles)
        goals, recall, worlds = np.zeros((size, roles)), blank_recall(size, roles), np.arange(size)
        trail: list[Array] = []  # [step][match, role]
        for _ in range(MAX_ROLLOUT_STEPS):
            view = states.view()
            goals[worlds] = view.goals
            if not len(worlds := worlds[~view.ended]):
                return goals
            states = states.take(~view.ended)
            joint = self._choose(states, worlds, recall[worlds], trail, curiosity)
            trail.append(np.zeros((size, roles), np.int32))
            trail[-1][worlds] = joint
            states = step(states, np.arange(len(worlds)), joint, recall, worlds, UNLIMITED)
        raise TooLargeError(f"a match can last more than {MAX_ROLLOUT_STEPS:,} steps")

    def _choose(self, states: Batch, worlds: Array, recall: Array, trail: list[Array], curiosity: float) -> Array:
        view, sheet, rng = states.view(), states.sheet, states.rng
        if not (counts := view.counts()).all():
            name = sheet.role_name(int(counts.min(axis=0).argmin()))
            raise DeadEndError(printable(f"{name} can be left with no legal move; see `ggp check`"))
        joint, keys = view.random_moves(np.arange(len(worlds)), rng), listed_keys(recall, view, states.move_keys())
        for role in sheet.players:
            if role == self._role:
                self._check_legal_moves(recall[:, role, ORDERED], keys[:, role, 0])
                best = best_moves(self._table, keys[:, role])
                joint[:, role] = np.where((best >= 0) & (rng.random(len(best)) >= curiosity), best, joint[:, role])
                continue
            for place in np.flatnonzero(counts[:, role] > 1).tolist():
                moves, (exact, merged) = view.legal(place, role), keys[place, role].tolist()
                odds = self._opponent.odds(exact, role, moves, lambda: [made[worlds[place]] for made in trail])  # noqa: B023
                joint[place, role] = moves[odds.cumsum()[:-1].searchsorted(rng.random(), "right")]
                if curiosity:
                    copy_answer(self._table, exact, merged, moves, odds)
        self._grow()
        return joint

    def _check_legal_moves(self, histories: Array, keys: Array) -> None:
        """A response that could learn something from its legal moves would gain more than a real player can."""
        if len(self._sets) >= MAX_ANSWERS:
            self._sets.clear()
        pairs = zip(histories.tolist(), keys.tolist(), strict=True)
        if any(self._sets.setdefault(history, key) != key for history, key in pairs):
            name = self._start.sheet.role_name(self._role or 0)
            raise TooLargeError(printable(f"{name} cannot always tell its legal moves from its percepts"))


def rehearse(game: Game, policy: Policy) -> None:
    """Compiles or loads the kernels, which could else take all the time that training has."""
    start = game.start(0)
    for role in game.sheet.players[:1]:
        Response(start, Opponent(game, start, policy), role).train(Budget.of(work=16))


def lower_bound(game: Game, policy: Policy, budget: Budget) -> LowerBound:
    """The game needs a circuit. A unit of work is a match."""
    start, players = game.start(0), game.sheet.players
    opponent = Opponent(game, start, policy)
    responses = [Response(start, opponent, role) for role in players]
    training, turns = budget.share(TRAINING_SHARE), ROUNDS * len(players)
    for turn in range(turns):
        if not training.is_spent:
            responses[turn % len(players)].train(training.share(1 / (turns - turn)))
    results = [each.matches(budget.share(1 / (len(players) - n + 0.5))) for n, each in enumerate(responses)]
    gains = [goals[:, role] for goals, role in zip(results, players, strict=True)]
    gains.append(-Response(start, opponent, None).matches(budget)[:, players].sum(axis=1))
    error = math.sqrt(sum(gain.var(ddof=1) / len(gain) for gain in gains))
    return LowerBound(max(0.0, (sum(gain.mean() for gain in gains) - 2 * error) / len(players)))
