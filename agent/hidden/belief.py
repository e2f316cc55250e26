"""The states that fit what one role was told, each with its probability.

Every other role is taken to pick uniformly among its legal moves, which is exact for chance.
"""

import contextlib
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.batches import distinct, hashes, joint_counts, joint_moves, owners, random_joint_moves, restricted
from agent.guesser import Guesser
from ggp.arrays import Array
from ggp.budget import Budget, OutOfBudgetError
from ggp.gdl.syntax.kif import parse_term
from ggp.history import Step
from ggp.reasoner.clues import Clue, Clues
from ggp.reasoner.engine import percept_key
from ggp.reasoner.model import Model, View

log = logging.getLogger("ggp")
MAX_STATES = 1_200_000
ENOUGH_STATES = {True: 300, False: 8}  # on the lanes and off them; a smaller sample is refilled
MOVES_AT_ONCE = {True: 400_000, False: 200}
ODDS_OF_LATE_MOVE = 0.02
FIRST_PACE = {True: 3e6, False: 3e3}  # steps a second, until it is measured


@dataclass(frozen=True)
class Belief:
    states: Array  # distinct; they hold only the facts that can affect play
    weights: Array  # they sum to one
    is_exact: bool = True

    def __len__(self) -> int:
        return len(self.states)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Places of states, evenly spread over the distribution, in rising order."""
        points = (np.arange(count) + rng.random()) / count
        places: Array = np.minimum(np.searchsorted(self.weights.cumsum(), points), len(self) - 1)
        return places

    def thinned(self, count: int, rng: np.random.Generator) -> "Belief":
        if len(self) <= count:
            return self
        places, copies = np.unique(self.sample(count, rng), return_counts=True)
        return Belief(self.states[places], copies / count, False)


def merged(states: Array, weights: Array, is_exact: bool = True) -> Belief:
    numbers, firsts = distinct(hashes(states))
    totals = np.bincount(numbers, weights, len(firsts))
    return Belief(states[firsts], totals / (totals.sum() or 1), is_exact)


def _joined(parts: list[tuple[Array, Array]], is_exact: bool) -> Belief:
    states, weights = map(np.concatenate, zip(*parts, strict=True))
    return merged(states, weights, is_exact)


class BeliefTracker:
    """Exact while that fits in memory and time, then a weighted sample."""

    def __init__(self, model: Model, role: int, memory: int) -> None:
        self._model, self._role = model, role
        self._max_states = max(1_000, min(MAX_STATES, memory // (40 * model.words + 200)))
        self._pace = FIRST_PACE[model.on_lanes] / max(1, model.words / 8)
        self.readings: list[Step] = []  # of each step, as much as is believed
        self.belief = Belief(model.initial(), np.ones(1))
        self._anchor = 0, self.belief  # the last exact belief, and its step
        self._earlier = self._anchor  # the belief before the latest
        self._clues = Clues(model.reasoner.sheet, role)

    def follow(self, history: Sequence[Step], budget: Budget) -> bool:
        """Whether it caught up. If not, the next call goes on from where this one stopped."""
        self._model.checkpoint = budget.check
        with contextlib.suppress(OutOfBudgetError):
            while len(self.readings) < len(history):
                self._take(history[: len(self.readings) + 1], budget.share(1 / (len(history) - len(self.readings))))
        return len(self.readings) == len(history)

    def _take(self, history: Sequence[Step], budget: Budget) -> None:
        step = history[-1]
        readings, prior = self.readings, self.belief
        if step.move and step.sent and parse_term(step.move) != parse_term(step.sent):
            prior = self._given_refusal(step.sent)
        for reading in step.loosened():
            believes_percepts = reading.percepts == step.percepts
            belief = self._advance(prior, reading, self._affordable(budget.share(0.4)))
            if not belief.is_exact and believes_percepts:
                belief = self._refilled(belief, [*readings, reading], budget.share(0.6))
            if not len(belief) and believes_percepts and reading.move == step.move and _has_unconfirmed(history[:-1]):
                # Perhaps the manager replaced an earlier move, and no percept said so.
                doubting = [
                    Step(told.move, read.moves, read.percepts)
                    for told, read in zip(history, [*readings, reading], strict=True)
                ]
                belief = self._replay(0, Belief(self._model.initial(), np.ones(1)), doubting, budget.share(0.5))
                readings = doubting[:-1] if len(belief) else readings
            if len(belief):
                break
        if reading.percepts != step.percepts:
            log.warning("no state fits the percepts of step %d; playing on without them", len(history))
        self._earlier = len(self.readings), self.belief
        if len(belief):
            self.belief = belief
        self.readings = [*readings, reading]
        if self.belief.is_exact:
            self._anchor = len(self.readings), self.belief

    def _given_refusal(self, move: str) -> Belief:
        """A move that the manager replaced was more likely illegal than late."""
        weights = self.belief.weights.copy()
        only = {self._role: np.array([self._model.move_id(self._role, parse_term(move))])}
        for part, _, sizes in self._views(self.belief, only):
            weights[part] *= np.where(sizes > 0, ODDS_OF_LATE_MOVE, 1)
        return replace(self.belief, weights=weights / weights.sum())

    def _affordable(self, budget: Budget) -> int:
        return max(budget.affords(self._pace), 4_096 if self._model.on_lanes else 8)

    def _refilled(self, belief: Belief, readings: list[Step], budget: Budget) -> Belief:
        """Replays the history from the last exact belief, with fresh luck, until the sample is large enough."""
        if not len(belief) and self._earlier[0] > self._anchor[0]:  # most often, only the last draw was unlucky
            belief = self._replay(*self._earlier, readings, budget.share(0.6))
        for _ in range(3):
            if len(belief) >= ENOUGH_STATES[self._model.on_lanes] or budget.is_spent:
                break
            fresh = self._replay(*self._anchor, readings, budget.share(0.6))
            if fresh.is_exact:
                return fresh
            states = np.concatenate([belief.states, fresh.states])
            grew = merged(states, np.concatenate([belief.weights * len(belief), fresh.weights * len(fresh)]), False)
            if 0 < len(grew) == len(belief):
                break
            belief = grew
        return belief

    def _replay(self, start: int, belief: Belief, readings: list[Step], budget: Budget) -> Belief:
        limit = self._affordable(budget) // (len(readings) - start)
        for reading in readings[start:]:
            if len(belief):
                belief = self._advance(belief, reading, max(limit, 1))
        return belief

    def _views(self, belief: Belief, allowed: dict[int, Array]) -> Iterator[tuple[slice, View, Array]]:
        """The belief in parts of bounded size, with the number of joint moves of each state."""
        first, size = 0, 16
        while first < len(belief):
            part = slice(first, first + size)
            view = self._model.view(belief.states[part])
            listed = len(view.moves)
            view = restricted(view, allowed) if allowed else view
            sizes = joint_counts(view)
            yield part, view, sizes
            first += size
            size = int(np.clip(size * MOVES_AT_ONCE[self._model.on_lanes] / max(listed, sizes.sum(), 1), 16, 16 * size))

    def _advance(self, belief: Belief, step: Step, limit: int) -> Belief:
        """After one step, making about `limit` moves at most."""
        model, started = self._model, time.monotonic()
        told = step.known_moves(self._role)
        allowed = {role: np.array([model.move_id(role, move)]) for role, move in told.items()}
        percepts = list(map(parse_term, step.percepts or ()))
        key = None if step.percepts is None else percept_key(percepts)
        clues = {role: clue for role, clue in self._clues.by_role(percepts).items() if role not in told}
        belief = belief.thinned(max(1, limit // 2), model.rng)
        found: list[tuple[Array, Array]] = []
        is_exact, made, held = belief.is_exact, 0, 0
        for part, view, sizes in self._views(belief, allowed):
            states, weights = belief.states[part], np.where(sizes > 0, belief.weights[part], 0)
            if clues:  # the moves left out would not survive, and take their share of the weight with them
                view = restricted(view, {role: self._allowed(view, clue) for role, clue in clues.items()})
                before, sizes = sizes, joint_counts(view)
                weights = weights * sizes / np.maximum(before, 1)
            share = int(min(limit * len(states) / len(belief), 4 * MAX_STATES)) + 1
            if sizes.sum() <= min(2 * share, 2 * MAX_STATES):
                parents, joint = joint_moves(view, sizes)
                odds = (weights / np.maximum(sizes, 1))[parents]
            else:
                parents = Belief(states, weights / weights.sum()).sample(min(share, MAX_STATES), model.rng)
                parents = parents[sizes[parents] > 0]
                joint, is_exact = random_joint_moves(view, parents, model.rng), False
                odds = np.full(len(parents), weights.sum() / len(parents))
            made += len(parents) + len(states)
            found.append(self._survivors(states, parents, joint, odds, key))
            held += len(found[-1][0])
            if held > 2 * self._max_states:
                total = sum(odds.sum() for _, odds in found)
                kept = _joined(found, True).thinned(self._max_states, model.rng)
                found, held, is_exact = (
                    [(kept.states, kept.weights * total)],
                    len(kept),
                    is_exact and kept.is_exact,
                )
        result = _joined(found, is_exact).thinned(self._max_states, model.rng)
        if 0.01 < (seconds := time.monotonic() - started) < 10 * made / self._pace:
            self._pace = made / seconds
        elif seconds > 0.01:
            self._pace /= 3  # so slow that something else, such as compiling, may be to blame
        return result

    def _allowed(self, view: View, clue: Clue) -> Array:
        listed = np.flatnonzero(np.bincount(view.moves)).tolist()
        return np.array([move for move in listed if clue.allows(self._model.move(move))])

    def _survivors(
        self, states: Array, parents: Array, joint: Array, odds: Array, key: int | None
    ) -> tuple[Array, Array]:
        """The successors that give the percepts, and in which the match goes on, as it did."""
        following, keys = self._model.step(states, parents, joint, percepts=key is not None)
        if key is not None:
            guesser = Guesser(np.arange(len(parents)), lambda roles, moves: keys[moves, roles[:, None]], odds)
            agreeing = guesser.told(self._role, key).hypotheses
            following, odds = following[agreeing], odds[agreeing]
        going_on = ~self._model.view(following, moves=False).ended
        return following[going_on], odds[going_on]

    def likely_moves(self, budget: Budget) -> list[int]:
        """The moves that are legal with the highest probability."""
        self._model.checkpoint = lambda: None
        belief = self.belief.thinned(self._affordable(budget), self._model.rng)
        odds = np.zeros(0)
        for part, view, _ in self._views(belief, {}):
            state, role = np.divmod(owners(view), self._model.roles)
            own = role == self._role
            more = np.bincount(view.moves[own], belief.weights[part][state[own]], len(odds))
            odds = np.pad(odds, (0, len(more) - len(odds))) + more
            if budget.seconds_left() <= 0:
                break
        return list(np.flatnonzero(odds > odds.max() * (1 - 1e-10)).tolist()) if odds.any() else []


def _has_unconfirmed(history: Sequence[Step]) -> bool:
    return any(step.move is None and step.sent is not None for step in history)
