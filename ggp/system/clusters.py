"""Reaches a cluster of dask.distributed, which is an optional extra."""

import contextlib
import logging
import queue
from collections.abc import Callable
from typing import Any

from ggp.errors import GGPError
from ggp.system.text import excerpt

log = logging.getLogger("ggp")
CONNECT_SECONDS = 10
LOOKING_SECONDS = 2.0


class Connection:
    """Hands out tasks, and gives them back as they end. dask gives a lost worker's tasks to another."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise GGPError("--cluster needs dask: install this package with the extra `cluster`") from None
        try:
            distributed.comm.resolve_address(address)  # a client with a bad address would hang as it is closed
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GGPError(f"cannot reach a dask scheduler at {excerpt(address)}: {excerpt(str(error), 200)}") from None
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._was_told = False

    def close(self) -> None:
        self._client.close()

    def threads(self) -> int:
        """Of all workers. A cluster may get them later, so none is no error, but the user is told."""
        try:
            count: int = sum(self._client.nthreads().values())
        except (OSError, RuntimeError, AttributeError) as error:
            raise GGPError(f"the cluster's scheduler was lost: {excerpt(str(error), 200)}") from None
        if not count and not self._was_told:
            log.warning("the cluster has no workers; waiting for one, which `dask worker ADDRESS` starts")
        self._was_told = not count
        return count

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Gives the task's future."""
        future = self._client.submit(function, *arguments, pure=False)
        future.add_done_callback(self._finished.put)
        return future

    def next_finished(self, seconds: float = LOOKING_SECONDS) -> Any:
        """A future, or None if none ends in so long."""
        with contextlib.suppress(queue.Empty):
            return self._finished.get(timeout=min(max(seconds, 0), LOOKING_SECONDS))
        self.threads()
        return None


def result_of(future: Any, work: str) -> Any:
    try:
        return future.result()
    except Exception as error:  # whatever the task raised, or dask's own error for it
        raise GGPError(f"the cluster could not run {work}: {type(error).__name__}: {error}") from None
