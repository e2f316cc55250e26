"""One role against chance: expectimax over beliefs, so that information has its true value.

The guesser orders the moves. A search of width w tries the first w at each belief and follows each to the
end of the game, so width 1 is the guesser's own play, exactly valued, and a search that cuts nothing is exact.
"""

from dataclasses import dataclass, field

import numpy as np

from agent.batches import distinct, hashes, joint_counts, joint_moves, owners, pace, restricted
from agent.guesser import Guesser, merits, ranking
from agent.hidden.belief import Belief, merged
from ggp.arrays import Array
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import TooLargeError
from ggp.reasoner.model import Model

MAX_MOVES = 6_000_000  # pairs of a move and a hypothesis at one belief
MAX_DEPTH = 300
NODE_COST = 500  # the fixed cost of a belief, in units of work
NODE_BYTES = 900
TOLERANCE = 1e-9


@dataclass(slots=True)
class Verdict:
    value: float
    move: int
    width: int
    is_exact: bool
    values: dict[int, float] = field(default_factory=dict)  # of the moves that were followed to the end
    seconds: float = 0.0  # the longest budget that was given to this belief as a root


@dataclass
class _Expansion:
    """All outcomes at one belief. A part is what one move and one set of percepts leave open."""

    moves: Array
    rewards: Array  # [move]: expected goal from the matches that end with it
    following: Array  # [move, hypothesis, word]
    weights: Array  # [hypothesis]
    labels: Array  # [move, hypothesis]: its part, counted from the move's first
    part_starts: Array  # [move]
    masses: Array  # [part]: zero for the part in which the match has ended
    keys: Array  # [part]
    order: Array  # distinct moves, the most promising first


def _fingerprints(states: Array, weights: Array, parts: Array, count: int) -> Array:
    """A key for each part that depends on its distribution alone: two random projections of it."""
    keys = hashes(states)
    masses = np.bincount(parts, weights, count)
    means = [np.bincount(parts, weights * (keys >> shift & 0xFFFFFFFF), count) / masses for shift in (0, 32)]
    return hashes(*[np.round(mean).astype(np.int64) for mean in means])


class Expectimax:
    def __init__(self, model: Model, role: int, memory: int, known: dict[int, Verdict]) -> None:
        self._model, self._role, self._known = model, role, known
        self._max_known = memory // 2 // NODE_BYTES
        self._max_moves = min(MAX_MOVES, memory // (16 * model.words + 8 * model.roles + 150))
        self._held = 0
        self.obstacle = "it was not finished in time"

    def key(self, belief: Belief) -> int:
        return int(_fingerprints(belief.states, belief.weights, np.zeros(len(belief), np.int64), 1)[0])

    def search(self, belief: Belief, step: int, budget: Budget, *, persist: bool) -> Verdict | None:
        """Widens until it is exact or the budget ends; without `persist`, also once widening stops paying."""
        key, seconds = self.key(belief), budget.seconds_left()
        self._model.checkpoint = budget.check
        if len(self._known) > self._max_known:
            self._known.clear()
        best = self._known.get(key)
        if best is not None and best.seconds > seconds / 2:
            return best
        fruitless = 0
        try:
            while best is None or not best.is_exact:
                width = 1 if best is None else best.width * (2 if best.width < 8 else 4)
                self._held, before = 0, budget.seconds_left()
                latest = self._value(belief, key, step, width, budget, 0)
                fruitless = fruitless + 1 if best is not None and latest.value <= best.value + TOLERANCE else 0
                best = latest
                taken = before - budget.seconds_left()
                if not (persist or budget.counted) and (
                    3 * taken > budget.seconds_left() or (fruitless > 1 and taken > 0.05)
                ):
                    break
        except (OutOfBudgetError, TooLargeError) as error:
            self.obstacle = str(error) or self.obstacle
        if best is not None:
            best.seconds = seconds
        return best

    def _value(self, belief: Belief, key: int, step: int, width: int, budget: Budget, depth: int) -> Verdict:
        if depth > MAX_DEPTH or len(self._known) > 2 * self._max_known:
            raise TooLargeError("the search over beliefs does not fit in memory")
        options = self._expand(belief, budget)
        self._held += options.labels.size
        ceiling = self._model.ceiling(self._role, step + 2)
        bounds = options.rewards + ceiling * np.add.reduceat(options.masses, options.part_starts[:-1])
        verdict = Verdict(-1.0, -1, width, True)
        unsettled = -1.0  # the most that a move with no exact value could be worth
        for tried, place in enumerate(options.order.tolist()):
            if bounds[place] <= verdict.value + TOLERANCE:
                continue
            if tried >= width and bounds[place] > options.rewards[place]:
                unsettled = max(unsettled, float(bounds[place]))
                continue
            value = bound = float(bounds[place])
            first = int(options.part_starts[place])
            for part in range(first, options.part_starts[place + 1]):
                if (mass := float(options.masses[part])) == 0:
                    continue
                child_key = int(options.keys[part])
                child = self._known.get(child_key)
                if child is None or not (child.is_exact or child.width >= width):
                    members = options.labels[place] == part - first
                    rest = merged(options.following[place, members], options.weights[members])
                    child = self._value(rest, child_key, step + 1, width, budget, depth + 1)
                value -= mass * (ceiling - child.value)
                bound -= mass * (ceiling - child.value) if child.is_exact else 0
                if value <= verdict.value + TOLERANCE:
                    break
            else:
                verdict.value, verdict.move = value, int(options.moves[place])
                verdict.values[verdict.move] = value
            unsettled = max(unsettled, bound)
        verdict.is_exact = unsettled <= verdict.value + TOLERANCE
        self._held -= options.labels.size
        self._known[key] = verdict
        return verdict

    def _expand(self, belief: Belief, budget: Budget) -> _Expansion:
        model, role = self._model, self._role
        if len(belief) * len(model.view(belief.states[:1]).moves if len(belief) > 500 else [0]) > 2 * self._max_moves:
            raise TooLargeError("a belief has too many outcomes")
        view = model.view(belief.states)
        counts = np.bincount(view.moves[owners(view) % model.roles == role])
        moves = np.flatnonzero(counts == len(belief)).astype(np.int32)
        if not len(moves) or not view.counts().all():
            raise TooLargeError("the percepts do not always tell a move that is legal")
        view = restricted(view, {role: moves[:1]})
        sizes = joint_counts(view)
        if self._held + sizes.sum() * len(moves) > self._max_moves:
            raise TooLargeError("a belief has too many outcomes")
        budget.spend(int(sizes.sum()) * len(moves) + NODE_COST, pace(model) / 5 if model.on_lanes else np.inf)
        parents, joint = joint_moves(view, sizes)
        weights = (belief.weights / sizes)[parents]
        shape = len(moves), len(parents)
        probes = np.repeat(np.arange(len(moves)), len(parents))
        joint = np.tile(joint, (len(moves), 1))
        joint[:, role] = moves[probes]
        following, percepts = model.step(belief.states, np.tile(parents, len(moves)), joint, percepts=True)
        after = model.view(following, moves=False)
        rewards = after.goals[:, role].reshape(shape) @ weights
        parts, firsts = distinct(hashes(probes, np.where(after.ended, 1, percepts[:, role])))
        budget.check()
        starts = np.append(parts[:: len(parents)], len(firsts))
        labels = parts.reshape(shape) - starts[:-1, None]
        odds = np.tile(weights, len(moves))
        masses = np.bincount(parts, odds) * ~after.ended[firsts]
        keys = _fingerprints(following, odds, parts, len(firsts))
        splits = Guesser(np.arange(len(parents)), lambda tried, _all: labels[tried], weights).splits(
            np.arange(len(moves))
        )
        order = ranking(merits(splits, "parts"), np.round(rewards, 9), merits(splits, "entropy"))
        # Moves that leave the same beliefs with the same odds are one move.
        futures = np.add.reduceat(np.where(masses > 0, hashes(keys, np.round(masses * 1e12)), 0), starts[:-1])
        order = order[distinct(hashes(futures, np.round(rewards * 1e9))[order])[1]]
        return _Expansion(moves, rewards, following.reshape(*shape, -1), weights, labels, starts, masses, keys, order)
