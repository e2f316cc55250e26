"""The first choices of a game, with their values."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agent.api.analysis import tidy
from agent.planner import Planner
from agent.reporting.bouts import Course, Venue
from agent.reporting.contestants import appraised, by_search
from agent.reporting.figures import Opening
from agent.search.method import Decision
from agent.worlds.belief import Belief
from agent.worlds.position import Information, Position, position_after
from agent.worlds.symmetry import Symmetry, mirrored, symmetries
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError
from ggp.guarantee import UNBOUNDED, Guarantee
from ggp.history import Step
from ggp.kernels.keys import hashes
from ggp.match.histories import told

MAX_STARTS, MAX_SAMPLED, MAX_JOINT = 6, 200, 2_048
MAX_PLAYOUTS = 1 << 18


class _FirstChoice(NamedTuple):
    role: int
    state: Batch  # one that fits the history
    history: tuple[Step, ...]
    after: tuple[str, ...]
    is_known: bool  # to all


def _first_choices(venue: Venue, courses: Sequence[Course], budget: Budget) -> list[_FirstChoice]:
    """The commonest in random matches."""
    game, start, found, counts = venue.game, venue.start, dict[object, _FirstChoice](), Counter[object]()
    lines = {}
    for course in courses[:MAX_SAMPLED]:
        for step in np.flatnonzero((course.counts[:, game.sheet.players] > 1).any(axis=1))[:1]:
            counts[key := course.joint[:step].tobytes()] += 1
            lines[key] = course, step
    for key, (course, step) in lines.items():
        states, chance = start.with_rows(course.rows), game.sheet.chance
        moves = [tuple(map(start.move_text, joint)) for joint in course.joint[:step]]
        throws = tuple(moves[n][chance] for n in range(step) if chance is not None and course.counts[n, chance] > 1)
        for role in (role for role in game.sheet.players if course.counts[step, role] > 1):
            history = tuple(told(game, states.state(n), moves[n], role) for n in range(step))
            news = tuple(seen for own in history for seen in own.news(game.roles[role]))
            is_known = not (venue.is_hidden and throws)
            own = role, history if venue.is_hidden else states.rows[step].tobytes()
            found.setdefault(own, _FirstChoice(role, states[step], history, throws if is_known else news, is_known))
            counts[own] += counts[key]
        if budget.is_spent:
            break
    commonest = sorted(found, key=lambda own: -counts[own])[:MAX_STARTS]
    return sorted((found[own] for own in commonest), key=lambda own: (own.role, own.after))


def _classes(choice: _FirstChoice, group: Sequence[Symmetry], *, is_hidden: bool) -> list[list[int]]:
    """Moves are alike if a symmetry that keeps the state and the roles turns the results of one into the other's."""
    state, view = choice.state, choice.state.view()
    moves = sorted(view.legal(0, choice.role).tolist())
    kept = [own for own in group if (own.roles == group[0].roles).all() and _keeps(own, state)]
    if len(kept) < 2 or not choice.is_known or view.joint_counts()[0] > MAX_JOINT:
        return [[move] for move in moves]
    parents, joint = view.joint_moves()
    following, classes = state.successors(parents, joint)[0], defaultdict(list)
    keys = np.array([hashes(mirrored(following, own).rows) for own in kept])
    if is_hidden and len(set(keys[0])) < len(following):  # such moves may differ in what they show
        return [[move] for move in moves]
    for move in moves:
        classes[min(map(tuple, np.sort(keys[:, joint[:, choice.role] == move]).tolist()))].append(move)
    return list(classes.values())


def _keeps(symmetry: Symmetry, state: Batch) -> bool:
    return bool(np.array_equal(mirrored(state, symmetry).rows, state.rows))


def _by_equal_search(
    venue: Venue, position: Position, moves: list[int], budget: Budget
) -> dict[int, tuple[float, float]]:
    """Values with their error bounds. The agent would spend little on a poor move, but here each gets the same."""
    state, role, found = position.states, position.role, {}
    view = state.view().restricted({role: np.array(moves)})
    if view.joint_counts()[0] > MAX_JOINT:
        return {}
    parents, joint = view.joint_moves()
    following, playouts = state.successors(parents, joint)[0], 4
    others = [own for own in state.sheet.players if own != role and len(view.legal(0, own)) > 1]
    with contextlib.suppress(OutOfBudgetError):
        while playouts <= MAX_PLAYOUTS:
            started, odds = budget.spent, np.ones(len(joint))
            for other in others:  # they choose at the same time
                [answer] = by_search(venue.settings, playouts * len(moves), budget, [replace(position, role=other)])
                odds *= [answer.policy.get(move, 0.0) for move in joint[:, other].tolist()]
            goals, is_proven = appraised(following, venue.settings, playouts, budget)
            is_proven &= not (others or state.sheet.is_gdl2)
            for move in moves:
                own = joint[:, role] == move
                found[move] = np.average(goals[own, role], weights=odds[own]), 0 if is_proven[own].all() else UNBOUNDED
            if is_proven.all() or 3 * (budget.spent - started) > budget.left:
                break
            playouts *= 4
    return found


def _values(venue: Venue, choice: _FirstChoice, moves: list[int], budget: Budget) -> dict[int, tuple[float, float]]:
    game, start, solver, found = venue.game, venue.start, venue.solver, {}
    if venue.is_hidden:
        position = position_after(game, start, choice.role, choice.history, None, venue.settings, budget)
    else:
        legal = sorted(choice.state.view().legal(0, choice.role).tolist())
        position = Position(choice.role, Belief(choice.state, np.ones(1)), choice.history, legal, Information.PERFECT)
    if solver or venue.is_hidden:
        planner = solver or Planner(start, replace(venue.settings, whole_tree=False))
        planner.renew()
        *_, best = Decision("", {}), *planner.decide(position, budget.share(0.5 if solver else 1.0))
        found = {move: (value, best.error_bounds.get(move, UNBOUNDED)) for move, value in best.values.items()}
        with contextlib.suppress(OutOfBudgetError):
            for move in (move for move in moves if solver and found.get(move, (0, UNBOUNDED))[1] == UNBOUNDED):
                found |= {move: weighed} if (weighed := planner.weigh(position, move, budget)) else {}
    missing = [move for move in moves if move not in found]
    return found | (_by_equal_search(venue, position, missing, budget) if missing and not venue.is_hidden else {})


def openings(venue: Venue, courses: Sequence[Course], budget: Budget) -> list[Opening]:
    start, found = venue.start, []
    choices = _first_choices(venue, courses, budget.share(0.1))
    may_mirror = start.has_circuit and any(choice.is_known for choice in choices)
    group = symmetries(start, venue.settings.symmetries, budget.share(0.5)) if may_mirror else []
    for place, choice in enumerate(choices):
        classes, values, listed = _classes(choice, group, is_hidden=venue.is_hidden), {}, []
        with contextlib.suppress(OutOfBudgetError):
            share = budget.share(1 / (len(choices) - place))
            values = _values(venue, choice, [own[0] for own in classes], share)
        for moves in classes:
            value, error = values.get(moves[0], (None, UNBOUNDED))
            worth = None if value is None else tidy(float(value)), Guarantee.of(error)
            texts, bound = tuple(sorted(map(start.move_text, moves))), error if 0 < error < UNBOUNDED else None
            listed.append(Opening(venue.game.roles[choice.role], choice.after, texts, *worth, bound))
        found += sorted(listed, key=lambda own: (own.value is None, -(own.value or 0), own.moves))
    return found
