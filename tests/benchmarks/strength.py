"""Plays the agent against a player that is served on loopback, with sides swapped and nothing learnt beforehand.

python tests/benchmarks/strength.py PORT MATCHES[xREPEATS] START_CLOCK PLAY_CLOCK GAME...

In place of a port it takes a player, such as `random`. With REPEATS, what one start clock has learnt serves so many
matches, the later ones with a start clock of 1 s.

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

OWN_PORT = int(os.environ.get("OWN_PORT", 9390))
REFEREE = """
import math, runpy, types
from ggp.match import entrants
entrants.math = types.SimpleNamespace(**vars(math) | {"floor": lambda clock: clock if clock % 1 else int(clock)})
entrants.RemoteEntrant.clock = lambda self, seconds: seconds
runpy.run_module("agent.cli.ggp_main", run_name="__main__")
"""


def matches(path, players, count, start_clock, play_clock):
    specs = {role: f"http://127.0.0.1:{spec}" if spec.isdigit() else spec for role, spec in players.items()}
    seats = [f"--player={role}={spec}" for role, spec in specs.items()]
    options = ["--start-clock", start_clock, "--play-clock", play_clock, "--games", str(count), "--threads", "1"]
    lines = subprocess.check_output([sys.executable, "-c", REFEREE, "match", path, *seats, *options, "--json"])
    return list(map(json.loads, lines.splitlines()))


if __name__ == "__main__":
    opponent, counts, start_clock, play_clock, *paths = sys.argv[1:]
    starts, repeats, *_ = map(int, [*counts.split("x"), 1])
    with tempfile.TemporaryDirectory() as folder:
        learnt = os.environ["GGP_DATA_DIR"] = f"{folder}/learnt"
        with running("ggp", "serve", "--port", OWN_PORT, "--threads", 1, ready=str(OWN_PORT)):
            for path in paths:
                roles, goals = [role for role in ggp.load(path, "interpreter").roles if role != "random"], []
                for number in range(starts):
                    shutil.rmtree(learnt, ignore_errors=True)
                    own, other = roles[number % 2], roles[1 - number % 2]
                    players = {own: str(OWN_PORT), other: opponent}
                    results = matches(path, players, 1, start_clock, play_clock)
                    results += matches(path, players, repeats - 1, "1", play_clock) if repeats > 1 else []
                    for result in results:
                        print(Path(path).stem, own, json.dumps(result), flush=True)
                        goals.append(result["goals"][own])
                print(f"{Path(path).stem}: mean goal {statistics.fmean(goals):.1f}", flush=True)
