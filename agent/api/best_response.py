"""Measures a strategy by what best responses gain against it."""

import itertools
import math
import statistics

from agent.api.policy_answers import Policy, ask
from agent.api.trained_response import lower_bound
from agent.readiness import warm_up
from agent.worlds.survey import seems_larger
from ggp.budget import Budget, checked_seconds
from ggp.errors import CircuitError, DeadEndError, TooLargeError, UsageError
from ggp.game import Game, checked_game
from ggp.match.histories import History, Node, after
from ggp.system.text import excerpt, printable

MAX_HISTORIES = 20_000_000
MAX_STEPS = 1_000


class _Responder:
    """One player's choices. A sequence is a move at an information set, and sequence 0 comes before any."""

    def __init__(self, game: Game, role: int, policy: Policy) -> None:
        self._game, self._name, self._policy = game, game.roles[role], policy
        self._sets: dict[History, tuple[int, int, tuple[str, ...], list[float]]] = {}  # parent, first, moves, odds
        self.gains = [0.0]  # [sequence]: what the ends that follow it directly give, times the others' odds of them
        self.expected = 0.0

    def options(
        self, history: History, legal: tuple[str, ...], last: int, reach: float
    ) -> list[tuple[str, float, int]]:
        """Each move, with its probability and its sequence. Where its own play never leads, no odds matter."""
        if len(legal) == 1 and history not in self._sets:
            return [(legal[0], 1.0, last)]
        if history not in self._sets:
            asked = ask(self._game, self._policy, self._name, history, legal) if reach else [0.0] * len(legal)
            self._sets[history] = last, len(self.gains), legal, asked
            self.gains += [0.0] * len(legal)
        _, first, moves, odds = self._sets[history]
        if moves != legal:
            raise TooLargeError(printable(f"{self._name} cannot always tell its legal moves from its percepts"))
        return list(zip(moves, odds, itertools.count(first)))

    def best_response(self) -> float:
        for parent, first, moves, _ in reversed(self._sets.values()):
            self.gains[parent] += max(self.gains[first : first + len(moves)])
        return self.gains[0]


def exploitability(game: Game, policy: Policy, seconds: float = 60.0) -> float:
    """What a player gains by a best response to the others' policy, in goal points, as a mean over the players.

    It is 0 just for an equilibrium. `policy(role, history)` gives each move's probability. If the game's tree is too
    large to walk, responses are trained for about so many seconds, and the result is a LowerBound.
    """
    if not callable(policy):
        raise UsageError(f"expected a function of a role and a history, not {excerpt(repr(policy), 40)}")
    seconds = checked_seconds(seconds)
    if not seems_larger(checked_game(game).start(), MAX_HISTORIES) and (found := _exact(game, policy)) is not None:
        return found
    try:
        game.need_circuit()
    except CircuitError as error:
        raise TooLargeError(f"{game.name} is too large to walk, and training needs a circuit: {error}") from None
    warm_up(game, learns=True)
    return lower_bound(game, policy, Budget.of(seconds))


def _exact(game: Game, policy: Policy) -> float | None:
    """None if the tree is too large after all."""
    players = {role: _Responder(game, role, policy) for role in game.sheet.players}
    waiting: list[tuple[Node, list[float], list[int]]]  # with each role's odds of it, and its last sequence
    waiting = [((game.initial_state, dict.fromkeys(players, ())), [1.0] * len(game.roles), [0] * len(game.roles))]
    for _ in range(MAX_HISTORIES):
        if not waiting:
            return max(0.0, statistics.fmean([p.best_response() - p.expected for p in players.values()] or [0]))
        (state, histories), reach, lasts = waiting.pop()
        if game.is_terminal(state):
            for role, player in players.items():
                gain = game.goal(state, game.roles[role]) * math.prod(reach[:role] + reach[role + 1 :])
                player.gains[lasts[role]] += gain
                player.expected += gain * reach[role]
            continue
        if max(map(len, histories.values()), default=0) >= MAX_STEPS:
            return None
        options = []
        for role, name in enumerate(game.roles):
            if not (legal := game.legal(state, name)):
                raise DeadEndError(printable(f"{game.name}: {name} can be left with no legal move; see `ggp check`"))
            by_chance = [(move, 1 / len(legal), 0) for move in legal]
            options.append(
                players[role].options(histories[role], legal, lasts[role], reach[role])
                if role in players
                else by_chance
            )
        for joint in itertools.product(*options):
            moves, odds, sequences = zip(*joint, strict=True)
            further = [before * now for before, now in zip(reach, odds, strict=True)]
            if further.count(0) < 2:  # else no one player's change of strategy leads there
                waiting.append((after(game, (state, histories), moves), further, list(sequences)))
    return None
