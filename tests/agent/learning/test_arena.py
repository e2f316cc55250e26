"""The arena tells a better player from an equal one."""

import random

import numpy as np
import pytest
from toys import sevens

import ggp
from agent.learning import arena
from agent.learning.arena import Arena, Trial
from agent.learning.evaluator import LearntEvaluator
from agent.learning.network import new_network
from agent.search.evaluator import Appraisal, Playouts
from agent.settings import Settings
from agent.worlds import survey
from agent.worlds.strategy import Strategy
from ggp.budget import Budget

pytestmark = pytest.mark.usefixtures("kernels", "folder")


def accepted(rng, odds, players=(0, 1), as_team=False):
    """A simulated trial. `odds` gives the chance that the first role wins, from the seats of the challenger."""
    trial, settings = Trial(), Settings()
    while trial.verdict(settings) is None:
        seats = arena.line_up(list(players), len(players), len(trial.gains), as_team=as_team)
        wins = [100.0 * (rng.random() < odds(own)) for own in seats]
        goals = [[win, *[win if as_team else 100 - win] * (len(players) - 1)] for win in wins]
        trial.gains.append(arena.pair_gain(np.array(goals), seats))
    return trial.verdict(settings)


@pytest.mark.parametrize(
    ("odds", "options", "is_better"),
    [
        (lambda seats: 0.5, {}, False),
        (lambda seats: 0.8, {}, False),
        (lambda seats: 0.3, {"players": (0, 1, 2)}, False),
        (lambda seats: 0.5, {"as_team": True}, False),
        (lambda seats: 0.65 if seats[0] else 0.35, {}, True),
        (lambda seats: 0.85 if seats[0] else 0.55, {}, True),
        (lambda seats: 0.95 if seats[0] else 0.8, {"as_team": True}, True),
    ],
    ids=["equal", "unfair seats", "three roles", "equal teams", "15 points", "15 in unfair seats", "15 for a team"],
)
def test_equals_are_seldom_accepted_and_a_gain_of_15_points_mostly_is(odds, options, is_better):
    rng = random.Random(0)
    count = sum(accepted(rng, odds, **options) for _ in range(200))
    assert count >= 160 if is_better else count <= 10


def test_a_verdict_stands_whatever_is_played_after_it():
    assert [
        Trial(gains).verdict(Settings()) for gains in ([], [50] * 5, [50] * 6 + [-50] * 9, [-2] * 9, [0] * 999)
    ] == [None, None, True, False, False]


class Backwards(Playouts):
    def appraise(self, *arguments):
        return Appraisal(100 - super().appraise(*arguments).values)


def tried(start, challenger, champion, pairs, **chosen):
    settings, trial = Settings(positions=1, **chosen), Trial()
    place = Arena(start, settings, challenger(start, settings), champion(start, settings))
    while len(trial.gains) < pairs:
        looks = iter(range(300, -(10**9), -1))  # it is often interrupted
        place.run(trial, Budget(lambda looks=looks: 100.0 * (next(looks) > 0), 1))
    return trial


@pytest.mark.parametrize(("challenger", "champion"), [(Playouts, Backwards), (Backwards, Playouts)])
def test_the_better_evaluator_wins(challenger, champion):
    trial = tried(ggp.load("connectfour").start(0), challenger, champion, 16)
    assert trial.verdict(Settings()) is (challenger is Playouts)


def test_a_gain_is_seen_where_goals_are_common():
    rules = sevens("a", "b").rules.replace(
        "(goal ?r ?g) (true (has ?r ?n))", "(goal ?r ?g) (role ?r) (true (has a ?n))"
    )
    trial = tried(ggp.loads(rules, "circuit").start(0), Playouts, Backwards, 8, leaves=(4, 4, 4))
    assert trial.verdict(Settings()) and trial.gain > 15


@pytest.mark.parametrize(
    ("goals", "are_common"),
    [
        ([[0, 0]] * 9 + [[50, 50], [100, 100]], True),
        ([[10, 20], [40, 30], [90, 80]], True),
        ([[100, 0], [0, 100], [50, 50]], False),
        ([[50, 50]] * 9, False),
        ([[0, 0]] * 80 + [[50, 50]] * 19 + [[100, 0]], False),
        ([[100, 100, 0], [0, 0, 100]], False),
    ],
    ids=["a team", "nearly a team", "rivals", "all drawn", "rivals with two kinds of draw", "two against one"],
)
def test_goals_are_common_where_the_best_for_one_is_good_for_all(goals, are_common):
    assert survey.are_common(np.array(goals, float)) is are_common


def test_rivals_whom_random_play_takes_for_a_team_are_found_out(monkeypatch):
    start = ggp.load("connectfour").start(0)
    rollouts = type(start).rollouts

    def never_won(states, count, budget, **options):
        """Only the arena's own look at random play is asked without options."""
        goals, made = rollouts(states, count, budget, **options)
        return goals * bool(options), made

    monkeypatch.setattr(type(start), "rollouts", never_won)
    trial = tried(start, Playouts, Backwards, 24)
    assert not any(trial.gains[:8]) and trial.verdict(Settings())


@pytest.mark.slow
def test_the_two_matches_of_a_pair_share_their_opening_and_their_luck():
    """Only chance scores, and the players' moves change nothing."""
    rules = sevens("a", "b", "random").rules.replace(
        "(goal ?r ?g) (true (has ?r ?n))", "(goal ?r ?g) (role ?r) (true (has random ?n))"
    )
    assert tried(ggp.loads(rules, "circuit").start(0), Playouts, Backwards, 8, leaves=(4, 4, 4)).gains == [0] * 8


def test_the_trial_of_a_hidden_game_hides_its_information():
    """Who knew the coin would always win, and against a side that does not, gain 50 points."""
    steps = "".join(f"(after {n} {n + 1})" for n in range(6))
    game = ggp.loads(
        f"""(role a) (role random) (side h) (side t) (init (at 0)) (goal random 0) {steps}
        (<= (next (at ?m)) (true (at ?n)) (after ?n ?m)) (<= terminal (true (at 6))) (<= (sees a ?n) (true (at ?n)))
        (<= (legal random (hide ?s)) (true (at 4)) (side ?s)) (<= (legal random wait) (not (true (at 4))))
        (<= (legal a wait) (not (true (at 5)))) (<= (legal a (call ?s)) (true (at 5)) (side ?s))
        (<= (next (coin ?s)) (does random (hide ?s))) (<= (next won) (does a (call ?s)) (true (coin ?s)))
        (<= (goal a 100) (true won)) (<= (goal a 0) (not (true won)))""",
        "circuit",
    )
    sides = lambda *given: LearntEvaluator(*given, new_network(given[0])), lambda *_: Strategy()
    trial = tried(game.start(0), *sides, 60, hidden_work=1)
    assert abs(trial.gain) < 25 and {-100, 100} <= set(trial.gains)
