"""The entries of a match record, and what a role may know of them."""

import contextlib
import datetime
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct, field

from ggp.guarantee import Guarantee

Goals: TypeAlias = dict[str, int | float]  # by role


class MoveValue(Struct):
    move: str
    value: float | None = None
    guarantee: Guarantee | None = None
    error_bound: float | None = None

    @classmethod
    def of(cls, move: str, value: float, error_bound: float | None) -> "MoveValue":
        guarantee = None if error_bound is None else Guarantee.of(error_bound)
        return cls(move, value, guarantee, error_bound if guarantee is Guarantee.BOUNDED else None)


class MoveReport(Struct):
    """A move, with what its player said about it. Values are expected goals."""

    move: str = ""
    value: float | None = None
    top: list[MoveValue] = field(default_factory=list)
    method: str | None = None
    guarantee: Guarantee | None = None  # of `value` alone
    error_bound: float | None = None
    playouts: int | None = None
    possibilities: int | None = None  # how many states fit what the player was told
    notes: dict[str, Any] = field(default_factory=dict)  # anything else; it is stored beside the fields above

    @classmethod
    def from_flat(cls, flat: Mapping[str, Any]) -> "MoveReport":
        """A player's note becomes the field of its name if it has that field's type."""
        notes = dict(flat)
        report = msgspec.convert({name: notes.pop(name) for name in ("move", "value", "top") if name in notes}, cls)
        for known in _REPORT_FIELDS:
            with contextlib.suppress(KeyError, msgspec.ValidationError):
                setattr(report, known.name, msgspec.convert(notes[known.name], known.type))
                del notes[known.name]
        report.notes = notes
        return report

    def flat(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(msgspec.structs.replace(self, notes={}))
        del fields["notes"]
        return fields | self.notes

    def says_more(self) -> bool:
        """Whether there is more to it than the move."""
        return self != MoveReport(self.move)


_REPORT_FIELDS = [known for known in msgspec.structs.fields(MoveReport) if known.name != "notes"]


class Fault(Struct):
    """A move that was made in place of the player's own."""

    step: int = 0
    role: str = ""
    kind: str = ""
    detail: str = ""
    substitute: str = ""


class StartEntry(Struct, tag="start"):
    game: str
    players: dict[str, str]
    shows_moves: bool
    rules: str
    seed: int | None = None
    start_clock: float | None = None
    play_clock: float | None = None
    time: str = field(default_factory=lambda: datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"))
    playouts: int | None = None  # the agents' count for a move, if they had one


class StepEntry(Struct, tag="step", omit_defaults=True):
    moves: dict[str, str]
    percepts: dict[str, tuple[str, ...]]
    faults: list[Fault]
    thoughts: dict[str, MoveReport]
    unconfirmed: bool = False  # a server sent its move, and was not told whether it was made

    def view(self, roles: Collection[str], shows_moves: bool) -> "StepEntry":
        """All that these roles may know of the step. Players, the terminal and the page are told nothing else."""
        return StepEntry(
            {role: move for role, move in self.moves.items() if shows_moves or role in roles},
            {role: seen for role, seen in self.percepts.items() if not shows_moves and role in roles},
            [fault for fault in self.faults if fault.role in roles],
            {role: report for role, report in self.thoughts.items() if role in roles},
            self.unconfirmed,
        )


class EndEntry(Struct, tag="end"):
    goals: Goals | None
    reason: str | None = None


Entry: TypeAlias = StartEntry | StepEntry | EndEntry


class MatchResult(Struct):
    goals: Goals
    steps: int
    faults: list[Fault]


def as_json(entry: Entry) -> dict[str, Any]:
    if not isinstance(entry, StepEntry):
        return dict(msgspec.to_builtins(entry))
    thoughts = {role: report.flat() for role, report in entry.thoughts.items()}
    return {**msgspec.to_builtins(msgspec.structs.replace(entry, thoughts={})), "thoughts": thoughts}


def from_json(fields: dict[str, Any], kind: Any) -> Any:
    """Raises msgspec.ValidationError."""
    thoughts = fields.get("thoughts")
    if isinstance(thoughts, dict) and all(isinstance(flat, dict) for flat in thoughts.values()):
        fields = fields | {"thoughts": {role: MoveReport.from_flat(flat) for role, flat in thoughts.items()}}
    return msgspec.convert(fields, kind)
