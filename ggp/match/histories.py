"""Takes a caller's account of a match and checks it. Also tells what each role learns of a step."""

from collections.abc import Iterable

from ggp.errors import MoveError
from ggp.game import Game
from ggp.gdl.syntax.kif import parse_term
from ggp.history import Step
from ggp.state import State
from ggp.system.text import excerpt, printable

History = tuple[Step, ...]


def told(game: Game, state: State, moves: tuple[str, ...], role: int) -> Step:
    """What a role learns of a step."""
    if game.sheet.is_gdl2:
        return Step(moves[role], None, game.sees(state, moves, game.roles[role]))
    return Step(moves[role], moves)


Node = tuple[State, dict[int, History]]  # a point of a match, with what some roles have been told


def after(game: Game, node: Node, moves: tuple[str, ...]) -> Node:
    """The step that every walk over histories takes."""
    state, histories = node
    return game.next(state, moves), {role: (*own, told(game, state, moves, role)) for role, own in histories.items()}


def player_number(game: Game, role: str) -> int:
    if (number := game.sheet.role_number(role)) == game.sheet.chance:
        raise MoveError(printable(f"{game.roles[number]} moves at random, and has no strategy"))
    return number


def checked_history(game: Game, role: int, history: object, root: State) -> tuple[History, State | None]:
    """The steps as the role is told them, in the rules' spelling; and the state after them if all moves are given."""
    if isinstance(history, str) or not isinstance(history, Iterable):
        raise MoveError(f"expected the history as a list of ggp.Step, not {type(history).__name__}")
    state: State | None = root
    steps = []

    def spelt(texts: Iterable[object]) -> tuple[str, ...]:
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            raise MoveError(f"expected a tuple of KIF texts, not {excerpt(repr(texts), 40)}")
        return tuple(game.sheet.text(parse_term(str(text))) for text in texts)

    for number, step in enumerate(history, 1):
        try:
            if not isinstance(step, Step):
                raise MoveError(f"expected a ggp.Step, not {excerpt(repr(step), 40)}")
            if state is not None and game.is_terminal(state):
                raise MoveError("the match is over before it")
            if state is not None and (step.moves is not None or not game.sheet.is_gdl2):
                moves = spelt(step.moves) if step.moves is not None else _with_forced(game, state, role, step.move)
                state, before = game.next(state, moves), state
                steps.append(told(game, before, spelt(moves), role))
            elif step.move is None:
                raise MoveError("it needs the role's own move")
            else:
                state = None
                steps.append(Step(spelt([step.move])[0], None, tuple(sorted(set(spelt(step.percepts or ()))))))
        except MoveError as error:
            raise MoveError(f"step {number} of the history: {error}") from None
    return tuple(steps), state


def _with_forced(game: Game, state: State, role: int, move: str | None) -> tuple[str, ...]:
    options = [(move,) if mover == role and move else game.legal(state, name) for mover, name in enumerate(game.roles)]
    if any(len(own) != 1 for own in options):
        raise MoveError("this game shows all moves, so the step needs `moves`, one for each role")
    return tuple(own[0] for own in options)
