"""Measures a strategy by what exact best responses gain against it."""

import itertools
import math
import numbers
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping

from agent.histories import History, told
from ggp.errors import DeadEndError, MoveError, TooLargeError, UsageError
from ggp.game import Game, checked_game
from ggp.gdl.syntax.kif import parse_term
from ggp.state import State
from ggp.text import excerpt, printable

Policy = Callable[[str, History], Mapping[str, float]]
MAX_HISTORIES = 20_000_000
MAX_STEPS = 1_000
PROBES = 30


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
            asked = self._ask(history, legal) if reach else [0.0] * len(legal)
            self._sets[history] = last, len(self.gains), legal, asked
            self.gains += [0.0] * len(legal)
        _, first, moves, odds = self._sets[history]
        if moves != legal:
            raise TooLargeError(printable(f"{self._name} cannot always tell its legal moves from its percepts"))
        return list(zip(moves, odds, itertools.count(first)))

    def _ask(self, history: History, legal: tuple[str, ...]) -> list[float]:
        answer, odds = self._policy(self._name, history), defaultdict[str, float](float)
        where = (
            f"the policy of {self._name} after {excerpt(', '.join(str(step.move) for step in history)) or 'no step'}"
        )
        if not isinstance(answer, Mapping):
            raise MoveError(printable(f"{where} is {excerpt(repr(answer), 40)}, and no dictionary"))
        for move, share in answer.items():
            if not (isinstance(share, numbers.Real) and 0 <= float(share) < math.inf):
                raise MoveError(printable(f"{where} has {excerpt(repr(share), 40)} as a probability"))
            spelt = self._game.sheet.text(parse_term(str(move)))
            if share and spelt not in legal:
                raise MoveError(printable(f"{where} plays {excerpt(spelt)}, which is not legal there"))
            odds[spelt] += float(share)
        if abs((total := sum(odds.values())) - 1) > 1e-4:
            raise MoveError(printable(f"{where} has probabilities that sum to {total:g}"))
        return [odds[move] / total for move in legal]

    def best_response(self) -> float:
        for parent, first, moves, _ in reversed(self._sets.values()):
            self.gains[parent] += max(self.gains[first : first + len(moves)])
        return self.gains[0]


def exploitability(game: Game, policy: Policy) -> float:
    """What a player gains by a best response to the others' policy, in goal points, as a mean over the players.

    It is 0 just for an equilibrium. `policy(role, history)` gives each move's probability, and is asked once for each
    choice. Raises TooLargeError if the game's tree cannot be walked.
    """
    if not callable(policy):
        raise UsageError(f"expected a function of a role and a history, not {excerpt(repr(policy), 40)}")
    _check_size(checked_game(game))
    players = {role: _Responder(game, role, policy) for role in game.sheet.players}
    roles = range(len(game.roles))
    waiting: list[tuple[State, list[History], list[float], list[int]]]  # by role: its history, odds and last sequence
    waiting = [(game.initial_state, [() for _ in roles], [1.0 for _ in roles], [0 for _ in roles])]
    for _ in range(MAX_HISTORIES):
        if not waiting:
            return max(0.0, statistics.fmean([p.best_response() - p.expected for p in players.values()] or [0]))
        state, histories, reach, lasts = waiting.pop()
        if game.is_terminal(state):
            for role, player in players.items():
                gain = game.goal(state, game.roles[role]) * math.prod(reach[:role] + reach[role + 1 :])
                player.gains[lasts[role]] += gain
                player.expected += gain * reach[role]
            continue
        if max(map(len, histories)) >= MAX_STEPS:
            raise TooLargeError(f"a match of {game.name} can last more than {MAX_STEPS:,} steps")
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
                longer = [(*histories[r], told(game, state, moves, r)) if r in players else () for r in roles]
                waiting.append((game.next(state, moves), longer, further, list(sequences)))
    raise TooLargeError(f"{game.name} has more than the limit of {MAX_HISTORIES:,} histories")


def _check_size(game: Game) -> None:
    """Refuses at once a tree that is far too large, by Knuth's estimate from a few random matches."""
    rng, histories = random.Random(0), 0.0
    for _ in range(PROBES):
        state, width = game.initial_state, 1.0
        for _ in range(MAX_STEPS):
            if game.is_terminal(state) or not all(legal := [game.legal(state, role) for role in game.roles]):
                break
            width *= math.prod(map(len, legal))
            if (histories := histories + width / PROBES) > 5 * MAX_HISTORIES:
                raise TooLargeError(f"{game.name} has more than the limit of {MAX_HISTORIES:,} histories")
            state = game.next(state, list(map(rng.choice, legal)))
