"""The one array type in annotations. Shapes and element types are stated where arrays are made."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
