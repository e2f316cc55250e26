"""What passes between a host and its workers. Any request ends the thinking that is under way."""

from collections.abc import Sequence
from typing import TypeAlias

from msgspec import Struct

from ggp.gdl.terms import Signature
from ggp.history import Step
from ggp.hosting.assignment import Assignment
from ggp.records.entries import Goals, MoveReport


class WarmUp(Struct):
    """Asks for the one-off work that should come before any clock. The reply is Warm."""

    spec: str
    assignment: Assignment | None


class Begin(Struct):
    """Starts a match. The reply is Invalid, or else an Outline and later Ready."""

    spec: str
    assignment: Assignment
    deadline: float


class Question(Struct):
    number: int  # replies repeat it, so that late ones can be told apart
    steps: Sequence[Step]  # those that the worker has not been told yet
    deadline: float


class AskMove(Question):
    """For the player, which replies with any number of Proposals."""


class AskLegal(Question):
    """For the backup, which replies with LegalMoves."""


class Leave(Struct):
    """Ends the match. The reply is Idle."""

    last_steps: Sequence[Step] | None = None  # given if the goals are wanted


WorkerRequest: TypeAlias = WarmUp | Begin | AskMove | AskLegal | Leave


class Warm(Struct):
    pass


class Invalid(Struct):
    """The rules or the role cannot be played."""

    reason: str


class Outline(Struct):
    """What a host needs to know of a game, which it never parses itself."""

    roles: tuple[str, ...]
    role: int
    has_percepts: bool
    move_shapes: frozenset[Signature] | None  # None if a rule may allow a move of any shape
    warnings: tuple[str, ...]


class Ready(Struct):
    pass


class Proposal(Struct):
    number: int
    report: MoveReport
    is_final: bool


class LegalMoves(Struct):
    """The moves that are most likely to be legal."""

    number: int
    moves: tuple[str, ...]
    is_certain: bool
    doubts: tuple[str, ...] = ()  # about the new steps
    mover: int | None = None  # in Stanford's language, the role in control


class Idle(Struct):
    goals: Goals | None = None  # if they were wanted, and can be told


class Failed(Struct):
    """Takes the place of the reply to any request."""

    request: type[WorkerRequest]
    number: int | None
    cause: str
    trace: tuple[str, ...] = ()  # the lines of a traceback, with the frames of the player's own code


WorkerReply: TypeAlias = Warm | Invalid | Outline | Ready | Proposal | LegalMoves | Idle | Failed
