"""Asks a caller's policy, and checks what it answers."""

import math
import numbers
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from ggp.errors import MoveError
from ggp.game import Game
from ggp.gdl.syntax.kif import parse_term
from ggp.match.histories import History
from ggp.system.text import excerpt, printable

Policy = Callable[[str, History], Mapping[str, float]]


def ask(game: Game, policy: Policy, role: str, history: History, legal: Sequence[str]) -> list[float]:
    """The probability of each legal move. Raises MoveError."""
    answer, odds = policy(role, history), defaultdict[str, float](float)
    where = f"the policy of {role} after {excerpt(', '.join(str(step.move) for step in history)) or 'no step'}"
    if not isinstance(answer, Mapping):
        raise MoveError(printable(f"{where} is {excerpt(repr(answer), 40)}, and no dictionary"))
    for move, share in answer.items():
        if not (isinstance(share, numbers.Real) and 0 <= float(share) < math.inf):
            raise MoveError(printable(f"{where} has {excerpt(repr(share), 40)} as a probability"))
        spelt = game.sheet.text(parse_term(str(move)))
        if share and spelt not in legal:
            raise MoveError(printable(f"{where} plays {excerpt(spelt)}, which is not legal there"))
        odds[spelt] += float(share)
    if abs((total := sum(odds.values())) - 1) > 1e-4:
        raise MoveError(printable(f"{where} has probabilities that sum to {total:g}"))
    return [odds[move] / total for move in legal]
