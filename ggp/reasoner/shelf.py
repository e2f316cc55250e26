"""Keeps the state of a search between runs. The engines that it refers to are named, and not stored."""

import contextlib
import io
import pickle
from typing import Any

from ggp.system.cache import CacheEntry

MAX_BYTES = 400 << 20  # before it is compressed


class _Capped(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > MAX_BYTES:
            raise OverflowError
        return super().write(data)


class Shelf:
    """The place for one value. `shared` has the objects that every run makes for itself, by name."""

    def __init__(self, entry: CacheEntry[bytes], shared: dict[str, object]) -> None:
        self._entry, self._shared = entry, shared

    def put(self, value: object) -> None:
        """A value that is too large is not kept."""
        names, file = {id(item): name for name, item in self._shared.items()}, _Capped()

        class Writer(pickle.Pickler):
            def persistent_id(self, item: object) -> str | None:
                return names.get(id(item))

        with contextlib.suppress(OverflowError):
            Writer(file, protocol=5).dump(value)
            self._entry.write(file.getvalue())

    def get(self) -> Any:
        """None if there is nothing, or if it needs an engine that this run lacks."""
        shared = self._shared

        class Reader(pickle.Unpickler):
            def persistent_load(self, name: str) -> object:
                return shared[name]

        with contextlib.suppress(KeyError):
            return (data := self._entry.read()) and Reader(io.BytesIO(data)).load()
        return None
