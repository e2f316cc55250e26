"""Tries every joint move in a game's states, to find out what an environment may show and declare."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ggp.batch import Batch
from ggp.errors import TooLargeError
from ggp.game import Game
from ggp.kernels.arrays import Array
from ggp.kernels.keys import determines, distinct, hashes

MAX_BITS = 200_000_000  # in all the worlds of one walk, or of one look at some states
LEAST_BITS = 500  # that a world counts as


class Fan(NamedTuple):
    """The worlds after all joint moves of some states."""

    parents: Array
    joint: Array
    worlds: Batch


def _most_worlds(game: Game) -> int:
    bits = len(game.all_facts) + sum(len(game.all_moves(role)) + len(game.all_percepts(role)) for role in game.roles)
    return MAX_BITS // max(bits, LEAST_BITS)


def fan_out(game: Game, states: Batch, most: int | None = None) -> Fan:
    """Raises TooLargeError."""
    view = states.view()
    if view.joint_counts().sum() > (_most_worlds(game) if most is None else most):
        raise TooLargeError(f"{game.name} has too many joint moves to try them all")
    parents, joint = view.joint_moves()
    joint = joint - np.cumsum([0, *(len(game.all_moves(role)) for role in game.roles[:-1])])
    (worlds := states[parents]).step(joint)
    return Fan(parents, joint, worlds)


def walk(game: Game, *, once: bool) -> Iterator[Fan]:
    """A step at a time from the start, and with `once` from no state twice. Raises TooLargeError part of the way."""
    states, left, met = game.batch(1), _most_worlds(game), np.zeros(0, np.int64)
    while len(states) and len((fan := fan_out(game, states, left)).parents):
        yield fan
        left -= len(fan.parents) + states.width  # a narrow step takes as long as a wide one
        firsts = distinct(keys := hashes(fan.worlds.rows))[1]
        firsts = firsts[~np.isin(keys[firsts], met)]
        states, met = fan.worlds[firsts], np.append(met, keys[firsts]) if once else met


def kept_in_the_dark(game: Game, fan: Fan) -> str | None:
    """A player whose own move and percepts leave open which state follows, if there is one."""
    states = hashes(fan.worlds.rows)
    for role in game.sheet.players:
        seen = np.packbits(fan.worlds.sees(game.roles[role]), axis=1)
        if not determines(hashes(fan.parents, fan.joint[:, role], seen), states):
            return game.roles[role]
    return None


class Proven(NamedTuple):
    longest: int | None = None  # in steps; None if that is unknown, or there is no bound
    goal_sum: float | None = None  # of the players, if it is proven never to vary


def outline(game: Game) -> Proven:
    sums: set[float] = set()
    try:
        for fan in walk(game, once=True):
            goals = fan.worlds.goals()[fan.worlds.is_terminal()]
            sums.update(np.unique(goals[:, game.sheet.players].sum(axis=1)).tolist())
    except TooLargeError:
        return Proven()
    total = sums.pop() if len(sums) == 1 else None
    try:
        return Proven(sum(1 for _ in walk(game, once=False)), total)
    except TooLargeError:
        return Proven(None, total)
