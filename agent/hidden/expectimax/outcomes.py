"""All that can follow a belief when one role plays against chance."""

from dataclasses import dataclass

import numpy as np

from agent.guesser import Guesser
from agent.worlds.belief import Belief
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.errors import DeadEndError, TooLargeError
from ggp.kernels.arrays import Array
from ggp.kernels.keys import distinct, hashes

BELIEF_COST = 500  # the fixed cost of a belief, in units of work


@dataclass
class Outcomes:
    """A hypothesis is a state with a move of chance. A part is what one move and one set of percepts leave open."""

    moves: Array
    rewards: Array  # [move]: expected goal from the matches that end with it
    guesser: Guesser  # its probes are places among the moves, and its outcomes are parts, counted from the move's first
    following: Batch  # [move * hypotheses + hypothesis]
    part_starts: Array  # [move]
    masses: Array  # [part]: zero for the part in which the match has ended
    keys: Array  # [part]
    order: Array  # distinct moves, the most promising first

    def parts(self, place: int) -> list[int]:
        """Those of a move in which the match goes on."""
        first, last = self.part_starts[place : place + 2]
        return list((first + np.flatnonzero(self.masses[first:last])).tolist())

    def belief(self, place: int, part: int) -> Belief:
        left = self.guesser.told(place, part - self.part_starts[place])
        assert left.weights is not None
        return Belief(self.following.take(place * len(self.guesser) + left.hypotheses), left.weights).merged().scaled()


def _fingerprints(states: Batch, weights: Array, parts: Array, count: int) -> Array:
    """A key for each part that depends on its distribution alone: two random projections of it."""
    keys = hashes(states.rows)
    masses = np.bincount(parts, weights, count)
    means = [np.bincount(parts, weights * (keys >> shift & 0xFFFFFFFF), count) / masses for shift in (0, 32)]
    return hashes(*[np.round(mean).astype(np.int64) for mean in means])


def belief_key(belief: Belief) -> int:
    return int(_fingerprints(belief.states, belief.weights, np.zeros(len(belief), np.int64), 1)[0])


def list_outcomes(belief: Belief, role: int, room: int, budget: Budget) -> Outcomes:
    """Raises TooLargeError if there are more than `room` pairs of a move and a hypothesis."""
    states = belief.states
    if len(belief) > 500 and len(belief) * len(states.take(slice(1)).view().moves) > 2 * room:
        raise TooLargeError("a belief has too many outcomes")
    view = states.view(budget)
    if not view.counts().all():
        raise DeadEndError
    counts = np.bincount(view.moves[view.owners() % len(states.sheet.roles) == role])
    moves = np.flatnonzero(counts == len(belief)).astype(np.int32)
    if not len(moves):
        raise TooLargeError("the percepts do not always tell a move that is legal")
    view = view.restricted({role: moves[:1]})
    sizes = view.joint_counts()
    if sizes.sum() * len(moves) > room:
        raise TooLargeError("a belief has too many outcomes")
    # The engine watches the clock while it steps. This pace is for sorting the results, which cannot be stopped.
    budget.spend(int(sizes.sum()) * len(moves) + BELIEF_COST, 2.4e7 / max(4, states.words))
    parents, joint = view.joint_moves(sizes)
    weights, shape = (belief.weights / sizes)[parents], (len(moves), len(parents))
    probes = np.repeat(np.arange(len(moves)), len(parents))
    joint = np.tile(joint, (len(moves), 1))
    joint[:, role] = moves[probes]
    following, percepts = states.successors(np.tile(parents, len(moves)), joint, budget, percepts=True)
    after = following.view(budget, moves=False)
    rewards = after.goals[:, role].reshape(shape) @ weights
    parts, firsts = distinct(hashes(probes, np.where(after.ended, 1, percepts[:, role])))
    budget.check()
    starts = np.append(parts[:: len(parents)], len(firsts))
    labels, odds = parts.reshape(shape) - starts[:-1, None], np.tile(weights, len(moves))
    masses, keys = np.bincount(parts, odds) * ~after.ended[firsts], _fingerprints(following, odds, parts, len(firsts))

    def outcomes(tried: Array, left: Array) -> Array:
        found: Array = labels[tried] if len(left) == shape[1] else labels[np.ix_(tried, left)]
        return found

    guesser = Guesser(np.arange(len(parents)), outcomes, weights)
    order = guesser.ranked(np.arange(len(moves)), "parts", np.round(rewards, 9), "entropy")
    # Moves that leave the same beliefs with the same odds are one move.
    futures = np.add.reduceat(np.where(masses > 0, hashes(keys, np.round(masses * 1e12)), 0), starts[:-1])
    order = order[distinct(hashes(futures, np.round(rewards * 1e9))[order])[1]]
    return Outcomes(moves, rewards, guesser, following, starts, masses, keys, order)
