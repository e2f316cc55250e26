"""Times `ggp report` from outside, with the most memory that its processes hold together.

python tests/benchmarks/reports.py SECONDS GAME...
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time

import psutil


def measured(seconds, game):
    command = [sys.executable, "-m", "agent.cli.ggp_main", "report", game, "--seconds", seconds, "--json"]
    started, most = time.monotonic(), 0
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as folder:
        process = psutil.Popen([*command, "--html", f"{folder}/page.html"], stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                most = max(most, sum(own.memory_info().rss for own in (process, *process.children(recursive=True))))
            time.sleep(0.05)
        output.seek(0)
        lines = output.read().decode().splitlines()
    spent = f"{time.monotonic() - started:.1f} s, {most >> 20} MB"
    if process.returncode:
        return f"{game}: {spent}; " + "\n".join(lines[-12:])
    found = json.loads(lines[-1])
    matches = {strength: own["matches"] for strength, own in found["length"].items()}
    gains = [(round(rung["gain"]["mean"]), rung["matches"]) for rung in found["skill"]]
    left_out = ", ".join(found["left_out"])
    return f"{found['game']}: {spent}; {matches}; {found['playouts']}; gains {gains}; left out: {left_out}"


if __name__ == "__main__":
    for path in sys.argv[2:]:
        print(measured(sys.argv[1], path), flush=True)
