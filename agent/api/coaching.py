"""Answers the page's questions about positions, in a child process."""

from functools import lru_cache

from ggp.errors import GGPError
from ggp.game import Game
from ggp.gdl.checks import read_sheet
from ggp.records.entries import MoveReport, MoveValue
from ggp.system.children import Parent
from ggp.web.coach import Consultation, Opinion


@lru_cache(maxsize=1)
def _game(rules: str) -> Game:
    """Kept, since it holds the circuit and what earlier questions found out."""
    return Game(read_sheet(rules))


def serve(parent: Parent[Consultation, Opinion]) -> None:
    from agent.api.analysis import analyse  # only the child needs the agent

    while True:
        asked = parent.receive()
        try:
            found = analyse(_game(asked.rules), asked.role, history=asked.history, seconds=asked.seconds, seed=0)
        except GGPError as error:
            parent.send(GGPError(str(error)))
        else:
            top = [
                MoveValue(move, value, found.guarantees[move], found.error_bounds.get(move))
                for move, value in found.values.items()
            ]
            parent.send(MoveReport(found.move, found.value, top, found.method, found.guarantee, found.error_bound))
