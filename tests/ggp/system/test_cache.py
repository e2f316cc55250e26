"""The cache is used, is never stale, and damage to it costs only time."""

import importlib.metadata
import os
import random

import grimp
import pytest

import ggp
from ggp.reasoner.circuit import build
from ggp.reasoner.grounding.aspif import read_aspif
from ggp.system import cache
from ggp.system.cache import CacheEntry


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    return tmp_path


def playouts():
    game = ggp.load("tictactoe", "circuit")
    game.machine.go_native().join()
    assert game.machine.is_native
    return game.start(1).playouts(5_000).tolist()


@pytest.mark.slow
def test_the_cache_is_used_and_survives_damage(folder, monkeypatch):
    expected, rng = playouts(), random.Random(0)
    with monkeypatch.context() as patch:
        patch.setattr(build, "_Race", None)
        assert playouts() == expected
    [path] = folder.iterdir()
    ggp.load("kuhn-poker", "circuit")
    [other] = set(folder.iterdir()) - {path}
    whole = path.read_bytes()
    place = rng.randrange(len(whole))
    flipped = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
    for damaged in (flipped, whole[:place], other.read_bytes()):
        path.write_bytes(damaged)
        assert playouts() == expected
        assert path.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_costs_only_time(folder, monkeypatch):
    (folder / "file").touch()
    monkeypatch.setenv("GGP_CACHE_DIR", str(folder / "file/cache"))
    assert sum(playouts()[0]) == pytest.approx(100)


def test_the_entries_that_were_read_last_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2_500)
    entries = [CacheEntry("ggp.system.cache", number) for number in range(3)]
    for entry in entries[:2]:
        entry.write(os.urandom(1_000))
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    entries[0].read()
    entries[2].write(os.urandom(1_000))
    assert [entry.read() is not None for entry in entries] == [True, False, True]


def test_a_key_covers_every_module_that_its_maker_imports():
    graph = grimp.build_graph("ggp", "agent", cache_dir=None)
    plain = {module for module in graph.modules if not graph.find_children(module)}
    for module in plain:
        assert graph.find_upstream_modules(module) & plain <= set(cache.modules_behind(module)), module
    assert "ggp.reasoner.circuit.layout" in cache.modules_behind("ggp.reasoner.lanes.kernels")
    assert {"ggp.gdl.rules", "ggp.reasoner.grounding.grounder"} <= set(cache.modules_behind(build.__name__))


def test_a_circuit_is_keyed_by_the_version_of_clingo(folder, monkeypatch):
    sheet = ggp.load("tictactoe", "circuit").sheet
    assert build.cache_entry(sheet).read() is not None
    monkeypatch.setattr(importlib.metadata, "version", lambda _name: "5.9")
    assert build.cache_entry(sheet).read() is None


def test_a_ground_program_must_have_its_closing_line(tmp_path):
    (tmp_path / "ground").write_text("asp 1 0 0\n1 0 1 1 0 0\n")
    with pytest.raises(ggp.CircuitError, match="closing line"):
        read_aspif(tmp_path / "ground", [], [])
