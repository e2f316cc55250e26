"""Every method that proves values, against plain backward induction on random small games."""

import functools
import random
from fractions import Fraction

import pytest
from support import CASES, budget, means, run, run_json

import agent
import ggp
from agent.hidden.expectimax.search import Expectimax
from agent.search.exhaustive.search import ExhaustiveSearch
from agent.search.mcts.search import TreeSearch
from agent.search.puzzles.search import PuzzleSearch
from agent.settings import Settings
from agent.worlds.position import Observer, known_position

LAYERS, WIDTH = 5, 4


def random_game(rng, players, has_chance):
    """Roles move along a graph in layers. Goals are few, so that ties abound. Gives the rules and a node's values."""
    roles, worths = [*players, *["random"] * has_chance], rng.choice([(0, 100), (0, 50, 100), (10, 90), (-20, 0, 30)])
    text, movers, edges, goals = [f"(role {role})" for role in roles], {}, {}, {}
    for layer in range(LAYERS + 1):
        mover = rng.choice(roles) if layer else players[0]
        for node in (f"n{layer}_{place}" for place in range(WIDTH)):
            if layer == LAYERS or (layer and rng.random() < 0.3):
                goals[node] = [Fraction(rng.choice(worths)) for _ in players]
                text += [f"(<= terminal (true {node}))"]
                text += [
                    f"(<= (goal {role} {goal}) (true {node}))" for role, goal in zip(players, goals[node], strict=True)
                ]
                continue
            movers[node], edges[node] = mover, [f"n{layer + 1}_{place}" for place in rng.sample(range(WIDTH), 3)]
            text += [f"(<= (legal {role} wait) (true {node}))" for role in roles if role != mover]
            text += [
                f"(<= (legal {mover} {child}) (true {node})) (<= (next {child}) (does {mover} {child}))"
                for child in edges[node]
            ]
    text += ["(init n0_0) (init (layer 0)) (<= (next (layer ?b)) (true (layer ?a)) (after ?a ?b))"]
    text += [f"(after {layer} {layer + 1})" for layer in range(LAYERS)]
    text += ["(<= (sees ?r ?m) (role ?r) (does ?s ?m)) (goal random 100)"] * has_chance

    @functools.cache
    def values(node):
        if node in goals:
            return goals[node]
        options = list(map(values, edges[node]))
        if movers[node] == "random":
            return [sum(column) / len(options) for column in zip(*options, strict=True)]
        return min(options, key=lambda own: (-own[players.index(movers[node])], sum(own), own))

    return "\n".join(text), values


@pytest.mark.parametrize(("players", "has_chance"), [("a", 0), ("a", 1), ("ab", 0), ("ab", 1), ("abc", 0), ("abc", 1)])
def test_proofs_agree_with_backward_induction(players, has_chance, engine):
    rng = random.Random(f"{players} {has_chance}")
    for _ in range(25 if engine == "interpreter" else 3):
        rules, values = random_game(rng, players, has_chance)
        game = ggp.loads(rules, engine)
        start, expected = game.start(0), list(map(float, values("n0_0")))
        known = known_position(start, 0, game.initial_state)
        methods = [(ExhaustiveSearch(*means(start)), known), (TreeSearch(*means(start, memory=1 << 22)), known)]
        if players == "a" and has_chance:
            methods.append(
                (Expectimax(*means(start, playouts=1)), Observer(start, 0, Settings()).position((), budget()))
            )
        elif players == "a":
            methods.append((PuzzleSearch(*means(start, memory=1 << 24)), known))
        for method, position in methods:
            found = method.solve(position, budget(10**6))
            assert [found.values[role] for role in range(len(players))] == pytest.approx(expected, abs=1e-3), rules
            *_, decision = method.decide(position, budget(10**6), None)
            exact = {move for move, bound in decision.error_bounds.items() if not bound}
            assert (found.error_bound, set(decision.policy) <= exact) == (0, True)
            for move in exact:
                assert decision.values[move] == pytest.approx(float(values(start.move_text(move))[0]), abs=1e-3)


def test_a_proof_keeps_to_the_rule_for_ties():
    """The long tail is too large to list, so only a true tie-break or an honest estimate is right."""
    found = agent.analyse(ggp.load(CASES / "trust.kif"), "giver", seconds=1)
    assert (found.move, found.value, found.guarantees["trust"]) == ("keep", 50, "estimate")


@pytest.mark.parametrize(("won", "lost"), [(100, 0), (90, 10), (100, 100)])
def test_a_win_is_still_proven_at_once_where_it_settles_the_other_goals(won, lost):
    rules = (CASES / "trust.kif").read_text().partition("(<= (goal giver 50)")[0]
    rules += f"(<= (goal giver {won}) (true kept)) (<= (goal taker {lost}) (true kept))"
    rules += "(<= (goal ?r 50) (role ?r) (not (true kept)) (true (drawn ?x ?d)))"
    found = agent.analyse(ggp.loads(rules, "circuit"), "giver", seconds=5)
    assert (found.move, found.value, found.guarantee) == ("keep", won, "exact")


@pytest.mark.slow
def test_only_proven_moves_are_called_exact():
    [found] = run_json("ggp", "analyse", "connectfour", 4, 1, 4, 1, 4, 2)
    assert (found["guarantee"], found["guarantees"].pop("(drop 4)")) == ("exact", "exact")
    assert "estimate" in found["guarantees"].values()
    lines = run("ggp", "analyse", "connectfour", 4, 1, 4, 1, 4, 2).stdout.splitlines()
    assert (lines[3].split()[-2:], any(line.endswith("an estimate") for line in lines[4:])) == (
        ["100.00", "exact"],
        True,
    )
