"""Settings, as users reach them, and play by count."""

import dataclasses

import pytest
from support import ROOT, run, run_json

import agent
import ggp

pytestmark = pytest.mark.usefixtures("kernels", "folder")


@pytest.mark.parametrize("name", ["connectfour", "breakthrough", "tictactoe", "phantom-tictactoe"])
@pytest.mark.parametrize("count", [1, 20, 1_000])
def test_a_count_of_playouts_is_kept_to(name, count, monkeypatch):
    game, made, rollouts = ggp.load(name), [], ggp.Batch.rollouts

    def counting(*arguments, **options):
        made.append((found := rollouts(*arguments, **options))[1])
        return found

    monkeypatch.setattr(ggp.Batch, "rollouts", counting)
    agent.analyse(game, game.roles[0], playouts=count, seed=0)
    assert 0.3 * count <= sum(made) <= 1.02 * count + 1


def test_a_players_own_count_goes_before_that_of_its_seat():
    game, counts = ggp.load("connectfour"), {"red": [], "yellow": []}

    class Counted(agent.Agent):
        def play(self, turn):
            noting = dataclasses.replace(turn, _report=lambda report: counts[self.seat.role].append(report.playouts))
            return super().play(noting)

    ggp.play(game, {"red": Counted(playouts=20), "yellow": Counted()}, seed=0, play_clock=100, playouts=2_000)
    assert 10 < max(filter(None, counts["red"])) <= 20 < 1_000 < max(filter(None, counts["yellow"])) <= 2_020


@pytest.mark.parametrize("name", ["breakthrough", "phantom-tictactoe", "mastermind"])
def test_a_seeded_analysis_by_count_repeats(name):
    game = ggp.load(name)
    steps = [ggp.Step(moves=[game.legal(game.initial_state, role)[0] for role in game.roles])]
    first = agent.analyse(game, game.roles[1], history=steps, playouts=3_000, seed=1)
    agent.analyse(game, game.roles[1], history=steps, seconds=0.05)
    assert agent.analyse(game, game.roles[1], history=steps, playouts=3_000, seed=1) == first
    assert agent.analyse(game, game.roles[1], history=steps, playouts=3_000, seed=2).values != first.values


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"playouts": 0}, "playouts must be a whole number of 1 or more"),
        ({"playouts": "many"}, "playouts must be a whole number"),
        ({"learning": "never"}, "learning must be on or off"),
        ({"learnt": 2.5}, "learnt must be a path"),
        ({"learnt": "nowhere.npz"}, "cannot use nowhere.npz: No such file"),
        ({"learnt": ROOT / "README.md"}, "no file of `ggp train`"),
        ({"learnt": ROOT / "tests/data/learnt-format-1.npz"}, "other rules"),
    ],
)
def test_a_bad_setting_is_named(chosen, cause):
    with pytest.raises(ggp.GGPError, match=cause):
        ggp.play(ggp.load("connectfour", "interpreter"), {"red": agent.Agent(**chosen)})


@pytest.mark.parametrize(
    ("spec", "cause", "status"),
    [
        ("auto,depth=3", "no setting 'depth'; it has playouts, learnt, learning", 2),
        ("auto,playouts", "as in playouts=100", 2),
        ("auto,playouts=0", "1 or more", 2),
        ("auto,learnt=nowhere.npz", "cannot use nowhere.npz", 1),
    ],
)
def test_a_bad_spec_is_refused_before_the_match(spec, cause, status):
    assert cause in run("ggp", "match", "tictactoe", "--player", f"x={spec}", status=status).stderr


@pytest.mark.slow
def test_two_strengths_meet_in_a_tournament():
    players = "--player=strong=auto,playouts=3000", "--player=weak=auto,playouts=5,learning=off"
    clocks = "--start-clock", 100, "--play-clock", 100
    best = run_json("ggp", "tournament", "connectfour", *players, *clocks, "--rounds", 4, "--seed", 1)[0]
    assert (best["player"], best["mean"] > 70) == ("strong", True)
