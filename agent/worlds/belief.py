"""The states that fit what one role was told, each with its probability.

Every other role is taken to pick uniformly among its legal moves, which is exact for chance.
"""

import contextlib
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent.moves import joint_counts, joint_moves, owners, random_joint_moves, restricted
from agent.worlds.keys import distinct, hashes
from ggp.batch import Batch
from ggp.budget import UNLIMITED, Budget, OutOfBudgetError
from ggp.errors import MoveError
from ggp.gdl.syntax.kif import parse_term
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import View
from ggp.reasoner.clues import Clue, Clues
from ggp.reasoner.engine import percept_key

log = logging.getLogger("ggp")
MAX_STATES = 1_200_000
PASSES_AT_ONCE = 800  # times the engine's width
ODDS_OF_LATE_MOVE = 0.02


@dataclass(frozen=True)
class Belief:
    states: Batch  # all different
    weights: Array  # they sum to one
    is_exact: bool = True

    def __len__(self) -> int:
        return len(self.states)

    def sample(self, count: int) -> Array:
        """Places of states, evenly spread over the distribution, in rising order."""
        points = (np.arange(count) + self.states.rng.random()) / count
        places: Array = np.minimum(np.searchsorted(self.weights.cumsum(), points), len(self) - 1)
        return places

    def thinned(self, count: int) -> "Belief":
        if len(self) <= count:
            return self
        places, copies = np.unique(self.sample(count), return_counts=True)
        return Belief(self.states.take(places), copies / count, False)


def merged(states: Batch, weights: Array, is_exact: bool = True) -> Belief:
    numbers, firsts = distinct(hashes(states.rows))
    totals = np.bincount(numbers, weights, len(firsts))
    return Belief(states.take(firsts), totals / (totals.sum() or 1), is_exact)


def _joined(parts: list[tuple[Batch, Array]], is_exact: bool) -> Belief:
    states = parts[0][0].with_rows(np.concatenate([states.rows for states, _ in parts]))
    return merged(states, np.concatenate([weights for _, weights in parts]), is_exact)


class BeliefTracker:
    """Exact while that fits in memory and time, then a weighted sample.

    A step that cannot have happened is doubted, so that play goes on. If it `is_trusting`, it raises MoveError.
    """

    def __init__(self, start: Batch, role: int, memory: int, *, is_trusting: bool = False) -> None:
        self._engine, self._role, self._is_trusting = start.engine, role, is_trusting
        self._max_states = max(1_000, min(MAX_STATES, memory // (40 * start.engine.words + 200)))
        self._pace = start.engine.measured_pace / 10  # steps a second, with all else that an update does
        self._enough = 8 + start.engine.width * 4 // 7  # a smaller sample is refilled
        self.has_doubts = False  # some step was not believed as it was told, or a replaced move was weighed by guess
        self.readings: list[Step] = []  # of each step, as much as is believed
        self.belief = self._first = Belief(start, np.ones(1))
        self._anchor = 0, self.belief  # the last exact belief, and its step
        self._earlier = self._anchor  # the belief before the latest
        self._clues = Clues(start.sheet, role)
        self._budget = UNLIMITED  # of the whole call that is under way; its parts only plan by their shares

    def follow(self, history: Sequence[Step], budget: Budget, until: int | None = None) -> bool:
        """Whether it reached the end, or the step `until`. If not, the next call goes on from where it stopped."""
        self._budget, length = budget, until or len(history)
        with contextlib.suppress(OutOfBudgetError):
            while len(self.readings) < length:
                self._take(history, budget.share(1 / (length - len(self.readings))))
        return len(self.readings) == length

    def _take(self, history: Sequence[Step], budget: Budget) -> None:
        readings, prior, step = self.readings, self.belief, history[len(self.readings)]
        if step.move and step.sent and parse_term(step.move) != parse_term(step.sent):
            prior, self.has_doubts = self._given_refusal(step.sent), True
        for reading in step.loosened():
            believes_percepts = reading.percepts == step.percepts
            belief = self._advance(prior, reading, self._affordable(budget.share(0.4)))
            if not belief.is_exact and believes_percepts:
                belief = self._refilled(belief, [*readings, reading], budget.share(0.6))
            if self._is_trusting and not len(belief):
                if not belief.is_exact:
                    raise OutOfBudgetError
                raise MoveError(f"step {len(readings) + 1} of the history cannot happen, or it ends the match")
            if (
                not len(belief)
                and believes_percepts
                and reading.move == step.move
                and _has_unconfirmed(history[: len(readings)])
            ):
                # Perhaps the manager replaced an earlier move, and no percept said so.
                doubting = [
                    Step(told.move, read.moves, read.percepts)
                    for told, read in zip(history, [*readings, reading], strict=False)
                ]
                belief = self._replay(0, self._first, doubting, budget.share(0.5))
                readings = doubting[:-1] if len(belief) else readings
            if len(belief):
                break
        if reading.percepts != step.percepts:
            log.warning("no state fits the percepts of step %d; playing on without them", len(readings) + 1)
        self.has_doubts |= not len(belief) or reading != step.loosened()[0] or readings is not self.readings
        self._earlier = len(self.readings), self.belief
        if len(belief):
            self.belief = belief
        self.readings = readings
        readings.append(reading)
        if self.belief.is_exact:
            self._anchor = len(self.readings), self.belief

    def _given_refusal(self, move: str) -> Belief:
        """A move that the manager replaced was more likely illegal than late."""
        weights = self.belief.weights.copy()
        only = {self._role: np.array([self._engine.move_id(self._role, parse_term(move))])}
        for part, _, sizes in self._views(self.belief, only, self._budget):
            weights[part] *= np.where(sizes > 0, ODDS_OF_LATE_MOVE, 1)
        return replace(self.belief, weights=weights / weights.sum())

    def _affordable(self, budget: Budget) -> int:
        return max(budget.affords(self._pace), 8 * self._engine.width)

    def _refilled(self, belief: Belief, readings: list[Step], budget: Budget) -> Belief:
        """Replays the history from the last exact belief, with fresh luck, until the sample is large enough."""
        if not len(belief) and self._earlier[0] > self._anchor[0]:  # most often, only the last draw was unlucky
            belief = self._replay(*self._earlier, readings, budget.share(0.6))
        for _ in range(3):
            if len(belief) >= self._enough or budget.is_spent:
                break
            fresh = self._replay(*self._anchor, readings, budget.share(0.6))
            if fresh.is_exact:
                return fresh
            grew = _joined([(part.states, part.weights * len(part)) for part in (belief, fresh)], False)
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

    def _views(self, belief: Belief, allowed: dict[int, Array], budget: Budget) -> Iterator[tuple[slice, View, Array]]:
        """The belief in parts of bounded size, with the number of joint moves of each state."""
        first, size = 0, 16
        while first < len(belief):
            part = slice(first, first + size)
            view = belief.states.take(part).view(budget)
            listed = len(view.moves)
            view = restricted(view, allowed) if allowed else view
            sizes = joint_counts(view)
            yield part, view, sizes
            first += size
            size = int(np.clip(size * PASSES_AT_ONCE * self._engine.width / max(listed, sizes.sum(), 1), 16, 16 * size))

    def _advance(self, belief: Belief, step: Step, limit: int) -> Belief:
        """After one step, making about `limit` moves at most."""
        started = time.monotonic()
        told = step.known_moves(self._role)
        allowed = {role: np.array([self._engine.move_id(role, move)]) for role, move in told.items()}
        percepts = list(map(parse_term, step.percepts or ()))
        key = None if step.percepts is None else percept_key(percepts)
        clues = {role: clue for role, clue in self._clues.by_role(percepts).items() if role not in told}
        belief = belief.thinned(max(1, limit // 2))
        found: list[tuple[Batch, Array]] = []
        is_exact, made, held = belief.is_exact, 0, 0
        for part, view, sizes in self._views(belief, allowed, self._budget):
            states, weights = belief.states.take(part), np.where(sizes > 0, belief.weights[part], 0)
            if clues:  # the moves left out would not survive, and take their share of the weight with them
                view = restricted(view, {role: self._allowed(view, clue) for role, clue in clues.items()})
                before, sizes = sizes, joint_counts(view)
                weights = weights * sizes / np.maximum(before, 1)
            share = int(min(limit * len(states) / len(belief), 4 * MAX_STATES)) + 1
            if sizes.sum() <= min(2 * share, 2 * MAX_STATES):
                parents, joint = joint_moves(view, sizes)
                odds = (weights / np.maximum(sizes, 1))[parents]
            else:
                parents = Belief(states, weights / weights.sum()).sample(min(share, MAX_STATES))
                parents = parents[sizes[parents] > 0]
                joint, is_exact = random_joint_moves(view, parents, states.rng), False
                odds = np.full(len(parents), weights.sum() / len(parents))
            made += len(parents) + len(states)
            found.append(self._survivors(states, parents, joint, odds, key))
            held += len(found[-1][0])
            if held > 2 * self._max_states:
                total = sum(odds.sum() for _, odds in found)
                kept = _joined(found, True).thinned(self._max_states)
                found, held, is_exact = (
                    [(kept.states, kept.weights * total)],
                    len(kept),
                    is_exact and kept.is_exact,
                )
        result = _joined(found, is_exact).thinned(self._max_states)
        if 0.01 < (seconds := time.monotonic() - started) < 10 * made / self._pace:
            self._pace = made / seconds
        elif seconds > 0.01:
            self._pace /= 3  # so slow that something else, such as compiling, may be to blame
        return result

    def _allowed(self, view: View, clue: Clue) -> Array:
        listed = np.flatnonzero(np.bincount(view.moves)).tolist()
        return np.array([move for move in listed if clue.allows(self._engine.move(move))])

    def _survivors(
        self, states: Batch, parents: Array, joint: Array, odds: Array, key: int | None
    ) -> tuple[Batch, Array]:
        """The successors that give the percepts, and in which the match goes on, as it did."""
        following, keys = states.successors(parents, joint, self._budget, percepts=key is not None)
        if key is not None:
            agreeing = np.flatnonzero(keys[:, self._role] == key)
            following, odds = following.take(agreeing), odds[agreeing]
        going_on = ~following.view(self._budget, moves=False).ended
        return following.take(going_on), odds[going_on]

    def likely_moves(self, budget: Budget) -> list[int]:
        """The moves that are legal with the highest probability."""
        belief = self.belief.thinned(self._affordable(budget))
        odds = np.zeros(0)
        for part, view, _ in self._views(belief, {}, UNLIMITED):
            state, role = np.divmod(owners(view), view.goals.shape[1])
            own = role == self._role
            more = np.bincount(view.moves[own], belief.weights[part][state[own]], len(odds))
            odds = np.pad(odds, (0, len(more) - len(odds))) + more
            if budget.seconds_left() <= 0:
                break
        return list(np.flatnonzero(odds > odds.max() * (1 - 1e-10)).tolist()) if odds.any() else []


def _has_unconfirmed(history: Sequence[Step]) -> bool:
    return any(step.move is None and step.sent is not None for step in history)
