"""The network, its inputs, and what self-play teaches it."""

import itertools
import random

import numpy as np
import pytest
from support import CASES, budget
from toys import sevens

import ggp
from agent.learning.descent import Descent
from agent.learning.evaluator import LearntEvaluator
from agent.learning.families import Families
from agent.learning.muon import new_optimiser, take_step
from agent.learning.network import SCALE, new_network, successor_values
from agent.learning.policy import rank
from agent.learning.selfplay import SelfPlay
from agent.settings import Settings
from agent.worlds.symmetry import symmetries

pytestmark = pytest.mark.usefixtures("kernels", "folder")


def first_values(network, start):
    return LearntEvaluator(start, Settings(), network).values(start, budget())[0].tolist()


def practised(start, positions, **settings):
    network = new_network(start)
    SelfPlay(start, network, symmetries(start, 16, budget()), Settings(**settings)).run(
        left := budget(positions), lambda: left.work_left / positions
    )
    return network


def test_incremental_values_are_those_of_the_plain_network():
    start = ggp.load("breakthrough").start(0)
    wide, view = new_network(start).widened(192, start.rng), start.view()
    network = wide.with_weights(wide.inputs, start.rng.normal(0, 0.1, wide.outputs.shape))
    parents, joint = view.joint_moves()
    before, rows = (b.with_features() for b in (start, start.successors(parents, joint)[0]))
    bits, inputs = np.unpackbits(rows.view(np.uint8), axis=1, bitorder="little"), np.hstack(network.inputs)
    levels = np.maximum(bits @ inputs[:-1] + inputs[-1], 0) @ np.hstack(network.outputs)[2:4].T
    found = successor_values(network, before, parents, rows, 2)
    assert found == pytest.approx(50 + 50 * levels / np.sqrt(4 + levels**2), abs=0.5)  # the weights are rounded
    assert found.std(axis=0).min() > 1
    assert (successor_values(network, rows, np.arange(len(rows)), rows, 2) == found).all()


def test_a_widened_network_gives_the_same_values():
    network = practised(start := ggp.load("connectfour").start(0), 10_000)
    wide = network.widened(129, start.rng)
    assert (network.units, wide.units, wide.widened(64, start.rng).units) == (64, 192, 192)
    assert first_values(wide, start) == first_values(network, start)


@pytest.mark.parametrize("roles", [("a",), ("a", "b"), ("a", "b", "c"), ("a", "random")])
def test_self_play_learns_what_good_play_is_worth(roles):
    start = sevens(*roles).start(0)
    values = first_values(practised(start, 1_000_000), start)
    assert values == pytest.approx([50 if role == "random" else 95 for role in roles], abs=10)


@pytest.mark.parametrize("other", ["random", "rival"])
def test_self_play_does_not_see_a_move_that_is_made_at_the_same_time(other):
    start = ggp.loads((CASES / "guess-a-die.kif").read_text().replace("random", other), "circuit").start(0)
    assert first_values(practised(start, 400_000), start)[0] == pytest.approx(100 / 6, abs=3)


def test_roles_that_move_at_once_all_learn_to_play_well():
    game = ggp.loads(
        """(role a) (role b) (say 0) (say 50) (<= (legal ?r ?n) (role ?r) (say ?n)) (sum 0 0 0) (sum 0 50 50)
        (sum 50 0 50) (sum 50 50 100)
        (<= (next (got ?g)) (does a ?n) (does b ?m) (sum ?n ?m ?g)) (<= terminal (true (got ?g)))
        (<= (goal ?r ?g) (role ?r) (true (got ?g)))""",
        "circuit",
    )
    assert first_values(practised(game.start(0), 200_000), game.start(0)) == pytest.approx([96, 96], abs=4)


@pytest.mark.parametrize("roles", [("a", "b"), ("a", "b", "c"), ("a", "random")])
def test_learning_from_search_finds_the_same_values(roles):
    start = sevens(*roles).start(0)
    values = first_values(practised(start, 200_000, search_age=0), start)
    assert values == pytest.approx([50 if role == "random" else 95 for role in roles], abs=10)


def test_a_step_is_about_equally_long_in_all_its_directions():
    start = ggp.load("connectfour").start(0)
    network, families = new_network(start), Families(np.zeros(1, np.int64), np.zeros(0, np.int64))
    optimiser, before = new_optimiser(network, families), network.inputs[0].copy()
    gradient = start.rng.normal(size=before.shape) * np.geomspace(1, 0.03, 64)
    optimiser.gradients[0, : len(before)] = gradient
    take_step(network, families, optimiser, 0.01, 0.0)
    lengths = np.linalg.svd(step := before - network.inputs[0], compute_uv=False)
    assert lengths.max() < 2 * lengths.min()
    assert ((step * gradient).sum(axis=0) > 0).all()
    assert network.rounded / SCALE == pytest.approx(network.inputs, abs=1 / SCALE)


def test_mirror_images_teach_what_was_never_shown():
    start = (game := ggp.load("tictactoe")).start(0)
    corners = [start.successors(np.zeros(1, np.int64), start.view().joint_moves()[1][[n]])[0] for n in (0, 2, 6, 8, 4)]
    rows = np.concatenate([each.with_features() for each in corners])
    network, targets = new_network(start), np.array([[90, 10], [20, 80]], np.float32)
    descent = Descent(start, network, symmetries(game.start(0), 16, budget()))
    for step in range(300):
        descent.step(rows[[0, 4]], targets, np.arange(128) % 2, 0.004 * (1 - step / 300), 0.0)
    assert successor_values(network, rows, np.arange(5), rows, 2)[:, 0] == pytest.approx([90] * 4 + [20], abs=3)


def picking(size):
    """One choice among size x size moves, of which only (pick 7 3) is right in both halves."""
    numbers = " ".join(f"(n {n})" for n in range(size))
    return ggp.loads(
        f"""(role a) (role b) {numbers} (legal b wait) (<= (legal a (pick ?x ?x ?y ?y)) (n ?x) (n ?y))
        (<= (next left) (does a (pick 7 7 ?y ?y))) (<= (next right) (does a (pick ?x ?x 3 3)))
        (<= (next over) (does b wait)) (<= terminal (true over)) (goal b 0) (goal a 0)
        (<= (goal a 50) (or (true left) (true right))) (<= (goal a 100) (true left) (true right))""",
        "circuit",
    ).start(0)


@pytest.mark.parametrize("size", [12, 101])
def test_the_policy_brings_the_best_of_many_moves_to_the_front(size):
    start = picking(size)
    network, view = practised(start, 30_000 if size < 100 else 6_000, worlds=32), start.view()
    moves = sorted(view.moves)
    gains = rank(network, start.with_features(), view, 8, None)
    assert start.move_text(view.moves[0]) == "(pick 7 7 3 3)"
    assert sorted(view.moves) == moves
    assert list(gains[:8]) == sorted(gains[:-1], reverse=True)[:8]


def test_a_game_with_too_many_moves_for_gates_still_has_features():
    start = picking(101)
    bits = np.unpackbits(start.with_features().view(np.uint8), bitorder="little")
    assert {each.facts for bit, each in start.layout.features.items() if bits[bit]} == {
        ("left",),
        ("right",),
        ("over",),
    }


def test_an_evaluator_heeds_features_once_its_network_has_learnt_them():
    start = ggp.load("breakthrough").start(0)
    network = new_network(start)
    inputs, is_feature = network.inputs.copy(), np.arange(network.inputs.shape[1])[:, None] >= 64 * start.words
    inputs[:, -1] = 0  # the bias
    network.take(inputs * ~is_feature, network.outputs)
    before = (evaluator := LearntEvaluator(start, Settings(), network)).values(start, budget())[0].tolist()
    network.take(inputs, network.outputs)
    assert before != evaluator.values(start, budget())[0].tolist() == first_values(network, start)


def test_a_mix_is_between_the_network_and_playouts():
    start = ggp.load("connectfour").start(0)
    (evaluator := LearntEvaluator(start, Settings(), network := new_network(start), 0.5)).effort = 20_000
    expected = (first_values(network, start) + start.rollouts(20_000, decisive=True)[0][0]) / 2
    assert evaluator.values(start, budget())[0] == pytest.approx(expected, abs=0.7)
    assert evaluator.playouts > 0


def features_of(game, facts):
    start = game.start(0)
    row = start.at(game.state(facts)).with_features()
    bits = np.flatnonzero(np.unpackbits(row.view(np.uint8), bitorder="little"))
    found = [start.layout.features.get(bit) for bit in bits]
    return {(each.kind, *map(game.sheet.text, each.facts)) for each in found if each and each.kind}


def test_a_threat_is_a_move_that_would_win_and_a_blocked_line_is_none():
    game, rng, seen = ggp.load("tictactoe", "circuit"), random.Random(0), 0
    for _ in range(60):
        state = game.initial_state
        while not game.is_terminal(state):
            legal = [game.legal(state, role) for role in game.roles]
            number = int(len(legal[1]) > 1)
            winning = set()
            for moves in itertools.product(*legal):
                if game.goal(after := game.next(state, moves), game.roles[number]) == 100:
                    winning |= set(game.facts(after)) - set(game.facts(state))
            threats = {
                fact for kind, fact, *_ in features_of(game, game.facts(state)) if kind == f"role {number} threatens"
            }
            if len(legal[number]) > 1:
                assert threats <= winning
                assert bool(threats) == bool(winning)
                seen += len(threats)
            state = game.next(state, list(map(rng.choice, legal)))
    assert seen > 30


def test_what_a_role_can_end_is_what_one_of_its_moves_ends():
    game, rng, taken = ggp.load("breakthrough", "circuit"), random.Random(0), 0
    state = game.initial_state
    for step in itertools.count():
        if game.is_terminal(state):
            break
        legal, facts = [game.legal(state, role) for role in game.roles], set(game.facts(state))
        losses = [facts - set(game.facts(game.next(state, moves))) for moves in itertools.product(*legal)]
        kind = f"in phase {step % 2} role {step % 2} can end"
        found = {fact for own, fact, *_ in features_of(game, facts) if own == kind}
        assert found == {fact for fact in set().union(*losses) if game.roles[step % 2] != fact[:-1].split(" ", 1)[-1]}
        taken += any(game.roles[1 - step % 2] in fact for fact in found)
        state = game.next(state, list(map(rng.choice, legal)))
    assert taken > 5
