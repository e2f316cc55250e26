"""Beam search for games of one role, where random playouts may never see a reward.

Beams grow ever wider and take turns among ways to rank states: closeness to the facts of the best goal, random
playouts, chance alone, and a learnt evaluator if there is one. A beam that drops no state has searched the whole game.
"""

import contextlib
from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from agent.search.aids import ceiling
from agent.search.evaluator import Evaluator
from agent.search.method import Champion, Decision, Method, Valuation
from agent.settings import Settings
from agent.worlds.position import Position
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, EndlessError, TooLargeError
from ggp.guarantee import UNBOUNDED
from ggp.kernels.arrays import Array
from ggp.kernels.keys import Numbering, hashes

NAME = "beam search"
MAX_STEPS = 50_000
RANKINGS = ("closeness", "playouts", "chance")
PLAYOUT_COST = 16  # that ranking gets a beam this many times narrower
BYTES_PER_STATE = 56  # in the trail and among the states that were seen
WORDS_BETWEEN_CHECKS = 300_000
BULK_WORDS_PER_SECOND = 4e7  # a cautious pace for the few passes over a whole layer, which cannot be stopped


@dataclass
class _Line:
    moves: deque[int] = field(default_factory=deque)
    goal: float = -np.inf
    is_best: bool = False


class BeamSearch(Method):
    def __init__(self, start: Batch, settings: Settings, champion: Champion) -> None:
        super().__init__(start, settings, champion)
        self._byte_scores, self._met_dead_end = _byte_scores(start), False
        self._state, self._step, self._line, self._beams = start, 0, _Line(), 0
        self._solution = start, 0, _Line()  # play uses a line up, and a proven one may be asked for again

    @property
    def _rankings(self) -> tuple[str | Evaluator, ...]:
        return (self.champion.evaluator,) * self.champion.evaluator.is_learnt + RANKINGS

    def decide(self, position: Position, budget: Budget, incumbent: Decision | None) -> Iterator[Decision]:
        self._move_to(position)
        if self._line.moves:
            yield self._decision()
        self._search(budget.share(1.0 if self._line.moves else self.settings.beam_share))
        if self._line.moves:
            yield self._decision()

    def solve(self, position: Position, budget: Budget) -> Valuation:
        self._move_to(position)
        self._search(budget)
        goal = self._line.goal
        if self._met_dead_end:
            raise DeadEndError
        if not self._line.is_best:
            found = f"the best line found scores {goal:g}, but there may be better"
            raise TooLargeError(found if goal > -np.inf else "no line to the end was found")
        if goal == -np.inf:
            raise EndlessError
        self._solution = self._state, self._step, deepcopy(self._line)
        return Valuation(NAME, {0: goal}, 0.0, 0.0)

    def _decision(self) -> Decision:
        move, goal, error = self._line.moves[0], self._line.goal, 0.0 if self._line.is_best else UNBOUNDED
        return Decision(NAME, {move: 1.0}, goal, {move: goal}, error, error_bounds={move: error})

    def _move_to(self, position: Position) -> None:
        """Keeps the rest of the line if the match has followed it."""
        if len(position.history) < self._step:
            self._state, self._step, self._line, self._beams = *self._solution[:2], deepcopy(self._solution[2]), 0
        state, moves = self._state, self._line.moves
        for _ in range(min(len(position.history) - self._step, len(moves))):
            state, _ = state.successors(np.zeros(1, np.int64), np.array([[moves.popleft()]], np.int32))
            self._beams = max(0, self._beams - len(self._rankings))
        if not np.array_equal(state.rows, position.states.rows) or len(position.history) < self._step:
            self._line, self._beams = _Line(), 0
        self._state, self._step = position.states, len(position.history)

    def _search(self, budget: Budget) -> None:
        with contextlib.suppress(OutOfBudgetError):
            while not self._line.is_best:
                widening, kind = divmod(self._beams, len(self._rankings))
                width = max(1, self._state.width // 8) << 2 * min(widening, 9)
                if self._rankings[kind] == "playouts":
                    width = max(1, width // PLAYOUT_COST)
                self._beam(width, self._rankings[kind], budget)
                self._beams += 1

    def _beam(self, width: int, ranking: str | Evaluator, budget: Budget) -> None:
        states, seen = self._state, Numbering()
        seen.add(hashes(states.rows))
        trail: list[tuple[Array, Array]] = []  # for each layer, each state's parent and move
        is_complete = True
        while len(states) and len(trail) < MAX_STEPS and self._line.goal < ceiling(states, 0, self._step + len(trail)):
            view = states.view(budget, moves=False)
            goals = np.where(view.ended, view.goals[:, 0], -np.inf)
            if goals.max() > self._line.goal:
                self._line = _Line(_moves_to(int(goals.argmax()), trail), float(goals.max()))
            alive = np.flatnonzero(~view.ended)
            room = (self.settings.memory - BYTES_PER_STATE * len(seen)) // 2 // (8 * states.words + 70)  # in states
            branching = 1 + int(states.take(alive[:64]).view(budget).joint_counts().max(initial=0))
            if len(alive) > (kept := max(1, min(width, room // branching))):
                is_complete, alive = False, self._best(states, alive, kept, ranking, budget)
            layer = [(states.rows[:0], alive[:0].astype(np.int32), alive[:0].astype(np.int32))]
            for part in budget.slices(len(alive), 1 + WORDS_BETWEEN_CHECKS // (branching * (states.words + 4))):
                if room < 0 and part.start:
                    is_complete = False
                    break
                layer.append(self._successors(states, alive[part], seen, budget))
                room -= len(layer[-1][0])
            budget.check(sum(rows.size + 4 * len(rows) for rows, _, _ in layer) / BULK_WORDS_PER_SECOND)
            rows, parents, moves = map(np.concatenate, zip(*layer, strict=True))
            states = states.with_rows(rows)
            trail.append((parents, moves))
        is_complete &= len(trail) < MAX_STEPS
        self._line.is_best = is_complete or self._line.goal >= ceiling(states, 0, self._step)

    def _best(self, states: Batch, places: Array, count: int, ranking: str | Evaluator, budget: Budget) -> Array:
        parts = budget.slices(len(places), 1 + WORDS_BETWEEN_CHECKS // (8 * states.words))
        ranks = [self._ranks(states.take(places[part]), ranking, budget) for part in parts]
        budget.check(4 * len(places) / BULK_WORDS_PER_SECOND)
        best: Array = places[np.argpartition(-np.concatenate(ranks), count)[:count]]
        return best

    def _successors(self, states: Batch, places: Array, seen: Numbering, budget: Budget) -> tuple[Array, Array, Array]:
        """The rows of the new states that follow these, and each one's parent and move."""
        view = (own := states.take(places)).view(budget)
        self._met_dead_end |= bool(view.dead_ends().any())
        sizes = view.joint_counts()
        budget.spend(int(sizes.sum()) + 1)
        parents, joint = view.joint_moves(sizes)
        following, _ = own.successors(parents, joint, budget)
        _, firsts = seen.add(hashes(following.rows), budget)
        return following.rows[firsts], places[parents[firsts]].astype(np.int32), joint[firsts, 0]

    def _ranks(self, states: Batch, ranking: str | Evaluator, budget: Budget) -> Array:
        ranks: Array = states.rng.random(len(states)) * 1e-6
        if isinstance(ranking, Evaluator):
            ranks += ranking.values(states, budget)[:, 0]
        elif ranking == "playouts":
            ranks += states.rollouts(min(4, states.width), budget)[0][:, 0]
        elif ranking == "closeness":
            for place, scores in self._byte_scores:
                ranks += scores[states.rows[:, place // 8] >> 8 * (place % 8) & 0xFF]
        return ranks


def _moves_to(place: int, trail: list[tuple[Array, Array]]) -> deque[int]:
    moves: deque[int] = deque()
    for parents, made in reversed(trail):
        moves.appendleft(int(made[place]))
        place = parents[place]
    return moves


def _byte_scores(start: Batch) -> list[tuple[int, Array]]:
    """For each byte of a state that bears on the best goal, the credit that each of its values earns."""
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    credit = start.goal_analysis.credit.reshape(-1, 8)
    return [(place, bits @ row) for place, row in enumerate(credit) if row.any()]
