"""Answers are true, and claim no more than is known."""

import time

import pytest
from support import CASES, budget, eventually, means, play, run, run_json
from toys import BLIND_CALLS

import ggp
from agent.api.solving import solve
from agent.hidden.cfr import whole_game
from agent.planner import Planner
from agent.player import Agent
from agent.search.mcts.search import TreeSearch
from agent.settings import Settings
from agent.worlds import transparency
from agent.worlds.position import Information, Observer, known_position
from ggp.budget import Budget, OutOfBudgetError
from ggp.errors import DeadEndError, EndlessError, TooLargeError
from ggp.guarantee import UNBOUNDED
from ggp.hosting import worker
from ggp.hosting.assignment import Assignment, Resources

pytestmark = pytest.mark.usefixtures("kernels")

# a wins by the short road in two steps or by the long one in four. If b is the one to choose, it loses by either.
ROADS = """(role a) (role b) (init (at 0)) (road 0 short 3) (road 0 long 1) (road 1 on 2) (road 2 on 3) (road 3 on 4)
(<= (legal {mover} ?m) (true (at ?x)) (road ?x ?m ?y)) (legal {other} wait)
(<= (next (at ?y)) (true (at ?x)) (road ?x ?m ?y) (does {mover} ?m))
(<= terminal (true (at 4))) (goal a 100) (goal b 0)"""
# Two take turns to throw a die until one has a six. The first wins 6 times in 11.
DUEL = """(role a) (role b) (role random) (init (turn a)) (other a b) (other b a) (legal a wait) (legal b wait)
(face 1) (face 2) (face 3) (face 4) (face 5) (face 6) (<= (legal random ?f) (face ?f))
(<= (sees ?r ?f) (role ?r) (does random ?f)) (<= (next (won ?r)) (true (turn ?r)) (does random 6))
(<= (next (turn ?s)) (true (turn ?r)) (other ?r ?s)) (<= terminal (true (won ?r))) (goal random 0)
(<= (goal ?r 100) (true (won ?r))) (<= (goal ?s 0) (true (won ?r)) (other ?r ?s))"""


def solved(rules, seconds=60):
    return solve(ggp.loads(rules, "interpreter"), seconds, 1, 1 << 30)


def test_a_proven_win_is_taken(engine):
    goals, line = play(ggp.load(CASES / "stalls-a-proven-win.kif", engine), {"a": Agent})
    assert (goals["a"], len(line)) == (100, 5)


@pytest.mark.parametrize(("mover", "other", "road"), [("a", "b", "short"), ("b", "a", "long")])
def test_wins_are_short_and_losses_long(mover, other, road):
    game = ggp.loads(ROADS.format(mover=mover, other=other))
    role, start = game.roles.index(mover), game.start(0)
    assert play(game, {mover: Agent})[1][0][role] == road
    tree = TreeSearch(*means(start, memory=1 << 22))
    *_, found = tree.decide(known_position(start, role, game.initial_state), budget(10_000), None)
    assert (list(map(start.move_text, found.policy)), found.error_bound) == ([road], 0)


def test_tree_search_alone_does_not_stall_either():
    game = ggp.load(CASES / "stalls-a-proven-win.kif")
    state, start = game.initial_state, game.start(0)
    tree = TreeSearch(*means(start, memory=1 << 22))
    for _ in range(5):
        *_, found = tree.decide(known_position(start, 0, state), budget(10_000), None)
        state = game.next(state, [*map(start.move_text, found.policy), "idle"])
    assert game.is_terminal(state)


@pytest.mark.parametrize(
    ("rules", "role", "value"),
    [((CASES / "reroll.kif").read_text(), "me", 100), (DUEL, "a", 600 / 11), (BLIND_CALLS, "me", 100)],
    ids=["reroll", "duel", "blind"],
)
def test_games_whose_states_repeat_are_valued(rules, role, value):
    answer = solved(rules)
    assert answer.values[role] == pytest.approx(value, abs=1e-5)
    assert answer.guarantee != "estimate"


@pytest.mark.parametrize(
    "rules",
    [
        (CASES / "stalls-a-proven-win.kif").read_text().replace("(s 2 3)", "(s 2 0)"),
        "(role me) (legal me go) (next on) (goal me 1) (<= terminal (true off))",
        DUEL.replace("(face 6)", ""),
    ],
    ids=["two roles", "one role", "chance"],
)
def test_a_match_that_need_not_end_is_called_that(rules):
    with pytest.raises(EndlessError, match="need not end"):
        solved(rules)


def test_a_role_with_no_legal_move_is_named_with_the_moves_that_lead_there():
    result = run("ggp", "solve", CASES / "no-noop.gdl", status=1)
    assert "random has no legal move after the moves (noop noop (roll 1 1))" in result.stderr
    assert not result.stdout
    with pytest.raises(DeadEndError, match=r"a has no legal move after the moves \(long wait\) \(on wait\)"):
        solved(ROADS.format(mover="a", other="b").replace("(road 2 on 3)", ""))


@pytest.mark.slow
def test_a_wide_step_is_solved_or_refused():
    assert solved((CASES / "hidden-coin.kif").read_text()).values["guesser"] == 50


@pytest.mark.parametrize("roles", ["", "(role other) (legal other idle) (goal other 0)"])
def test_a_budget_holds_inside_one_wide_step(roles):
    """Time is counted in looks at the clock here, and the step has 41,472 moves."""
    game = ggp.loads((CASES / "hidden-coin.kif").read_text() + roles, "interpreter")
    start, looks, steps, step = game.start(0), iter(range(200, -(10**9), -1)), [], game.interpreter.next
    position = Observer(start, 0, Settings()).position((), budget())
    planner = Planner(start, Settings())
    game.interpreter.next = lambda *arguments: steps.append(1) or step(*arguments)
    with pytest.raises(TooLargeError):
        planner.solve(position, Budget(lambda: 100.0 * (next(looks) > 0)))
    assert 0 < len(steps) < 200


@pytest.mark.parametrize(("high", "low"), [("50.5", "40"), ("150", "100"), ("-1", "-2.5"), ("40.25", "40.125")])
def test_an_irregular_goal_is_ranked_by_its_value_and_keeps_its_warning(high, low, engine, caplog):
    rules = (CASES / "fractional-goal.kif").read_text().replace("a 40)", f"a {low})").replace("50.5", high)
    assert play(ggp.loads(rules, engine), {"a": Agent}) == ({"a": float(high)}, [("go",)])
    assert "no whole number from 0 to 100" in caplog.text
    assert solved(rules).values == {"a": float(high)}


@pytest.mark.parametrize(("name", "guarantee"), [("montyhall", "exact"), ("leduc-poker", "bounded")])
@pytest.mark.slow
def test_solve_prints_its_guarantee(name, guarantee):
    [answer] = run_json("ggp", "solve", name)
    assert (answer["guarantee"], answer["error_bound"] is None) == (guarantee, guarantee == "exact")


def test_a_rare_hidden_move_is_noticed():
    """Only one line of moves in 10 ** 6 leads to the hidden coin."""
    game = ggp.loads(
        """(role me) (role random) (init (at 0)) (side h) (side t) (goal random 0)
        (<= (legal me (say ?n)) (true (at ?x)) (s ?x ?y) (digit ?n)) (<= (legal me wait) (true (at 6)))
        (<= (next (at ?y)) (true (at ?x)) (s ?x ?y) (does me (say 7))) (<= (sees me ?m) (does me ?m))
        (<= (legal random idle) (not (true (at 6)))) (<= (legal random ?s) (true (at 6)) (side ?s))
        (<= (next (coin ?s)) (does random ?s) (side ?s)) (<= (legal me ?s) (true (coin ?c)) (side ?s))
        (<= (next right) (true (coin ?s)) (does me ?s)) (<= (goal me 100) (true right))
        (<= (goal me 0) (not (true right))) (<= on (true (at ?x))) (<= on (true (coin ?s))) (<= terminal (not on))"""
        + "".join(f"(s {n} {n + 1})" for n in range(6))
        + "".join(f"(digit {n})" for n in range(10))
    )
    assert not transparency.hides(game.start(0), Settings())
    answer = solve(game, 60, 1, 1 << 30)
    assert (answer.values["me"], answer.guarantee) == (50, "exact")
    observer = Observer(game.start(0), 0, Settings())
    history = [ggp.Step(move, None, (move,)) for move in ["(say 7)"] * 6 + ["wait"]]
    assert observer.position(history[:6], budget()).information is Information.TRANSPARENT
    position = observer.position(history, budget())
    assert (position.information, len(position.belief)) == (Information.HIDDEN, 2)


def test_a_sampled_belief_gives_only_an_estimate():
    game, bounds = ggp.load("mastermind"), []
    guess = "(guessColors red blue green pink)"
    secret = ["(set red blue pink green)", "wait"]
    seen = game.sees(game.next(game.initial_state, secret), ["watch", guess], "player")
    history = [ggp.Step("wait", None, game.sees(game.initial_state, secret, "player")), ggp.Step(guess, None, seen)]
    for most in (1_000, 100):
        start = game.start(0)
        observer = Observer(start, 1, Settings())
        observer._tracker._max_states = most
        *_, found = Planner(start, Settings()).decide(observer.position(history, budget(10**8)), budget(10**8))
        bounds.append(found.error_bound)
    assert bounds == [0, UNBOUNDED]


def test_an_unfinished_strategy_states_its_error_and_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    start, run_rounds = ggp.load("leduc-poker").start(0), whole_game.RegretSolver.run
    position = Observer(start, 0, Settings()).position((), budget())
    with monkeypatch.context() as patch:
        patch.setattr(whole_game.RegretSolver, "run", lambda self, _, tolerance: run_rounds(self, budget(20_000), 0))
        rough = whole_game.WholeGameCFR(*means(start)).solve(position, budget())
    fine = whole_game.WholeGameCFR(*means(start)).solve(position, budget())
    assert fine.error_bound < 1e-3 < rough.error_bound
    assert abs(rough.values[0] - fine.values[0]) < rough.error_bound


def test_a_role_is_taken_for_chance_only_in_scrambled_rules():
    def loaded(rules):
        return worker._load(Assignment(rules, "rules", "me", 0, 1, Resources(), None, True))[0]

    rules = (CASES / "reroll.kif").read_text().replace("random", "die")
    plain, scrambled = loaded(rules), loaded(rules.replace("sees", "zig"))
    assert (plain.sheet.chance, scrambled.sheet.chance) == (None, 1)
    assert plain.sheet.digest != scrambled.sheet.digest
    assert solve(scrambled, 60, 1, 1 << 28).guarantee == "estimate"


def test_a_share_of_a_count_charges_its_parent():
    whole = Budget.until(time.monotonic() + 1e6, 100)
    first, second = whole.share(0.8), whole.share(0.8)
    first.share(1).spend(70)
    assert (whole.work_left, first.work_left, second.work_left) == (30, 10, 30)
    with pytest.raises(OutOfBudgetError):
        second.spend(31)


def test_a_game_that_was_not_looked_at_to_the_end_counts_as_hidden(monkeypatch):
    hidden, open_ = (ggp.load(CASES / name, "interpreter").start(0) for name in ("hidden-coin.kif", "frogs.kif"))
    with monkeypatch.context() as patch:
        patch.setattr(transparency, "MAX_SECONDS", 0)
        assert transparency.hides(hidden, Settings()) and transparency.hides(open_, Settings())
    assert eventually(lambda: not transparency.hides(open_, Settings()))


@pytest.mark.slow
def test_a_solution_as_data_is_whole_or_says_that_it_is_not(tmp_path):
    (path := tmp_path / "walk.kif").write_text(
        "(role me) (init (at 0)) (legal me go) (legal me quit)"
        "(<= (next (at ?y)) (does me go) (true (at ?x)) (s ?x ?y))"
        "(<= on (true (at ?x)) (s ?x ?y)) (<= terminal (not on)) (<= (goal me 100) (true (at 70)))"
        + "".join(f"(s {n} {n + 1})" for n in range(70))
    )
    [whole], [cut] = run_json("ggp", "solve", path), run_json("ggp", "solve", path, "--lines", 3)
    assert (whole["moves"], len(whole["strategy"]), whole["is_whole"]) == ([["go"]] * 70, 70, True)
    assert (len(cut["moves"]), cut["is_whole"]) == (3, False)
    [hidden] = run_json("ggp", "solve", "montyhall")
    assert hidden["is_whole"] and {"switch": 1.0} in [choice.get("policy") for choice in hidden["choices"]]
