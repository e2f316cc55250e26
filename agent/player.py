"""The agent: picks a way of thinking to suit the game, and keeps it fed with the match."""

import contextlib
import functools
import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from agent.choice import Choice
from ggp.budget import Budget
from ggp.errors import CircuitError
from ggp.player import Player, Turn
from ggp.reasoner.game import Game, facts_of, reasoner_of

if TYPE_CHECKING:
    from agent.hidden.mind import BelievingMind
    from agent.minds import Mind

log = logging.getLogger("ggp")
SPEC = "agent.player:Agent"
PROCESS_BYTES = 300 << 20  # what Python, numba and the circuit take before any search
SMALL_TAPE = 50_000  # gates
START_WORK = 4  # with a budget in playouts, the start clock gets that of this many moves


@functools.lru_cache(maxsize=256)
def _announce(game: str, role: str, method: str) -> None:
    """Once in a process, so that a long series stays readable."""
    log.info("%s in %s: %s", role, game, method)


def _propose(turn: Turn, mind: "Mind", choice: Choice) -> str:
    text = mind.model.move_text
    top = sorted(choice.values, key=lambda move: (move != choice.move, -choice.values[move]))[:5]
    turn.propose(
        text(choice.move),
        None if choice.value is None else round(choice.value, 2),
        {text(move): round(choice.values[move], 2) for move in top},
        method=choice.method,
        playouts=choice.playouts,
        possibilities=choice.possibilities,
    )
    return text(choice.move)


class Agent(Player):
    believer: "type[BelievingMind] | None" = None  # in place of the usual one, for hidden information

    def start(self) -> None:
        self._reasoner = reasoner_of(self.seat.game)
        self._role = self._reasoner.role_number(self.seat.role)
        self._sees_moves = self.seat.sees_moves
        self._mind: Mind | None = None
        self._stopped = threading.Event()
        self._compiler = threading.Thread(target=self._compile, daemon=True)
        self._compiler.start()
        budget = self._budget(self.seat.seconds_left, START_WORK)
        self._wait_for_circuit(budget.share(0.85))
        if not budget.is_spent and self._role != self._reasoner.chance:
            self._current_mind().think(budget, lambda _choice: None)

    def _compile(self) -> None:
        try:
            machine = self._reasoner.compile(self.seat.memory * 3 // 4, self._stopped)
        except CircuitError as error:
            if not self._stopped.is_set():
                log.info("%s; using the interpreter", error)
        else:
            # Small code is finished even after a short match, so that the next one finds it in the cache.
            machine.go_native(self._stopped if len(machine.circuit.tape) > SMALL_TAPE else None)

    def _wait_for_circuit(self, budget: Budget) -> None:
        while self._compiler.is_alive() and budget.seconds_left() > 0:
            self._compiler.join(0.02)

    def _budget(self, seconds_left: Callable[[], float], moves: int = 1) -> Budget:
        return Budget(seconds_left, None if self.seat.playouts is None else moves * self.seat.playouts)

    def _current_mind(self) -> "Mind":
        """A new one when the circuit arrives, or when the interpreter's tables have grown too large."""
        memory = max(self.seat.memory - PROCESS_BYTES, self.seat.memory // 4)
        mind = self._mind
        if mind is None or mind.model.on_lanes != bool(self._reasoner.machine) or mind.model.bytes_held() > memory / 4:
            mind = self._mind = None  # frees its tree before the next is made
            mind = self._mind = self._new_mind(memory if self._reasoner.machine else memory // 2)
        return mind

    def _new_mind(self, memory: int) -> "Mind":
        # Imported late, so that loading numba overlaps with the wait for the circuit.
        import numpy as np

        from agent.hidden.mind import BelievingMind
        from agent.minds import KnowingMind
        from ggp.reasoner.model import make_model

        model = make_model(self._reasoner, np.random.default_rng(self.seat.rng.getrandbits(62)))
        kind = KnowingMind if self._sees_moves else self.believer or BelievingMind
        return kind(model, self._role, self.seat.threads, memory)

    def play(self, turn: Turn) -> str:
        budget = self._budget(turn.seconds_left)
        sees_moves = all(step.moves is not None for step in turn.history) if turn.history else self._sees_moves
        if sees_moves != self._sees_moves:
            self._sees_moves, self._mind = sees_moves, None
        if self._mind is None:
            self._wait_for_circuit(budget.share(0.3))
        mind = self._current_mind()
        legal = mind.follow(turn.history, lambda: facts_of(turn.state), budget.share(0.6))
        if not legal:
            return self.seat.rng.choice(turn.legal)
        if len(legal) == 1:  # the time is not lost: `ponder` follows
            return _propose(turn, mind, mind.forced(legal[0]))
        blind = Choice(self.seat.rng.choice(legal), "a random legal move")
        move = _propose(turn, mind, blind)
        if self._role == self._reasoner.chance:
            return move
        choice = mind.think(budget, lambda interim: _propose(turn, mind, interim)) or blind
        _announce(self.seat.game.name, self.seat.role, choice.method)
        return _propose(turn, mind, choice)

    def ponder(self, seconds_left: Callable[[], float]) -> None:
        if self._mind is not None and self.seat.playouts is None:
            self._mind.ponder(Budget(seconds_left))

    def stop(self) -> None:
        self._stopped.set()

    @classmethod
    def _warm_up(cls, game: Game | None) -> None:
        from agent.warm_up import warm_up

        with contextlib.suppress(CircuitError):
            warm_up(None if game is None else reasoner_of(game))
