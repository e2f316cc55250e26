"""Trains connect four from nothing, and counts the solved positions in which the agent's move keeps the value.

python tests/benchmarks/positions.py TRAINING_SECONDS MOVE_SECONDS
"""

import os
import sys
import tempfile
from pathlib import Path

import agent
import ggp

POSITIONS = Path(__file__).resolve().parents[3] / "shared/positions/connectfour.tsv"

if __name__ == "__main__":
    training, thinking = map(float, sys.argv[1:])
    with tempfile.TemporaryDirectory() as os.environ["GGP_DATA_DIR"]:
        game, kept, proven = ggp.load("connectfour"), 0, 0
        print(agent.train(game, training))
        for line in (lines := POSITIONS.read_text().splitlines()[1:]):
            played, _, keeping = line.split("\t")
            state = game.initial_state
            for column in played:
                legal = [game.legal(state, role) for role in game.roles]
                state = game.next(state, [next((m for m in own if column in m), own[0]) for own in legal])
            found = agent.analyse(game, game.roles[len(played) % 2], state, seconds=thinking, threads=1)
            kept, proven = kept + any(column in found.move for column in keeping), proven + (found.guarantee == "exact")
        print(f"{kept} of {len(lines)} keep the value, and {proven} are proven")
