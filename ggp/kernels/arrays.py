"""The one array type in annotations, and a sort. Shapes and element types are stated where arrays are made."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def stable_order(keys: Array) -> Array:
    """The places of some numbers of 32 bits, smallest first. It is several times quicker than a stable `argsort`."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF
