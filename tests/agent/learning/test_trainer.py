"""Training, by the library and the command, and what then plays."""

import shutil
import signal

import numpy as np
import pytest
from support import budget, play, published, run, run_json, running

import agent
import ggp
from agent.learning import store
from agent.learning.arena import Trial
from agent.learning.learnt import Contender, Learnt
from agent.learning.network import new_network
from agent.learning.trainer import Trainer
from agent.settings import Settings

pytestmark = pytest.mark.usefixtures("kernels", "folder")


def test_what_is_stored_is_used_only_on_evidence_and_never_where_play_must_repeat(monkeypatch):
    game = ggp.load("connectfour")

    def uses_network(**chosen):
        return Trainer(game.start(0), Settings.of(**chosen)).champion.evaluator.is_learnt

    before, start = play(game, {"red": agent.Agent}, 3, playouts=2_000), game.start(0)
    store.keep(learnt := Learnt(new_network(start), 1_000), start, is_trained=True)
    assert not uses_network()
    learnt.crown(Contender(1_000, 1, network=learnt.candidate), Trial([50] * 8))
    store.keep(learnt, start, is_trained=True)
    assert (uses_network(), uses_network(playouts=1_000), uses_network(learning=False)) == (True, False, False)
    assert "learnt" in agent.analyse(game, "red", seconds=1).method
    assert play(game, {"red": agent.Agent}, 3, playouts=2_000) == before
    monkeypatch.setenv("GGP_LEARNING", "off")
    assert not uses_network()


@pytest.mark.slow
def test_more_training_leaves_the_champion_in_place_until_it_is_beaten():
    game = ggp.load(published("breakthroughSmall"))
    first = agent.train(game, positions=300_000, seed=0)
    champion = store.recall(game.start(0)).champion
    later = agent.train(game, 0.3)
    kept = store.recall(game.start(0))
    assert (first.is_used, later.is_used, first.gain > 15) == (True, True, True)
    assert champion.positions == first.positions < kept.positions
    assert kept.champion > champion or (kept.champion.network.inputs == champion.network.inputs).all()
    assert (kept.candidate.inputs != champion.network.inputs).any()
    assert "learnt" in agent.analyse(game, game.roles[0], seconds=0.2).method


@pytest.mark.parametrize("name", ["connectfour", "leduc-poker"])
@pytest.mark.slow
def test_a_seeded_training_by_count_repeats(name, folder):
    def arrays(seed):
        shutil.rmtree(folder, ignore_errors=True)
        done = agent.train(ggp.load(name), positions=20_000, seed=seed)
        assert 20_000 <= done.positions < 22_000
        kept = dict(np.load(done.path))
        kept.pop("seconds"), kept.pop("blueprint", None), kept.pop("pupil", None)  # these hold the processor's time
        return {key: value.tobytes() for key, value in kept.items()}

    assert arrays(1) == arrays(1) != arrays(2)


@pytest.mark.slow
def test_a_seeded_match_by_count_with_a_trained_network_repeats(tmp_path, folder):
    run("ggp", "train", "connectfour", "--positions", 50_000, "--seed", 1)
    run("ggp", "train", "connectfour", "--export", path := tmp_path / "net.npz")
    whole, kept = path.read_bytes(), sorted(folder.rglob("*.npz"))

    def match(name, seed):
        players = f"--player=red=auto,playouts=300,learnt={path}", "--player=yellow=auto,playouts=100"
        clocks = "--start-clock", 100, "--play-clock", 100
        run("ggp", "match", "connectfour", *players, *clocks, "--seed", seed, "--record", tmp_path / name)
        return [line for line in (tmp_path / name).read_text().splitlines() if '"thoughts"' in line]

    assert (first := match("a", 1)) == match("b", 1) != match("c", 2)
    assert "learnt evaluator" in first[0] and "learnt evaluator" not in first[1].partition("yellow")[0]
    assert (path.read_bytes(), sorted(folder.rglob("*.npz"))) == (whole, kept)


@pytest.mark.slow
def test_training_keeps_its_work_on_ctrl_c_resumes_and_travels(folder, tmp_path):
    with running("ggp", "train", "breakthrough", "--seconds", 1_000, ready="positions in") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    [first] = run_json("ggp", "train", "breakthrough", "--export", tmp_path / "copy")
    shutil.rmtree(folder)
    run("ggp", "train", "breakthrough", "--import", tmp_path / "copy")
    *_, later = run_json("ggp", "train", "breakthrough", "--seconds", 1)
    assert 0 < first["positions"] < later["positions"]
    assert "longer training" in run("ggp", "train", "breakthrough", "--import", tmp_path / "copy", status=1).stderr


def test_a_game_that_cannot_be_played_is_not_learnt():
    with pytest.raises(ggp.RulesError, match="b has no legal move"):
        agent.train(ggp.loads("(role a) (role b) (legal a go) (<= terminal (true end))"), 1)


def test_a_trial_that_the_start_clock_left_open_goes_before_more_practice(monkeypatch):
    def win(_trainer, name, _challenger, _champion, trial, _budget):
        trial.gains += [50.0 if name == "network" else -50.0] * 8

    trainer = Trainer(ggp.load("connectfour", "circuit").start(0), Settings(positions=1))
    trainer.learnt.positions, trainer.learnt.seconds = 1_000, 0.1
    monkeypatch.setattr(Trainer, "play", win)
    trainer.run(budget(3_000), between_moves=True)
    assert (trainer.learnt.positions, trainer.champion.evaluator.is_learnt) == (1_000, True)


@pytest.mark.slow
def test_what_the_start_clock_was_too_short_for_is_learnt_between_moves():
    start = ggp.load(published("breakthroughSmall"), "circuit").start(0)
    trainer = Trainer(start, Settings(positions=1, least_practice=0.3))
    for _ in range(12):
        trainer.run(budget(30_000), between_moves=True)
    assert 300_000 <= trainer.learnt.positions < 305_000
    trainer.save()
    assert trainer.champion.evaluator.is_learnt and store.recall(start).champion.network
