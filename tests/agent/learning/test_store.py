"""What is learnt is kept whole, whoever else writes."""

import dataclasses
import itertools
import threading
import zipfile

import numpy as np
import pytest
from support import ROOT, budget

import agent
import ggp
from agent.learning import store
from agent.learning.arena import Trial
from agent.learning.evaluator import LearntEvaluator
from agent.learning.learnt import Contender, Learnt
from agent.learning.network import new_network
from agent.learning.trainer import Trainer
from agent.settings import Settings
from agent.worlds.survey import sampled_states
from ggp.errors import RecordError
from ggp.gdl.terms import to_kif

pytestmark = pytest.mark.usefixtures("kernels", "folder")


def first_values(network, start):
    return LearntEvaluator(start, Settings(), network).values(start, budget())[0].tolist()


def stored(game, positions=1_000, is_proven=True, is_trained=True):
    learnt = Learnt(new_network(start := game.start()), positions)
    if is_proven:
        learnt.crown(Contender(positions, 1, network=new_network(start)), Trial([50] * 8))
    store.keep(learnt, start, is_trained=is_trained)
    return learnt, store.stored_path(start, is_trained=is_trained)


def test_a_damaged_store_costs_a_warning(caplog):
    game = ggp.load("tictactoe")
    learnt, path = stored(game)
    whole, start = path.read_bytes(), game.start(0)
    for place in range(0, len(whole), 97):
        path.write_bytes(
            whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :] if place % 2 else whole[:place]
        )
        caplog.clear()
        if (found := store.recall(start)) is None:
            assert "going on without it" in caplog.text
        else:
            assert (found.candidate.outputs == learnt.candidate.outputs).all()
            assert first_values(found.champion.network, start) == first_values(learnt.champion.network, start)
    path.write_bytes(whole)
    with pytest.raises(RecordError, match="other rules"):
        store.read(path, ggp.load("connectfour").start(0))


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f8', 'shape': (",
        "{'descr': '<f8,(', 'fortran_order': False, 'shape': ()}",
        "{'descr': '<f8', 'fortran_order': False, 'shape': (99999999999999,)}",
    ],
)
def test_a_damaged_array_costs_a_warning(header, caplog):
    game = ggp.load("tictactoe")
    with zipfile.ZipFile(stored(game)[1], "w") as archive:
        archive.writestr("format.npy", b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode())
    assert (store.recall(game.start(0)), "going on without it" in caplog.text) == (None, True)


def test_a_file_that_cannot_be_read_is_set_aside_and_not_written_over(folder):
    game = ggp.load("tictactoe")
    stored(game)[1].write_bytes(b"from a later version")
    stored(game)
    assert [path.read_bytes() for path in folder.glob("trained/*.unread")] == [b"from a later version"]


def test_only_what_matches_learnt_is_ever_dropped(folder, monkeypatch):
    monkeypatch.setattr(store, "MAX_FROM_MATCHES", 1)
    for name, is_trained in itertools.product(("tictactoe", "connectfour"), (True, False)):
        stored(ggp.load(name), is_trained=is_trained)
    assert [len(list((folder / name).iterdir())) for name in ("trained", "from-matches")] == [2, 1]


def test_of_several_writers_the_longest_training_and_the_best_champion_stay():
    game = ggp.load("tictactoe")
    work = [(901_376, False), (500_000, True), *((37_632 + n, n % 2 == 0) for n in range(6))]
    writers = [threading.Thread(target=stored, args=(game, *each)) for each in work]
    [writer.start() for writer in writers], [writer.join() for writer in writers]
    stored(game, 5)
    found = store.recall(game.start(0))
    assert (found.positions, found.champion.positions) == (901_376, 500_000)


def test_what_is_imported_during_a_training_stays_and_takes_over(monkeypatch):
    monkeypatch.setattr("agent.api.training.REPORT_SECONDS", 0)
    game, imported = ggp.load("tictactoe"), []
    done = agent.train(game, positions=2_000, progress=lambda _: imported or imported.append(stored(game, 10**6)[0]))
    found = store.recall(start := game.start(0))
    assert (done.positions, done.is_used) == (10**6, True)
    assert first_values(found.champion.network, start) == first_values(imported[0].champion.network, start)


def test_training_is_ranked_by_its_work_and_not_by_its_time():
    game = ggp.load("tictactoe")
    longer, _ = stored(game, 2_000)
    store.keep(dataclasses.replace(longer, positions=10, seconds=1e6), game.start(0), is_trained=False)
    assert store.recall(game.start(0)).positions == 2_000


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_store_of_each_format_gives_the_values_that_its_arrays_stand_for(version):
    start, path = ggp.load("tictactoe").start(0), ROOT / f"tests/data/learnt-format-{version}.npz"
    states, arrays = sampled_states(start, 200, budget()), np.load(path)
    names = {" ".join([kind, *map(to_kif, facts)]).strip(): bit for bit, (kind, facts) in start.layout.features.items()}
    names |= {f"phase bit {bit}": bit for bit in range(3)}
    bits = np.unpackbits(states.with_features().view(np.uint8), axis=1, bitorder="little")
    inputs = bits[:, [names[name] for name in arrays["names"].tobytes().decode().split("\n")]]
    units = np.maximum(inputs @ arrays["inputs"] + arrays["bias"], 0)
    if version < 3:
        units[:, 0] = 1
    levels = np.einsum("su,sru->sr", units, arrays["outputs"].reshape(2, 2, -1)[bits[:, 0]])
    found = LearntEvaluator(start, Settings(), store.read(path, start).candidate).values(states, budget())
    assert found == pytest.approx(50 + 50 * levels / np.sqrt(4 + levels**2), abs=0.5)
    assert found.std() > 10


def test_a_wide_network_is_stored_with_its_policy():
    start = ggp.load("tictactoe").start(0)
    wide = new_network(start).widened(192, start.rng)
    wide = wide.with_weights(wide.inputs, start.rng.normal(size=wide.outputs.shape))
    store.keep(Learnt(wide, 1), start, is_trained=True)
    found = store.recall(start)
    named = [*start.layout.features, -1]
    assert (found.candidate.outputs == wide.outputs).all()
    assert (found.candidate.rounded[:, named] == wide.rounded[:, named]).all()


@pytest.mark.parametrize(
    ("arrays", "label"),
    [
        ({"gains": [50.0, 50.0]}, " with a learnt evaluator"),
        ({"gains": [50.0, 50.0], "playout_share": 0.5}, " with a learnt evaluator and playouts"),
        ({"gains": [50.0, 0.0], "rave_gains": [50.0, 50.0]}, " with RAVE"),
        ({"gains": [50.0, 0.0]}, ""),
    ],
)
def test_what_played_under_format_1_still_plays_and_is_kept_whole(arrays, label):
    start = ggp.load("tictactoe").start(0)
    (path := store.stored_path(start, is_trained=True)).parent.mkdir(parents=True)
    np.savez(path, **dict(np.load(ROOT / "tests/data/learnt-format-1.npz")) | arrays)
    before = store.recall(start)
    for _ in range(2):
        assert (trainer := Trainer(start, Settings(), is_asked=True)).champion.evaluator.label == label
        assert first_values(trainer.keep().candidate, start) == first_values(before.candidate, start)
    assert np.load(path)["version"] == store.VERSION
