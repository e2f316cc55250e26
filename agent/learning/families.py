"""Groups inputs that are alike, so that what is learnt of a piece on one square holds at once on every square."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ggp.batch import Feature
from ggp.gdl.terms import arguments, signature
from ggp.kernels.arrays import I64_1D

MAX_ARGUMENTS = 5  # of a fact that shares weights


class Families(NamedTuple):
    starts: I64_1D  # [family]: where its bits start in `bits`
    bits: I64_1D


def families_of(features: Mapping[int, Feature]) -> Families:
    """Features of one kind whose facts have one name, and those among them that agree in one or two arguments."""
    groups = defaultdict(list)
    for bit, (kind, facts) in features.items():
        parts = list(enumerate(arguments(facts[0]))) if len(facts) == 1 else []
        for size in range(0 if kind else 1, max(1, min(3, len(parts))) if len(parts) <= MAX_ARGUMENTS else 1):
            for kept in combinations(parts, size):
                groups[kind, signature(facts[0]), kept].append(bit)
    shared = [bits for bits in dict.fromkeys(map(tuple, groups.values())) if len(bits) > 2]
    return Families(np.cumsum([0, *map(len, shared)]), np.array([bit for bits in shared for bit in bits], np.int64))
