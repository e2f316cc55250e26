"""Trains a game from nothing on one thread, and plays a program that was made for it, with sides swapped.

python tests/benchmarks/specialists.py breakthrough|reversi|chess TRAINING_SECONDS MATCHES PLAY_CLOCK

It needs Debian's fairy-stockfish, grhino and stockfish. Each side's first two moves are random.
"""

import os
import runpy
import statistics
import sys
import tempfile

from gauntlet import GAMES, figure

import agent
import ggp

if __name__ == "__main__":
    name, (training, matches, clock) = sys.argv[1], map(float, sys.argv[2:])
    programs = runpy.run_path(GAMES.parent / "specialists.py")
    opponent = {
        "breakthrough": programs["fairy_stockfish"](seconds=clock),
        "reversi": programs["grhino"](8),
        "chess": programs["stockfish"](1350),
    }[name]
    with tempfile.TemporaryDirectory() as os.environ["GGP_DATA_DIR"]:
        game = ggp.load(GAMES / f"gdl1/{name}.kif")
        print(agent.train(game, training), flush=True)
        pairs = []
        for _ in range(int(matches) // 2):
            pairs.append(programs["mean_goal"](game, opponent, 2, clock))
            print(f"{statistics.fmean(pairs):.1f}", end=" ", flush=True)
        print(f"\n{figure(pairs)}")
