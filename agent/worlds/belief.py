"""The states that fit what one role was told, each with its probability.

The other players are taken to follow a strategy, and to stray from it now and then, so that no move is ruled out.
Without one they pick uniformly among their legal moves, as chance does.
"""

import contextlib
import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from agent.settings import Settings
from agent.worlds.strategy import Episodes, Strategy, stepped
from ggp.batch import Batch, View, key_of
from ggp.budget import UNLIMITED, Budget, OutOfBudgetError
from ggp.errors import MoveError
from ggp.gdl.syntax.kif import parse_term
from ggp.history import Step
from ggp.kernels.arrays import Array
from ggp.kernels.keys import distinct, hashes

log = logging.getLogger("ggp")
MAX_STATES = 1_200_000
PASSES_AT_ONCE = 800  # times the engine's width
ODDS_OF_LATE_MOVE = 0.02


@dataclass(frozen=True)
class Belief:
    states: Batch
    weights: Array  # in a position, the states differ and these sum to one
    is_exact: bool = True
    strategy: Strategy = field(default_factory=Strategy)
    memories: Mapping[int, Array] = field(default_factory=dict)  # of the other players, if they follow that

    def __len__(self) -> int:
        return len(self.states)

    def take(self, places: Array | slice, weights: Array | None = None) -> "Belief":
        weights = self.weights[places] if weights is None else weights
        memories = {role: memory[places] for role, memory in self.memories.items()}
        return Belief(self.states.take(places), weights, self.is_exact, self.strategy, memories)

    def sample(self, count: int) -> Array:
        """Places of states, evenly spread over the distribution, in rising order."""
        points = (np.arange(count) + self.states.rng.random()) * (self.weights.sum() / max(count, 1))
        places: Array = np.minimum(np.searchsorted(self.weights.cumsum(), points), len(self) - 1)
        return places

    def thinned(self, count: int) -> "Belief":
        return self.thinned_with_places(count)[0]

    def thinned_with_places(self, count: int) -> tuple["Belief", Array | slice]:
        if len(self) <= count:
            return self, slice(None)
        places, copies = np.unique(self.sample(count), return_counts=True)
        return replace(self.take(places, copies * (self.weights.sum() / count)), is_exact=False), places

    def merged(self) -> "Belief":
        """With equal states as one. It keeps the memories of one of them, drawn by weight, which favours none."""
        mixed = self
        if self.memories:
            mixed = self.take(np.argsort(-self.weights / self.states.rng.standard_exponential(len(self))))
        numbers, firsts = distinct(hashes(mixed.states.rows))
        return mixed.take(firsts, np.bincount(numbers, mixed.weights, len(firsts)))

    def scaled(self, total: float = 1.0) -> "Belief":
        return replace(self, weights=self.weights * total / (self.weights.sum() or 1))

    def going_on(self, budget: Budget) -> "Belief":
        return self.take(~self.states.view(budget, moves=False).ended)


def joined(*parts: Belief) -> Belief:
    rows, weights = map(np.concatenate, zip(*((part.states.rows, part.weights) for part in parts), strict=True))
    first, is_exact = parts[0], all(part.is_exact for part in parts)
    memories = {role: np.concatenate([part.memories[role] for part in parts]) for role in first.memories}
    return Belief(first.states.with_rows(rows), weights, is_exact, first.strategy, memories)


class BeliefTracker:
    """Exact while that fits in memory and time, then a weighted sample.

    A step that cannot have happened is doubted, so that play goes on. If it `is_trusting`, it raises MoveError.
    """

    def __init__(self, start: Batch, role: int, settings: Settings, *, is_trusting: bool = False) -> None:
        self._start, self._role, self._settings, self._is_trusting = start, role, settings, is_trusting
        self._pace = start.measured_pace / 10  # steps a second, with all else that an update does
        self._enough = 8 + start.width * 4 // 7  # a smaller sample is refilled
        self.has_doubts = False  # some step was not believed as it was told, or a replaced move was weighed by guess
        self.readings: list[Step] = []  # of each step, as much as is believed
        self._budget = UNLIMITED  # of the whole call that is under way; its parts only plan by their shares
        self.assume(None)

    def assume(self, strategy: Strategy | None) -> None:
        """That the other players follow it. The match is then followed anew from its start."""
        start, others = self._start, [role for role in self._start.sheet.players if role != self._role]
        memories = {role: strategy.blank(role, 1) for role in others} if strategy else {}
        size = 40 * start.words + 200 + 8 * sum(memory.nbytes for memory in memories.values())
        self._max_states = max(1_000, min(MAX_STATES, self._settings.bytes_for(self._settings.hidden_memory) // size))
        self.belief = self._first = Belief(start, np.ones(1), True, strategy or Strategy(), memories)
        self.readings = []
        self._anchor = 0, self.belief  # the last exact belief, and its step
        self._earlier = self._anchor  # the belief before the latest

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
            belief = self._advance(prior, reading, self._affordable(budget.share(self._settings.update_share)))
            if not belief.is_exact and believes_percepts:
                belief = self._refilled(belief, [*readings, reading], budget.share(self._settings.replay_share))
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
                belief = self._replay(0, self._first, doubting, budget)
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
        only = {self._role: np.array([self._start.move_number(self._role, move)])}
        for part, _, sizes in self._views(self.belief, only, self._budget):
            weights[part] *= np.where(sizes > 0, ODDS_OF_LATE_MOVE, 1)
        return replace(self.belief, weights=weights).scaled()

    def _affordable(self, budget: Budget) -> int:
        return max(budget.affords(self._pace), 8 * self._start.width)

    def _refilled(self, belief: Belief, readings: list[Step], budget: Budget) -> Belief:
        """Replays the history from the last exact belief, with fresh luck, until the sample is large enough."""
        if not len(belief) and self._earlier[0] > self._anchor[0]:  # most often, only the last draw was unlucky
            belief = self._replay(*self._earlier, readings, budget)
        for _ in range(3):
            if len(belief) >= self._enough or budget.is_spent:
                break
            fresh = self._replay(*self._anchor, readings, budget)
            if fresh.is_exact:
                return fresh
            grew = joined(belief.scaled(len(belief)), fresh.scaled(len(fresh))).merged().scaled()
            if 0 < len(grew) == len(belief):
                break
            belief = grew
        return belief

    def _replay(self, start: int, belief: Belief, readings: list[Step], budget: Budget) -> Belief:
        limit = self._affordable(budget.share(self._settings.replay_share)) // (len(readings) - start)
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
            view = view.restricted(allowed)
            sizes = view.joint_counts()
            yield part, view, sizes
            first += size
            size = int(np.clip(size * PASSES_AT_ONCE * self._start.width / max(listed, sizes.sum(), 1), 16, 16 * size))

    def _advance(self, belief: Belief, step: Step, limit: int) -> Belief:
        start, told = self._start, step.known_moves(self._role)
        made = {role: np.array([start.move_number(role, start.sheet.text(move))]) for role, move in told.items()}
        key = None if step.percepts is None else key_of(step.percepts)
        return self.advance(belief, made, key, limit, step.percepts or ())

    def advance(
        self, belief: Belief, told: dict[int, Array], key: int | None, limit: int, hints: Iterable[str]
    ) -> Belief:
        """After a step with these moves and percepts of that key, making about `limit` moves at most."""
        started, hinted = time.monotonic(), self._start.hinted_moves(self._role, hints)
        belief, made = belief.thinned(max(1, limit // 2)), 0
        found: list[Belief] = []
        for part, view, sizes in self._views(belief, told, self._budget):
            states, weights = belief.states.take(part), np.where(sizes > 0, belief.weights[part], 0)
            # The moves left out would not survive, and take their share of the weight with them.
            view = view.restricted({role: moves for role, moves in hinted(view).items() if role not in told})
            before, sizes = sizes, view.joint_counts()
            weights = weights * sizes / np.maximum(before, 1)
            share = int(min(limit * len(states) / len(belief), 4 * MAX_STATES)) + 1
            if is_whole := bool(sizes.sum() <= min(2 * share, 2 * MAX_STATES)):
                parents, joint = view.joint_moves()
                odds = (weights / np.maximum(sizes, 1))[parents]
            else:
                parents = Belief(states, weights).sample(min(share, MAX_STATES))
                parents = parents[sizes[parents] > 0]
                joint = view.random_moves(parents, states.rng)
                odds = np.full(len(parents), weights.sum() / len(parents))
            made += len(parents) + len(states)
            following, keys = states.successors(parents, joint, self._budget, percepts=key is not None)
            kept = np.arange(len(parents)) if key is None else np.flatnonzero(keys[:, self._role] == key)
            survivors = Belief(following.take(kept), odds[kept], belief.is_exact and is_whole, belief.strategy)
            if belief.memories:
                survivors = self._reweighed(survivors, belief.take(part), parents[kept], joint[kept])
            found.append(survivors.going_on(self._budget))  # as the match did
            if sum(map(len, found)) > 2 * self._max_states:
                found = [joined(*found).merged().thinned(self._max_states)]
        result = joined(*found).merged().thinned(self._max_states).scaled()
        if 0.01 < (seconds := time.monotonic() - started) < 10 * made / self._pace:
            self._pace = made / seconds
        elif seconds > 0.01:
            self._pace /= 3  # so slow that something else, such as compiling, may be to blame
        return result

    def _reweighed(self, after: Belief, before: Belief, parents: Array, joint: Array) -> Belief:
        """The moves were taken to be uniform. Now they count by the strategy, and the players remember them."""
        after, kept = after.thinned_with_places(self._max_states)  # memories take much room
        (used, parents), joint = np.unique(parents[kept], return_inverse=True), joint[kept]
        before, seats = before.take(used), dict.fromkeys(before.memories, before.strategy)
        view, straying = before.states.view(self._budget), dict.fromkeys(seats, self._settings.straying)
        odds = Episodes(before.states, seats, straying, before.memories).odds(view)
        _, news = stepped(before.states, parents, joint, self._budget)
        weights, memories = after.weights, {role: memory[parents] for role, memory in before.memories.items()}
        for role, memory in memories.items():
            weights = weights * odds[view.places(parents, role, joint[:, role])] * view.counts()[parents, role]
            before.strategy.remember(role, memory, np.arange(len(parents)), news)
        return replace(after, weights=weights, memories=memories)

    def likely_moves(self, budget: Budget) -> list[int]:
        """The moves that are legal with the highest probability."""
        belief = self.belief.thinned(self._affordable(budget))
        odds = np.zeros(0)
        for part, view, _ in self._views(belief, {}, UNLIMITED):
            state, role = np.divmod(view.owners(), view.goals.shape[1])
            own = role == self._role
            more = np.bincount(view.moves[own], belief.weights[part][state[own]], len(odds))
            odds = np.pad(odds, (0, len(more) - len(odds))) + more
            if budget.seconds_left() <= 0:
                break
        return list(np.flatnonzero(odds > odds.max() * (1 - 1e-10)).tolist()) if odds.any() else []


def _has_unconfirmed(history: Sequence[Step]) -> bool:
    return any(step.move is None and step.sent is not None for step in history)
