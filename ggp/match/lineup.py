"""Who plays which role, and with how many threads."""

from collections.abc import Iterable

from ggp.errors import MoveError, UsageError
from ggp.game import Game
from ggp.match.entrants import check_spec, is_url
from ggp.system.quotas import available_cores
from ggp.system.text import excerpt, printable

HUMAN = "human"


def _split_assignment(game: Game, text: str) -> tuple[str, str, str]:
    """A role's own name may hold an equals sign."""
    for role in sorted(game.roles, key=len, reverse=True):
        if text[: len(role) + 1].casefold() == role.casefold() + "=":
            return role, "=", text[len(role) + 1 :]
    return text.partition("=")


def assign_players(game: Game, assignments: Iterable[str], agent: str) -> list[str]:
    """A spec for each role, from texts of the form ROLE=SPEC. `agent` is the class that `auto` stands for."""
    given: dict[int, str] = {}
    for text in assignments:
        role, equals, spec = _split_assignment(game, text)
        if not equals:
            raise UsageError(f"expected ROLE=SPEC, such as {printable(game.roles[-1])}=random, not '{excerpt(text)}'")
        try:
            number = game.sheet.role_number(role)
        except MoveError as error:
            raise UsageError(str(error)) from None
        if number in given:
            raise UsageError(f"the role {excerpt(role)} is given twice")
        if spec != HUMAN:
            check_spec(spec, agent, [game.sheet])
        given[number] = spec
    return [given.get(role, "random" if role == game.sheet.chance else "auto") for role in range(len(game.roles))]


def thinkers(specs: Iterable[str]) -> int:
    """How many of the players need a core of this machine."""
    return sum(spec not in ("random", HUMAN) and not is_url(spec) for spec in specs)


def threads_for(specs: Iterable[str]) -> int:
    return max(1, available_cores() // max(1, thinkers(specs)))
