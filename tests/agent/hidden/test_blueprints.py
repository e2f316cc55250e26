"""Hidden games that are too large for a whole tree: blueprints, and the search that starts from them."""

import dataclasses
import random
import time

import numpy as np
import pytest
from support import ROOT, budget, means, play, run, run_json

import agent
import ggp
from agent.hidden.blueprint.frames import find_images, own_keys
from agent.hidden.blueprint.policies import TableStrategy
from agent.hidden.blueprint.table import ROWS, pruned
from agent.hidden.blueprint.training import Blueprint
from agent.hidden.improving import PolicySearch
from agent.learning import store
from agent.learning.learnt import Learnt
from agent.learning.network import new_network
from agent.learning.trainer import Trainer
from agent.settings import Settings
from agent.worlds.position import position_after
from agent.worlds.survey import seems_larger
from ggp.budget import Budget
from ggp.errors import RecordError
from ggp.match.histories import told

pytestmark = pytest.mark.usefixtures("kernels", "folder")
MEMORY = 1 << 28
NAME = "search with the blueprint"
LOST_TURN = ROOT / "tests/data/phantom-lost-turn.gdl"


def trained(game, steps, memory=MEMORY, images=None):
    (blueprint := Blueprint(images=images)).train(
        game.start(0), Settings(memory=memory, hidden_memory=1), budget(steps)
    )
    return blueprint


def stored(game, blueprint, is_trained=True, **limits):
    start = game.start(0)
    store.keep(Learnt(new_network(start), blueprint=blueprint), start, is_trained=is_trained, **limits)
    return store.stored_path(start, is_trained=is_trained)


def policy_of(game, blueprint, work=0):
    """With no work, the blueprint's own."""
    strategy = TableStrategy(start := game.start(0), blueprint)
    search = PolicySearch(*means(start, policy=strategy, playouts=1))

    def policy(role, history):
        position = position_after(game, start, game.roles.index(role), history, None, Settings(), budget(), strategy)
        if work:
            odds = list(search.decide(position, budget(work), None))[-1].policy
        else:
            memory, moves = strategy.recalled(position.role, position.history), np.array(position.moves, np.int32)
            odds = dict(zip(position.moves, strategy.prior(position.role, memory, moves)[0].tolist(), strict=True))
        return {start.move_text(move): share for move, share in odds.items()}

    return policy


def kuhn_history(card, did):
    return [ggp.Step("wait", percepts=(f"(card {card})",)), ggp.Step("wait", percepts=(f"(did first {did})",))]


@pytest.mark.slow
def test_leduc_gets_less_exploitable_with_training_and_stays_so_with_search():
    game = ggp.load("leduc-poker", "circuit")
    young, old = trained(game, 170_000), trained(game, 6_000_000)
    gaps = [agent.exploitability(game, policy_of(game, *each)) for each in ([young], [old], [old, 1_000])]
    assert max(gaps[1:]) < min(1, gaps[0] / 2)


def test_search_finds_the_answer_to_a_bet_without_a_blueprint():
    game = ggp.load("kuhn-poker", "circuit")
    policy = policy_of(game, Blueprint(), 20_000)
    assert policy("second", kuhn_history("king", "bet")) == {"call": 1}
    assert policy("second", kuhn_history("jack", "bet")) == {"fold": 1}


def test_a_bet_tells_of_the_card_but_rules_none_out():
    game = ggp.load("kuhn-poker", "circuit")
    strategy, history = TableStrategy(start := game.start(0), trained(game, 1_000_000)), kuhn_history("jack", "bet")

    def queen(*strategy):
        belief = position_after(game, start, 1, history, None, Settings(), budget(), *strategy).belief
        return sum(w for n, w in enumerate(belief.weights) if "first queen" in str(game.facts(belief.states.state(n))))

    assert Settings().straying / 4 < queen(strategy) < 0.3  # no equilibrium bets with it
    assert queen() == pytest.approx(0.5)


def test_a_table_keeps_to_its_memory_and_pruning_keeps_what_is_used_most():
    game = ggp.load("phantom-tictactoe", "circuit")
    blueprint = trained(game, 800_000, 5 << 20)
    assert sum(part.nbytes for part in blueprint.table) < 5 << 20
    opening = policy_of(game, blueprint)("x", [])
    blueprint.table = pruned(blueprint.table, 500)
    assert blueprint.table.used[0] <= 501
    assert policy_of(game, blueprint)("x", []) == opening


def test_a_stored_blueprint_is_played_but_never_where_play_must_repeat(monkeypatch):
    game = ggp.load(LOST_TURN, "circuit")
    first, before = game.roles[0], play(game, {game.roles[0]: agent.Agent}, 3, playouts=500)
    stored(game, blueprint := trained(game, 1_800_000))
    planned = policy_of(game, blueprint)(first, [])
    assert policy_of(game, store.recall(game.start(0)).blueprint)(first, []) == pytest.approx(planned, abs=1e-5)
    found = agent.analyse(game, first, seconds=0.5)
    assert (found.method, found.guarantee) == (NAME, "estimate")
    assert len(found.policy) > 1
    assert play(game, {first: agent.Agent}, 3, playouts=500) == before
    elsewhere = game.next(game.initial_state, [game.legal(game.initial_state, role)[0] for role in game.roles])
    assert Trainer(game.start(0, elsewhere), Settings.of()).champion.policy is None
    monkeypatch.setenv("GGP_LEARNING", "off")
    assert Trainer(game.start(0), Settings.of()).champion.policy is None


def test_a_small_game_is_solved_unless_that_is_switched_off(monkeypatch):
    stored(game := ggp.load("kuhn-poker", "circuit"), trained(game, 170_000))
    history = kuhn_history("king", "bet")
    assert agent.analyse(game, "second", history=history, seconds=30).guarantee == "bounded"
    monkeypatch.setenv("GGP_WHOLE_TREE", "off")
    found = agent.analyse(game, "second", history=history, seconds=0.3)
    assert (found.method, found.policy) == (NAME, {"call": 1})


def test_histories_that_mirror_each_other_share_one_set_also_after_storing():
    game = ggp.load(LOST_TURN, "circuit")
    framed = trained(game, 300_000, images=find_images(game.start(0), budget()))
    assert framed.frame_count == 8
    assert framed.table.used[ROWS] < trained(game, 300_000).table.used[ROWS] / 4
    stored(game, framed)

    def policy_after(blueprint, turn):
        """By cell, as they were before they were turned."""
        state, history = game.initial_state, []
        cells = {(x, y): "(mark {} {})".format(*turn(x, y)) for x in (1, 2, 3) for y in (1, 2, 3)}
        for cell in [(1, 1), (3, 3), (1, 2), (3, 2)]:
            moves = [legal[0] if len(legal := game.legal(state, role)) == 1 else cells[cell] for role in game.roles]
            state, history = game.next(state, moves), [*history, told(game, state, moves, 0)]
        policy = policy_of(game, blueprint)(game.roles[0], history)
        return {cell: policy.get(move, 0) for cell, move in cells.items()}

    plain = policy_after(framed, lambda x, y: (x, y))
    assert max(plain, key=plain.get) == (1, 3)
    assert policy_after(store.recall(game.start(0)).blueprint, lambda x, y: (y, 4 - x)) == pytest.approx(
        plain, abs=1e-5
    )


def test_a_mirror_is_no_frame_if_the_percepts_do_not_follow_it():
    rules = LOST_TURN.read_text() + "(<= (sees ?r hint) (role ?r) (does ?other (mark 1 1)))"
    assert len(find_images(ggp.loads(rules, "circuit").start(0), budget())) == 2  # it lies on a diagonal


def test_training_looks_for_frames_but_keeps_a_long_training_that_has_none():
    game = ggp.load(LOST_TURN, "circuit")
    for steps, frames in ((1_000, 8), (100_000, 1)):
        path = stored(game, trained(game, steps))
        agent.train(game, positions=100_000)
        assert store.recall(game.start(0)).blueprint.frame_count == frames
        path.unlink()


def test_frames_that_do_not_fit_are_refused():
    game = ggp.load("kuhn-poker", "circuit")
    keys = own_keys(game.start(0))
    with pytest.raises(RecordError, match="symmetries do not fit"):
        store.read(
            stored(game, dataclasses.replace(trained(game, 1_000), images=np.array([keys, keys[::-1]]))), game.start(0)
        )


def test_a_blueprint_of_format_1_opens():
    game = ggp.load("kuhn-poker", "circuit")
    blueprint = store.read(ROOT / "tests/data/blueprint-format-1.npz", game.start(0)).blueprint
    assert agent.exploitability(game, policy_of(game, blueprint)) < 0.5


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("set_keys", lambda keys: keys[1:]),
        ("set_keys", lambda keys: keys * 0 + 1),
        ("set_moves", lambda moves: moves + 1),
        ("set_moves", lambda moves: np.where(moves < 0, moves, 10**6)),
        ("set_rows", lambda rows: rows * np.nan),
        ("set_rows", lambda rows: rows * 2),
        ("blueprint", lambda figures: figures[1:]),
    ],
)
def test_a_blueprint_whose_parts_do_not_fit_is_refused(name, damage):
    game = ggp.load("kuhn-poker", "circuit")
    arrays = dict(np.load(path := stored(game, trained(game, 1_000))))
    np.savez(path, **arrays | {name: damage(arrays[name])})
    with pytest.raises(RecordError, match="cannot use"):
        store.read(path, game.start(0))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dark-hex", "montyhall"])
def test_training_a_hidden_game_resumes(name):
    first, later = (run_json("ggp", "train", name, "--seconds", 1, "--threads", 2)[-1] for _ in range(2))
    assert 0 < first["positions"] < later["positions"]
    assert 0 < later["coverage"] <= 1 + 1e-9
    assert "The blueprint covers" in run("ggp", "train", name, "--seconds", 0.1).stdout


def test_the_part_that_a_match_stores_does_not_replace_a_trained_blueprint():
    game = ggp.load("leduc-poker", "circuit")
    stored(game, whole := trained(game, 300_000))
    stored(game, dataclasses.replace(whole, steps=10**9, seconds=1e9), is_trained=False, max_rows=100)
    assert whole.covers_game and store.recall(game.start(0)).blueprint.table.used[ROWS] == whole.table.used[ROWS]
    agent.train(game, positions=1)
    kept = store.read(store.stored_path(game.start(0), is_trained=True), game.start(0)).blueprint
    assert whole.steps < kept.steps < 10**9 and kept.table.used[ROWS] >= whole.table.used[ROWS]


def test_time_in_which_a_training_stands_still_does_not_count():
    blueprint, game = Blueprint(), ggp.load("kuhn-poker", "circuit")
    blueprint.train(game.start(0), Settings(threads=2), Budget(lambda: time.sleep(0.1) or 100, 1))
    assert 0 < blueprint.seconds < 0.2


def test_what_a_hidden_game_learns_between_moves_is_saved():
    game, player, looks = ggp.load("phantom-tictactoe", "circuit"), agent.Agent(), iter(range(500, -(10**9), -1))
    player.seat = ggp.Seat(game, "x", random.Random(0), 1, sees_moves=False, deadline=time.monotonic() + 0.5)
    player.start()
    before = learnt.blueprint.steps if (learnt := store.recall(game.start(0))) else 0
    player.ponder(lambda: 1.0 * (next(looks) > 0))
    player.stop()
    assert store.recall(game.start(0)).blueprint.steps > before


def test_the_size_of_a_tree_is_estimated(engine):
    start = ggp.load("tictactoe", engine).start(0)  # it has 549,945 histories after the first
    assert (seems_larger(start, 300_000), seems_larger(start, 900_000)) == (True, False)


@pytest.mark.slow
def test_liars_dice_has_the_value_that_open_spiel_finds():
    found = agent.solve(ggp.load("liars-dice", "circuit"), seconds=8)
    assert found.values["first"] == pytest.approx(50 - 50 * 7 / 258, abs=found.error_bound)


def test_dark_hex_is_won_by_joining_two_sides_and_a_taken_cell_is_tried_again():
    game = ggp.load("dark-hex")
    line = {"black": ["3 1", "2 2", "1 3"], "white": ["3 1", "1 1", "2 1"]}
    state, seen = game.initial_state, []
    while not game.is_terminal(state):
        moves = ["wait" if game.legal(state, r) == ("wait",) else f"(place {line[r].pop(0)})" for r in game.roles]
        seen += game.sees(state, moves, "white")
        state = game.next(state, moves)
    assert [game.goal(state, role) for role in game.roles] == [100, 0]
    assert [percept for percept in seen if percept != "your_turn"] == ["(taken 3 1)", "(placed 1 1)", "(placed 2 1)"]
