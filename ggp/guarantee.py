"""How far a result can be trusted."""

import math
from enum import StrEnum

UNBOUNDED = math.inf  # the error bound of an estimate


class Guarantee(StrEnum):
    """It always follows from an error bound in goal points.

    The bound of a result is the sum of the bounds of its parts, so its guarantee is the weakest of theirs.
    """

    EXACT = "exact"
    BOUNDED = "bounded"
    ESTIMATE = "estimate"

    @classmethod
    def of(cls, error_bound: float) -> "Guarantee":
        return cls.EXACT if error_bound == 0 else cls.BOUNDED if error_bound < UNBOUNDED else cls.ESTIMATE

    def in_words(self, error_bound: float | None) -> str:
        if self is Guarantee.BOUNDED and error_bound is not None:
            return f"within {error_bound:.2g} goal points"
        return "an estimate" if self is Guarantee.ESTIMATE else str(self)
