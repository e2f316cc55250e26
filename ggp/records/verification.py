"""Checks a record against the rules that it carries."""

import logging
import random
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from ggp.errors import GGPError, MoveError, RecordError
from ggp.game import Game
from ggp.gdl.checks import read_sheet
from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.unscramble import scrambled_sees, with_sees_restored
from ggp.history import Step
from ggp.records.entries import EndEntry, Entry, StartEntry, StepEntry
from ggp.records.files import FORMAT, VERSION, Record, read_records
from ggp.records.ggp_base import base_record, is_base_match
from ggp.records.lines import JsonLine, json_lines, read_stored
from ggp.records.replayer import Replayer
from ggp.state import State, facts_of
from ggp.system.text import excerpt, printable
from ggp.tracker import Tracker

Item = TypeVar("Item")
log = logging.getLogger("ggp")
SEARCH_SECONDS = 4.0  # for a step that only one role's percepts describe


def verified_matches(path: Path, game: Game | None = None) -> Iterator[tuple[Game, Record] | RecordError]:
    """Each match in a file, or what is wrong with it. `game` is for matches that do not hold their rules."""
    return verified_lines(path, json_lines(path, read_stored(path)), game)


def verified_lines(
    path: Path, lines: list[JsonLine], game: Game | None = None
) -> Iterator[tuple[Game, Record] | RecordError]:
    if not lines:
        raise RecordError(printable(f"{path} holds no match"))
    if not any(line.fields.get("format") == FORMAT or is_base_match(line) for line in lines):
        lines[0].check(FORMAT, VERSION)
        raise lines[0].error(f"not an entry of a {FORMAT} file")
    for found in [*read_records([line for line in lines if not is_base_match(line)]), *filter(is_base_match, lines)]:
        try:
            record = base_record(found, game) if isinstance(found, JsonLine) else found
            yield record if isinstance(record, RecordError) else (verified_game(record), record)
        except RecordError as error:
            yield error


@lru_cache(maxsize=8)
def _game(rules: str) -> Game:
    return Game(read_sheet(rules, "the recorded rules"))


def verified_game(record: Record) -> Game:
    """Raises RecordError at the first entry that the rules contradict. Respells the record as the rules do."""
    line = record.lines[0]
    try:
        game = _game(record.start.rules)
        is_a_servers = len(record.start.players) == 1 and not record.start.shows_moves
        if is_a_servers and (word := scrambled_sees(game.sheet)):  # as the server itself took the rules
            game = _game(with_sees_restored(record.start.rules, word))
        replayer = Replayer(game)
        for place, entry in enumerate(record.entries()):
            line = record.lines[place]
            _respell(game, entry)
            if isinstance(entry, StepEntry):
                _check_step(game, replayer, entry)
            elif isinstance(entry, EndEntry):
                _check_end(game, replayer.state, entry)
        if replayer.state is None and (misfit := _first_misfit(game, record)) is not None:
            line = record.lines[1 + misfit]
            raise MoveError("no match was found in which this step happens as recorded")
    except GGPError as error:
        raise RecordError(printable(f"{record.path}:{line}: ") + str(error)) from None
    return game


def _respell(game: Game, entry: Entry) -> None:

    def by_role(items: dict[str, Item]) -> dict[str, Item]:
        return {game.roles[game.sheet.role_number(role)]: item for role, item in items.items()}

    if isinstance(entry, StartEntry):
        entry.players = by_role(entry.players)
    elif isinstance(entry, StepEntry):
        entry.moves = {role: game.sheet.text(parse_term(move)) for role, move in by_role(entry.moves).items()}
        entry.percepts, entry.thoughts = by_role(entry.percepts), by_role(entry.thoughts)
    else:
        entry.goals = entry.goals and by_role(entry.goals)


def _check_step(game: Game, replayer: Replayer, step: StepEntry) -> None:
    if (state := replayer.state) is not None and len(step.moves) == len(game.roles):
        if game.is_terminal(state):
            raise MoveError("the match was over before this step")
        for role, told in step.percepts.items():
            true = game.sees(state, [step.moves[mover] for mover in game.roles], role)
            if set(map(parse_term, told)) != set(map(parse_term, true)):
                raise MoveError(f"by the rules {role} sees ({excerpt(' '.join(true), 200)}), not what is recorded")
    replayer.advance(step.moves)


def _check_end(game: Game, state: State | None, end: EndEntry) -> None:
    """Also fills in the goals where the record has none, as a server's has not."""
    if state is None or not game.is_terminal(state):
        if end.goals is not None:
            raise MoveError("goals are recorded, but the recorded moves do not end the match")
        return
    goals = {role: game.goal(state, role) for role in game.roles}
    if end.goals is None:
        end.goals = dict(goals)
    elif end.goals != goals and end.goals != {role: _score_of_0_1_0(game, state, role) for role in game.roles}:
        raise MoveError(f"by the rules the goals are {goals}, not {end.goals}")


def _score_of_0_1_0(game: Game, state: State, role: str) -> int:
    """Version 0.1.0 recorded 0 for a goal with a sign, a fraction or more than seven digits."""
    goals = map(str, game.interpreter.goals(facts_of(state), game.roles.index(role)))
    return max((int(goal) for goal in goals if goal.isascii() and goal.isdigit() and len(goal) < 8), default=0)


def _first_misfit(game: Game, record: Record) -> int | None:
    """A server's record holds one role's view, so all that can be checked is that some match gives it."""
    if len(record.start.players) != 1:
        return next(place for place, step in enumerate(record.steps) if len(step.moves) < len(game.roles))
    [role] = record.start.players
    is_finished = record.end is not None and record.end.reason == "finished"
    # A move that was not echoed was most likely made as sent, and that is far quicker to check.
    for doubts_moves in (False, True) if any(step.unconfirmed for step in record.steps) else (False,):
        history = [
            Step(None if doubts_moves and step.unconfirmed else step.moves.get(role), None, step.percepts.get(role))
            for step in record.steps
        ]
        tracker = Tracker(game, game.roles.index(role), random.Random(0))
        fitting, is_certain = tracker.fits(history, SEARCH_SECONDS, is_finished)
        if fitting == len(history):
            return None
    if is_certain:
        return fitting
    place = printable(f"{record.path}:{record.lines[1 + fitting]}")
    log.warning("%s: too much is hidden to check this step or the later ones", place)
    return None
