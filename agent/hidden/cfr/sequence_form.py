"""A whole game as information sets and sequences (von Stengel), built a step at a time on batches."""

from typing import NamedTuple

import numpy as np

from agent.worlds.recall import ORDERED, blank_recall, remember
from ggp.batch import Batch, View
from ggp.budget import Budget
from ggp.errors import TooLargeError
from ggp.kernels.arrays import F64_2D, I64_1D, I64_2D, Array
from ggp.kernels.keys import distinct, hashes

MAX_STEPS = 1_000


class SequenceForm(NamedTuple):
    """Only sets with a choice are listed, each after the set that leads to it. Sequence 0 is the empty one."""

    set_roles: I64_1D
    set_starts: I64_1D  # [set]: its moves are the sequences from here to the next set's start
    set_parents: I64_1D  # [set]: its role's last sequence before it
    ends: I64_2D  # [end, role]: each role's last sequence
    payoffs: F64_2D  # [end, role]: the goal, times the probability that chance allows this end


class Labels(NamedTuple):
    set_keys: Array  # [set]: its role's ordered recall
    moves: Array  # [sequence]: its last move
    is_constant_sum: bool
    odds: Array  # [end]: the probability that chance allows it
    has_dead_end: bool


class _Builder:
    def __init__(self, start: Batch) -> None:
        self.sheet, self.players = start.sheet, start.sheet.players
        self.has_dead_end = False
        self.sequences = 1
        self.sets: list[tuple[Array, ...]] = []  # role, size, parent and key
        self.moves = [np.zeros(1, np.int32)]

    def first_sequences(self, view: View, role: int, keys: Array, last: Array) -> Array:
        """For each history, the first sequence of its information set, or 0 where the role has no choice."""
        counts = view.counts()[:, role]
        owner = view.owners()
        own = owner % len(self.sheet.roles) == role
        state, moves = owner[own] // len(self.sheet.roles), view.moves[own]
        legal = np.bincount(state, hashes(moves) & 0xFFFFFFFF, len(keys))
        sets, firsts = distinct(np.where(counts > 0, keys, 0))
        if (legal != legal[firsts][sets]).any():
            name = self.sheet.role_name(role)
            raise TooLargeError(f"{name} cannot always tell its legal moves from its percepts")
        sizes = np.where(counts[firsts] > 1, counts[firsts], 0)
        starts = np.where(sizes > 0, self.sequences + sizes.cumsum() - sizes, 0)
        choosing = firsts[sizes > 0]
        self.sets.append((np.full(len(choosing), role), counts[choosing], last[choosing], keys[choosing]))
        self.moves.append(moves[np.isin(state, choosing)])
        self.sequences += int(sizes.sum())
        first: Array = starts[sets]
        return first


def build(start: Batch, budget: Budget, max_moves: float) -> tuple[SequenceForm, Labels]:
    """Raises TooLargeError or OutOfBudgetError. Histories that no role and no rule can tell apart are merged."""
    builder, states, roles = _Builder(start), start, len(start.sheet.roles)
    odds: Array = np.ones(1)
    recall, last = blank_recall(1, roles), np.zeros((1, roles), np.int64)
    ends, payoffs, sums = [], [], set()
    for _ in range(MAX_STEPS):
        sample = states[:: len(states) // 200] if len(states) > 1_000 else None
        if sample and len(states) * sample.view(budget).joint_counts().mean() > 1.5 * max_moves:
            break
        view = states.view(budget)
        builder.has_dead_end |= bool(view.dead_ends().any())
        sizes = view.joint_counts()
        over = sizes == 0
        ends.append(last[over])
        payoffs.append(np.column_stack([view.goals[over] * odds[over, None], odds[over]]))
        sums.update(np.unique(view.goals[over][:, builder.players].sum(axis=1).round(9)).tolist())
        if over.all():
            return _assemble(builder, np.concatenate(ends), np.concatenate(payoffs), len(sums) == 1)
        if (max_moves := max_moves - sizes.sum()) < 0:
            break
        budget.spend(int(sizes.sum()))
        parents, joint = view.joint_moves(sizes)
        states, percepts = states.successors(parents, joint, budget, percepts=True)
        counts, number = view.counts(), np.arange(len(parents)) - (sizes.cumsum() - sizes).astype(np.int64)[parents]
        new_last, odds = last[parents], odds[parents]
        for role in reversed(range(roles)):
            budget.check()
            number, choice = np.divmod(number, counts[parents, role])
            if role == start.sheet.chance:
                odds = odds / counts[parents, role]
                continue
            first = builder.first_sequences(view, role, recall[:, role, ORDERED], last[:, role])[parents]
            new_last[:, role] = np.where(first > 0, first + choice, new_last[:, role])
        remember(recall := recall[parents], np.arange(len(parents)), states.move_keys(), joint, percepts)
        histories, firsts = distinct(hashes(states.rows, recall[:, builder.players, ORDERED]))
        states, recall, last, odds = states.take(firsts), recall[firsts], new_last[firsts], np.bincount(histories, odds)
    raise TooLargeError("the game's tree is too large")


def _assemble(builder: _Builder, ends: Array, payoffs: Array, is_constant_sum: bool) -> tuple[SequenceForm, Labels]:
    """The last column of `payoffs` holds the odds alone."""
    empty = (np.zeros(0, np.int64),) * 4
    roles, sizes, parents, keys = map(np.concatenate, zip(empty, *builder.sets, strict=True))
    numbers, firsts = distinct(hashes(ends))
    totals = np.stack([np.bincount(numbers, column) for column in payoffs.T], axis=1)
    form = SequenceForm(roles, np.append(1, 1 + sizes.cumsum()), parents, ends[firsts], totals[:, :-1].copy())
    is_opposed = is_constant_sum and len(builder.players) == 2
    return form, Labels(keys, np.concatenate(builder.moves), is_opposed, totals[:, -1], builder.has_dead_end)
