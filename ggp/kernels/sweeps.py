"""Loops over arrays of integers that run as plain Python for small jobs, and compiled for large ones.

Loading numba takes longer than a small game's whole circuit, and its first compilation far longer.
"""

import contextlib
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from ggp.errors import GGPError

Result = TypeVar("Result")
LARGE = 20_000  # gates


def load_numba_soon(seconds: float) -> None:
    """For work that is likely to be large if it lasts so long, and that leaves a thread free meanwhile."""

    def load() -> None:
        with contextlib.suppress(GGPError):  # it is raised again where a sweep is needed
            _nothing(LARGE)

    timer = threading.Timer(seconds, load)
    timer.daemon = True
    timer.start()


class Sweep(Generic[Result]):
    """A decorator. The function must not allocate or call another, and may use its arrays only item by item."""

    def __init__(self, function: Callable[..., Result]) -> None:
        self.py_func = function
        self._compiled: Callable[..., Result] | None = None
        self._loading = threading.Lock()

    def __call__(self, gates: int, *arguments: Any) -> Result:
        """`gates` is the size of the whole job of which this call is a part."""
        if gates < LARGE:
            return self.py_func(*(each.data if isinstance(each, np.ndarray) else each for each in arguments))
        with self._loading:
            if self._compiled is None:
                from ggp.kernels.jit import kernel

                self._compiled = kernel(self.py_func)
        return self._compiled(*arguments)


@Sweep
def _nothing() -> None:
    pass
