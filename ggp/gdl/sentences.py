"""Sentences as every syntax gives them: a head, and a body that may still hold disjunctions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from ggp.gdl.rules import Computed, Literal
from ggp.gdl.terms import Term

MAX_CONDITIONS = 1_000  # in one sentence


@dataclass
class Disjunction:
    """A disjunction of conjunctions."""

    options: list[list["Condition"]]


Condition: TypeAlias = Literal | Disjunction


@dataclass
class Sentence:
    head: Term | None
    offset: int
    body: list[Condition] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)  # errors, unless nothing uses the sentence
    variable_offsets: dict[str, int] = field(default_factory=dict)


def literals(conditions: list[Condition]) -> Iterator[Literal]:
    for condition in conditions:
        if isinstance(condition, Disjunction):
            for option in condition.options:
                yield from literals(option)
        else:
            yield condition


@dataclass
class Document:
    """All that a reader found in a text."""

    sentences: list[Sentence]
    spelling: dict[str, str]  # each folded symbol, as it was first written
    oddities: dict[str, int]  # a message about something that was forgiven, and its first offset
    prose: list[int]  # the offsets of text that was skipped
    built_ins: frozenset[str] = frozenset()  # an author who uses one of these and does not define it expects it to work
    warnings: dict[str, int] = field(default_factory=dict)  # like oddities, but they bear on play
    is_translated: bool = False  # the sentences are ours, made from the author's
    computed: dict[str, Computed] = field(default_factory=dict)
