"""A game: the public face of the rules and of either engine."""

import logging
import os
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ggp.bundled import locate
from ggp.errors import CircuitError, GGPError, MoveError, RulesError
from ggp.gdl import rules as gdl
from ggp.gdl.findings import InvalidRulesError
from ggp.gdl.lint import goal_value
from ggp.gdl.sheet import Sheet, read_sheet
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.syntax.reading import read_text
from ggp.gdl.terms import Term, to_kif
from ggp.reasoner.engine import Engine, Facts
from ggp.reasoner.interpreter.engine import Interpreter
from ggp.text import excerpt, printable

if TYPE_CHECKING:
    from ggp.reasoner.lanes.machine import Machine

log = logging.getLogger("ggp")
ENGINES = ("auto", "interpreter", "circuit")


@dataclass(frozen=True, slots=True)
class State:
    """A position. It is immutable and hashable, and equal across engines; `Game.facts` shows what holds."""

    _facts: Facts

    def __repr__(self) -> str:
        return f"State({' '.join(sorted(map(to_kif, self._facts)))})"


class Reasoner:
    """A game in terms of plain terms and numbered roles, for use inside the package."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.roles = sheet.roles
        self.chance = self.roles.index(gdl.CHANCE_ROLE) if gdl.CHANCE_ROLE in self.roles else None
        self.has_percepts = any(rule.relation == gdl.SEES for rule in sheet.rules)
        self.is_gdl2 = self.has_percepts or self.chance is not None
        self.interpreter = Interpreter(sheet)
        self.initial = self.interpreter.initial
        self.engine: Engine = self.interpreter
        self.machine: Machine | None = None
        if sheet.suspect_negation is not None:
            try:
                self.compile()
            except CircuitError:
                raise InvalidRulesError([*sheet.findings, sheet.suspect_negation]) from None

    def compile(self, memory: int | None = None, stop: threading.Event | None = None) -> "Machine":
        """Makes the circuit, or raises CircuitError. Single states stay on the interpreter."""
        if self.machine is None:
            from ggp.reasoner.circuit import build

            warming = threading.Thread(target=_import_machine, daemon=True)
            warming.start()
            try:
                circuit = build.build_circuit(self.sheet, self.initial, memory or build.MAX_BYTES, stop)
            finally:
                warming.join()
            self.machine = _import_machine()(circuit, self.roles)
        return self.machine

    def text(self, term: Term) -> str:
        return to_kif(term, self.sheet.spelling)

    def texts(self, terms: Iterable[Term]) -> tuple[str, ...]:
        return tuple(sorted(map(self.text, terms)))

    def role_number(self, role: object) -> int:
        term = parse_term(str(role))
        if term not in self.roles:
            known = printable(", ".join(map(self.text, self.roles)))
            raise MoveError(f"'{excerpt(str(role))}' is not a role; the roles are {known}")
        return self.roles.index(term)


def _import_machine() -> "type[Machine]":
    """Importing numba takes half a second, which grounding in its child process can hide."""
    from ggp.reasoner.lanes.machine import Machine

    return Machine


class Game:
    """The rules of a game, as made by `ggp.load` or `ggp.loads`.

    Roles, facts, moves and percepts are given as KIF text in the rules' own spelling, in sorted tuples.
    They are taken in any letter case and spacing. Bad ones raise MoveError.
    """

    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._warned: set[str] = set()
        self.name = Path(reasoner.sheet.source.name).stem
        self.roles: tuple[str, ...] = tuple(map(reasoner.text, reasoner.roles))
        self.initial_state = State(reasoner.initial)

    def __repr__(self) -> str:
        return f"<Game {self.name} on the {self.engine}>"

    def __reduce__(self) -> tuple[Callable[[str, str, str], "Game"], tuple[str, str, str]]:
        source = self._reasoner.sheet.source
        return _reloaded, (source.text, source.name, "auto" if self.engine == "circuit" else "interpreter")

    @property
    def engine(self) -> str:
        """The engine that answers: "interpreter" or "circuit"."""
        return "interpreter" if self._reasoner.engine is self._reasoner.interpreter else "circuit"

    def facts(self, state: State) -> tuple[str, ...]:
        return self._reasoner.texts(self._unwrap(state))

    def legal(self, state: State, role: str) -> tuple[str, ...]:
        reasoner = self._reasoner
        return reasoner.texts(reasoner.engine.legal(self._unwrap(state), reasoner.role_number(role)))

    def next(self, state: State, moves: Sequence[str]) -> State:
        """The state after one legal move of each role, in role order."""
        facts = self._unwrap(state)
        return State(self._reasoner.engine.next(facts, self._legal_terms(facts, moves)))

    def sees(self, state: State, moves: Sequence[str], role: str) -> tuple[str, ...]:
        """What the role perceives when the moves are made in the state."""
        reasoner, facts = self._reasoner, self._unwrap(state)
        return reasoner.texts(reasoner.engine.sees(facts, self._legal_terms(facts, moves), reasoner.role_number(role)))

    def is_terminal(self, state: State) -> bool:
        return self._reasoner.engine.is_terminal(self._unwrap(state))

    def goal(self, state: State, role: str) -> int:
        """The highest goal that holds, or 0. In a terminal state, none or several earn a warning."""
        reasoner = self._reasoner
        number = reasoner.role_number(role)
        values = reasoner.engine.goals(self._unwrap(state), number)
        score = max(map(goal_value, values), default=0)
        if len(values) != 1 and number != reasoner.chance and self.is_terminal(state):
            message = f"{self.name}: {goal_fault(reasoner, number, values)} in a terminal state; it scores {score}"
            if message not in self._warned:
                self._warned.add(message)
                log.warning("%s", printable(message))
        return score

    def _unwrap(self, state: State) -> Facts:
        if not isinstance(state, State):
            raise MoveError(f"expected a state of this game, not {type(state).__name__}")
        machine = self._reasoner.machine
        if machine is not None and not machine.wires.keys() >= state._facts:
            raise MoveError("this state belongs to another game")
        return state._facts

    def _legal_terms(self, facts: Facts, moves: Sequence[str]) -> list[Term]:
        listed = [moves] if isinstance(moves, str) or not isinstance(moves, Iterable) else list(moves)
        if len(listed) != len(self.roles):
            raise MoveError(f"expected one move for each of {', '.join(self.roles)}, but got {len(listed)}")
        terms = [parse_term(str(move)) for move in listed]
        for number, term in enumerate(terms):
            legal = self._reasoner.engine.legal(facts, number)
            if term not in legal:
                options = excerpt(" ".join(self._reasoner.texts(legal)), 200) or "none"
                shown = excerpt(str(listed[number]))
                raise MoveError(f"{shown} is not legal for {self.roles[number]} here; its moves are: {options}")
        return terms


def goal_fault(reasoner: Reasoner, role: int, values: Collection[Term]) -> str:
    found = " and ".join(map(reasoner.text, sorted(values, key=goal_value)))
    return f"{reasoner.text(reasoner.roles[role])} has {f'several goals, {found},' if values else 'no goal'}"


def reasoner_of(game: Game) -> Reasoner:
    return game._reasoner


def facts_of(state: State) -> Facts:
    return state._facts


def read_game(name: str | os.PathLike[str]) -> Sheet:
    path = locate(name)
    return read_sheet(read_text(path), str(path))


def make_game(sheet: Sheet, engine: str) -> Game:
    if engine not in ENGINES:
        raise GGPError(f"unknown engine {engine!r}; choose one of {', '.join(ENGINES)}")
    for finding in sheet.findings:
        if not finding.lint:
            log.warning("%s", finding.headline().replace(": warning: ", ": ", 1))
    reasoner = Reasoner(sheet)
    if engine != "interpreter":
        try:
            machine = reasoner.compile()
        except CircuitError as error:
            if engine == "circuit":
                raise
            log.info("%s; using the interpreter", printable(str(error)))
        else:
            from ggp.reasoner.lanes.engine import CircuitEngine

            reasoner.engine = CircuitEngine(machine)
    return Game(reasoner)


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
