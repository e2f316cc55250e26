"""Shows how time and memory grow with the length of a match and with the number of rules.

python tests/benchmarks/scale.py
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import CASES, command

FIFTH_DIGIT = """(init (d4 0)) (<= (next (d4 ?y)) (carry 4) (true (d4 ?x)) (succ ?x ?y))
(<= (next (d4 ?x)) (not (carry 4)) (true (d4 ?x))) (<= terminal (true (d4 3)))"""
FRAME = "(role a) (init s) (goal a 100) (<= terminal (not (true s)))"


def measure(title, arguments):
    """The memory is that of the process and all its children together."""
    started, peak = time.monotonic(), 0
    with psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            time.sleep(0.05)
    print(f"{title}: {time.monotonic() - started:.1f} s, {peak >> 20} MB, exit {process.returncode}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path, short = Path(folder, "game.kif"), (CASES / "long-match.kif").read_text()
        for steps, rules in ((3_000, short), (30_000, short.partition("(<= terminal")[0] + FIFTH_DIGIT)):
            path.write_text(rules)
            for player in ("ggp.player:RandomPlayer", "auto"):
                measure(f"{steps:,} steps, {player}", [*command("ggp"), "match", path, "--player", f"a={player}"])
        path.write_text(FRAME + "\n".join(f"(<= (legal a (m {n})) (true s))" for n in range(100_000)))
        for engine in ("interpreter", "auto"):
            script = "import ggp, sys; ggp.load(*sys.argv[1:])"
            measure(f"100,000 rules, {engine}", [sys.executable, "-c", script, path, engine])
    for name in ("endless", "endless-wide"):
        for verb in ("match", "solve", "bench", "check", "tournament"):
            measure(f"{verb} {name}", [*command("ggp"), verb, CASES / f"{name}.kif"])
