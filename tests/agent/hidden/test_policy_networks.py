"""The network that learns a hidden game from what each role is told."""

import shutil

import numpy as np
import pytest
from support import ROOT, budget, means, published
from toys import LOCKED_DOOR

import agent
import ggp
from agent.hidden.expectimax.search import Expectimax
from agent.hidden.improving import PolicySearch
from agent.learning import store
from agent.learning.hidden.actor import Actor
from agent.learning.hidden.practice import Practice, new_pupil, recorded
from agent.learning.learnt import Learnt
from agent.learning.network import new_network
from agent.learning.trainer import Trainer
from agent.planner import Planner
from agent.settings import ActorSettings, Settings
from agent.worlds.position import position_after
from agent.worlds.strategy import Episodes, Strategy
from agent.worlds.survey import tells_legal_moves
from ggp.errors import RecordError
from ggp.match.histories import after

pytestmark = pytest.mark.usefixtures("kernels", "folder")
QUICK = {"least_probe": 0.0, "probe_share": 0.0, "actor": ActorSettings(first_trial=20_000)}
# Both get 100 if the second repeats a card that only the first has seen. What the first says means nothing by itself.
SIGNAL = """(role a) (role b) (role random) (card 1) (card 2) (card 3) (init (turn random)) (then random a) (then a b)
(<= (legal ?r (say ?c)) (true (turn ?r)) (card ?c)) (<= (legal ?r wait) (role ?r) (not (true (turn ?r))))
(<= (next (turn ?s)) (true (turn ?r)) (then ?r ?s)) (<= (sees ?s ?c) (does ?r (say ?c)) (then ?r ?s))
(<= (next (said ?r ?c)) (or (does ?r (say ?c)) (true (said ?r ?c)))) (<= terminal (true (said b ?c)))
(<= right (true (said b ?c)) (true (said random ?c)))
(<= (goal ?r 100) (role ?r) right) (<= (goal ?r 0) (role ?r) (not right))"""


def trained(game, choices):
    pupil = new_pupil(start := game.start(0), Settings(), budget())
    Practice(start, pupil, Settings()).run(budget(choices))
    pupil.champion, pupil.crowned = pupil.average, pupil.choices
    return pupil


def policy_of(game, pupil, work=0):
    """With no work, the network's own."""
    strategy = Actor(start := game.start(0), pupil.champion, Settings().loyalty * pupil.temperature)
    search = PolicySearch(*means(start, policy=strategy, playouts=1))

    def policy(role, history):
        position = position_after(game, start, game.roles.index(role), history, None, Settings(), budget(), strategy)
        odds = list(search.decide(position, budget(work), None))[-1].policy
        return {start.move_text(move): share for move, share in odds.items()}

    return policy


def mean_goals(game, seats):
    return Episodes(game.start(1).take(np.zeros(2_000, np.int64)), seats).finish(budget()).mean(axis=0)


@pytest.mark.parametrize(
    ("rules", "is_told"),
    [(lambda: ggp.load("phantom-tictactoe", "circuit"), True), (lambda: ggp.loads(LOCKED_DOOR, "circuit"), False)],
)
def test_worlds_that_a_role_cannot_tell_apart_give_it_the_same_policy(rules, is_told):
    """In training it is read from each world's own memory, and in play from the history alone."""
    game = rules()
    actor, seen = Actor(start := game.start(0), trained(game, 30_000).actor), {}
    assert tells_legal_moves(start) == is_told
    matches = Episodes(start.take(np.zeros(200, np.int64)), dict.fromkeys(game.sheet.players, actor))
    nodes = [(game.initial_state, dict.fromkeys(game.sheet.players, ()))] * 200
    while len(matches.worlds):
        view = matches.states.view()
        for role in game.sheet.players:
            actor.weigh(role, matches.memories[role], matches.worlds, view, odds := np.zeros(len(view.moves), "f4"))
            for place in np.flatnonzero(view.counts()[:, role] > 1):
                (state, histories), moves = nodes[matches.worlds[place]], view.legal(place, role)
                states, policy = seen.setdefault((role, histories[role]), (set(), {}))
                own = odds[view.owners() == place * len(game.roles) + role]
                assert [policy.setdefault(move, share) for move, share in zip(moves, own, strict=True)] == list(own)
                states.add(state)
        going, joint = matches.draw(view)
        for world, moves in zip(matches.worlds[going], joint, strict=True):
            nodes[world] = after(game, nodes[world], tuple(map(start.move_text, moves)))
        matches.make(going, joint, budget())
    doubtful = {key: policy for key, (states, policy) in seen.items() if len(states) > 1}
    assert any(max(policy.values()) > 2 * min(policy.values()) for policy in doubtful.values())
    for (role, history), policy in doubtful.items():
        played, _ = actor.prior(role, actor.recalled(role, history), np.array(sorted(policy), np.int32))
        assert played == pytest.approx([policy[move] for move in sorted(policy)], abs=2e-3)


def test_it_takes_the_safe_door_where_it_is_not_told_which_is_locked():
    game = ggp.loads(LOCKED_DOOR, "circuit")
    assert 75 < mean_goals(game, {0: Actor(game.start(0), trained(game, 100_000).average)})[0] < 81


def test_legal_moves_that_are_hidden_only_deep_in_a_match_are_noticed():
    assert not tells_legal_moves(ggp.load(published("blind_breakthrough_7x7"), "circuit").start(0))


def test_self_play_nears_an_equilibrium_and_search_stays_near():
    game = ggp.load("kuhn-poker", "circuit")
    young, old = (trained(game, choices) for choices in (1, 1_500_000))
    gaps = [agent.exploitability(game, policy_of(game, *each)) for each in ([young], [old], [old, 2_000])]
    assert gaps[1] < gaps[0] / 5 and gaps[2] < gaps[0] / 3


def test_players_with_a_common_goal_agree_on_a_signal():
    game = ggp.loads(SIGNAL, "circuit")
    actor = Actor(game.start(0), trained(game, 400_000).average)
    assert mean_goals(game, {0: actor, 1: actor})[0] > 90


@pytest.mark.slow
def test_rivals_who_can_both_win_still_learn_to_beat_a_stranger():
    """In these rules, two lines at once are worth 100 to both."""
    game = ggp.load(published("kriegTTT_4x4"), "circuit")
    goals = mean_goals(game, {0: Actor(game.start(0), trained(game, 3_000_000).average)})
    assert goals[0] > 93


def test_a_lone_player_learns_only_if_expectimax_cannot_reach_the_end(monkeypatch):
    def prepared():
        planner = Planner(start := game.start(0), Settings(positions=1, least_solving=0, least_contest=9, **QUICK))
        planner.prepare(position_after(game, start, 0, (), None, Settings(), budget()), budget(100_000))
        return planner.trainer.champion.policy

    game = ggp.load("montyhall", "circuit")
    assert prepared() is None
    monkeypatch.setattr(Expectimax, "reaches_end", lambda *_: False)
    assert mean_goals(game, {0: prepared()})[0] > 62


def test_a_network_plays_only_if_it_beats_random_play():
    game = ggp.loads(SIGNAL.replace("(sees ?s ?c)", "(sees ?s something)"), "circuit")
    (trainer := Trainer(game.start(0), Settings(positions=1, **QUICK))).run(budget(25_000))
    assert trainer.learnt.pupil.tried and trainer.champion.policy is None


def test_a_game_too_large_for_a_table_is_learnt_stored_and_played(tmp_path, folder):
    game, settings = ggp.load(published("kriegTTT_4x4"), "circuit"), Settings(positions=1, **QUICK)
    (trainer := Trainer(start := game.start(0), settings, is_asked=True)).run(budget(300_000))
    trainer.keep()
    assert mean_goals(game, {0: trainer.champion.policy})[0] > mean_goals(game, {0: Strategy()})[0] + 20
    assert agent.analyse(game, "xplayer", seconds=0.3, threads=2).method.endswith("the policy network")
    done = agent.train(game, positions=1_000, units=192)
    assert (done.is_used, done.gain, done.positions > 300_000) == (True, None, True)
    assert store.recall(start).pupil.actor.units == 192
    file = shutil.move(done.path, tmp_path / "learnt.npz")
    first, second = (agent.analyse(game, "xplayer", playouts=500, learnt=file, seed=1) for _ in range(2))
    assert first == second and first.method == "search with the policy network"


@pytest.mark.slow
def test_sampled_states_take_over_where_tactics_count_most():
    game = ggp.load(published("blind_breakthrough_5x5"), "circuit")
    settings = Settings(positions=1, least_contest=0, contest_shares=(0.1, 0.8, 0.1), most_pairs=36)
    (trainer := Trainer(game.start(0), settings, is_asked=True)).run(budget(600_000))
    trainer.keep()
    assert "learnt evaluator" in agent.analyse(game, "white", seconds=0.5).method


def test_a_match_that_does_not_end_is_cut_short():
    game = ggp.loads(SIGNAL.replace("(<= terminal (true (said b ?c)))", "(then b a) (<= terminal (card 4))"), "circuit")
    record = recorded(Episodes(game.start(0).take(np.zeros(2, np.int64)), {}), budget())
    assert record.ends.tolist() == [0, Episodes.max_steps, 2 * Episodes.max_steps]


def test_a_policy_network_of_format_4_opens():
    game = ggp.load("kuhn-poker", "circuit")
    pupil = store.read(ROOT / "tests/data/learnt-format-4.npz", game.start(0)).pupil
    assert agent.exploitability(game, policy_of(game, pupil)) < 1.5


def test_a_second_writer_cannot_replace_a_longer_training():
    game = ggp.load("kuhn-poker", "circuit")
    for choices in (20_000, 2_000):
        store.keep(Learnt(new_network(start := game.start(0)), pupil=trained(game, choices)), start, is_trained=True)
    assert store.recall(start).pupil.choices >= 20_000


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("actor_tokens", lambda weights: weights[1:]),
        ("average_tokens", lambda weights: np.tile(weights, 2)),
        ("champion_moves", lambda weights: weights[:, :50]),
        ("champion_tokens", lambda weights: weights * np.nan),
        ("critic_bias", lambda weights: weights[1:]),
        ("pupil", lambda figures: -figures),
        ("pupil", lambda figures: figures[1:]),
    ],
)
def test_a_policy_network_whose_parts_do_not_fit_is_refused(name, damage, tmp_path):
    arrays = dict(np.load(ROOT / "tests/data/learnt-format-4.npz"))
    np.savez(path := tmp_path / "damaged.npz", **arrays | {name: damage(arrays[name])})
    with pytest.raises(RecordError, match="cannot use"):
        store.read(path, ggp.load("kuhn-poker", "circuit").start(0))
