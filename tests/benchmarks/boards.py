"""Counts the published games that get a board: python boards.py"""

import contextlib
import logging
from pathlib import Path

import ggp

logging.disable()
drawn = []
for path in sorted((Path(__file__).resolve().parents[3] / "shared/games").glob("gdl[12]/*.kif")):
    with contextlib.suppress(ggp.RulesError):
        game = ggp.load(path, engine="interpreter")
        drawn.append(len(game.picture(game.initial_state)) > 1)
print(f"{sum(drawn)} of {len(drawn)}")
