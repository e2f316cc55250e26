"""Sets a move that was played beside the agent's own choice, each with the range that its value lies in."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agent.api.analysis import thinking
from agent.planner import Planner
from agent.search.aids import ceiling
from agent.search.method import Decision
from agent.settings import Settings
from agent.worlds.belief import Belief
from agent.worlds.position import Information, Position
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, TooLargeError
from ggp.game import Game
from ggp.guarantee import UNBOUNDED
from ggp.history import Step

DOUBT, LONE_DOUBT = 8.0, 3.0  # goal points, to each side of an estimate; and above the value of a lone player's plan
LOOKS = 1, 4, 16  # times the seconds; the last is only for a lone player
LEAST_ODDS = 0.01  # a move that the agent itself plays so often is no mistake
MAX_OUTCOMES = 40  # of chance, for each to get a search


class Worth(NamedTuple):
    value: float
    low: float
    high: float
    is_proven: bool = True  # that the true value is in the range


class Comparison(NamedTuple):
    move: str  # the agent's
    best: Worth | None
    played: Worth | None


def studying(
    game: Game, role: str, history: Sequence[Step], seconds: float
) -> contextlib.AbstractContextManager[tuple[Planner, Position, Budget]]:
    """Hints and reviews think alike, so that each finds what the other has worked out."""
    return thinking(game, role, None, history, seconds, Settings.of(every_move=True), 0)


def compare(game: Game, role: str, history: Sequence[Step], played: str, seconds: float) -> Comparison:
    """A move that seems to lose gets a longer look, and the range grows by as much as that changes the loss."""
    is_alone, loss = len(game.sheet.players) == 1, None
    for factor in LOOKS[: 2 + is_alone]:
        with studying(game, role, history, factor * seconds) as (planner, position, budget):
            move, best, other = _look(planner, position, position.states.move_number(position.role, played), budget)
        if best is None or other is None:
            if best is None and (factor > 1 or not is_alone):
                break
            continue
        before, loss = loss, best.value - other.value
        best, other = (_wider(own, 0.0 if before is None else abs(loss - before) / 2) for own in (best, other))
        is_settled = all(own.is_proven and own.high - own.low < 1 for own in (best, other))
        is_slight = loss <= (0 if best.is_proven else LONE_DOUBT if is_alone else DOUBT)
        if is_settled or is_slight or (factor > 1 and best.low > other.high):
            break
    return Comparison(move, best, other)


def _wider(worth: Worth, by: float) -> Worth:
    return worth if worth.is_proven else worth._replace(low=worth.low - by, high=worth.high + by)


def _look(planner: Planner, position: Position, played: int, budget: Budget) -> Comparison:
    seconds = budget.left
    *_, decision = Decision("", {played: 1.0}, is_rough=True), *planner.decide(position, budget)
    move = (
        played
        if decision.policy.get(played, 0) >= LEAST_ODDS
        else max(decision.policy, key=decision.policy.__getitem__)
    )
    if decision.is_rough:
        best = other = None
    elif move == played and decision.value is not None:
        best = other = _ranged(position, decision.value, decision.error_bound)
    else:
        best, other = (_worth(planner, position, decision, own, Budget.of(seconds)) for own in (move, played))
    return Comparison(position.states.move_text(move), best, other)


def _ranged(position: Position, value: float, error_bound: float) -> Worth:
    """A lone player's plan is sure of its value, and a better one may have been missed."""
    sheet = position.states.sheet
    if error_bound < UNBOUNDED:
        return Worth(value, value - error_bound, value + error_bound)
    if len(sheet.roles) == 1:
        return Worth(value, value, max(value, ceiling(position.states, 0, len(position.history))))
    if len(sheet.players) == 1 and position.information is Information.HIDDEN:
        return Worth(value, value - LONE_DOUBT / 2, value + LONE_DOUBT, False)
    return Worth(value, value - DOUBT, value + DOUBT, False)


def _worth(planner: Planner, position: Position, decision: Decision, move: int, budget: Budget) -> Worth | None:
    """A search gives its time to the best moves, so what it says of the others is the last resort."""
    if decision.error_bounds.get(move, UNBOUNDED) < UNBOUNDED:
        return _ranged(position, decision.values[move], decision.error_bounds[move])
    with contextlib.suppress(OutOfBudgetError, TooLargeError, DeadEndError):
        if found := planner.weigh(position, move, budget):
            return _ranged(position, *found)
        if worth := _by_outcomes(planner, position, move, budget):
            return worth
    return _ranged(position, decision.values[move], UNBOUNDED) if move in decision.values else None


def _by_outcomes(planner: Planner, position: Position, move: int, budget: Budget) -> Worth | None:
    """Searches each state that can follow, where the state is known and no other player chooses."""
    role, view = position.role, position.states.view().restricted({position.role: np.array([move])})
    is_turn = (view.counts()[0, position.states.sheet.players] == 1).all()
    if position.information is Information.HIDDEN or not is_turn or view.joint_counts()[0] > MAX_OUTCOMES:
        return None
    following, _ = position.states.successors(*view.joint_moves())
    worths, after, history = [], following.view(), (*position.history, Step(position.states.move_text(move)))
    for number in range(len(following)):
        belief, moves = Belief(following.take(slice(number, number + 1)), np.ones(1)), after.legal(number, role)
        later = replace(position, belief=belief, history=history, moves=sorted(moves.tolist()))
        end = Decision("", {}, float(after.goals[number, role]) if after.ended[number] else None, error_bound=0.0)
        *_, found = end, *planner.decide(later, budget.share(1 / (len(following) - number)))
        if found.value is None:
            return None
        worths.append(_ranged(later, found.value, found.error_bound if position.is_certain else UNBOUNDED))
    value, low, high, proven = np.mean(worths, axis=0).tolist()
    return Worth(value, low, high, proven == 1)
