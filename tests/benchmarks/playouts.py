"""Random playouts from an empty game cache: their rate on one and two threads, how soon it is half reached, and memory.

python tests/benchmarks/playouts.py GAME...

With NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx,+avx2,+bmi,+bmi2,+fma,+popcnt, it uses no more than AVX2.
"""

import contextlib
import json
import os
import select
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

RUNS, SECONDS, SLICE = 20, 0.5, 0.05


def measure(path, started):
    import ggp
    from ggp.reasoner.lanes.streaming import stream

    game = ggp.load(path, "circuit")

    def rate(seconds, threads=1):
        tally = stream(game.machine, game.interpreter.initial, seconds, threads, None, decisive=False)
        return tally.matches / tally.seconds

    compiling, early = game.machine.go_native(), []
    while compiling.is_alive():
        early.append((rate(SLICE), time.time() - started))
    early += [(rate(SLICE), time.time() - started) for _ in range(20)]
    print(flush=True)  # Start-up is over. To watch the memory any longer would take time from one of the threads.
    pairs = [(rate(SECONDS), rate(SECONDS, 2)) for _ in range(RUNS)]
    full = statistics.median(one for one, _ in pairs)
    gain = sum(two for _, two in pairs) / sum(one for one, _ in pairs)
    print(json.dumps([full, gain, next(seconds for reached, seconds in early if reached >= full / 2)]))


def in_a_new_process(path):
    """The figures, and the most memory that it and its children held together during start-up."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, "--measure", path, str(time.time())]
        process, most = psutil.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"GGP_CACHE_DIR": folder}), 0
        while not select.select([process.stdout], [], [], 0.2)[0]:
            with contextlib.suppress(psutil.Error):
                most = max(most, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        return *json.load(process.stdout), most >> 20


if __name__ == "__main__":
    if sys.argv[1] == "--measure":
        measure(sys.argv[2], float(sys.argv[3]))
    else:
        for path in sys.argv[1:]:
            rate, gain, seconds, memory = in_a_new_process(path)
            print(
                f"{Path(path).stem}: {rate:,.0f} a second, {gain:.2f} times that on two threads; "
                f"half reached after {seconds:.1f} s; {memory} MB",
                flush=True,
            )
