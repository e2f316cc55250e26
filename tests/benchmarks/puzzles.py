"""Plays puzzles on one thread, with 15 s to start and 1 s a move, from an empty store.

python tests/benchmarks/puzzles.py RESULTS [--python PYTHON] [--scrambled SEED] [GAME...]

A game is a file, or the name of a published one; by default all published games of one role are played. A version is
named by a Python that has it installed. RESULTS gets a line for each match, so a stopped run resumes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import SHARED, published, scrambled

import ggp


def one_role_games():
    rows = (line.split("\t") for line in (SHARED / "games/index.tsv").read_text().splitlines()[1:])
    return [row[0] for row in rows if " " not in row[2]]


def played(python, path, folder):
    record, started = folder / "match.jsonl", time.monotonic()
    options = "--threads", "1", "--start-clock", "15", "--play-clock", "1", "--json", "--record", record
    command = [python, "-P", "-m", "agent.cli.ggp_main", "match", path, *options]
    printed = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"GGP_DATA_DIR": str(folder)})
    if printed.returncode:
        return {"error": printed.stderr.strip()}
    result, entries = json.loads(printed.stdout), map(json.loads, record.read_text().splitlines())
    thoughts = [thought for entry in entries for thought in (entry.get("thoughts") or {}).values()]
    chosen = next((thought for thought in thoughts if thought["method"] != "only move"), {"guarantee": "exact"})
    return {
        "goal": max(result["goals"].values()),
        "is_proven": chosen["guarantee"] == "exact",  # of the first choice, and so of the whole puzzle
        "method": chosen.get("method"),
        "steps": result["steps"],
        "faults": result["faults"],
        "seconds": round(time.monotonic() - started, 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("games", nargs="*")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--scrambled", type=int, metavar="SEED", help="rename all symbols and shuffle the rules")
    options = parser.parse_intermixed_args()
    options.results.touch()
    done = {json.loads(line)["game"] for line in options.results.read_text().splitlines()}
    for name in options.games or one_role_games():
        if name not in done:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(name) if Path(name).exists() else published(name)
                if options.scrambled is not None:
                    rules = scrambled(ggp.load(path, "interpreter"), options.scrambled)
                    (path := Path(folder, "scrambled.kif")).write_text(rules)
                line = json.dumps({"game": name} | played(options.python, path, Path(folder)))
            print(line, flush=True)
            with options.results.open("a") as file:
                print(line, file=file)


if __name__ == "__main__":
    main()
