"""Beam search for games of one role, where random playouts may never see a reward.

Beams grow ever wider and take turns among three ways to rank states: closeness to the facts of the best
goal, random playouts, and chance alone. A beam that drops no state has searched the whole game.
"""

import contextlib
from dataclasses import dataclass

import numpy as np

from agent.batches import distinct, hashes, joint_counts, joint_moves, pace
from ggp.arrays import Array
from ggp.budget import Budget, OutOfBudgetError
from ggp.reasoner.circuit.layout import PHASE_BITS
from ggp.reasoner.model import Model

MAX_STEPS = 5_000
RANKINGS = ("closeness", "playouts", "chance")
PLAYOUT_COST = 16  # that ranking gets a beam this many times narrower


@dataclass
class BestLine:
    moves: list[int]
    goal: float
    is_best: bool = False


class PuzzleSearch:
    def __init__(self, model: Model, memory: int) -> None:
        self._model, self._memory = model, memory
        self.plan = BestLine([], -1.0)
        self._beams = 0
        self._byte_scores = _byte_scores(model)

    def advance(self, before: Array, after: Array) -> None:
        """Keeps the rest of the plan if its first move leads from one state to the other."""
        first = np.array([self.plan.moves[:1]], np.int32)
        on_plan = first.size > 0 and np.array_equal(self._model.step(before, np.zeros(1, np.int64), first)[0], after)
        self.plan = BestLine(self.plan.moves[1:], self.plan.goal, self.plan.is_best) if on_plan else BestLine([], -1.0)
        self._beams = max(0, self._beams - len(RANKINGS)) if on_plan else 0

    def search(self, state: Array, step: int, budget: Budget) -> None:
        self._model.checkpoint = budget.check
        with contextlib.suppress(OutOfBudgetError):
            while not self.plan.is_best:
                widening, kind = divmod(self._beams, len(RANKINGS))
                width = (64 if self._model.on_lanes else 1) << 2 * min(widening, 9)
                if RANKINGS[kind] == "playouts":
                    width = max(1, width // PLAYOUT_COST)
                self._beam(state, step, width, RANKINGS[kind], budget)
                self._beams += 1

    def _beam(self, states: Array, step: int, width: int, ranking: str, budget: Budget) -> None:
        model = self._model
        trail: list[tuple[Array, Array]] = []  # for each layer, each state's parent and move
        is_complete, memory = True, self._memory
        while len(states) and len(trail) < MAX_STEPS:
            if self.plan.goal >= model.ceiling(0, step + len(trail)):
                break
            view = model.view(states)
            goals = np.where(view.ended, view.goals[:, 0], -1)
            if goals.max() > self.plan.goal:
                self.plan = BestLine(_moves_to(int(goals.argmax()), trail), float(goals.max()))
            sizes = joint_counts(view)
            alive = np.flatnonzero(sizes)
            fitting = int(len(alive) * memory / 2 / (1 + sizes.sum() * (8 * model.words + 70)))
            kept = max(1, min(width, fitting))
            if len(alive) > kept:
                is_complete = False
                dropped = np.argpartition(-self._ranks(states[alive], ranking), kept)[kept:]
                sizes[alive[dropped]] = 0
            budget.spend(int(sizes.sum()) + 1, pace(model) / 3 if model.on_lanes else np.inf)
            parents, joint = joint_moves(view, sizes)
            following, _ = model.step(states, parents, joint)
            _, firsts = distinct(hashes(following))
            states = following[firsts]
            trail.append((parents[firsts].astype(np.int32), joint[firsts, 0]))
            memory -= 8 * len(firsts)
        is_complete &= len(trail) < MAX_STEPS
        self.plan.is_best = is_complete or self.plan.goal >= model.ceiling(0, step)

    def _ranks(self, states: Array, ranking: str) -> Array:
        ranks: Array = self._model.rng.random(len(states)) * 1e-6
        if ranking == "playouts":
            ranks += self._model.playouts(states, 4 if self._model.on_lanes else 1)[:, 0]
        elif ranking == "closeness":
            for place, scores in self._byte_scores:
                ranks += scores[states[:, place // 8] >> 8 * (place % 8) & 0xFF]
        return ranks


def _moves_to(place: int, trail: list[tuple[Array, Array]]) -> list[int]:
    moves = []
    for parents, made in reversed(trail):
        moves.append(int(made[place]))
        place = parents[place]
    return moves[::-1]


def _byte_scores(model: Model) -> list[tuple[int, Array]]:
    """For each byte of a state that bears on the best goal, the credit that each of its values earns."""
    machine = model.reasoner.machine
    if machine is None or not model.on_lanes:
        return []
    hints = np.concatenate([np.zeros(PHASE_BITS), machine.circuit.hints, np.zeros(64)])[: 64 * model.words]
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    return [(place, bits @ row) for place, row in enumerate(hints.reshape(-1, 8)) if row.any()]
