"""The longest wait for a guess and for advice, each from the start of the process: python mastermind.py"""

import json
import random
import subprocess
import sys
import time

from agent.mastermind.codes import Space

COMMAND = [sys.executable, "-m", "agent.cli.mastermind_main"]
SIZES = [Space(), Space(4, 10, False, "0123456789"), Space(5, 8), Space(8, 9)]


def longest_wait(space, secret):
    options = ["--pegs", str(space.pegs), "--symbols", space.symbols, *["--no-repeats"] * (not space.repeats)]
    last, longest = time.monotonic(), 0.0
    with subprocess.Popen([*COMMAND, *options, "--secret", secret], stdout=subprocess.PIPE, text=True) as game:
        for line in game.stdout:
            if line.startswith("My guess"):
                last, longest = time.monotonic(), max(longest, time.monotonic() - last)
    return longest


def advice_waits():
    """After each kind of first guess in the standard game, with each score that it can get."""
    space = Space()
    for first in ("6666", "2522", "4343", "3653", "5163"):
        guess = space.parse_code(first)
        for score in sorted({space.score(guess, code) for code in space.codes} - {space.winning_score}):
            started = time.monotonic()
            advice = json.loads(subprocess.check_output([*COMMAND, "advise", f"{first}={score}", "--json"]))
            yield time.monotonic() - started, advice["proven"]


if __name__ == "__main__":
    rng = random.Random(0)
    for size in SIZES:
        waits = [longest_wait(size, size.text(int(rng.choice(size.codes)))) for _ in range(10)]
        print(f"{size.pegs} pegs, {size.colors} colours: {max(waits):.2f} s")
    seconds, proven = zip(*advice_waits(), strict=True)
    print(f"advice: {sum(proven)} of {len(proven)} proven, within {max(seconds):.2f} s")
