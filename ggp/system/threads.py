"""Runs the threads of a search."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from ggp.budget import Budget


def run_together(jobs: Sequence[Callable[[Budget], object]], budget: Budget) -> None:
    """The first job runs on this thread. The others' time is up when it ends, also by an error or by Ctrl-C."""
    first, *others = jobs
    has_ended = threading.Event()
    shared = budget.while_(lambda: not has_ended.is_set())
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(job, shared) for job in others]
        try:
            first(budget)
        finally:
            has_ended.set()
    for job in running:
        job.result()
