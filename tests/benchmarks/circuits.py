"""Times the making of each given game's circuit from an empty cache.

python tests/benchmarks/circuits.py GAME...
"""

import logging
import os
import sys
import tempfile
import time

import ggp

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    times = []
    with tempfile.TemporaryDirectory() as os.environ["GGP_CACHE_DIR"]:
        for path in sys.argv[1:]:
            started = time.monotonic()
            try:
                ggp.load(path, "circuit")
            except ggp.GGPError as error:
                print(error, flush=True)
                continue
            times.append(time.monotonic() - started)
            if times[-1] > 5:
                print(f"{path}: {times[-1]:.1f} s", flush=True)
    print(f"{len(times)} of {len(sys.argv) - 1} got a circuit; {sum(seconds < 1 for seconds in times)} within 1 s")
