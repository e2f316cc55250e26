"""Checks a record against the rules that it carries."""

import logging
import random

from ggp.errors import GGPError, MoveError, RecordError
from ggp.gdl.sheet import read_sheet
from ggp.gdl.syntax.kif import parse_term
from ggp.match.records import Entry, Record
from ggp.player import Step
from ggp.reasoner.game import Game, Reasoner, reasoner_of
from ggp.reasoner.tracker import Tracker
from ggp.text import excerpt, printable

log = logging.getLogger("ggp")
SEARCH_SECONDS = 4.0  # for a step that only one role's percepts describe


def verified_game(record: Record) -> Game:
    """Raises RecordError at the first entry that the rules contradict. Respells the record as the rules do."""
    entry = record.start
    try:
        game = Game(Reasoner(read_sheet(entry["rules"], "the recorded rules")))
        state, is_whole = game.initial_state, True
        for entry in record.entries():
            _respell(game, entry)
            if entry["type"] == "step" and (is_whole := is_whole and len(entry["moves"]) == len(game.roles)):
                if game.is_terminal(state):
                    raise MoveError("the match was over before this step")
                moves = [entry["moves"][role] for role in game.roles]
                for role, told in entry["percepts"].items():
                    if set(map(parse_term, told)) != set(map(parse_term, true := game.sees(state, moves, role))):
                        raise MoveError(
                            f"by the rules {role} sees ({excerpt(' '.join(true), 200)}), not what is recorded"
                        )
                state = game.next(state, moves)
            elif entry["type"] == "end" and entry["goals"] is not None:
                if not is_whole or not game.is_terminal(state):
                    raise MoveError("goals are recorded, but the recorded moves do not end the match")
                if entry["goals"] != (goals := {role: game.goal(state, role) for role in game.roles}):
                    raise MoveError(f"by the rules the goals are {goals}, not {entry['goals']}")
        if not is_whole and (entry := _first_misfit(game, record) or {}):
            raise MoveError("no match was found in which this step happens as recorded")
    except GGPError as error:
        raise RecordError(printable(f"{record.path}:{entry['line']}: ") + str(error)) from None
    if is_whole and record.end is not None and record.end["goals"] is None and game.is_terminal(state):
        record.end["goals"] = {role: game.goal(state, role) for role in game.roles}
    return game


def _respell(game: Game, entry: Entry) -> None:
    reasoner = reasoner_of(game)
    for field in ("players", "moves", "percepts", "thoughts", "goals"):
        if isinstance(entry.get(field), dict):
            entry[field] = {game.roles[reasoner.role_number(role)]: value for role, value in entry[field].items()}
    if entry["type"] == "step":
        entry["moves"] = {role: reasoner.text(parse_term(move)) for role, move in entry["moves"].items()}


def _first_misfit(game: Game, record: Record) -> Entry | None:
    """A server's record holds one role's view, so all that can be checked is that some match gives it."""
    if len(record.start["players"]) != 1:
        return next(step for step in record.steps if len(step["moves"]) < len(game.roles))
    [role] = record.start["players"]
    is_finished = record.end is not None and record.end.get("reason") == "finished"
    # A move that was not echoed was most likely made as sent, and that is far quicker to check.
    for doubts_moves in (False, True):
        history = [
            Step(
                None if doubts_moves and step.get("unconfirmed") else step["moves"].get(role),
                None,
                None if role not in step["percepts"] else tuple(step["percepts"][role]),
            )
            for step in record.steps
        ]
        tracker = Tracker(reasoner_of(game), game.roles.index(role), random.Random(0))
        fitting, is_certain = tracker.fits(history, SEARCH_SECONDS, is_finished)
        if fitting == len(history):
            return None
    if is_certain:
        return record.steps[fitting]
    place = printable(f"{record.path}:{record.steps[fitting]['line']}")
    log.warning("%s: too much is hidden to check this step or the later ones", place)
    return None
