"""Another engine's states, each with a tag that its successors inherit.

Equal states with different tags are different rows, so searches can share a tree and the lanes, and learn nothing
from each other. Each list of moves begins at a random one, since a brief search tries only the first few.
"""

import numpy as np

from ggp.budget import Budget
from ggp.gdl.terms import Term
from ggp.kernels.arrays import Array
from ggp.reasoner.batches import BatchEngine, View
from ggp.reasoner.engine import Facts


def with_tags(rows: Array, tags: Array) -> Array:
    return np.column_stack([rows, tags])


def _bare(rows: Array) -> Array:
    return rows[..., :-1].copy()


class TaggedBatches(BatchEngine):
    def __init__(self, inner: BatchEngine, rng: np.random.Generator) -> None:
        super().__init__(inner.sheet, inner.rated_pace)
        self._inner, self._rng, self.memo = inner, rng, inner.memo
        self.words, self.width, self.goal_analysis = inner.words + 1, inner.width, inner.goal_analysis

    def pack(self, facts: Facts) -> Array:
        return with_tags(self._inner.pack(facts), np.zeros(1, np.int64))

    def unpack(self, row: Array) -> Facts:
        return self._inner.unpack(_bare(row))

    @property
    def move_count(self) -> int:
        return self._inner.move_count

    def move_id(self, role: int, move: Term) -> int:
        return self._inner.move_id(role, move)

    def move(self, number: int) -> Term:
        return self._inner.move(number)

    def view(self, rows: Array, budget: Budget, moves: bool, all_goals: bool = False) -> View:
        view = self._inner.view(_bare(rows), budget, moves, all_goals)
        if not len(view.moves):
            return view
        counts = np.diff(view.starts)
        shifts = (self._rng.random(len(counts)) * counts).astype(np.int64)
        places = np.arange(len(view.moves)) + shifts.repeat(counts)
        places -= counts.repeat(counts) * (places >= view.starts[1:].repeat(counts))
        return view._replace(moves=view.moves[places])

    def step(self, rows: Array, parents: Array, joint: Array, budget: Budget, percepts: bool) -> tuple[Array, Array]:
        if len(parents) < len(rows):  # the rows may be those of a whole tree
            rows, parents = rows[parents], np.arange(len(parents))
        following, keys = self._inner.step(_bare(rows), parents, joint, budget, percepts)
        return with_tags(following, rows[parents, -1]), keys

    def playouts(self, rows: Array, count: int, rng: np.random.Generator) -> Array:
        return self._inner.playouts(_bare(rows), count, rng)

    def rollouts(
        self, rows: Array, count: int, rng: np.random.Generator, budget: Budget, decisive: bool
    ) -> tuple[Array, int]:
        return self._inner.rollouts(_bare(rows), count, rng, budget, decisive)

    def try_wins(self, rows: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        return self._inner.try_wins(_bare(rows), rng)

    def win_precision(self) -> float:
        return self._inner.win_precision()
