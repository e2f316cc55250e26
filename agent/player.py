"""The agent as a player: gets the circuit made, follows the match, and hands each position to the planner."""

import dataclasses
import functools
import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from ggp.budget import Budget
from ggp.errors import CircuitError
from ggp.game import Game
from ggp.guarantee import UNBOUNDED, Guarantee
from ggp.player import PLACEHOLDER, Player, Turn
from ggp.state import facts_of

if TYPE_CHECKING:  # these are imported late, so that loading numba overlaps with the wait for the circuit
    from agent.planner import Planner
    from agent.search.method import Decision
    from agent.worlds.position import Observer, Position
    from ggp.batch import Batch

log = logging.getLogger("ggp")
SPEC = "agent.player:Agent"
PROCESS_BYTES = 300 << 20  # what Python, numba and the circuit take before any search
START_WORK = 4  # with a budget in playouts, the start clock gets that of this many moves


@functools.lru_cache(maxsize=256)
def _announce(game: str, role: str, method: str) -> None:
    """Once in a process, so that a long series stays readable."""
    log.info("%s in %s: %s", role, game, method)


def _propose(turn: Turn, position: "Position", decision: "Decision", counts_states: bool) -> str:
    text, values = position.states.move_text, decision.values
    move, guarantee = decision.draw(position.states.rng), Guarantee.of(decision.error_bound)
    value = values.get(move, decision.value)
    top = sorted(values, key=lambda other: (other != move, -values[other]))[:5]
    turn.propose(
        text(move),
        None if value is None else round(value, 2) + 0.0,
        {text(other): round(values[other], 2) + 0.0 for other in top},
        error_bounds={text(other): decision.error_bounds.get(other, UNBOUNDED) for other in top},
        method=decision.method,
        guarantee=guarantee,
        error_bound=decision.error_bound if guarantee is Guarantee.BOUNDED else None,
        playouts=decision.playouts,
        possibilities=len(position.belief) if counts_states else None,
    )
    return text(move)


class Agent(Player):
    """The player `auto`. Subclass it, or keep one in your own player and hand it your turns."""

    _planner_class: "type[Planner] | None" = None  # in place of the usual one
    # These three are made together with the planner.
    _machine: object
    _start: "Batch"
    _observer: "Observer | None"
    _stopped: threading.Event | None = None  # made by `start`
    _uses_circuit = False  # it sees to that itself

    def __init_subclass__(cls) -> None:
        cls._uses_circuit = not cls.__module__.startswith("agent.")

    def start(self) -> None:
        self._role = self.seat.game.sheet.role_number(self.seat.role)
        self._sees_moves = self.seat.sees_moves
        self._planner: Planner | None = None
        self._position: Position | None = None
        self._value: float | None = None
        self._steps_seen = 0
        self._stopped, self._match = threading.Event(), self.seat.rng  # each match has a generator of its own
        if self._role == self.seat.game.sheet.chance:
            return
        self._compiler = threading.Thread(target=self._compile, daemon=True)
        self._compiler.start()
        budget = self._budget(self.seat.seconds_left, START_WORK)
        self._wait_for_circuit(budget.share(0.85))
        if not budget.is_spent:
            planner = self._current_planner()
            if (position := self._follow(None, budget)) is not None and position.moves:
                planner.prepare(position, budget)

    def _compile(self) -> None:
        try:
            self.seat.game.circuit.make(self.seat.memory * 3 // 4, self._stopped).go_native()
        except CircuitError as error:
            if not (self._stopped and self._stopped.is_set()):
                log.info("%s; using the interpreter", error)

    def _wait_for_circuit(self, budget: Budget) -> None:
        while self._compiler.is_alive() and budget.seconds_left() > 0:
            self._compiler.join(0.02)

    def _budget(self, seconds_left: Callable[[], float], moves: int = 1) -> Budget:
        return Budget(seconds_left, None if self.seat.playouts is None else moves * self.seat.playouts)

    def _current_planner(self) -> "Planner":
        """A new one when the circuit arrives, or when the interpreter's tables have grown too large."""
        from agent.planner import Planner
        from agent.worlds.position import Observer

        seat, machine = self.seat, self.seat.game.machine
        memory = max(seat.memory - PROCESS_BYTES, seat.memory // 4)
        if self._planner is None or self._machine is not machine or self._start.engine.bytes_held() > memory / 4:
            self._planner = self._position = self._observer = None  # frees the old tree before the next is made
            self._machine, self._start = machine, seat.game.start(seat.rng.getrandbits(62))
            memory //= 1 if machine else 2
            if not self._sees_moves:
                self._observer = Observer(self._start, self._role, memory // 3)
            self._planner = (self._planner_class or Planner)(self._start, seat.threads, memory)
        return self._planner

    def _follow(self, turn: Turn | None, budget: Budget) -> "Position | None":
        from agent.worlds.position import known_position

        history = turn.steps if turn else ()
        if self._observer is not None:
            self._position = self._observer.position(history, budget)
        else:
            state = turn.state if turn else self.seat.game.initial_state
            self._position = known_position(self._start, self._role, facts_of(state), history)
        return self._position

    def play(self, turn: Turn) -> str:
        from agent.search.method import Decision

        # Another player may have called it, or a subclass may have a `start` of its own.
        if self._stopped is None or self._match is not (turn._seat or self.seat).rng:
            Agent.stop(self)
            self.seat = dataclasses.replace(turn._seat or self.seat, deadline=0.0)
            Agent.start(self)
        if self._role == self.seat.game.sheet.chance:
            return self.seat.rng.choice(turn.legal)
        budget = self._budget(turn.seconds_left)
        if turn.steps:
            self._note_dialect(turn)
        if self._planner is None:
            self._wait_for_circuit(budget.share(0.3))
        planner, is_hidden = self._current_planner(), not self._sees_moves
        position = self._follow(turn, budget.share(0.6))
        if position is None or not position.moves:
            return self.seat.rng.choice(turn.legal)
        if len(position.moves) == 1:  # the time is not lost: `ponder` follows
            forced = Decision("only move", {position.moves[0]: 1.0}, None if is_hidden else self._value)
            return _propose(turn, position, forced, is_hidden)
        decision = Decision(PLACEHOLDER, {self.seat.rng.choice(position.moves): 1.0})
        move = _propose(turn, position, decision, is_hidden)
        for decision in planner.decide(position, budget):
            move, self._value = _propose(turn, position, decision, is_hidden), decision.value
        _announce(self.seat.game.name, self.seat.role, decision.method)
        return move

    def _note_dialect(self, turn: Turn) -> None:
        """A manager may show the moves where it was not expected to, or the other way round."""
        new, seen = turn.steps[self._steps_seen :], self._steps_seen
        sees_moves = all(step.moves is not None for step in new) and (self._sees_moves or not seen)
        self._steps_seen = len(turn.steps)
        if sees_moves != self._sees_moves:
            self._sees_moves, self._planner = sees_moves, None

    def ponder(self, seconds_left: Callable[[], float]) -> None:
        if self._stopped and self._planner is not None and self._position is not None and self.seat.playouts is None:
            self._planner.ponder(self._position, Budget(seconds_left))

    def stop(self) -> None:
        if self._stopped is not None:
            self._stopped.set()

    @classmethod
    def _warm_up(cls, game: Game | None) -> None:
        from agent.warm_up import warm_up

        warm_up(game)
