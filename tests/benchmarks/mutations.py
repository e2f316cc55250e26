"""How many slips of one token the checker finds: python mutations.py [SEED] [MUTATIONS FOR EACH GAME]

A token of a bundled game is dropped, misspelt, or replaced by another of its kind from the same sheet; or a variable
loses its question mark. A mutation counts if it is refused or if it changes one of 60 random matches.
"""

import logging
import random
import re
import sys
from collections import Counter

import ggp
from ggp.gdl.bundled import bundled_games
from ggp.gdl.syntax.kif import without_comments

KINDS = ("dropped", "misspelt", "replaced", "no question mark")


def mutated(text, kind, rng):
    tokens = list(re.finditer(r"[^\s()]+", text))
    token = rng.choice([own for own in tokens if kind != "no question mark" or own[0][0] == "?"])
    word = token[0]
    if kind == "replaced":

        def sort(own):
            return own[0][0] == "?", own[0].isdigit(), text[own.start() - 1] == "("

        word = rng.choice([own[0] for own in tokens if sort(own) == sort(token)])
    elif kind == "misspelt":
        place = rng.randrange(word[0] == "?", len(word))
        word = (
            word[:place]
            + rng.choice(["", word[place] * 2, rng.choice("abcdefghijklmnopqrstuvwxyz")])
            + word[place + 1 :]
        )
    else:
        word = "" if kind == "dropped" else word[1:]
    return text[: token.start()] + word + text[token.end() :]


def play(text):
    """All that 60 seeded matches show, or None if the rules cannot be played."""
    rng, seen = random.Random(0), []
    try:
        game = ggp.loads(text, engine="interpreter")
        for _ in range(60):
            state = game.initial_state
            for _ in range(120):
                if game.is_terminal(state) or not all(legal := [game.legal(state, role) for role in game.roles]):
                    break
                moves = list(map(rng.choice, legal))
                seen.append((legal, [game.sees(state, moves, role) for role in game.roles]))
                state = game.next(state, moves)
            seen.append([game.goal(state, role) for role in game.roles])
    except ggp.GGPError:
        return None
    return seen


def main(seed=0, count=20):
    logging.disable()
    rng, changed, found = random.Random(seed), Counter(), Counter()
    for path in bundled_games().values():
        text = without_comments(path.read_text())
        right = play(text)
        for number in range(count):
            kind = KINDS[number % len(KINDS)]
            if play(wrong := mutated(text, kind, rng)) != right:
                changed[kind] += 1
                found[kind] += (is_found := bool(ggp.check(wrong)))
                if not is_found:
                    print(
                        "missed:",
                        path.stem,
                        *(
                            new.strip()
                            for old, new in zip(text.split("\n"), wrong.split("\n"), strict=True)
                            if old != new
                        ),
                    )
    for kind in KINDS:
        print(f"{kind}: {found[kind]} of {changed[kind]}")
    print(f"all: {found.total()} of {changed.total()}, {found.total() / changed.total():.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
