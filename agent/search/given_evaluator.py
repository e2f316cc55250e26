"""A user's function as tree search's evaluator."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from agent.search.evaluator import Appraisal, Evaluator
from agent.settings import Settings
from ggp.batch import Batch, View
from ggp.budget import Budget
from ggp.errors import MoveError, UsageError
from ggp.game import Game
from ggp.kernels.arrays import Array
from ggp.system.text import excerpt, printable

PRIOR_POINTS = 3.0  # a move's first value falls by so many goal points for each factor of e that its prior does
LEAST_PRIOR = 0.02  # against the likeliest move's; so a prior cannot outweigh a large difference in value


def _numbers(given: Any, shape: tuple[int, int], name: str, axes: str) -> Array:
    try:
        found = np.asarray(given, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UsageError(printable(f"the evaluator's {name} are no array of numbers: {excerpt(str(error))}")) from None
    if found.shape != shape:
        raise UsageError(printable(f"the evaluator's {name} have the shape {found.shape}, not {shape} for {axes}"))
    return found


class GivenEvaluator(Evaluator):
    """It values the leaves and the states after their moves, in one call. Priors shift the values of those moves."""

    is_learnt = True
    lasting_visits = 1.5  # so that priors decide between moves of equal value
    label = " with the given evaluator"

    def __init__(self, game: Game, settings: Settings) -> None:
        game.need_circuit()
        self._game, self._function, self.trust = game, settings.evaluator, settings.learnt_tree
        self._first_moves = np.cumsum([0, *(len(game.all_moves(role)) for role in game.roles)])
        self._one_at_a_time = threading.Lock()

    def _ask(self, states: Batch, budget: Budget) -> tuple[Array, Array, dict[int, Array]]:
        """The values; each state's row in the priors; and those. The function is not asked about ended matches."""
        ended, values, _, _ = states.view(budget, moves=False)
        priors, count = {}, int(len(ended) - ended.sum())
        if count and self._function is not None:
            worlds = self._game.as_worlds(states.take(~ended))
            with self._one_at_a_time:
                answer = self._function(worlds)
            has_priors = isinstance(answer, tuple) and len(answer) == 2 and np.ndim(answer[0]) != 1
            own = _numbers(answer[0] if has_priors else answer, (count, values.shape[1]), "values", "[world, role]")
            if not np.isfinite(own).all():
                world = int(np.isfinite(own).all(axis=1).argmin())
                facts = excerpt(" ".join(self._game.facts(worlds.state(world))), 200)
                fault = "NaN" if np.isnan(own[world]).any() else "infinite"
                raise UsageError(printable(f"the evaluator's value of world {world} is {fault}; its facts are {facts}"))
            values[~ended] = own.clip(states.goal_analysis.floor, states.goal_analysis.ceilings[0])
            priors = self._priors(answer[1], count) if has_priors else {}
        return values, (~ended).cumsum() - 1, priors

    def _priors(self, given: object, count: int) -> dict[int, Array]:
        if not isinstance(given, Mapping):
            raise UsageError(f"the evaluator's priors must be a dictionary by role, not {type(given).__name__}")
        found = {}
        for name, priors in given.items():
            try:
                role = self._game.sheet.role_number(name)
            except MoveError as error:
                raise UsageError(f"in the evaluator's priors: {error}") from None
            shape = count, len(self._game.all_moves(name))
            found[role] = _numbers(priors, shape, f"priors for {name}", "[world, move]")
        return {role: priors for role, priors in found.items() if role != self._game.sheet.chance}

    def _gains(self, view: View, rows: Array, priors: dict[int, Array]) -> Array:
        """For each listed move, in goal points: 0 for a role's likeliest, and less for the others."""
        owners, odds = view.owners(), np.ones(len(view.moves))
        states, roles = np.divmod(owners, view.goals.shape[1])
        has_choice = np.diff(view.starts)[owners] > 1
        for role, table in priors.items():
            own = np.flatnonzero(has_choice & (roles == role))
            odds[own] = table[rows[states[own]], view.moves[own] - self._first_moves[role]]
            if not (is_sound := np.isfinite(odds[own]) & (odds[own] >= 0)).all():
                place, name = own[is_sound.argmin()], self._game.roles[role]
                move = self._game.all_moves(name)[view.moves[place] - self._first_moves[role]]
                fault = "NaN" if np.isnan(odds[place]) else odds[place]
                raise UsageError(printable(f"the evaluator's prior for {name}'s legal move {move} is {fault}"))
        np.maximum.at(most := np.zeros(len(view.starts)), owners, odds)
        shares = np.divide(odds, most[owners], out=np.ones_like(odds), where=most[owners] > 0)
        return np.asarray(PRIOR_POINTS * np.log(shares.clip(LEAST_PRIOR)))

    def rank(self, leaves: Batch, view: View, most: int, budget: Budget) -> Array:
        self._view, counts = view, view.counts()
        if counts.max(initial=0) > most or (counts > 1).sum(axis=1).max(initial=0) > 1:
            _, rows, priors = self._ask(leaves, budget)
            if priors:
                gains = self._gains(view, rows, priors)
                order = np.lexsort((-gains, view.owners()))
                view.moves[:] = view.moves[order]
                return np.asarray(1 + gains[order], np.float32)  # a first gain of 0 would say that there is no policy
        return super().rank(leaves, view, most, budget)

    def appraise(self, leaves: Batch, parents: Array, successors: Batch, budget: Budget) -> Appraisal:
        values, rows, priors = self._ask(leaves.with_rows(np.concatenate([leaves.rows, successors.rows])), budget)
        guesses = values[len(leaves) :]
        if priors and len(parents):  # a leaf's successors follow its one mover's moves, as `rank` left them
            view = self._view
            movers = view.counts().argmax(axis=1)[parents]
            places = view.starts[parents * values.shape[1] + movers] + np.arange(len(parents))
            gains = self._gains(view, rows, priors)[places - parents.searchsorted(parents)]
            guesses[np.arange(len(parents)), movers] += gains
        return Appraisal(values[: len(leaves)], guesses)


def given_evaluator(game: Game, settings: Settings) -> Evaluator | None:
    """Raises CircuitError."""
    return None if settings.evaluator is None else GivenEvaluator(game, settings)
