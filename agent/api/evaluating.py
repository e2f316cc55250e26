"""What the agent has learnt of a game, as a function of a batch."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np

from agent.api.training import learning_start
from agent.learning import store
from agent.learning.network import Network, successor_values
from agent.learning.policy import rank
from agent.search.given_evaluator import PRIOR_POINTS
from agent.settings import Settings
from ggp.batch import Batch
from ggp.errors import RecordError, UsageError
from ggp.game import Game
from ggp.kernels.arrays import Array
from ggp.system.text import printable

Evaluation = tuple[Array, dict[str, Array]]


def evaluator(game: Game, learnt: str | os.PathLike[str] | None = None) -> Callable[[Batch], Evaluation]:
    """From the store, or from a file of `ggp train --export`. Raises RecordError if no values have been learnt."""
    start, path = learning_start(game), Settings.of(learnt=learnt).learnt
    found = store.read(path, start) if path else store.recall(start)
    if found is None or not (found.champion.network or found.positions):
        raise RecordError(printable(f"no values of the states of {game.name} have been learnt; see agent.train"))
    return partial(_evaluate, game, found.champion.network or found.candidate)


def _evaluate(game: Game, network: Network, worlds: Batch) -> Evaluation:
    if not isinstance(worlds, Batch) or worlds.sheet.digest != game.sheet.digest:
        raise UsageError(printable(f"this evaluator takes a batch of {game.name}"))
    states, roles = game.as_states(worlds), len(game.roles)
    rows, view = states.with_features(), states.view()
    values = successor_values(network, rows, np.arange(len(rows)), rows, roles)
    values[view.ended] = view.goals[view.ended]
    gains = rank(network, rows, view, Settings.tried_moves[0], game.sheet.chance)
    odds = np.full((len(rows), states.move_count), -np.inf)
    odds[view.owners() // roles, view.moves] = gains / PRIOR_POINTS
    tables = np.split(odds, np.cumsum([len(game.all_moves(role)) for role in game.roles[:-1]]), axis=1)
    return values, {game.roles[role]: _softmax(tables[role]) for role in game.sheet.players}


def _softmax(logits: Array) -> Array:
    """All zero where no move is legal."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-1e30))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True).clip(1))
