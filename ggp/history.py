"""A match as one role was told it."""

from dataclasses import dataclass

from ggp.gdl.syntax.kif import parse_term
from ggp.gdl.terms import Term


@dataclass(frozen=True)
class Step:
    """What one role was told about one step of a match. None stands for "not told"."""

    move: str | None = None  # its own move, as really made
    moves: tuple[str, ...] | None = None  # the move of every role, in role order
    percepts: tuple[str, ...] | None = None
    sent: str | None = None  # the move it answered, which a manager replaces if it is late or illegal

    def news(self, role: str) -> list[str]:
        """The percepts, less those that only echo the role's own move."""
        return [seen for seen in self.percepts or () if not seen.endswith(f"{role} {self.move})")]

    def known_moves(self, role: int) -> dict[int, Term]:
        """The moves that were told to the role, by the number of the role that made them."""
        told = dict(enumerate(self.moves)) if self.moves else {role: self.move} if self.move else {}
        return {mover: parse_term(move) for mover, move in told.items()}

    def loosened(self) -> list["Step"]:
        """Readings of the step from the likeliest to the one that assumes nothing."""
        told = [Step(own, self.moves, self.percepts) for own in (self.move or self.sent, self.move)]
        return list(dict.fromkeys([*told, Step(self.move or self.sent), Step()]))
