"""The array types in annotations, and a sort."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# What a kernel takes also names its element type and its dimensions, so that it can be compiled before its first call.
BOOL_1D: TypeAlias = Annotated[Array, np.bool_, 1]
BOOL_2D: TypeAlias = Annotated[Array, np.bool_, 2]
F32_1D: TypeAlias = Annotated[Array, np.float32, 1]
F32_2D: TypeAlias = Annotated[Array, np.float32, 2]
F32_3D: TypeAlias = Annotated[Array, np.float32, 3]
F64_1D: TypeAlias = Annotated[Array, np.float64, 1]
F64_2D: TypeAlias = Annotated[Array, np.float64, 2]
F64_3D: TypeAlias = Annotated[Array, np.float64, 3]
I8_1D: TypeAlias = Annotated[Array, np.int8, 1]
I8_2D: TypeAlias = Annotated[Array, np.int8, 2]
I16_2D: TypeAlias = Annotated[Array, np.int16, 2]
I16_3D: TypeAlias = Annotated[Array, np.int16, 3]
I32_1D: TypeAlias = Annotated[Array, np.int32, 1]
I32_2D: TypeAlias = Annotated[Array, np.int32, 2]
I32_3D: TypeAlias = Annotated[Array, np.int32, 3]
I64_1D: TypeAlias = Annotated[Array, np.int64, 1]
I64_2D: TypeAlias = Annotated[Array, np.int64, 2]
I64_3D: TypeAlias = Annotated[Array, np.int64, 3]
I64_4D: TypeAlias = Annotated[Array, np.int64, 4]
U8_2D: TypeAlias = Annotated[Array, np.uint8, 2]
U16_3D: TypeAlias = Annotated[Array, np.uint16, 3]
U32_1D: TypeAlias = Annotated[Array, np.uint32, 1]
U32_2D: TypeAlias = Annotated[Array, np.uint32, 2]


def stable_order(keys: Array) -> Array:
    """The places of some numbers of 32 bits, smallest first. It is several times quicker than a stable `argsort`."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF
