"""Kills the children of a process that has died. A child ends itself then, unless it is stuck holding the GIL.

It runs as a small script of its own. Each line of its input names a process: `+` to watch it, and `-` to forget it.
"""

import contextlib
import os
import signal
import sys
import time

GRACE_SECONDS = 1.0  # for the children to tidy up by themselves


def kill_family(pid: int) -> None:
    """Where there are process groups, a child leads one, and whatever it has started dies with it."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def main() -> None:
    watched: set[int] = set()
    for line in sys.stdin:
        (watched.add if line[0] == "+" else watched.discard)(int(line[1:]))
    time.sleep(GRACE_SECONDS if watched else 0)
    for pid in watched:
        kill_family(pid)


if __name__ == "__main__":
    main()
