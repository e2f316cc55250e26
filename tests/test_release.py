"""What version 0.1.0 offered still works, and names stay plain."""

import ast
import pickle
from collections import Counter

from support import ROOT

import ggp
from ggp.hosting.specs import player_class


def test_pickles_of_version_0_1_0_open():
    game, state, step = pickle.loads((ROOT / "tests/data/pickles-0.1.0.bin").read_bytes())
    assert state == game.next(game.initial_state, ["go"])
    assert (game.goal(state, "r"), step) == (7, ggp.Step("go", None, ("x",)))


def test_the_players_of_version_0_1_0_load():
    for spec in ("agent.baseline:Determinizer", "agent.player:Agent", "ggp.player:RandomPlayer"):
        assert player_class(spec).__name__ == spec.partition(":")[2]


def test_neither_package_has_more_than_ten_loose_modules():
    assert [len(list((ROOT / package).glob("[!_]*.py"))) <= 10 for package in ("ggp", "agent")] == [True, True]


def test_no_name_means_two_classes():
    trees = [ast.parse(path.read_text()) for package in ("ggp", "agent") for path in (ROOT / package).rglob("*.py")]
    names = Counter(node.name.lstrip("_") for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
