"""Answers the page's questions about positions, in a child process."""

import contextlib
from functools import lru_cache
from typing import TYPE_CHECKING

from ggp.errors import GGPError
from ggp.game import Game
from ggp.gdl.checks import read_sheet
from ggp.guarantee import Guarantee
from ggp.records.entries import MoveReport, MoveValue
from ggp.system.children import Parent
from ggp.web.coach import Consultation, Opinion

if TYPE_CHECKING:  # only the child needs the agent
    from agent.api.review import Worth

START_SECONDS = 8.0


@lru_cache(maxsize=1)
def _game(rules: str) -> Game:
    """Kept, since it holds the circuit and what earlier questions found out.

    Puzzles and hidden games get a start clock, since a short search of them says little.
    """
    from agent.api.review import studying

    game = Game(read_sheet(rules))
    if game.sheet.players and (game.sheet.is_gdl2 or len(game.roles) == 1):
        role = game.roles[game.sheet.players[0]]
        with contextlib.suppress(GGPError), studying(game, role, (), START_SECONDS) as (planner, position, budget):
            if game.sheet.is_gdl2:
                planner.prepare(position, budget)
            else:
                list(planner.decide(position, budget))
    return game


def _hint(asked: Consultation) -> MoveReport:
    from agent.api.analysis import analysis_of
    from agent.api.review import studying

    with studying(_game(asked.rules), asked.role, asked.history, asked.seconds) as at_work:
        found, is_rough = analysis_of(*at_work)
    if is_rough:
        return MoveReport(found.move, method=found.method)
    top = [
        MoveValue(move, value, found.guarantees[move], found.error_bounds.get(move))
        for move, value in found.values.items()
    ]
    return MoveReport(found.move, found.value, top, found.method, found.guarantee, found.error_bound)


def _middle(move: str, worth: "Worth | None") -> MoveValue:
    if worth is None:
        return MoveValue(move)
    error = (worth.high - worth.low) / 2
    return MoveValue(move, worth.low + error, Guarantee.of(error) if worth.is_proven else Guarantee.ESTIMATE, error)


def answer(asked: Consultation) -> MoveReport:
    from agent.api.review import compare

    if asked.played is None:
        return _hint(asked)
    move, best, played = compare(_game(asked.rules), asked.role, asked.history, asked.played, asked.seconds)
    return MoveReport(move, best.value if best else None, [_middle(move, best), _middle(asked.played, played)])


def serve(parent: Parent[Consultation, Opinion]) -> None:
    while True:
        try:
            parent.send(answer(parent.receive()))
        except GGPError as error:
            parent.send(GGPError(str(error)))
