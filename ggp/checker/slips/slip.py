"""A slip, and how sure we are of it."""

from enum import IntEnum
from typing import NamedTuple

from ggp.gdl.sheet import Sheet
from ggp.gdl.terms import Term
from ggp.system.text import excerpt


class Rank(IntEnum):
    CERTAIN = 0  # proven, or seen in a match
    LIKELY = 1
    POSSIBLE = 2  # it may well be by design


class Slip(NamedTuple):
    offset: int
    message: str
    rank: Rank = Rank.CERTAIN


def shown(sheet: Sheet, term: Term) -> str:
    return excerpt(sheet.text(term))
