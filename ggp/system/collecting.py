"""Keeps Python's garbage collector from making large jobs slower than linear."""

import contextlib
import gc
from collections.abc import Iterator

NEVER = 1 << 30


@contextlib.contextmanager
def young_garbage_only() -> Iterator[None]:
    """While a large structure is built, scanning all of it again and again finds nothing."""
    before = gc.get_threshold()
    gc.set_threshold(20_000, NEVER, NEVER)
    try:
        yield
    finally:
        if before[1] != NEVER:  # else another caller is at work, and will put the settings back
            gc.set_threshold(*before)
