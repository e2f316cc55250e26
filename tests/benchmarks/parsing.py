"""Times parsing and checking a sheet, and ten renamed copies of it in one text.

python tests/benchmarks/parsing.py GAME
"""

import re
import sys
import time

from ggp.game import read_game
from ggp.gdl.checks import read_sheet
from ggp.gdl.lint import KEYWORD_ARITIES
from ggp.gdl.syntax.prefix import CONNECTIVES


def renamed(text, number):
    kept = {*KEYWORD_ARITIES, *CONNECTIVES}
    return re.sub(
        r"[^\s()]+", lambda word: word[0] + ("" if word[0].lower() in kept or word[0].isdigit() else f"_{number}"), text
    )


def seconds(text):
    started = time.process_time()
    read_sheet(text)
    return time.process_time() - started


if __name__ == "__main__":
    text = read_game(sys.argv[1]).kif()
    one, ten = (
        min(seconds("\n".join(renamed(text, n) for n in range(copies))) for _ in range(3)) for copies in (1, 10)
    )
    print(f"{one:.2f} s for one, {ten:.2f} s for ten: {ten / one:.1f} times")
