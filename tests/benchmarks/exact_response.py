"""Prints what exact best responses gain against the agent in a game for two players whose goals add up to 100.

python tests/benchmarks/exact_response.py TRAINING_SECONDS MOVE_SECONDS THINKING_SECONDS GAME...

The game must be one that a blueprint covers. After a training, or with 0 for it a start clock of 20 s, the agent thinks
at the information sets that its own matches meet, for as long as it is given. At all others, its blueprint stands in.
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path

import numba
import numpy as np
from exploit import after_a_start_clock

import agent
import ggp
from agent.hidden.blueprint.policies import TableStrategy
from agent.learning import store
from agent.worlds.recall import ORDERED, set_keys
from agent.worlds.strategy import Episodes, stepped
from ggp.budget import UNLIMITED
from ggp.kernels.keys import distinct, hashes
from ggp.match.histories import told
from ggp.reasoner.batches import View

WANDERING = 0.15  # the share of random moves in the matches that find the information sets


@numba.njit
def exact_keys(recall, starts, counts, moves, keys):
    """[state, frame]"""
    found = np.empty(recall.shape[:2], np.int64)
    for n, frame in np.ndindex(found.shape):
        found[n, frame] = set_keys(recall, n, frame, moves, starts[n], counts[n], keys[frame])[0]
    return found


class Thoughts(TableStrategy):
    """The blueprint, but for the histories that have a policy of their own. Their mirror images do not get it."""

    def __init__(self, start, blueprint, policies):
        super().__init__(start, blueprint)
        self.policies = {self.recalled(*key)[0, 0, ORDERED]: policy for key, (_, policy) in policies.items()}

    def weigh(self, role, memory, worlds, view, odds):
        super().weigh(role, memory, worlds, view, odds)
        for state in np.flatnonzero(np.isin(keys := memory[worlds, 0, ORDERED], list(self.policies))):
            first, moves = view.starts[state * view.goals.shape[1] + role], view.legal(state, role)
            odds[first : first + len(moves)] = [
                self.policies[keys[state]].get(self._start.move_text(m), 0) for m in moves
            ]


def thought_table(game, move_seconds, seconds):
    """The blueprint, in which the agent's real policy has taken the place of some sets. Also their number."""
    start, policies, end = game.start(0), {}, time.monotonic() + seconds
    blueprint = store.recall(start).blueprint
    while time.monotonic() < end:
        state, histories = game.initial_state, [()] * len(game.roles)
        while not game.is_terminal(state):
            moves = []
            for role, name in enumerate(game.roles):
                legal, history = game.legal(state, name), histories[role]
                if len(legal) > 1 and role in game.sheet.players and (role, history) not in policies:
                    policies[role, history] = legal, agent.analyse(game, name, None, history, move_seconds).policy
                _, policy = policies.get((role, history), (legal, {}))
                is_random = not policy or random.random() < WANDERING
                moves.append(random.choice(legal) if is_random else random.choices([*policy], policy.values())[0])
            histories = [(*history, told(game, state, moves, role)) for role, history in enumerate(histories)]
            state = game.next(state, moves)
    return Thoughts(start, blueprint, policies), len(policies)


def graph(start, strategy, role):
    """A node is a state with all that the other's strategy depends on. Edges are sorted by the role's move."""
    keys, roles = strategy.frames.move_keys, len(start.sheet.roles)
    [other] = set(start.sheet.players) - {role}
    states, recall, count, nodes, edges = start, strategy.blank(other, 1), 0, [], []
    while True:
        view = states.view()
        odds = Episodes(states, {other: strategy}, None, {other: recall}).odds(view).astype(float)
        odds[odds < 1e-6], is_own, counts = 0, view.owners() % roles == role, view.counts()[:, other]
        # Once a history has no exact set, no longer one has, so its order can be forgotten.
        exact = exact_keys(recall, view.starts[other:-1:roles], counts, view.moves, keys)
        is_known = np.isin(exact, strategy.blueprint.table.slots[:, 0]).any(axis=1)
        recall[(counts > 1) & ~is_known & ~np.isin(recall[:, 0, ORDERED], list(strategy.policies)), :, ORDERED] = 0
        kept = is_own | (odds > 0)
        odds, moves = np.where(is_own, 1, odds)[kept], view.moves[kept]
        view = View(view.ended, view.goals, np.append(0, kept.cumsum())[view.starts], np.arange(len(moves), dtype="i4"))
        parents, places = view.joint_moves(sizes := view.joint_counts())
        nodes.append((view.goals[:, role], sizes.astype(np.int64)))
        if not len(parents):
            break
        count, joint, recall = count + len(states), moves[places], recall[parents]
        states, news = stepped(states, parents, joint, UNLIMITED)
        is_forgotten, after, percepts = recall[:, 0, ORDERED] == 0, states.view(moves=False), news.keys
        strategy.remember(other, recall, np.arange(len(recall)), news)
        recall[is_forgotten, :, ORDERED] = 0
        numbers, firsts = distinct(
            np.where(after.ended, after.goals[:, role].astype(np.int64), hashes(states.rows, recall[:, 0]))
        )
        seen, order = np.where(after.ended, 1, percepts[:, role]), np.lexsort((joint[:, role], parents))
        edges.append([each[order] for each in (count + numbers, joint[:, role], seen, odds[places].prod(axis=1))])
        states, recall = states.take(firsts), recall[firsts]
    goals, sizes = map(np.concatenate, zip(*nodes, strict=True))
    targets, moves, seen, odds = map(np.concatenate, zip(*edges, strict=True))
    return goals, np.append(0, sizes.cumsum()), targets, moves, np.unique(seen, return_inverse=True)[1], odds


@numba.njit
def clairvoyant_values(goals, starts, targets, moves, odds):
    """What a response would get if it knew the node, which no real one can beat."""
    values = goals.copy()
    for node in range(len(goals) - 1, -1, -1):
        total = 0.0
        for edge in range(starts[node], starts[node + 1]):
            total = total * (moves[edge] == moves[edge - 1]) + odds[edge] * values[targets[edge]]
            values[node] = max(values[node], total)
    return values


@numba.njit
def best(nodes, weights, bar, bounds, links, sums, move_count, percept_count):
    """By branch and bound, the value of the weighted nodes of one history, or at most `bar` if it is no more."""
    starts, targets, moves, seen, odds = links
    if starts[nodes[0]] == starts[nodes[0] + 1]:
        return (weights * bounds[nodes]).sum()
    size, by_move, value = (starts[nodes + 1] - starts[nodes]).sum(), np.zeros(move_count), 0.0
    for place, node in enumerate(nodes):
        for edge in range(starts[node], starts[node + 1]):
            by_move[moves[edge]] += weights[place] * odds[edge] * bounds[targets[edge]]
    for move in np.argsort(-by_move):
        total, bar = by_move[move], max(value, bar)
        if total <= bar + 1e-9 * weights.sum() or total == 0:
            break
        by_percept, edges, reach, count = np.zeros(percept_count), np.empty(size, np.int64), np.empty(size), 0
        for place, node in enumerate(nodes):
            for edge in range(starts[node], starts[node + 1]):
                if moves[edge] == move:
                    edges[count], reach[count] = edge, weights[place] * odds[edge]
                    by_percept[seen[edge]] += reach[count] * bounds[targets[edge]]
                    count += 1
        for percept in np.flatnonzero(by_percept):
            if total > bar:
                following, listed = np.empty(count, np.int64), 0
                for place in range(count):
                    if seen[edges[place]] == percept:
                        following[listed] = target = targets[edges[place]]
                        listed += sums[target] == 0
                        sums[target] += reach[place]
                following, total = following[:listed], total - by_percept[percept]
                merged = sums[following]
                sums[following] = 0
                total += best(following, merged, bar - total, bounds, links, sums, move_count, percept_count)
        value = total if total > bar else value
    return value


def response_value(start, strategy, role):
    goals, *links = graph(start, strategy, role)
    starts, targets, moves, seen, odds = links
    bounds, counts = (
        clairvoyant_values(goals, starts, targets, moves, odds),
        (int(moves.max()) + 1, int(seen.max()) + 1),
    )
    return best(np.zeros(1, np.int64), np.ones(1), -1.0, bounds, tuple(links), np.zeros(len(goals)), *counts)


if __name__ == "__main__":
    for name in sys.argv[4:]:
        with tempfile.TemporaryDirectory() as os.environ["GGP_DATA_DIR"]:
            game, training = ggp.load(name, "circuit"), float(sys.argv[1])
            agent.train(game, training) if training else after_a_start_clock(game)
            for seconds in (0.0, float(sys.argv[3])):
                table, sets = thought_table(game, float(sys.argv[2]), seconds)
                values = np.array([response_value(game.start(0), table, role) for role in game.sheet.players])
                gain = values.mean() - 50
                print(f"{Path(name).stem}, {sets} sets thought about: responses get {values.round(2)}, gain {gain:.2f}")
