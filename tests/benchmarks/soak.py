"""Plays 500 short matches through `ggp serve`, four at a time and mixed with bad requests."""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from wire import exchange, manage, request, rules_of, server

GAMES = [
    (rules_of("tictactoe"), "x", "gdl1"),
    (rules_of("mastermind"), "player", "long"),
    (rules_of("kuhn-poker"), "second", "short"),
    (rules_of("montyhall"), "candidate", "long"),
]
BAD = ["(PLAY nobody NIL)", "((((", "(START bad a ((role a) (legal a ?x)) 2 1)", "(" * 9_000]


def play(port, number):
    rng = random.Random(number)
    assert exchange(port, request(rng.choice(BAD)))[0] >= 400
    manage(port, *rng.choice(GAMES), lambda g, s, r: rng.choice(g.legal(s, r)), f"m{number}", (2, 1))


def usage(pid):
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    megabytes = [process.memory_info().rss >> 20 for process in family]
    return f"server {megabytes[0]} MB and {family[0].num_fds()} files; {len(family)} processes, {sum(megabytes)} MB"


if __name__ == "__main__":
    with server() as process, ThreadPoolExecutor(4) as pool:
        for first, last in ((0, 50), (50, 275), (275, 500)):
            list(pool.map(play, [process.port] * 500, range(first, last)))
            time.sleep(6)
            print(f"idle after {last} matches, none late or illegal: {usage(process.pid)}", flush=True)
