"""Follows a line of moves as a person lists them: only the choices, in the order of the roles."""

from collections import deque
from collections.abc import Sequence

from ggp.batch import MAX_MATCH_STEPS
from ggp.errors import MoveError
from ggp.game import Game
from ggp.history import Step
from ggp.match.histories import told
from ggp.match.typed_moves import MoveWords, attempted_move, spelt_moves
from ggp.state import State, facts_of
from ggp.system.text import excerpt, printable
from ggp.why.explaining import why_illegal


def follow_line(game: Game, typed: Sequence[str], *, may_be_stuck: bool = False) -> tuple[list[Step], State, list[str]]:
    """The steps, the state after them, and the roles that have yet to choose there. Raises MoveError.

    Forced moves are made, also after the last one typed. So is a last move of chance that no player is told of.
    """
    state, waiting = game.initial_state, deque(enumerate(typed, 1))
    steps: list[Step] = []
    words = MoveWords.of(game.sheet)
    while not game.is_terminal(state) and len(steps) < MAX_MATCH_STEPS:
        options = [game.legal(state, role) for role in game.roles]
        for role, name in enumerate(game.roles):
            if not options[role]:
                if may_be_stuck and not waiting:
                    return steps, state, []
                raise MoveError(printable(f"{name} has no legal move in step {len(steps) + 1}"))
            if len(options[role]) > 1 and waiting:
                options[role] = (_meant(*waiting.popleft(), game, state, role, words),)
        if players := [game.roles[role] for role in game.sheet.players if len(options[role]) > 1]:
            return steps, state, players
        moves = tuple(own[0] for own in options)
        if (chance := game.sheet.chance) is not None and _is_seen(game, state, moves, chance, options[chance]):
            return steps, state, [game.roles[chance]]
        steps.append(Step(moves=moves))
        state = game.next(state, moves)
    if waiting:
        raise MoveError(f"move {waiting[0][0]}, {excerpt(waiting[0][1])}: the match is over before it")
    return steps, state, []


def _meant(number: int, text: str, game: Game, state: State, role: int, words: MoveWords) -> str:
    legal = game.legal(state, game.roles[role])
    if len(found := spelt_moves(text, legal, words)) != 1:
        options = excerpt(" ".join(found or legal), 200)
        fault = "could be any of" if found else f"is not legal for {game.roles[role]}, whose moves are"
        move = None if found else attempted_move(text, legal, words)
        cause = move and why_illegal(game.sheet, facts_of(state), role, move)
        raise MoveError(
            printable(f"move {number}, {excerpt(text)}, {fault}: {options}" + (f"; {cause}" if cause else ""))
        )
    return found[0]


def _is_seen(game: Game, state: State, moves: tuple[str, ...], chance: int, throws: Sequence[str]) -> bool:
    joint = ((*moves[:chance], throw, *moves[chance + 1 :]) for throw in throws)
    return len({tuple(told(game, state, own, role) for role in game.sheet.players) for own in joint}) > 1
