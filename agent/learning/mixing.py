"""Finds out whether playouts know something of a game that its network does not."""

import contextlib

import numpy as np

from agent.learning.descent import Families
from agent.learning.network import Network, state_values
from agent.learning.selfplay import LearningSettings, SelfPlay
from agent.search.evaluator import Playouts
from ggp.batch import Batch
from ggp.budget import Budget, OutOfBudgetError

SECONDS = 0.4  # for the matches, and at most as long again for the playouts
STATES = 1_500
MIN_FIT = 0.2  # a smaller share is not worth the time that playouts take
SHARE = 0.5  # the fit is too rough to use as it is
MIN_MOVES = 12  # with fewer in a state, the search goes deep enough to mend the network's errors
WATCHING = LearningSettings(exploration=0.03, temperature=3.0, trace_decay=1.0, rate=0.0)


def playout_share(network: Network, families: Families, start: Batch, budget: Budget) -> float:
    """Zero, unless playouts help to foretell the network's own matches, as least squares shows."""
    player = SelfPlay(start[:], network, families, WATCHING)
    with contextlib.suppress(OutOfBudgetError):
        player.run(budget.at_most(SECONDS), lambda: 0.0)
    rows, goals = player.examples()
    if not len(rows):
        return 0.0
    drawn = start.rng.integers(len(rows), size=STATES)
    states, guesses = (
        start.with_rows(rows[drawn, : start.engine.words].copy()),
        state_values(network, rows[drawn], goals.shape[1]),
    )
    try:
        if states.view(budget).counts().max(axis=1).mean() < MIN_MOVES:
            return 0.0
        differences = Playouts(start).values(states, budget.at_most(SECONDS)) - guesses
    except OutOfBudgetError:
        return 0.0
    fit = float(np.sum(differences * (goals[drawn] - guesses)) / (np.sum(differences**2) + 1e-9))
    return SHARE if fit >= MIN_FIT else 0.0
