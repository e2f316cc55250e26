"""A game: its rules, and the engines that answer questions about them."""

import logging
import os
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ggp.batch import Batch, whole_number
from ggp.boards.board import Board
from ggp.boards.planes import PlaneMap, plane_map
from ggp.boards.text import draw
from ggp.budget import Budget
from ggp.errors import CircuitError, GGPError, MoveError, RulesError, UsageError
from ggp.gdl.bundled import locate, rules_in_folder
from ggp.gdl.checks import read_sheet
from ggp.gdl.findings import InvalidRulesError
from ggp.gdl.goals import goal_value, is_regular_goal, score
from ggp.gdl.sheet import Sheet
from ggp.gdl.syntax.dialects import with_syntax
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.syntax.reading import read_text
from ggp.gdl.terms import Term
from ggp.kernels.compiling import compile_and_keep_all
from ggp.reasoner.engine import Engine, Facts
from ggp.reasoner.interpreter.batches import InterpreterBatches
from ggp.reasoner.interpreter.counters import tabulated
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.reasoner.shelf import Shelf
from ggp.reasoner.supply import CircuitSupply
from ggp.state import State, facts_of, state_of
from ggp.system.collecting import young_garbage_only
from ggp.system.text import excerpt, printable
from ggp.why.explaining import why_illegal

if TYPE_CHECKING:  # the lanes are imported only when a circuit is made, since they load numba
    from ggp.reasoner.lanes.machine import Machine
    from ggp.reasoner.lanes.worlds import WorldBatches

log = logging.getLogger("ggp")
ENGINES = ("auto", "interpreter", "circuit")
PLAYOUTS_BETWEEN_LOOKS = 4


class Game:
    """The rules of a game, as made by `ggp.load` or `ggp.loads`.

    Roles, facts, moves and percepts are given as KIF text in the rules' own spelling, in sorted tuples.
    They are taken in any letter case and spacing. Bad ones raise MoveError.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        with young_garbage_only():
            self.interpreter = Interpreter(sheet)
        self.circuit = CircuitSupply(sheet, self.interpreter)
        self.kept: dict[object, Any] = {}  # what the agent has worked out, for its next call
        self.name = sheet.title or Path(sheet.source.name).stem
        self.roles: tuple[str, ...] = tuple(map(sheet.text, sheet.roles))
        self.initial_state = state_of(self.interpreter.initial, self, is_reached=True)
        self._warned: set[str] = set()
        if sheet.suspect_negation is not None:
            try:
                self.circuit.make()
            except CircuitError:
                raise InvalidRulesError([*sheet.findings, sheet.suspect_negation]) from None

    def __repr__(self) -> str:
        return f"<Game {self.name} on the {self.engine}>"

    def __reduce__(self) -> tuple[Callable[[str, str, str], "Game"], tuple[str, str, str]]:
        return _reloaded, (self.rules, self.sheet.source.name, "auto" if self.engine == "circuit" else "interpreter")

    @property
    def engine(self) -> str:
        """It is "circuit" once that is in use, and else "interpreter"."""
        return "interpreter" if self.circuit.single is None else "circuit"

    @property
    def rules(self) -> str:
        return self.sheet.source.text

    def state(self, facts: Iterable[str]) -> State:
        """The state in which just these facts hold."""
        return state_of(self._open(State(facts))[0], self, is_reached=False)

    def facts(self, state: State) -> tuple[str, ...]:
        return self.sheet.texts(self._open(state)[0])

    def legal(self, state: State, role: str) -> tuple[str, ...]:
        facts, engine = self._open(state)
        return self.sheet.texts(engine.legal(facts, self.sheet.role_number(role)))

    def next(self, state: State, moves: Sequence[str]) -> State:
        """The state after one legal move of each role, in role order."""
        facts, engine = self._open(state)
        following = engine.next(facts, self._legal_terms(engine, facts, moves))
        return state_of(following, self, is_reached=state._is_reached)

    def sees(self, state: State, moves: Sequence[str], role: str) -> tuple[str, ...]:
        """What the role perceives when the moves are made in the state."""
        facts, engine = self._open(state)
        terms = self._legal_terms(engine, facts, moves)
        return self.sheet.texts(engine.sees(facts, terms, self.sheet.role_number(role)))

    def is_terminal(self, state: State) -> bool:
        facts, engine = self._open(state)
        return engine.is_terminal(facts)

    def goal(self, state: State, role: str) -> float:
        """The highest goal that holds, or 0. It is an int, unless the rules break GDL and give a fraction.

        In a terminal state, anything but one whole number from 0 to 100 earns a warning.
        """
        (facts, engine), number = self._open(state), self.sheet.role_number(role)
        goals = engine.goals(facts, number)
        if number != self.sheet.chance and (fault := goal_fault(self.sheet, number, goals)) and self.is_terminal(state):
            message = f"{self.name}: {fault} in a terminal state; it scores {score(goals)}"
            if message not in self._warned:
                self._warned.add(message)
                log.warning("%s", printable(message))
        return score(goals)

    def playouts(self, state: State, count: int, seed: int | None = None) -> dict[str, float]:
        """Each role's mean goal in `count` uniformly random matches from the state."""
        count, rng = whole_number(count, "the count of playouts", 1), generator(seed)
        facts, totals, done = self._open(state)[0], np.zeros(len(self.roles)), 0
        slow = None
        while done < count and (self.circuit.single is None or self._misfit(state)):  # the circuit may arrive meanwhile
            slow = slow or InterpreterBatches(self.sheet, self.interpreter)
            part = min(count - done, PLAYOUTS_BETWEEN_LOOKS)
            totals, done = totals + part * slow.playouts(slow.pack(facts), part, rng)[0], done + part
        if done < count:
            lanes = self._worlds
            totals += (count - done) * lanes.playouts(lanes.pack(facts), count - done, rng)[0]
        return dict(zip(self.roles, (totals / count).tolist(), strict=True))

    @property
    def all_facts(self) -> tuple[str, ...]:
        """Every fact that may ever hold. A fact's place here is its number in a batch."""
        return self._numbered.all_facts

    def all_moves(self, role: str) -> tuple[str, ...]:
        return self._numbered.all_moves[self.sheet.role_number(role)]

    def all_percepts(self, role: str) -> tuple[str, ...]:
        return self._numbered.all_percepts[self.sheet.role_number(role)]

    @property
    def plane_names(self) -> tuple[str, ...]:
        """Of `Batch.planes`. Raises UsageError for a game with no board."""
        return self.plane_map.names

    def batch(self, count: int, state: State | None = None, seed: int | None = None) -> Batch:
        """Worlds that all start in `state`, or in the initial one. Raises CircuitError if there is no circuit."""
        count, rng, engine = (
            whole_number(count, "the count of worlds", 0),
            None if seed is None else generator(seed),
            self._numbered,
        )
        state = self.initial_state if state is None else state
        facts = self._open(state)[0]
        if misfit := self._misfit(state):
            raise MoveError(printable(f"a batch needs a state that a match could reach, but {misfit}"))
        try:
            return Batch.of_worlds(engine.worlds(facts, count), rng, self)
        except (MemoryError, OverflowError, ValueError):
            raise MoveError(f"a batch of {count:,} worlds does not fit in memory") from None

    def wait_for_circuit(self, seconds: float | None = None) -> bool:
        """For a player's game, whose circuit is made in the background. Says whether it is in use."""
        return self.circuit.wait(seconds)

    # The rest is not public.

    @property
    def machine(self) -> "Machine | None":
        return self.circuit.machine

    @property
    def has_circuit(self) -> bool:
        return self.machine is not None

    def begin_circuit(self, memory: int, stop: threading.Event | None = None, *, for_use: bool = False) -> bool:
        """In the background. Says whether that began now. Only `for_use` do single states and batches get it too."""
        return self.circuit.begin(memory, stop, for_use=for_use)

    def await_circuit(self, budget: Budget) -> bool:
        """Whether search has one."""
        self.circuit.wait_for_machine(budget)
        return self.has_circuit

    def need_circuit(self) -> None:
        """Raises CircuitError."""
        self.circuit.make().go_native()

    def shelf(self, maker: str) -> Shelf:
        return self.circuit.shelf(maker)

    def plain_sheet(self) -> Sheet:
        """With tables in place of built-in arithmetic, as other tools need it. Raises RulesError."""
        return tabulated(self.sheet)

    def start(self, seed: int | None = None, state: State | None = None) -> Batch:
        """One state as a batch for search: on the lanes if the circuit is made, and can hold it."""
        state = self.initial_state if state is None else state
        facts, is_slow = self._open(state)[0], self.machine is None or self._misfit(state)
        engine = InterpreterBatches(self.sheet, self.interpreter) if is_slow else self.circuit.lanes
        return Batch(engine, engine.pack(facts), generator(seed))

    @cached_property
    def board_or_reason(self) -> Board | str:
        from ggp.boards.finding import find_board  # few runs draw anything

        return find_board(self.sheet, self.interpreter)

    @property
    def board(self) -> Board | None:
        return found if isinstance(found := self.board_or_reason, Board) else None

    @cached_property
    def plane_map(self) -> PlaneMap:
        if isinstance(board := self.board_or_reason, str):
            raise UsageError(printable(f"{self.name} has no board to make planes of: {board}"))
        return plane_map(self.sheet, board, self._numbered.machine.circuit.fluents)

    @property
    def takes_turns(self) -> bool:
        """Whether the circuit shows that no two roles ever have a choice at once."""
        return bool(((np.diff(self._worlds.machine.arrays.role_starts) > 1).sum(axis=1) <= 1).all())

    def as_worlds(self, states: Batch) -> Batch:
        """The states of a search on the circuit, as a batch for users."""
        return Batch.of_worlds(self._numbered.worlds_of(states.rows), None, self)

    def as_states(self, worlds: Batch) -> Batch:
        """The other way round."""
        return Batch(self.circuit.lanes, self._numbered.search_rows(worlds.rows), None)

    def picture(self, state: State) -> list[str]:
        return draw(self.sheet, self.board, self._open(state)[0])

    @property
    def _worlds(self) -> "WorldBatches":
        if not self.circuit.wait(None):
            raise CircuitError(self.circuit.failure or f"{self.name} is on the interpreter, and this needs its circuit")
        return self._native_worlds

    @property
    def _numbered(self) -> "WorldBatches":
        if not self._worlds.machine.circuit.has_stable_numbers:
            raise CircuitError(
                f"{self.name} passed the caps of time or memory before its facts and moves were numbered"
            )
        return self._worlds

    @cached_property
    def _native_worlds(self) -> "WorldBatches":
        self.need_circuit()
        return self.circuit.worlds

    def _misfit(self, state: State) -> str | None:
        if state._is_reached or self.machine is None:
            return None
        if self.sheet.computed and state != self.initial_state:
            return "only moves from the initial state can show that of one with counters"
        return self.machine.misfit(facts_of(state))

    def _open(self, state: State) -> tuple[Facts, Engine]:
        """The state's facts, and the engine for them. Raises MoveError unless it is a state of this game."""
        if not isinstance(state, State):
            raise MoveError(f"expected a state of this game, not {type(state).__name__}")
        facts, origin, engine = state._facts, state._origin, self.circuit.single
        if origin is None:
            for fact in facts:
                if not self.sheet.vocabulary.allows(("true", fact)):
                    raise MoveError(f"{excerpt(self.sheet.text(fact))} is no fact of {printable(self.name)}")
        elif origin is not self and origin.sheet.digest != self.sheet.digest:
            raise MoveError(printable(f"this state belongs to another game, {origin.name}"))
        return facts, self.interpreter if engine is None or self._misfit(state) else engine

    def _legal_terms(self, engine: Engine, facts: Facts, moves: Sequence[str]) -> list[Term]:
        listed = [moves] if isinstance(moves, str) or not isinstance(moves, Iterable) else list(moves)
        if len(listed) != len(self.roles):
            raise MoveError(f"expected one move for each of {', '.join(self.roles)}, but got {len(listed)}")
        terms = [parse_term(str(move)) for move in listed]
        for number, term in enumerate(terms):
            legal = engine.legal(facts, number)
            if term not in legal:
                options = excerpt(" ".join(self.sheet.texts(legal)), 200) or "none"
                shown = excerpt(str(listed[number]))
                cause = printable(why_illegal(self.sheet, facts, number, term))
                message = f"{shown} is not legal for {self.roles[number]} here; its moves are: {options}"
                raise MoveError(f"{message}; {cause}" if cause else message)
        return terms


def checked_game(game: object) -> Game:
    if not isinstance(game, Game):
        raise UsageError(f"expected a game from ggp.load, not {excerpt(repr(game), 40)}")
    return game


def generator(seed: int | None) -> np.random.Generator:
    if seed is not None and not hasattr(seed, "__index__"):
        raise MoveError(f"a seed must be a whole number or None, not {excerpt(repr(seed), 40)}")
    return np.random.default_rng(None if seed is None else int(seed) % (1 << 128))


def goal_fault(sheet: Sheet, role: int, goals: Collection[Term]) -> str | None:
    """What is wrong with the goals that hold for a role at the end, if anything."""
    if len(goals) == 1 and is_regular_goal(*goals):
        return None
    found = " and ".join(map(sheet.text, sorted(goals, key=goal_value)))
    if len(goals) == 1:
        return f"{sheet.role_name(role)} has the goal {found}, which is no whole number from 0 to 100,"
    return f"{sheet.role_name(role)} has {f'several goals, {found},' if goals else 'no goal'}"


def read_game(name: str | os.PathLike[str], syntax: str | None = None) -> Sheet:
    path = locate(name)
    path, title = rules_in_folder(path) if path.is_dir() else (path, None)
    return replace(read_sheet(with_syntax(read_text(path), syntax), str(path)), title=title)


def make_game(sheet: Sheet, engine: str) -> Game:
    if engine not in ENGINES:
        raise GGPError(f"unknown engine {engine!r}; choose one of {', '.join(ENGINES)}")
    for finding in sheet.findings:
        if not finding.lint:
            log.warning("%s", finding.headline().replace(": warning: ", ": ", 1))
    game = Game(sheet)
    if engine != "interpreter":
        try:
            game.circuit.use()
        except CircuitError as error:
            if engine == "circuit":
                raise
            log.info("%s; using the interpreter", printable(str(error)))
    return game


def _reloaded(text: str, name: str, engine: str) -> Game:
    return make_game(read_sheet(text, name), engine)


def load(game: str | os.PathLike[str], engine: str = "auto", syntax: str | None = None) -> Game:
    """Loads a bundled game by name, or a rule sheet by path.

    `engine` is "interpreter", "circuit", or "auto" for the circuit unless grounding hits its caps.
    `syntax` is "kif", "infix" or "stanford"; by default the text shows which.
    Raises RulesError for rules that cannot be played, and CircuitError if a demanded circuit fails.
    """
    return make_game(read_game(game, syntax), engine)


def compile_everything() -> None:
    """All that does not depend on a game. Raises CircuitError."""
    from ggp.reasoner.lanes.machine import tape_runner

    compile_and_keep_all()
    tape_runner()


def loads(text: str, engine: str = "auto", syntax: str | None = None) -> Game:
    """Like `load`, for the text of the rules."""
    if not isinstance(text, str):
        raise RulesError(f"expected the rules as text, not {type(text).__name__}")
    return make_game(read_sheet(with_syntax(text, syntax)), engine)
