"""Play where the state is known."""

import numpy as np
import pytest
from support import budget, model_of, play, published, run, run_json

import ggp
from agent.player import Agent
from agent.search.exact import Solution
from agent.search.mcts import Settings, TreeSearch
from agent.search.puzzle import PuzzleSearch
from agent.search.tree import fullness
from agent.solving import solve
from ggp.reasoner.game import facts_of

pytestmark = pytest.mark.usefixtures("kernels")

# Matching pennies in which heads-heads pays double: both should show heads one time in three.
PENNIES = """(role a) (role b) (side h) (side t) (<= (legal ?r ?s) (role ?r) (side ?s))
(<= (next (shown ?x ?y)) (does a ?x) (does b ?y)) (<= terminal (true (shown ?x ?y)))
(pays h h 100 0) (pays t t 50 50) (pays h t 0 100) (pays t h 0 100)
(<= (goal a ?g) (true (shown ?x ?y)) (pays ?x ?y ?g ?h)) (<= (goal b ?h) (true (shown ?x ?y)) (pays ?x ?y ?g ?h))"""
# A sure 40, or a die that pays 90 on one face of three.
GAMBLE = """(role me) (role random) (init ask) (face 1) (face 2) (face 3)
(<= (legal me keep) (true ask)) (<= (legal me roll) (true ask)) (<= (legal me w) (not (true ask)))
(<= (legal random ?f) (true rolling) (face ?f)) (<= (legal random w) (not (true rolling)))
(<= (next rolling) (does me roll)) (<= (next (won 40)) (does me keep))
(<= (next (won 90)) (does random 1)) (<= (next (won 0)) (or (does random 2) (does random 3)))
(<= terminal (true (won ?g))) (<= (goal me ?g) (true (won ?g)))"""


def searched(game, work, state=None, memory=1 << 26, seed=0):
    model = model_of(game, seed)
    tree = TreeSearch(model, 1, memory, Settings())
    tree.move_to(model.pack(facts_of(state or game.initial_state)), budget(work))
    tree.search(budget(work))
    return model, tree


@pytest.mark.parametrize("role", ["x", "o"])
def test_the_agent_never_loses_tic_tac_toe(role):
    game = ggp.load("tictactoe")
    assert min(play(game, {role: Agent}, seed)[0][role] for seed in range(15)) >= 50
    assert play(game, {"x": Agent, "o": Agent})[0] == {"x": 50, "o": 50}


@pytest.mark.parametrize(("name", "winner"), [("nim1", 0), ("nim2", 1), ("nim3", 0), ("nim4", 1)])
def test_nim_is_won_by_the_side_that_can_force_it(name, winner):
    game = ggp.load(published(name))
    goals, _ = play(game, dict.fromkeys(game.roles, Agent), playouts=10_000_000)
    assert goals[game.roles[winner]] == 100


@pytest.mark.parametrize("name", ["hanoi", "eightPuzzle", "knightsTour", "maze", "queens08lg"])
def test_puzzles_are_solved(name):
    game = ggp.load(published(name))
    assert list(play(game, {game.roles[0]: Agent}, playouts=30_000_000)[0].values()) == [100]


def test_a_plan_is_dropped_when_another_move_was_made():
    game = ggp.load("sliding-tiles")
    model = model_of(game)
    puzzle = PuzzleSearch(model, 1 << 28)
    puzzle.search(model.initial(), 0, budget())
    assert (puzzle.plan.goal, len(puzzle.plan.moves)) == (100, 31)
    puzzle.advance(model.initial(), model.initial())
    assert puzzle.plan.moves == []


def test_the_tree_proves_tic_tac_toe_a_draw(engine):
    _, tree = searched(ggp.load("tictactoe", engine), 50_000_000)
    assert tree.is_solved
    assert tree.values().tolist() == [50, 50]


@pytest.mark.slow
def test_proofs_agree_with_exact_search_in_connect_four_endings():
    game, rng, checked = ggp.load("connectfour"), np.random.default_rng(3), set()
    for _ in range(400):
        state = game.initial_state
        while len(game.facts(state)) < 29 and not game.is_terminal(state):
            state = game.next(state, [rng.choice(game.legal(state, role)) for role in game.roles])
        if not game.is_terminal(state):
            model, tree = searched(game, 50_000_000, state)
            exact = Solution(model, model.pack(facts_of(state)), budget(), 1e8, 1 << 30).values()
            assert tree.is_solved
            assert tree.values().tolist() == exact.tolist()
            checked.add(exact[0])
    assert len(checked) > 1


def test_simultaneous_moves_are_mixed():
    game = ggp.loads(PENNIES)
    model = model_of(game)
    solution = Solution(model, model.initial(), budget(), 1e6, 1 << 26)
    assert solution.values() == pytest.approx([100 / 3, 200 / 3], abs=0.1)
    assert solution.strategy(model, model.initial(), 0)[1] == pytest.approx([1 / 3, 2 / 3], abs=0.01)
    model, tree = searched(game, 3_000_000)
    assert np.mean([model.move_text(tree.choice(0).move) == "h" for _ in range(2_000)]) == pytest.approx(
        1 / 3, abs=0.07
    )


def test_chance_is_averaged(engine):
    game = ggp.loads(GAMBLE, engine)
    model, tree = searched(game, 10_000)
    values = {model.move_text(move): value for move, value in tree.choice(0).values.items()}
    assert values == pytest.approx({"keep": 40, "roll": 30})
    assert Solution(model, model.initial(), budget(), 1e6, 1 << 26).values()[0] == pytest.approx(40)


def test_a_small_tree_is_pruned_and_goes_on():
    _, tree = searched(ggp.load("connectfour"), 1_000_000, memory=1 << 20)
    assert tree.playouts > 16 * 3 * len(tree._tree.nodes)
    assert fullness(tree._tree) < 1.2
    assert 50 < tree.choice(0).value < 70


@pytest.mark.slow
def test_the_agent_beats_random_play_and_repeats_with_a_seed():
    game = ggp.load("breakthrough")
    first, again = (play(game, {"black": Agent}, 7, playouts=5_000) for _ in range(2))
    assert first == again
    assert first[0]["black"] == 100


def test_solve():
    assert run_json("ggp", "solve", "tictactoe")[0]["values"] == {"x": 50, "o": 50}
    assert "too large" in run("ggp", "solve", "breakthrough", "--seconds", 0.5, status=1).stderr


@pytest.mark.parametrize("percepts", ["", "(<= (sees a ?m) (does a ?m))"])
def test_roles_with_a_common_interest_settle_on_a_convention(percepts):
    game = ggp.loads(f"""(role a) (role b) (side x) (side y) (<= (legal ?r ?s) (role ?r) (side ?s)) {percepts}
    (<= (next met) (does a ?s) (does b ?s)) (next over) (<= terminal (true over))
    (<= (goal ?r 0) (role ?r) (true met)) (<= (goal ?r 100) (role ?r) (not (true met)))""")
    assert solve(game, 20, 1, 1 << 28).values == pytest.approx({"a": 100, "b": 100}, abs=0.1)
    assert [play(game, {"a": Agent, "b": Agent}, seed)[0]["a"] for seed in range(8)] == [100] * 8


@pytest.mark.slow
def test_a_game_that_need_not_end_is_named_as_such(tmp_path):
    (tmp_path / "loop.gdl").write_text(
        "(role a) (role b) (<= (legal ?r go) (role ?r)) (goal a 1) (goal b 1) (<= terminal (true end)) (next on)"
    )
    assert "can repeat" in run("ggp", "solve", tmp_path / "loop.gdl", "--seconds", 1, status=1).stderr
    for engine in ("circuit", "interpreter"):
        assert "cut off" in run("ggp", "bench", tmp_path / "loop.gdl", "--seconds", 0.1, "--engine", engine).stderr
