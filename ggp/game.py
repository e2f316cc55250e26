"""A game: its rules, and the engines that answer questions about them."""

import logging
import os
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ggp.batch import Batch, whole_number
from ggp.bundled import locate, rules_in_folder
from ggp.collecting import young_garbage_only
from ggp.errors import CircuitError, GGPError, MoveError, RulesError
from ggp.gdl.checks import read_sheet
from ggp.gdl.findings import InvalidRulesError
from ggp.gdl.goals import goal_value, is_regular_goal, score
from ggp.gdl.sheet import Sheet
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.syntax.reading import read_text
from ggp.gdl.terms import Term
from ggp.reasoner.batches import BatchEngine
from ggp.reasoner.circuit import build
from ggp.reasoner.engine import Engine, Facts
from ggp.reasoner.interpreter.batches import InterpreterBatches
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.state import State, facts_of
from ggp.text import excerpt, printable

if TYPE_CHECKING:  # the lanes are imported only when a circuit is made, since they load numba
    from ggp.reasoner.lanes.machine import Machine
    from ggp.reasoner.lanes.masks import MaskBatches

log = logging.getLogger("ggp")
ENGINES = ("auto", "interpreter", "circuit")


class Game:
    """The rules of a game, as made by `ggp.load` or `ggp.loads`.

    Roles, facts, moves and percepts are given as KIF text in the rules' own spelling, in sorted tuples.
    They are taken in any letter case and spacing. Bad ones raise MoveError.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        with young_garbage_only():
            self.interpreter = Interpreter(sheet)
        self.machine: Machine | None = None  # the circuit, once `compile` has made it
        self.name = sheet.title or Path(sheet.source.name).stem
        self.roles: tuple[str, ...] = tuple(map(sheet.text, sheet.roles))
        self.initial_state = State(self.interpreter.initial)
        self._engine: Engine = self.interpreter
        self._warned: set[str] = set()
        if sheet.suspect_negation is not None:
            try:
                self.compile()
            except CircuitError:
                raise InvalidRulesError([*sheet.findings, sheet.suspect_negation]) from None

    def __repr__(self) -> str:
        return f"<Game {self.name} on the {self.engine}>"

    def __reduce__(self) -> tuple[Callable[[str, str, str], "Game"], tuple[str, str, str]]:
        return _reloaded, (self.rules, self.sheet.source.name, "auto" if self.engine == "circuit" else "interpreter")

    @property
    def engine(self) -> str:
        """The engine that answers: "interpreter" or "circuit"."""
        return "interpreter" if self._engine is self.interpreter else "circuit"

    @property
    def rules(self) -> str:
        return self.sheet.source.text

    def facts(self, state: State) -> tuple[str, ...]:
        return self.sheet.texts(self._unwrap(state))

    def legal(self, state: State, role: str) -> tuple[str, ...]:
        return self.sheet.texts(self._engine.legal(self._unwrap(state), self.sheet.role_number(role)))

    def next(self, state: State, moves: Sequence[str]) -> State:
        """The state after one legal move of each role, in role order."""
        facts = self._unwrap(state)
        return State(self._engine.next(facts, self._legal_terms(facts, moves)))

    def sees(self, state: State, moves: Sequence[str], role: str) -> tuple[str, ...]:
        """What the role perceives when the moves are made in the state."""
        facts = self._unwrap(state)
        return self.sheet.texts(self._engine.sees(facts, self._legal_terms(facts, moves), self.sheet.role_number(role)))

    def is_terminal(self, state: State) -> bool:
        return self._engine.is_terminal(self._unwrap(state))

    def goal(self, state: State, role: str) -> float:
        """The highest goal that holds, or 0. It is an int, unless the rules break GDL and give a fraction.

        In a terminal state, anything but one whole number from 0 to 100 earns a warning.
        """
        number = self.sheet.role_number(role)
        goals = self._engine.goals(self._unwrap(state), number)
        if number != self.sheet.chance and (fault := goal_fault(self.sheet, number, goals)) and self.is_terminal(state):
            message = f"{self.name}: {fault} in a terminal state; it scores {score(goals)}"
            if message not in self._warned:
                self._warned.add(message)
                log.warning("%s", printable(message))
        return score(goals)

    @property
    def all_facts(self) -> tuple[str, ...]:
        """Every fact that may ever hold. A fact's place here is its number in a batch."""
        return self._mask_batches.all_facts

    def all_moves(self, role: str) -> tuple[str, ...]:
        return self._mask_batches.all_moves[self.sheet.role_number(role)]

    def all_percepts(self, role: str) -> tuple[str, ...]:
        return self._mask_batches.all_percepts[self.sheet.role_number(role)]

    def batch(self, count: int, state: State | None = None, seed: int | None = None) -> Batch:
        """Worlds that all start in `state`, or in the initial one. Raises CircuitError if there is no circuit."""
        count, rng, engine = whole_number(count, "the count of worlds", 0), generator(seed), self._mask_batches
        origin = engine.pack(self._unwrap(self.initial_state if state is None else state))
        return Batch(engine, np.repeat(origin, count, axis=0), rng, origin)

    # The rest is not public.

    def compile(self, memory: int = build.MAX_BYTES, stop: threading.Event | None = None) -> "Machine":
        """Makes the circuit, or raises CircuitError. Single states stay on the engine that they are on."""
        if self.machine is None:
            warming = threading.Thread(target=_import_machine, daemon=True)
            warming.start()
            try:
                circuit = build.build_circuit(self.sheet, self.interpreter.initial, memory, stop)
            finally:
                warming.join()
            self.machine = _import_machine()(circuit, self.sheet)
        return self.machine

    def use_circuit(self) -> None:
        from ggp.reasoner.lanes.engine import CircuitEngine

        self._engine = CircuitEngine(self.compile())

    def start(self, seed: int | None = None) -> Batch:
        """The initial state as a batch for search: on the lanes if the circuit is ready."""
        engine = InterpreterBatches(self.sheet, self.interpreter) if self.machine is None else self._lane_batches
        return Batch(engine, engine.pack(self.interpreter.initial), generator(seed))

    @cached_property
    def _lane_batches(self) -> BatchEngine:
        from ggp.reasoner.lanes.batches import LaneBatches

        return LaneBatches(self.sheet, self.compile(), self.interpreter.initial)

    @cached_property
    def _mask_batches(self) -> "MaskBatches":
        if self.machine is None:
            raise CircuitError(f"{self.name} is on the interpreter, and this needs its circuit")
        from ggp.reasoner.lanes.masks import MaskBatches

        self.machine.go_native()
        return MaskBatches(self.sheet, self.machine, self.interpreter.initial)

    def _unwrap(self, state: State) -> Facts:
        if not isinstance(state, State):
            raise MoveError(f"expected a state of this game, not {type(state).__name__}")
        if self.machine is not None and not self.machine.wires.keys() >= facts_of(state):
            raise MoveError("this state belongs to another game")
        return facts_of(state)

    def _legal_terms(self, facts: Facts, moves: Sequence[str]) -> list[Term]:
        listed = [moves] if isinstance(moves, str) or not isinstance(moves, Iterable) else list(moves)
        if len(listed) != len(self.roles):
            raise MoveError(f"expected one move for each of {', '.join(self.roles)}, but got {len(listed)}")
        terms = [parse_term(str(move)) for move in listed]
        for number, term in enumerate(terms):
            legal = self._engine.legal(facts, number)
            if term not in legal:
                options = excerpt(" ".join(self.sheet.texts(legal)), 200) or "none"
                shown = excerpt(str(listed[number]))
                raise MoveError(f"{shown} is not legal for {self.roles[number]} here; its moves are: {options}")
        return terms


def generator(seed: int | None) -> np.random.Generator:
    if seed is not None and not hasattr(seed, "__index__"):
        raise MoveError(f"a seed must be a whole number or None, not {excerpt(repr(seed), 40)}")
    return np.random.default_rng(None if seed is None else int(seed) % (1 << 128))


def _import_machine() -> "type[Machine]":
    """Importing numba takes half a second, which grounding in its child process can hide."""
    from ggp.reasoner.lanes.machine import Machine

    return Machine


def goal_fault(sheet: Sheet, role: int, goals: Collection[Term]) -> str | None:
    """What is wrong with the goals that hold for a role at the end, if anything."""
    if len(goals) == 1 and is_regular_goal(*goals):
        return None
    found = " and ".join(map(sheet.text, sorted(goals, key=goal_value)))
    if len(goals) == 1:
        return f"{sheet.role_name(role)} has the goal {found}, which is no whole number from 0 to 100,"
    return f"{sheet.role_name(role)} has {f'several goals, {found},' if goals else 'no goal'}"


def read_game(name: str | os.PathLike[str]) -> Sheet:
    path = locate(name)
    path, title = rules_in_folder(path) if path.is_dir() else (path, None)
    return replace(read_sheet(read_text(path), str(path)), title=title)


def make_game(sheet: Sheet, engine: str) -> Game:
    if engine not in ENGINES:
        raise GGPError(f"unknown engine {engine!r}; choose one of {', '.join(ENGINES)}")
    for finding in sheet.findings:
        if not finding.lint:
            log.warning("%s", finding.headline().replace(": warning: ", ": ", 1))
    game = Game(sheet)
    if engine != "interpreter":
        try:
            game.use_circuit()
        except CircuitError as error:
            if engine == "circuit":
                raise
            log.info("%s; using the interpreter", printable(str(error)))
    return game


def _reloaded(text: str, name: str, engine: str) -> Game:
    return make_game(read_sheet(text, name), engine)


def load(game: str | os.PathLike[str], engine: str = "auto") -> Game:
    """Loads a bundled game by name, or a rule sheet by path.

    `engine` is "interpreter", "circuit", or "auto" for the circuit unless grounding hits its caps.
    Raises RulesError for rules that cannot be played, and CircuitError if a demanded circuit fails.
    """
    return make_game(read_game(game), engine)


def loads(text: str, engine: str = "auto") -> Game:
    """Like `load`, for the text of the rules."""
    if not isinstance(text, str):
        raise RulesError(f"expected the rules as text, not {type(text).__name__}")
    return make_game(read_sheet(text), engine)
