"""Play where the state is known."""

import numpy as np
import pytest
from support import budget, means, play, published, run, run_json
from toys import PENNIES

import ggp
from agent.api.solving import solve
from agent.player import Agent
from agent.search.evaluator import Appraisal, Evaluator
from agent.search.exhaustive.search import ExhaustiveSearch
from agent.search.mcts.search import TreeSearch
from agent.search.mcts.tree import NODES_USED, fullness
from agent.search.puzzles.beam import beams
from agent.search.puzzles.progress import Progress
from agent.search.puzzles.rankings import by_goal
from agent.search.puzzles.search import PuzzleSearch
from agent.worlds.position import known_position
from ggp.budget import Budget, OutOfBudgetError
from ggp.kernels import keys

pytestmark = pytest.mark.usefixtures("kernels")

# A sure 40, or a die that pays 90 on one face of three.
GAMBLE = """(role me) (role random) (init ask) (face 1) (face 2) (face 3)
(<= (legal me keep) (true ask)) (<= (legal me roll) (true ask)) (<= (legal me w) (not (true ask)))
(<= (legal random ?f) (true rolling) (face ?f)) (<= (legal random w) (not (true rolling)))
(<= (next rolling) (does me roll)) (<= (next (won 40)) (does me keep))
(<= (next (won 90)) (does random 1)) (<= (next (won 0)) (or (does random 2) (does random 3)))
(<= terminal (true (won ?g))) (<= (goal me ?g) (true (won ?g)))"""


def searched(game, work, state=None, memory=1 << 26, evaluator=None):
    root = game.start(0, state)
    tree = TreeSearch(*means(root, evaluator, memory=memory))
    tree.move_to(root, budget(work))
    tree.search(budget(work))
    return tree


def position_of(game, state=None, history=()):
    return known_position(game.start(0), 0, state or game.initial_state, history)


def by_text(game, figures):
    return {game.start().move_text(move): figure for move, figure in figures.items()}


@pytest.mark.parametrize("role", ["x", "o"])
def test_the_agent_never_loses_tic_tac_toe(role):
    game = ggp.load("tictactoe")
    assert min(play(game, {role: Agent}, seed)[0][role] for seed in range(15)) >= 50
    assert play(game, {"x": Agent, "o": Agent})[0] == {"x": 50, "o": 50}


@pytest.mark.parametrize(("name", "winner"), [("nim1", 0), ("nim2", 1), ("nim3", 0), ("nim4", 1)])
@pytest.mark.slow
def test_nim_is_won_by_the_side_that_can_force_it(name, winner):
    game = ggp.load(published(name))
    goals, _ = play(game, dict.fromkeys(game.roles, Agent), playouts=10_000_000)
    assert goals[game.roles[winner]] == 100


def test_a_plan_is_dropped_when_another_move_was_made():
    game = ggp.load("sliding-tiles")
    [role], beam = game.roles, PuzzleSearch(*means(game.start(0), memory=1 << 28))
    *_, first = beam.decide(position_of(game), budget(), None)
    assert (first.value, first.error_bound) == (100, 0)
    [planned] = by_text(game, first.policy)
    for move, is_kept in ((planned, True), (min({*game.legal(game.initial_state, role)} - {planned}), False)):
        list(beam.decide(position_of(game), budget(), None))
        later = position_of(game, game.next(game.initial_state, [move]), [ggp.Step(moves=(move,))])
        assert bool(list(beam.decide(later, budget(0), None))) == is_kept


@pytest.mark.slow
def test_the_tree_proves_tic_tac_toe_a_draw(engine):
    tree = searched(ggp.load("tictactoe", engine), 50_000_000)
    assert tree.is_solved
    assert tree.values().tolist() == [50, 50]


def test_the_tree_follows_the_evaluator_that_it_is_handed():
    game = ggp.load("connectfour")

    class FondOfColumn(Evaluator):
        def __init__(self, fact):
            self.fact = fact

        def appraise(self, states, parents, successors, budget):
            holds = np.array([self.fact in game.facts(states.state(world)) for world in range(len(states))])
            return Appraisal(np.column_stack([20.0 + 60 * holds, 80.0 - 60 * holds]))

    start, [first, second] = game.initial_state, game.roles
    [wait] = game.legal(start, second)
    for move in game.legal(start, first)[::6]:
        [fact] = [f for f in game.facts(game.next(start, [move, wait])) if first in f]
        assert by_text(game, searched(game, 40, evaluator=FondOfColumn(fact)).decision(0).policy) == {move: 1}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
@pytest.mark.slow
def test_all_proofs_made_on_several_threads_agree_with_exhaustive_search(seed):
    game, rng, values = ggp.load("connectfour"), np.random.default_rng(seed), []
    while len(values) < 3_000:
        state = game.initial_state
        while len(game.facts(state)) < 27 and not game.is_terminal(state):
            state = game.next(state, [rng.choice(game.legal(state, role)) for role in game.roles])
        if game.is_terminal(state):
            continue
        root = game.start(seed, state)
        exhaustive, search = ExhaustiveSearch(*means(root, memory=1 << 30)), TreeSearch(*means(root, threads=4))
        assert search.solve(position_of(game, state), budget()).error_bound == 0
        exhaustive.solve(position_of(game, state), budget())
        for node in np.flatnonzero(search.tree.nodes["solved"])[:500]:
            exact = exhaustive.solve(position_of(game, root.with_rows(search.tree.states).state(node)), budget())
            assert (100 * search.tree.values[node]).tolist() == list(exact.values.values())
            values.append(exact.values[0])
    assert set(values) == {0, 50, 100}


def test_states_that_are_searched_together_each_get_their_own_answer():
    game = ggp.load("tictactoe")
    boards = {"(mark 1 3)": ["1 1 x", "1 2 x", "2 1 o", "3 3 o"], "(mark 3 2)": ["1 1 x", "2 3 x", "1 2 o", "2 2 o"]}
    states = [game.state(["(turn x)", *(f"(cell {cell})" for cell in cells)]) for cells in boards.values()]
    found = TreeSearch(*means(game.start(0))).abreast([position_of(game, state) for state in states], 100, budget())
    assert [by_text(game, decision.policy) for decision in found] == [{move: 1} for move in boards]


def test_simultaneous_moves_are_mixed():
    game = ggp.loads(PENNIES)
    [decision] = ExhaustiveSearch(*means(game.start(0))).decide(position_of(game), budget(), None)
    assert decision.value == pytest.approx(100 / 3, abs=decision.error_bound + 1e-9)
    assert decision.error_bound < 1e-3
    assert by_text(game, decision.policy) == pytest.approx({"h": 1 / 3, "t": 2 / 3}, abs=1e-3)
    assert by_text(game, searched(game, 3_000_000).decision(0).policy)["h"] == pytest.approx(1 / 3, abs=0.07)


def test_chance_is_averaged(engine):
    game = ggp.loads(GAMBLE, engine)
    position = position_of(game)
    start = position.states
    keep, roll = (start.move_number(0, move) for move in ("keep", "roll"))
    for method in (TreeSearch(*means(start, memory=1 << 26)), ExhaustiveSearch(*means(start))):
        *_, decision = method.decide(position, budget(10_000), None)
        assert decision.values == pytest.approx({keep: 40, roll: 30})
        assert decision.policy == {keep: 1}


@pytest.mark.slow
def test_a_small_tree_is_pruned_and_keeps_what_it_knew_of_the_root():
    game = ggp.load("connectfour")
    search = searched(game, 1_000_000, memory=1 << 20)
    before, nodes = search.decision(0), search.tree.used[NODES_USED]
    assert search.tree.nodes["visits"].max() > 3 * len(search.tree.nodes)
    search.prune(budget(1))
    assert 10 < search.tree.used[NODES_USED] < nodes
    assert fullness(search.tree) < 0.6
    assert search.decision(0) == before
    assert by_text(game, before.policy).keys() <= set(game.legal(game.initial_state, game.roles[0])[2:5])


@pytest.mark.slow
def test_the_agent_beats_random_play_and_repeats_with_a_seed():
    game = ggp.load("breakthrough")
    first, again = (play(game, {"black": Agent}, 7, playouts=5_000) for _ in range(2))
    assert first == again
    assert first[0]["black"] == 100


def test_solve():
    [answer] = run_json("ggp", "solve", "tictactoe")
    assert (answer["values"], answer["guarantee"], len(answer["strategy"])) == ({"x": 50, "o": 50}, "exact", 9)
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


def test_a_beam_looks_at_the_clock_however_wide_it_has_grown(monkeypatch):
    """Work is counted in the keys that are numbered between two looks."""
    rules = "(role a) (<= (legal a (take ?n)) (n ?n) (not (true (has ?n)))) (<= (next (has ?n)) (does a (take ?n)))"
    rules += "(<= (next (has ?n)) (true (has ?n))) (<= (next (step ?m)) (true (step ?n)) (s ?n ?m)) (init (step 0))"
    rules += "(<= terminal (true (step 7))) (<= gap (n ?n) (not (true (has ?n)))) (<= (goal a 100) (not gap))"
    rules += "".join(f"(n {n}) (s {n} {n + 1})" for n in range(60))
    game, stretches, number = ggp.loads(rules, "circuit"), [0], keys._number

    def counting(*arguments):
        stretches[-1] += len(arguments[0])
        return number(*arguments)

    monkeypatch.setattr(keys, "_number", counting)
    start, clock = game.start(0), Budget(lambda: stretches.append(0) or 100.0, 4_000_000)
    with pytest.raises(OutOfBudgetError):
        list(beams(Progress(start, 0), [lambda: by_goal], 0, 1 << 30, clock))
    assert max(stretches) < 200_000 < sum(stretches) / 10
