"""How many cores and how much memory this process may use, in a container too."""

import contextlib
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
AGENT_BYTES, LEAST_BYTES = 2 << 30, 64 << 20
RESERVED_BYTES = 256 << 20  # for the command's own process


def available_cores() -> int:
    from joblib import cpu_count  # it is slow to import

    return int(cpu_count())


@cache
def available_memory() -> int:
    """The least of the machine's memory and the limits of this process's cgroups, of version 1 or 2."""
    limits, groups = [psutil.virtual_memory().total], ["0::/", "1:memory:/"]
    with contextlib.suppress(OSError):
        groups += OWN_CGROUPS.read_text(errors="replace").splitlines()
    for _, kinds, name in (group.split(":", 2) for group in groups):
        top, file = (CGROUPS / "memory", "memory.limit_in_bytes") if kinds else (CGROUPS, "memory.max")
        if not kinds or "memory" in kinds.split(","):
            for folder in (own := PurePosixPath(name.lstrip("/")), *own.parents):
                with contextlib.suppress(OSError, ValueError):  # a group with no limit has no file, or says "max"
                    limits.append(int((top / folder / file).read_text()))
    return int(min(limits))


def within_quota(wanted: int = AGENT_BYTES, users: int = 1) -> int:
    """The bytes that each of so many processes can have, up to those wanted. A quarter is kept for their helpers."""
    return max(LEAST_BYTES, min(wanted, (available_memory() - RESERVED_BYTES) * 3 // 4 // max(1, users)))
