"""Plays each given game through `ggp serve`, and reports late or illegal replies and the peak memory.

python tests/benchmarks/clocks.py STEPS AT_ONCE GAME...
"""

import logging
import multiprocessing
import random
import sys
import threading
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from wire import ask, manage, server

import ggp


def play(port, steps, path):
    logging.disable(logging.WARNING)
    rng, name = random.Random(path), Path(path).stem
    try:
        game = ggp.load(path, "interpreter")
    except ggp.RulesError:
        return name, "does not load"
    role = next(role for number, role in enumerate(game.roles) if number != game.sheet.chance)
    dialect = "long" if game.sheet.is_gdl2 else "gdl1"
    try:
        manage(
            port,
            game.sheet.kif(),
            role,
            dialect,
            lambda g, s, r: rng.choice(g.legal(s, r)),
            name,
            (10, 1),
            steps=steps,
        )
    except (AssertionError, IndexError) as fault:
        ask(port, f"(ABORT {name})")
        return name, str(fault)
    return name, "ok"


def watch_memory(pid, peak):
    host = psutil.Process(pid)
    while host.is_running():
        for worker in host.children():
            try:
                peak[0] = max(peak[0], sum(p.memory_info().rss for p in (worker, *worker.children())))
            except psutil.Error:
                continue
        time.sleep(0.2)


if __name__ == "__main__":
    steps, at_once, *paths = sys.argv[1:]
    with multiprocessing.Pool(int(at_once)) as pool, server("--threads", 1) as process:
        peak, sound = [0], 0
        threading.Thread(target=watch_memory, args=(process.pid, peak), daemon=True).start()
        for job in [pool.apply_async(play, (process.port, int(steps), path)) for path in paths]:
            name, verdict = job.get()
            sound += verdict == "ok"
            print(name, verdict, flush=True)
        moves = [line for line in process.log if " s left" in line]
        print(*(line for line in process.log if " warning: " in line or "backup move" in line), sep="")
        print(f"{sound} of {len(paths)} games in time and legal; peak of one match {peak[0] >> 20} MB")
        print(f"{len(moves)} moves, {sum('backup move' in line for line in moves)} of them from the backup")
