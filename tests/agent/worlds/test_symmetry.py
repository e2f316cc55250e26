"""The symmetries that are found, checked against the interpreter."""

import itertools
import random
import re

import numpy as np
import pytest
from support import budget

import ggp
from agent.worlds.symmetry import mirrored, symmetries
from ggp.budget import Budget


def group_of(game):
    return symmetries(game.start(0), 16, budget())


@pytest.mark.parametrize(("name", "size"), [("tictactoe", 16), ("connectfour", 4), ("breakthrough", 4)])
def test_an_image_has_the_images_of_the_goals_the_successors_and_the_features(name, size):
    game, plain, rng = ggp.load(name, "circuit"), ggp.load(name, "interpreter"), random.Random(0)
    start, group = game.start(0), group_of(game)
    assert len(group) == size

    def image(state, symmetry):
        row = mirrored(start.at(game.state(plain.facts(state))), symmetry).rows[0]
        return plain.state(game.sheet.texts(start.engine.unpack(row)))

    def successors(state):
        return [plain.next(state, moves) for moves in itertools.product(*(plain.legal(state, r) for r in plain.roles))]

    def features(state):
        row = start.at(game.state(plain.facts(state))).with_features()
        return np.unpackbits(row.view(np.uint8), bitorder="little")

    for symmetry in group[1:]:
        state = plain.initial_state
        while not plain.is_terminal(state):
            following = successors(state)
            assert {image(each, symmetry) for each in following} == set(successors(image(state, symmetry)))
            assert (features(image(state, symmetry))[symmetry.bits][3:] == features(state)[3:]).all()
            state = rng.choice(following)
        goals = [plain.goal(image(state, symmetry), plain.roles[role]) for role in symmetry.roles]
        assert goals == [plain.goal(state, role) for role in plain.roles]


def test_names_do_not_matter():
    rules = ggp.load("connectfour").rules
    renamed = re.sub(r"(?<=[ (])[1-7](?=[ )])", lambda found: "n" + "?qzbxkam"[int(found[0])], rules)
    assert renamed != rules
    assert len(group_of(ggp.loads(renamed, "circuit"))) == 4


def test_one_uneven_rule_spoils_the_symmetries_that_it_breaks():
    rules = ggp.load("tictactoe").rules + "(<= terminal (true (cell 1 2 x)) (true (cell 2 2 o)))"
    assert len(group_of(ggp.loads(rules, "circuit"))) == 2


def test_without_time_there_is_only_the_one_that_changes_nothing():
    (same,) = symmetries(ggp.loads(ggp.load("tictactoe").rules + " ", "circuit").start(0), 16, Budget.of(0))
    assert all((part == np.arange(len(part))).all() for part in same)
