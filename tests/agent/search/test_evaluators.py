"""RAVE, and evaluators that a search is handed."""

import numpy as np
import pytest
from support import budget, means
from toys import sevens

import ggp
from agent.search.evaluator import Appraisal, Evaluator, TracedPlayouts
from agent.search.mcts.search import TreeSearch
from agent.search.puzzles.search import PuzzleSearch
from agent.settings import Settings
from agent.worlds.position import known_position

pytestmark = pytest.mark.usefixtures("kernels", "folder")


def test_traces_tell_the_moves_of_each_playout():
    start = sevens("a", "b").start(0)
    _, joint = start.view().joint_moves()
    states, _ = start.successors(np.zeros(2, np.int64), joint)
    while not (following := random_step(states)).view().ended.any():
        states = following
    goals, traces = states.traced_rollouts(budget(), decisive=False)
    seven = states.move_number(1, "(say 7)")
    made = traces.made[0, seven][:, None] >> np.arange(16) & 1
    for leaf in range(2):
        assert traces.surprises[leaf::2, :, 1] == pytest.approx(10 * (made[leaf::2] - made[leaf::2].mean()))
    assert 0.3 < made.mean() < 0.7
    assert goals == pytest.approx(states.playouts(4_000), abs=1.5)


def random_step(states):
    places = np.arange(len(states))
    return states.successors(places, states.view().random_moves(places, states.rng))[0]


def test_rave_ranks_moves_that_the_search_has_not_tried():
    digits = "".join(f"(worth {n} {100 * (n == 37)})" for n in range(60))
    rules = f"""(role a) {digits} (init (step 0)) {"".join(f"(after {n} {n + 1})" for n in range(20))}
    (<= (legal a (take ?n)) (worth ?n ?w) (not (true (has ?n)))) (<= (next (has ?n)) (does a (take ?n)))
    (<= (next (has ?n)) (true (has ?n))) (<= (next (step ?m)) (true (step ?n)) (after ?n ?m))
    (<= terminal (true (step 20))) (<= (goal a 100) (true (has 37))) (<= (goal a 0) (not (true (has 37))))"""
    start = ggp.loads(rules, "circuit").start(0)
    search = TreeSearch(*means(start, TracedPlayouts(start, Settings())))
    search.move_to(start, budget())
    edges = search.tree.edges[:60]
    assert start.move_text(edges["move"][edges["prior"].argmax()]) == "(take 37)"


def test_a_beam_follows_the_evaluator_that_it_is_handed():
    """Only one line of forty digits scores, and the work suffices for one beam."""
    steps = "".join(f"(after {n} {n + 1})" for n in range(40))
    game = ggp.loads(
        f"""(role a) {steps} (init (step 0)) (legal a (say 0)) (legal a (say 1))
        (<= (next (step ?m)) (true (step ?n)) (after ?n ?m)) (<= (next (said ?n ?d)) (true (step ?n)) (does a (say ?d)))
        (<= (next (said ?n ?d)) (true (said ?n ?d))) (<= terminal (true (step 40)))
        (<= (ones 0) (true (said 0 1)))
        (<= (ones ?m) (ones ?n) (after ?n ?m) (true (said ?m 1))) (<= (goal a 100) (ones 39))""",
        "circuit",
    )
    start, asked = game.start(0), []

    class CountsOnes(Evaluator):
        is_learnt = True

        def appraise(self, states, parents, successors, budget):
            asked.append(len(states))
            facts = map(states.engine.unpack, states.rows)
            return Appraisal(np.array([[sum(f[0] == "said" and f[2] == "1" for f in own)] for own in facts], float))

    beam = PuzzleSearch(*means(start, CountsOnes()))
    assert beam.solve(known_position(start, 0, game.initial_state), budget(6_000)).values == {0: 100}
    assert len(asked) > 30
