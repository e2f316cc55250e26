"""The figures that follow from the goals, lengths and choices of matches."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np

from agent.learning.arena import pair_gain
from agent.reporting.bouts import Bout, Course, Venue
from agent.reporting.contestants import appraised
from agent.reporting.figures import Drama, Report, Rung, figure
from agent.search.exhaustive.search import ExhaustiveSearch
from ggp.budget import Budget, OutOfBudgetError
from ggp.gdl.goals import LARGEST, goal_range
from ggp.gdl.sheet import Sheet
from ggp.kernels.arrays import Array

STAGES = 16  # of a match, for the branching
CLEAR_LEAD = 0.2  # of the spread of the goals
JUDGES_PLAYOUTS = 256
MAX_JUDGED = 400


def _goal_span(sheet: Sheet) -> tuple[float, float]:
    low, high = goal_range(sheet.vocabulary)
    return (low, high) if high < LARGEST else (0, 100)


def _winners(goals: Array) -> Array:
    """From [match, player], whether it alone has the highest goal."""
    is_best = goals == goals.max(axis=1, keepdims=True)
    winners: Array = is_best & (is_best.sum(axis=1, keepdims=True) == 1)
    return winners


def note_play(report: Report, played: dict[str, Bout], *, has_rivals: bool) -> None:
    lengths = np.concatenate([bout.lengths for bout in played.values()])
    for strength, bout in played.items():
        sheet = bout.venue.game.sheet
        goals, has_ended = bout.goals[:, sheet.players], ~bout.is_cut
        report.balance[strength] = {
            role: figure(own, _goal_span(sheet)) for role, own in zip(report.roles, goals.T, strict=True)
        }
        if has_rivals:
            wins = _winners(goals).T & has_ended
            report.wins[strength] = dict(zip(report.roles, map(figure, wins), strict=True))
            report.draws[strength] = figure((np.ptp(goals, axis=1) == 0) & has_ended)
        report.length[strength] = figure(bout.lengths, _span(lengths))
        report.lengths[strength] = dict(sorted(Counter(bout.lengths.tolist()).items()))
        report.unfinished[strength] = figure(bout.is_cut)
        _note_choices(report, strength, [course.counts[:, sheet.players] for course in bout.courses])


def _span(samples: Array) -> tuple[float, float]:
    """For what has no known bounds. That of a few samples is widened, as more would widen it."""
    slack = 2 * samples.mean() / len(samples)
    return max(0.0, samples.min() - slack), samples.max() + slack


def _note_choices(report: Report, strength: str, counts: list[Array]) -> None:
    """`counts` has [step, player] for each match."""
    if not (matches := [own.max(axis=1) for own in counts if len(own)]):
        return
    report.forced[strength] = figure([(own == 1).mean() for own in matches])
    if means := [own[own > 1].mean() for own in matches if (own > 1).any()]:
        report.choices[strength] = figure(means, _span(np.array(means)))
    width, stages = math.ceil(max(map(len, matches)) / STAGES), defaultdict(list)
    for own in matches:
        steps = np.flatnonzero(own > 1)
        sums, sizes = (np.bincount(steps // width, weights) for weights in (own[steps], None))
        for stage in np.flatnonzero(sizes).tolist():
            stages[1 + stage * width].append(sums[stage] / sizes[stage])
    report.branching[strength] = {step: figure(own, _span(np.array(own))) for step, own in sorted(stages.items())}


def rungs(ladder: dict[int, Bout], factor: int) -> list[Rung]:
    """Their intervals hold all together, so that luck does not make one of many seem to climb."""
    found = []
    for playouts, bout in ladder.items():
        seats, (low, high) = bout.seats(0, len(bout)), _goal_span(bout.venue.game.sheet)
        goals, reach = bout.goals.reshape(seats.shape), (high - low) / seats[0].any(axis=1).sum()
        own = figure((goals * seats).sum(axis=(1, 2)) / seats[0].sum(), (low, high), twins=2, among=len(ladder))
        gain = figure(list(map(pair_gain, goals, seats)), (-reach, reach), twins=2, among=len(ladder))
        found.append(Rung(own.mean, own.low, own.high, own.matches, playouts, playouts // factor, gain))
    return found


def drama(bout: Bout, playouts: int, spread: float, budget: Budget) -> Drama | None:
    """None if the time suffices for no match."""
    venue, decided, changes, size = bout.venue, [], [], 1
    players, waiting = venue.game.sheet.players, iter(bout.courses[:MAX_JUDGED])
    try:
        while courses := list(itertools.islice(waiting, size)):
            started = budget.spent
            for course, goals in zip(courses, _judged(venue, courses, playouts, budget), strict=True):
                ranked, winners = np.sort(goals[:, players]), _winners(course.goals[None, players])[0]
                is_clear = ranked[:, -1] - ranked[:, -2] > CLEAR_LEAD * spread
                leaders = np.where(is_clear, goals[:, players].argmax(axis=1), -1)
                changes.append(np.count_nonzero(np.diff(leaders[is_clear])))
                if winners.any() and len(course.joint) and not course.is_cut:
                    is_open = leaders[:-1] != winners.argmax()
                    decided.append((np.flatnonzero(is_open).max(initial=-1) + 1) / len(course.joint))
            size = int(min(2 * size, 0.8 * size * budget.left / (budget.spent - started + 1e-9)))
    except OutOfBudgetError:
        pass
    return Drama(figure(decided) if decided else None, figure(changes, (0, 2))) if changes else None


def _judged(venue: Venue, courses: list[Course], playouts: int, budget: Budget) -> list[Array]:
    """For each, [step, role]: the goals to expect. Where the state is hidden, a search would see too much."""
    states = venue.start.with_rows(np.concatenate([course.rows for course in courses]))
    if venue.is_hidden:
        goals = states.rollouts(min(JUDGES_PLAYOUTS, max(16, playouts)), budget)[0]
    elif venue.solver and isinstance(proof := venue.solver.proof, ExhaustiveSearch):
        goals = proof.goals(states)
    else:
        goals = appraised(states, venue.settings, min(JUDGES_PLAYOUTS, playouts), budget)[0]
    return np.split(goals, np.cumsum([len(course.rows) for course in courses])[:-1])
