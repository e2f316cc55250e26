"""A position of a game."""

import html
from collections.abc import Iterable
from typing import Any, NoReturn, Protocol

from ggp.errors import MoveError
from ggp.gdl.sheet import Sheet
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import to_kif
from ggp.reasoner.engine import Facts
from ggp.system.text import excerpt, printable


class Origin(Protocol):
    """The game that a state is from."""

    sheet: Sheet
    name: str

    def picture(self, state: "State") -> list[str]: ...


class State:
    """A position. It is immutable and hashable, and equal across engines; `Game.facts` shows what holds.

    It can be made from the KIF texts of its facts. `Game.state` does that too, and checks them at once.
    """

    __slots__ = ("_facts", "_is_reached", "_origin")
    _facts: Facts
    _origin: Origin | None
    _is_reached: bool  # by moves from its game's initial state, so it needs no check

    def __init__(self, facts: Iterable[str]) -> None:
        if isinstance(facts, str | bytes) or not isinstance(facts, Iterable):
            raise MoveError(f"expected a collection of facts as KIF texts, not {type(facts).__name__}")
        listed = list(facts)
        for fact in listed:
            if not isinstance(fact, str):
                raise MoveError(f"expected a fact as KIF text, not {excerpt(repr(fact), 40)}")
        self.__setstate__([frozenset(map(parse_term, listed))])

    def __getstate__(self) -> list[Facts]:
        return [self._facts]

    def __setstate__(self, stored: list[Facts]) -> None:
        _fill(self, stored[0], None, False)

    def __setattr__(self, name: str, _value: object = None) -> NoReturn:
        raise AttributeError("a state cannot be changed")

    __delattr__ = __setattr__

    def __copy__(self, _memo: object = None) -> "State":
        return self

    __deepcopy__ = __copy__

    def __eq__(self, other: object) -> bool:
        return self._facts == other._facts if isinstance(other, State) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._facts)

    def __repr__(self) -> str:
        return f"State({' '.join(sorted(map(to_kif, self._facts)))})"

    def _picture(self) -> str:
        return "\n".join(map(printable, self._origin.picture(self) if self._origin else [repr(self)])).rstrip()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(self._picture())

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(self._picture())}</pre>'


def _fill(state: State, facts: Facts, origin: Origin | None, is_reached: bool) -> State:
    object.__setattr__(state, "_facts", facts)
    object.__setattr__(state, "_origin", origin)
    object.__setattr__(state, "_is_reached", is_reached)
    return state


def state_of(facts: Facts, origin: Origin | None, *, is_reached: bool) -> State:
    return _fill(State.__new__(State), facts, origin, is_reached)


def facts_of(state: State) -> Facts:
    return state._facts
