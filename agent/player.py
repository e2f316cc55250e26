"""The agent as a player: gets the circuit made, follows the match, and hands each position to the planner."""

import dataclasses
import functools
import logging
import os
import threading
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from agent.readiness import order_kernels, warm_up
from agent.settings import Settings
from ggp.batch import Batch
from ggp.budget import Budget
from ggp.errors import RecordError
from ggp.game import Game
from ggp.gdl.sheet import Sheet
from ggp.guarantee import UNBOUNDED, Guarantee
from ggp.player import PLACEHOLDER, Player, Turn

if TYPE_CHECKING:  # these are imported late, so that loading numba overlaps with the wait for the circuit
    from agent.planner import Planner
    from agent.search.method import Decision
    from agent.worlds.position import Observer, Position

log = logging.getLogger("ggp")
SPEC = "agent.player:Agent"
PROCESS_BYTES = 300 << 20  # what Python, numba and the circuit take before any search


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

    _chosen: Mapping[str, object] = MappingProxyType({})  # a subclass may have an `__init__` of its own
    _only_samples = False
    _planner: "Planner | None" = None
    _observer: "Observer | None"  # made with the planner
    _stopped: threading.Event | None = None  # made by `start`
    _uses_circuit = False  # it sees to that itself

    def __init__(
        self,
        playouts: int | None = None,
        learnt: str | os.PathLike[str] | None = None,
        learning: bool = True,
        evaluator: Callable[[Batch], object] | None = None,
    ) -> None:
        """`playouts` is a count for each move, in place of the clock. `learnt` is a file of `ggp train --export`, which
        is used as it is. Without `learning`, it neither learns nor uses what is stored. `evaluator` values the
        leaves of its search."""
        chosen = {"learnt": learnt, "learning": learning, "evaluator": evaluator}
        self._chosen = chosen | ({} if playouts is None else {"playouts": playouts})
        self._settings = Settings.of(**self._chosen)

    def __init_subclass__(cls) -> None:
        cls._uses_circuit = not cls.__module__.startswith("agent.")

    def _check_rules(self, sheet: Sheet) -> None:
        if path := Settings.of(**self._chosen).learnt:
            from agent.learning.store import opened

            with opened(path, sheet):
                pass

    def start(self) -> None:
        seat = self.seat
        self._role, self._sees_moves, self._steps_seen = seat.game.sheet.role_number(seat.role), seat.sees_moves, 0
        self._planner = None
        self._position: Position | None = None
        self._value: float | None = None
        self._stopped, self._match = threading.Event(), seat.rng  # each match has a generator of its own
        memory = max(seat.memory - PROCESS_BYTES, seat.memory // 4)
        given = {"playouts": seat.playouts, "threads": seat.threads, "memory": memory, **self._chosen}
        self._settings = Settings.of(only_samples=self._only_samples, **given)
        if self._role == seat.game.sheet.chance:
            return
        seat.game.begin_circuit(seat.memory, self._stopped)
        order_kernels(seat.game)
        budget = self._budget(seat.seconds_left, self._settings.start_moves)
        seat.game.await_circuit(budget.share(self._settings.circuit_shares[0]))
        if not budget.is_spent:
            planner = self._current_planner()
            if (position := self._follow(planner, None, budget)) is not None and position.moves:
                planner.prepare(position, budget)

    def _budget(self, seconds_left: Callable[[], float], moves: int = 1) -> Budget:
        """Here alone a clock or a count becomes a budget."""
        return Budget(seconds_left, self._settings.playouts and moves * self._settings.playouts)

    def _current_planner(self) -> "Planner":
        """A new one when the circuit arrives, or when the interpreter's tables have grown too large."""
        from agent.planner import Planner
        from agent.search.given_evaluator import given_evaluator
        from agent.worlds.position import Observer

        game, settings, planner = self.seat.game, self._settings, self._planner
        is_current = planner is not None and planner.start.has_circuit == game.has_circuit
        if planner and is_current and planner.start.bytes_held() <= settings.bytes_for(settings.engine_memory):
            return planner
        planner = self._planner = self._position = self._observer = None  # frees the old tree before the next is made
        evaluator, start = given_evaluator(game, settings), game.start(self.seat.rng.getrandbits(62))
        settings = settings if start.has_circuit else dataclasses.replace(settings, memory=settings.memory // 2)
        try:
            self._planner = Planner(start, settings, None, evaluator)
        except RecordError as error:  # a server cannot check the file against rules that it has not yet been sent
            log.warning("%s; playing without it", error)
            self._planner = Planner(start, dataclasses.replace(settings, learnt=None, learning=False))
        self._observer = None if self._sees_moves else Observer(start, self._role, settings)
        return self._planner

    def _follow(self, planner: "Planner", turn: Turn | None, budget: Budget) -> "Position | None":
        from agent.worlds.position import known_position

        history = turn.steps if turn else ()
        if self._observer is not None:
            share = budget.share(self._settings.following_share)
            self._position = self._observer.position(history, share, planner.trainer.champion.policy)
        else:
            state = turn.state if turn else self.seat.game.initial_state
            self._position = known_position(planner.start, self._role, state, history)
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
            self.seat.game.await_circuit(budget.share(self._settings.circuit_shares[1]))
        planner, is_hidden = self._current_planner(), not self._sees_moves
        position = self._follow(planner, turn, budget)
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
        if self._planner is not None and self._position is not None and not self._settings.is_counted:
            self._planner.ponder(self._position, Budget(seconds_left))

    def stop(self) -> None:
        if self._stopped is not None:
            self._stopped.set()
        if self._planner is not None:
            self._planner.trainer.save()

    @classmethod
    def _warm_up(cls, game: Game | None) -> None:
        warm_up(None if cls._only_samples else game)
