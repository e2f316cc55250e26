"""Play where information is hidden."""

import functools
import itertools
import random
import statistics

import numpy as np
import pytest
from support import budget, lower, means, play, published, run, shared

import ggp
from agent.api import solving
from agent.api.strategy_text import strategy_lines
from agent.baseline import Determinizer
from agent.hidden.cfr import whole_game
from agent.player import Agent
from agent.settings import Settings
from agent.worlds import belief
from agent.worlds.belief import BeliefTracker
from agent.worlds.position import Observer
from ggp.tracker import Tracker

pytestmark = pytest.mark.usefixtures("kernels")
COLORS = ["red", "blue", "green", "pink"]


def load(name):
    return ggp.load(published(name[1:]) if name.startswith("@") else name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mastermind", "@mastermind448"])
def test_every_secret_scores_100(name):
    game = load(name)

    class OnTheClock(Agent):
        """Without a count, what it has worked out is kept from match to match."""

        def _budget(self, seconds_left, moves=1):
            return budget()

    for secret in itertools.product(COLORS, repeat=4):
        goals, _ = play(game, {"player": OnTheClock}, scripts={"random": [f"(set {' '.join(secret)})"]})
        assert goals["player"] == 100, secret


def test_bundled_mastermind_is_the_published_game():
    games, rng, goals = [load("mastermind"), load("@mastermind448")], random.Random(0), set()
    assert games[0].roles == games[1].roles
    for _ in range(150):
        states, secret = [game.initial_state for game in games], rng.choices(COLORS, k=4)
        skill = rng.random()
        while True:
            views = [
                (g.is_terminal(s), [lower(g.legal(s, role)) for role in g.roles])
                for g, s in zip(games, states, strict=True)
            ]
            assert views[0] == views[1]
            if views[0][0]:
                break
            guess = " ".join(color if rng.random() < skill * 0.7 else rng.choice(COLORS) for color in secret)
            moves = (
                ["watch", f"(guessColors {guess})"]
                if views[0][1][0] == ["watch"]
                else [f"(set {' '.join(secret)})", "wait"]
            )
            percepts = [[g.sees(s, moves, role) for role in g.roles] for g, s in zip(games, states, strict=True)]
            assert percepts[0] == percepts[1]
            states = [game.next(state, moves) for game, state in zip(games, states, strict=True)]
        ends = [[game.goal(state, role) for role in game.roles] for game, state in zip(games, states, strict=True)]
        assert ends[0] == ends[1]
        goals.add(ends[0][1])
    assert goals == {0, 15, 35, 50, 80, 85, 90, 95, 100}


def test_the_saved_page_plays():
    result = run("ggp", "match", shared("games/mastermind-page.txt"))
    assert "prose" in result.stderr
    assert "256 possibilities remain" in result.stdout
    assert result.stdout.endswith("Goal: player 100\nplayer wins.\n")


def followed(game, role, history):
    tracker = BeliefTracker(game.start(0), game.roles.index(role), Settings())
    assert tracker.follow(history, budget(10**8))
    return tracker


def test_consistent_states_are_not_equally_likely(engine):
    game = ggp.load("montyhall", engine)
    tracker = followed(game, "candidate", [ggp.Step("(pick 1)", None, ()), ggp.Step("wait", None, ("(goat 2)",))])
    assert sorted(tracker.belief.weights) == pytest.approx([1 / 3, 2 / 3])


def test_a_missing_percept_is_evidence():
    guess = "(guessColors red red red red)"
    history = [ggp.Step("wait", None, ("(does player wait)",)), ggp.Step(guess, None, (f"(does player {guess})",))]
    assert len(followed(load("mastermind"), "player", history).belief) == 81


def test_states_that_differ_only_in_decoration_are_merged():
    rules = """(role me) (role random) (legal me a) (legal random h) (legal random t) (init one) (goal me 1)
    (<= (next (diary ?m)) (does random ?m)) (<= (next two) (true one))
    (<= (next end) (true two)) (<= terminal (true end))"""
    assert len(followed(ggp.loads(rules), "me", [ggp.Step("a", None, ())]).belief) == 1


def test_a_move_that_a_percept_spells_out_is_found_among_thousands():
    rules = " ".join(f"(n {number})" for number in range(60))
    rules += """(role me) (role random) (init start) (goal me 1) (<= terminal (not (true start)) (not (true dealt)))
    (<= (legal random (deal ?a ?b ?c)) (true start) (n ?a) (n ?b) (n ?c)) (<= (legal me wait) (true start))
    (<= (sees me (hand ?a ?b ?c)) (does random (deal ?a ?b ?c))) (<= (next dealt) (true start))
    (<= (next (held ?a ?b ?c)) (does random (deal ?a ?b ?c)))
    (<= (legal me (show ?a ?b ?c)) (true (held ?a ?b ?c))) (<= (legal random wait) (true dealt))"""
    game, history = ggp.loads(rules, "interpreter"), [ggp.Step("wait", None, ("(hand 7 31 59)",))]
    assert Tracker(game, 0, random.Random(0)).likely_moves(history, lambda: 100) == ("(show 7 31 59)",)
    tracker = BeliefTracker(game.start(0), 0, Settings())
    tracker.follow(history, budget(100))
    assert list(map(tracker.belief.states.move_text, tracker.likely_moves(budget()))) == ["(show 7 31 59)"]
    assert tracker.belief.is_exact


def test_a_percept_that_names_part_of_a_move_keeps_the_weights_right(engine):
    rules = """(role me) (role random) (init start) (goal me 1) (legal me wait) (<= terminal (true end))
    (<= (legal random (box ?b)) (true start) (holds ?b red 1)) (<= (next (box ?b)) (does random (box ?b)))
    (<= (legal random (draw ?c ?n)) (true (box ?b)) (holds ?b ?c ?n)) (<= (next (from ?b)) (true (box ?b)))
    (<= (sees me ?c) (does random (draw ?c ?n))) (<= (next end) (true (from a))) (<= (legal random x) (true (from ?b)))
    (holds a red 1) (holds a red 2) (holds a red 3) (holds a blue 1) (holds b red 1) (holds b blue 1)"""
    tracker = followed(ggp.loads(rules, engine), "me", [ggp.Step("wait", None, ()), ggp.Step("wait", None, ("red",))])
    assert sorted(tracker.belief.weights) == pytest.approx([0.4, 0.6])


def test_a_replaced_move_was_probably_illegal():
    rules = """(role me) (role random) (init start) (goal me 1) (<= terminal (true end)) (legal me wait)
    (<= (legal random open) (true start)) (<= (legal random shut) (true start)) (<= (legal random x) (not (true start)))
    (<= (next open) (or (does random open) (true open))) (<= (legal me enter) (true open))
    (<= (next end) (does me enter))"""
    tracker = followed(ggp.loads(rules), "me", [ggp.Step("wait", None, ()), ggp.Step("wait", None, (), "enter")])
    open_or_shut = tracker.belief.states.view().counts()[:, 0]
    assert tracker.belief.weights[open_or_shut == 2].item() < 0.05


def test_impossible_percepts_earn_a_warning_and_play_goes_on(caplog):
    tracker = followed(load("mastermind"), "player", [ggp.Step("wait", None, ("(no such thing)",))])
    assert "no state fits" in caplog.text
    assert len(tracker.likely_moves(budget())) == 256


def test_a_sample_that_lost_the_truth_is_refilled():
    game = load("mastermind")
    state, history = game.initial_state, []
    tracker = BeliefTracker(game.start(0), 1, Settings())
    tracker._max_states = 256
    for moves in (["(set red blue green pink)", "wait"], ["watch", "(guessColors red blue green red)"]):
        history.append(ggp.Step(moves[1], None, game.sees(state, moves, "player")))
        state = game.next(state, moves)
        tracker.follow(history, budget(10**8))
        if len(history) == 1:
            tracker.belief = belief.Belief(tracker.belief.states[:2], np.full(2, 0.5), False)
    assert game.start(0, state).rows[0].tolist() in tracker.belief.states.rows.tolist()


@pytest.mark.parametrize(
    ("name", "role", "value"),
    [
        ("montyhall", "candidate", 200 / 3),
        ("@montyhall", "candidate", 200 / 3),
        ("@montyfall", "candidate", 100 / 3),
        ("@guess6", "player", 100 * (1 - (5 / 6) ** 6)),
        ("@kuhn_poker", "p1", 50 - 25 / 18),
        ("kuhn-poker", "first", 50 - 25 / 18),
        ("leduc-poker", "first", 50 - 3 * 0.085606),
    ],
)
def test_values_agree_with_theory(name, role, value):
    game = load(name)
    answer = solving.solve(game, 100, 1, 1 << 30)
    assert answer.values[role] == pytest.approx(value, abs=1e-3)
    assert 0 <= answer.exploitability < 1e-3
    assert answer.guarantee == ("bounded" if "poker" in name else "exact")
    assert next(strategy_lines(game, answer, budget())) != "..."


@pytest.mark.slow
def test_number_guessing_is_played_at_its_optimum():
    @functools.cache
    def total(numbers, points):
        questions = [(10, frozenset(range(1, n))) for n in range(2, 17)] + [(5, frozenset(range(1, 17, 2)))]
        asked = [
            total(numbers & yes, points - cost) + total(numbers - yes, points - cost)
            for cost, yes in questions
            if cost <= points and numbers & yes and numbers - yes
        ]
        return max([points, *asked])

    game = load("number-guessing")
    scores = [
        play(game, {"player": Agent}, playouts=10**8, scripts={"random": [f"(hide {n})"]})[0]["player"]
        for n in (1, 6, 11, 16)
    ]
    optimum = total(frozenset(range(1, 17)), 100) / 16
    assert solving.solve(game, 100, 1, 1 << 30).values["player"] == pytest.approx(optimum)
    assert scores == [optimum] * 4  # every secret takes as much


def test_the_strategy_for_poker_is_mixed_and_found_once(monkeypatch):
    history = [ggp.Step("wait", None, ("(card jack)",)), ggp.Step("wait", None, ("(did first check)",))]
    for _ in range(2):
        start = load("kuhn-poker").start(0)
        position = Observer(start, 1, Settings()).position(history, budget())
        [decision] = whole_game.WholeGameCFR(*means(start)).decide(position, budget(), None)
        bet = start.move_number(1, "bet")
        assert (decision.policy[bet], decision.values[bet]) == pytest.approx((1 / 3, 25), abs=0.05)
        monkeypatch.setattr(whole_game, "find_profile", None)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Agent, Determinizer])
def test_a_game_too_large_to_solve_is_still_played_well(kind):
    game = load("phantom-tictactoe")
    assert statistics.mean(play(game, {"x": kind}, seed, playouts=10_000)[0]["x"] for seed in range(12)) >= 80
