"""Plays seeded matches of each given game between agents, and prints the mean goals beside the solved values.

python tests/benchmarks/play_values.py MATCHES GAME...
"""

import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import budget, play

import ggp
from agent.api.solving import solve
from agent.player import Agent


class Unhurried(Agent):
    def _budget(self, seconds_left, moves=1):
        return budget()


if __name__ == "__main__":
    for name in sys.argv[2:]:
        game = ggp.load(name)
        roles = [role for role in game.roles if role != "random"]
        answer = solve(game, 20, 1, 1 << 30)
        goals = [play(game, dict.fromkeys(roles, Unhurried), seed)[0][roles[0]] for seed in range(int(sys.argv[1]))]
        played = f"{statistics.fmean(goals):.1f} ± {1.96 * statistics.stdev(goals) / len(goals) ** 0.5:.1f}"
        solved = f"{answer.values[roles[0]]:.2f}"
        print(f"{game.name}: solved {solved}, played {played}, exploitability {answer.exploitability}")
