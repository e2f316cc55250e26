"""Beam search: a limited number of states at each step, and then again with more of them.

Beams take turns among the rankings. A beam that drops no state has searched the whole game.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from agent.search.aids import ceiling
from agent.search.puzzles.progress import Line, Progress, Searcher
from agent.search.puzzles.rankings import Ranking, by_playouts
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.kernels.arrays import Array
from ggp.kernels.keys import Numbering, hashes

MAX_STEPS = 50_000
GROWTH, MAX_WIDENINGS = 1.6, 34  # of the width, from one beam to the next
PLAYOUT_COST = 16  # that ranking gets a beam this many times narrower, or more where lines are long
BYTES_PER_STATE = 56  # in the trail and among the states that were seen
WORDS_BETWEEN_CHECKS = 300_000
BULK_WORDS_PER_SECOND = 4e7  # a cautious pace for the few passes over a whole layer, which cannot be stopped


def beams(
    progress: Progress, rankings: Sequence[Callable[[], Ranking]], turn: int, memory: int, budget: Budget
) -> Searcher:
    """Ever wider ones, beginning with the ranking whose turn it is. One that raises the goal has another turn."""
    root = progress.root
    least = min(
        root.width / 8, max(1, 4 * root.width / max(1, len(root.view(budget).moves)))
    )  # enough to fill the lanes
    for number in itertools.count():
        ranking, width = rankings[turn % len(rankings)](), max(1, least) * GROWTH ** min(number, MAX_WIDENINGS)
        width /= max(PLAYOUT_COST, len(progress.line.moves) / 2) if ranking is by_playouts else 1
        # Ignoring the step counter keeps a beam from going in circles, but proves nothing, so every other one heeds it.
        is_timeless = (turn % len(rankings) + turn // len(rankings) + progress.step) % 2
        beam = _Beam(progress, ranking, root.goal_analysis.timeless if is_timeless else np.array([-1]), budget)
        yield from beam.run(max(1, int(width)), memory)
        turn += not beam.has_gained


class _Beam:
    def __init__(self, progress: Progress, ranking: Ranking, compared: Array, budget: Budget) -> None:
        self._progress, self._ranking, self._compared, self._budget = progress, ranking, compared, budget
        self._seen, self.has_gained = Numbering(), False
        self._trail: list[tuple[Array, Array]] = []  # for each layer, each state's parent and move

    def run(self, width: int, memory: int) -> Searcher:
        progress, budget, trail = self._progress, self._budget, self._trail
        states, is_complete = progress.root, bool((self._compared == -1).all())
        self._seen.add(hashes(states.rows & self._compared))
        while len(states) and progress.line.goal < ceiling(states, 0, progress.step + len(trail)):
            if len(trail) == MAX_STEPS:
                return
            view = states.view(budget, moves=False)
            goals = np.where(view.ended, view.goals[:, 0], -np.inf)
            if progress.would_gain(float(goals.max()), len(trail)):
                self.has_gained |= goals.max() > max(progress.line.goal, states.goal_analysis.floor)
                progress.offer(self._moves_to(int(goals.argmax())), float(goals.max()), Line().method)
            yield 0.0
            alive = np.flatnonzero(~view.ended)
            room = (memory - BYTES_PER_STATE * len(self._seen)) // 2 // (8 * states.words + 70)  # in states
            branching = 1 + int(states.take(alive[:64]).view(budget).joint_counts().max(initial=0))
            if len(alive) > (kept := max(1, min(width, room // branching))):
                is_complete, alive = False, self._best(states, alive, kept)
            layer = [(states.rows[:0], alive[:0].astype(np.int32), alive[:0].astype(np.int32))]
            for part in budget.slices(len(alive), 1 + WORDS_BETWEEN_CHECKS // (branching * (states.words + 4))):
                if room < 0 and part.start:
                    is_complete = False
                    break
                layer.append(self._successors(states, alive[part]))
                room -= len(layer[-1][0])
            budget.check(sum(rows.size + 4 * len(rows) for rows, _, _ in layer) / BULK_WORDS_PER_SECOND)
            rows, parents, moves = map(np.concatenate, zip(*layer, strict=True))
            states = states.with_rows(rows)
            trail.append((parents, moves))
        if is_complete:
            progress.limit(progress.line.goal)

    def _best(self, states: Batch, places: Array, count: int) -> Array:
        parts = self._budget.slices(len(places), 1 + WORDS_BETWEEN_CHECKS // (8 * states.words))
        ranks = np.concatenate([self._ranking(states.take(places[part]), self._budget) for part in parts])
        self._budget.check(4 * len(places) / BULK_WORDS_PER_SECOND)
        best: Array = places[np.argpartition(states.rng.random(len(places)) * 1e-6 - ranks, count)[:count]]
        return best

    def _successors(self, states: Batch, places: Array) -> tuple[Array, Array, Array]:
        """The rows of the new states that follow these, and each one's parent and move."""
        view = (own := states.take(places)).view(self._budget)
        if view.dead_ends().any():
            self._progress.met_dead_end = True
        sizes = view.joint_counts()
        self._budget.spend(int(sizes.sum()) + 1)
        parents, joint = view.joint_moves(sizes)
        following, _ = own.successors(parents, joint, self._budget)
        _, firsts = self._seen.add(hashes(following.rows & self._compared), self._budget)
        return following.rows[firsts], places[parents[firsts]].astype(np.int32), joint[firsts, 0]

    def _moves_to(self, place: int) -> list[int]:
        moves = []
        for parents, made in reversed(self._trail):
            moves.append(int(made[place]))
            place = parents[place]
        return moves[::-1]
