"""A position of a game."""

from dataclasses import dataclass

from ggp.gdl.terms import to_kif
from ggp.reasoner.engine import Facts


@dataclass(frozen=True, slots=True)
class State:
    """A position. It is immutable and hashable, and equal across engines; `Game.facts` shows what holds."""

    _facts: Facts

    def __repr__(self) -> str:
        return f"State({' '.join(sorted(map(to_kif, self._facts)))})"


def facts_of(state: State) -> Facts:
    return state._facts
