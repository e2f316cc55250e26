"""Exact search: lists the game's states, then works their values out backwards."""

from typing import NamedTuple

import numpy as np

from agent.batches import Numbering, drawn, hashes, joint_counts, joint_moves
from agent.choice import Choice
from ggp.arrays import Array
from ggp.budget import Budget
from ggp.errors import TooLargeError
from ggp.jit import helper, kernel
from ggp.reasoner.model import Model

MAX_ROUNDS = 5_000
MOVES_AT_ONCE = 500_000
NEW, DONE = -1, -2  # a state's cursor, when it is not a place among its joint moves
TILT = 0.1
MATRIX_WORK = 4e6  # cell visits to spend on one simultaneous state, at most


class _Graph(NamedTuple):
    values: Array  # [state, role]
    counts: Array  # [state, role]: legal moves
    starts: Array  # [state]: where its joint moves start
    children: Array  # [joint move]: the state it leads to


@helper
def _is_constant_sum(outcomes: Array, children: Array, chance: int) -> bool:
    for child in children:
        excess = 0.0
        for role in range(outcomes.shape[1]):
            if role != chance:
                excess += outcomes[child, role] - outcomes[children[0], role]
        if abs(excess) > 0.5:
            return False
    return True


@helper
def _solve_matrix(
    outcomes: Array, children: Array, counts: Array, chance: int, rounds: int, work: Array, value: Array
) -> None:
    """Regret matching+ on one simultaneous move. Leaves the average strategies in work[3], role after role."""
    regret, current, gain, average = work[0], work[1], work[2], work[3]
    roles, moves = len(counts), 0
    # Roles with something to gain together can be stuck at an even mix, so they start from an uneven one.
    tilt = 0.0 if rounds == 1 or _is_constant_sum(outcomes, children, chance) else TILT
    for role in range(roles):
        for move in range(moves, moves + counts[role]):
            lean = 0.0 if role == chance else tilt * (0.5 - (move - moves + 0.5) / counts[role])
            regret[move], current[move], average[move] = 0.0, (1.0 + lean) / counts[role], 0.0
        moves += counts[role]
    for round_ in range(rounds + 1):
        strategy = average if round_ == rounds else current
        first = 0
        for role in range(roles):
            for move in range(moves):
                gain[move] = 0.0
            for cell in range(len(children)):
                rest, end, weight, own = cell, moves, 1.0, 0
                for other in range(roles - 1, -1, -1):
                    end -= counts[other]
                    if other == role:
                        own = end + rest % counts[other]
                    else:
                        weight *= strategy[end + rest % counts[other]]
                    rest //= counts[other]
                gain[own] += weight * outcomes[children[cell], role]
            last = first + counts[role]
            expected = total = 0.0
            for move in range(first, last):
                expected += strategy[move] * gain[move]
            value[role] = expected
            if round_ < rounds:
                for move in range(first, last):
                    regret[move] = max(0.0, regret[move] + gain[move] - expected)
                    total += regret[move]
                for move in range(first, last):
                    if total > 0 and role != chance:
                        current[move] = regret[move] / total
                    average[move] += (current[move] - average[move]) * 3 / (round_ + 3)
            first = last


@helper
def _evaluate(graph: _Graph, state: int, chance: int, effort: float, work: Array) -> None:
    counts, values = graph.counts[state], graph.values
    children = graph.children[graph.starts[state] : graph.starts[state + 1]]
    mover = 0
    for role in range(len(counts)):
        if counts[role] > counts[mover]:
            mover = role
    if counts[mover] < len(children) or mover == chance:
        rounds = 1 if counts[mover] == len(children) else int(min(effort / len(children), MAX_ROUNDS)) + 16
        _solve_matrix(values, children, counts, chance, rounds, work, values[state])
        return
    best, best_score = 0, -1e18
    for child in children:
        score = 0.0  # between equals, the mover is taken to pick what is worst for the others
        for role in range(len(counts)):
            score += values[child, role] * (1.0 if role == mover else -1e-9)
        if score > best_score:
            best, best_score = child, score
    for role in range(len(counts)):
        values[state, role] = values[best, role]


@kernel
def _back_up(graph: _Graph, cursors: Array, stack: Array, height: int, chance: int, effort: float, work: Array) -> int:
    """Goes on for a while with a depth-first walk. Returns the stack's height, or -1 at a cycle."""
    spent = 0.0
    while height and spent < MATRIX_WORK / 4:
        state = stack[height - 1]
        if cursors[state] == NEW:
            cursors[state] = graph.starts[state]
        last = graph.starts[state + 1]
        while cursors[state] < last and cursors[graph.children[cursors[state]]] == DONE:
            cursors[state] += 1
        if cursors[state] < last:
            stack[height] = graph.children[cursors[state]]
            if cursors[stack[height]] != NEW:
                return -1
            height += 1
        else:
            if graph.starts[state] < last:
                _evaluate(graph, state, chance, effort, work)
                spent += 4 * (last - graph.starts[state]) + effort
            cursors[state] = DONE
            height -= 1
    return height


class Solution:
    """The value of every state that can follow one. Raises TooLargeError or OutOfBudgetError.

    It is exact for turns and chance. Simultaneous moves get an equilibrium by regret matching, which is
    guaranteed to converge only between two players with opposed goals.
    """

    def __init__(self, model: Model, state: Array, budget: Budget, max_moves: float, memory: int) -> None:
        self._chance = -1 if model.chance is None else model.chance
        model.checkpoint = budget.check
        numbering = Numbering()
        numbering.add(hashes(state))
        parts: list[tuple[Array, ...]] = []
        frontier = [state]
        while frontier:
            states = frontier.pop()
            view = model.view(states)
            sizes = joint_counts(view)
            moves = sizes.sum()
            if moves > MOVES_AT_ONCE and len(states) > 1:
                frontier += reversed(np.array_split(states, min(len(states), int(2 * moves / MOVES_AT_ONCE))))
                continue
            max_moves -= moves
            memory -= 8 * int(moves)
            waiting = sum(map(len, frontier)) * moves / len(states) / 2
            if max_moves < waiting or moves * (8 * model.words + 60) > memory:
                raise TooLargeError("the game has too many states")
            budget.spend(int(moves))
            following, _ = model.step(states, *joint_moves(view, sizes))
            children, firsts = numbering.add(hashes(following))
            memory -= len(firsts) * (80 + 8 * model.words + 24 * model.roles)
            parts.append(
                (
                    view.goals.astype(np.float64),
                    view.counts().astype(np.int32),
                    sizes,
                    children.astype(np.int32),
                )
            )
            frontier[:0] = [following[firsts]] if len(firsts) else []
        values, counts, sizes, children = map(np.concatenate, zip(*parts, strict=True))
        self._keys = numbering.keys()
        self._graph = _Graph(values, counts, np.concatenate([[0], sizes.cumsum()]).astype(np.int64), children)
        simultaneous = self.simultaneous = int((sizes > counts.max(axis=1)).sum())
        self._walk(
            0,
            np.full(len(values), NEW),
            min(MATRIX_WORK, 10 * MATRIX_WORK / simultaneous) if simultaneous else 0,
            budget,
        )

    def _walk(self, root: int, cursors: Array, effort: float, budget: Budget | None) -> Array:
        """Returns the strategies of the last simultaneous state."""
        work = np.zeros((4, int(self._graph.counts.max(axis=0).sum())))
        stack, height = np.empty(len(cursors) + 1, np.int64), 1
        stack[0] = root
        while height:
            if budget is not None:
                budget.check()
            height = _back_up(self._graph, cursors, stack, height, self._chance, float(effort), work)
            if height < 0:
                raise TooLargeError("a state of the game can repeat, so a match need not end")
        strategies: Array = work[3]
        return strategies

    @property
    def states(self) -> int:
        return len(self._keys)

    def values(self) -> Array:
        values: Array = self._graph.values[0]
        return values

    def covers(self, state: Array) -> bool:
        return bool((self._keys == hashes(state)[0]).any())

    def strategy(self, model: Model, state: Array, role: int) -> tuple[Array, Array, Array]:
        """The role's moves, the probability of each, and their values."""
        graph = self._graph
        place = int(np.argmax(self._keys == hashes(state)[0]))
        view, counts = model.view(state), graph.counts[place]
        moves = view.legal(0, role)
        outcomes = graph.values[graph.children[graph.starts[place] : graph.starts[place + 1]], role]
        if len(moves) == 1 or role == self._chance:
            return moves, np.ones(len(moves)), np.full(len(moves), graph.values[place, role])
        if len(outcomes) > len(moves):
            cursors = np.full(self.states, DONE)
            cursors[place] = NEW
            mixes = np.split(self._walk(place, cursors, MATRIX_WORK, None), np.cumsum(counts))[:-1]
            worth = np.moveaxis(outcomes.reshape(counts), role, 0)
            for other in reversed([other for other in range(model.roles) if other != role]):
                worth = worth @ mixes[other]
            return moves, np.where(mixes[role] > 1e-3 * mixes[role].max(), mixes[role], 0), worth
        rank = np.where(outcomes >= outcomes.max() - 1e-9, 0.0, -np.inf)
        if model.on_lanes and np.isfinite(rank).sum() > 1:
            # Among equals, prefer the move after which an imperfect opponent has the most ways to go wrong.
            following, _ = model.step(state, *joint_moves(view, joint_counts(view)))
            rank += model.playouts(following, 1 + 4096 // len(moves))[:, role]
        return moves, (np.arange(len(moves)) == rank.argmax()).astype(np.float64), outcomes

    def choice(self, model: Model, state: Array, role: int) -> Choice:
        moves, probabilities, worth = self.strategy(model, state, role)
        values = dict(zip(moves.tolist(), worth.tolist(), strict=True))
        value = float(probabilities @ worth / probabilities.sum())
        return Choice(int(moves[drawn(probabilities, model.rng)]), "exact search", value, values)
