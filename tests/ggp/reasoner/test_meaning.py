"""Rules that mean the same play the same, on both engines."""

import random
import re

import pytest
from generated import generated_game
from support import CASES, KEYWORDS, sentences

import agent
import ggp

WORD = re.compile(r"[^\s()]+")


def disguised(text, rng):
    """Repeated, reordered, renamed and in any letter case. Roles keep their order, which is that of joint moves."""
    roles, others = ([own for own in sentences(text) if own.startswith("(role") == kind] for kind in (True, False))
    others = [sentence for sentence in others for _ in range(rng.randint(1, 3))]
    rng.shuffle(others)

    def renamed(match):
        word = match[0] if match[0] in KEYWORDS or match[0].isdigit() else match[0] + "_x"
        return rng.choice([word, word.upper(), word.title()])

    return WORD.sub(renamed, "\n".join(roles + roles[:1] + others))


def answers(game, seed):
    """All that a game says along a random match, in the original words. A repeated answer stays repeated."""

    def plain(texts):
        return sorted((text.lower().replace("_x", ""), text) for text in texts)

    rng, state, found = random.Random(seed), game.initial_state, []
    for _ in range(8):
        legal = [plain(game.legal(state, role)) for role in game.roles]
        moves = [rng.choice(own)[1] for own in legal]
        lists = [plain(game.facts(state)), *legal, *(plain(game.sees(state, moves, role)) for role in game.roles)]
        found += [[name for name, _ in own] for own in lists]
        found += [game.is_terminal(state), *(game.goal(state, role) for role in game.roles)]
        state = game.next(state, moves)
    return found


@pytest.mark.parametrize("seed", range(6))
def test_a_sheet_in_disguise_gives_the_same_answers(seed):
    rng = random.Random(seed)
    text = generated_game(rng) + "(role c) (legal c one) (legal c two) (sees c hello) (goal c 3) (next (p b))"
    expected, other = answers(ggp.loads(text, "interpreter"), seed), disguised(text, rng)
    for engine in ("interpreter", "circuit"):
        assert answers(ggp.loads(other, engine), seed) == expected


def test_a_repeated_fact_leaves_a_coin_fair(engine):
    game = ggp.load(CASES / "repeated-fact.kif", engine)
    assert game.legal(game.initial_state, "random") == ("heads", "tails")
    assert game.playouts(game.initial_state, 4_000, seed=1)["me"] == pytest.approx(50, abs=3)
    assert agent.solve(game).values["me"] == 50
