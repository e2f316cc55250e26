"""Plays the agent against a player that is served on loopback, with sides swapped and nothing learnt beforehand.

python tests/benchmarks/strength.py PORT MATCHES START_CLOCK PLAY_CLOCK GAME...

The agent is served too, on one thread, so that both keep the same part of each clock back. The protocol has whole
seconds only, but ggp-agent's server reads fractions, so this referee sends the play clock as it is given.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import running

import ggp

OWN_PORT = 9390
REFEREE = """
import math, runpy, types
from ggp.match import entrants
entrants.math = types.SimpleNamespace(**vars(math) | {"floor": lambda clock: clock if clock % 1 else int(clock)})
entrants.RemoteEntrant.clock = lambda self, seconds: seconds
runpy.run_module("agent.cli.ggp_main", run_name="__main__")
"""


def match(path, ports, start_clock, play_clock):
    seats = [f"--player={role}=http://127.0.0.1:{port}" for role, port in ports.items()]
    clocks = ["--start-clock", start_clock, "--play-clock", play_clock]
    return json.loads(
        subprocess.check_output([sys.executable, "-c", REFEREE, "match", path, *seats, *clocks, "--json"])
    )


if __name__ == "__main__":
    port, matches, start_clock, play_clock, *paths = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        learnt = os.environ["GGP_DATA_DIR"] = f"{folder}/learnt"
        with running("ggp", "serve", "--port", OWN_PORT, "--threads", 1, ready=str(OWN_PORT)):
            for path in paths:
                roles, goals = ggp.load(path, "interpreter").roles, []
                for number in range(int(matches)):
                    shutil.rmtree(learnt, ignore_errors=True)
                    own, other = roles[number % 2], roles[1 - number % 2]
                    result = match(path, {own: OWN_PORT, other: port}, start_clock, play_clock)
                    print(Path(path).stem, own, json.dumps(result), flush=True)
                    goals.append(result["goals"][own])
                print(f"{Path(path).stem}: mean goal {statistics.fmean(goals):.1f}", flush=True)
