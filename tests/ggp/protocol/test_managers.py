"""What other people's managers and players need of us."""

import contextlib
import http.server
import json
import random
import re
import threading

import pytest
from generated import generated_game
from support import UNSAFE, check_trace, names_in, published, run, run_json

import ggp
from ggp.gdl.bundled import bundled_games
from ggp.gdl.sentences import Disjunction, literals
from ggp.gdl.terms import variables

LOOSE = """My game
(ROLE Me) (init (on)) (n 1) (n 2) (n 1 2) (<= (goal ?r 50)) (<= terminal (true off))
(<= (legal me (go ?x)) (not (true (did ?x))) (or (and (n ?x) (true on)) (n ?y ?x)) (not (distinct ?x ?x)))
(<= (next (did ?x)) (does me (go ?x))) (<= (next off) (next (did 2))) (<= (input me (go ?x)) (n ?x))"""


def test_the_rules_that_are_sent_are_strict():
    assert ggp.loads(LOOSE, "interpreter").sheet.kif() == (
        "(role Me) (init on) (n 1) (n 2) (n_1 1 2) (<= (goal ?r 50) (role ?r)) (<= terminal (true off)) "
        "(<= (legal Me (go ?x)) (n ?x) (not (true (did ?x))) (true on)) "
        "(<= (legal Me (go ?x)) (n_1 ?y ?x) (not (true (did ?x)))) "
        "(<= (next_2 (did ?x)) (does Me (go ?x))) (<= (next_2 off) (next_2 (did 2))) "
        "(<= (input Me (go ?x)) (n ?x)) (<= (next ?x0) (next_2 ?x0))"
    )


@pytest.mark.parametrize("seed", range(20))
def test_strict_rules_play_the_same_game(seed):
    rng = random.Random(seed)
    game = ggp.loads(generated_game(rng), "interpreter")
    strict, state = ggp.loads(game.sheet.kif(), "interpreter"), game.initial_state
    for _ in range(6):
        moves = [rng.choice(game.legal(state, role)) for role in "ab"]
        first, second = (
            (g.legal(own, "a"), g.sees(own, moves, "a"), g.next(own, moves))
            for g, own in ((game, state), (strict, strict.state(game.facts(state))))
        )
        assert first == second
        state = first[-1]


@pytest.mark.corpus
@pytest.mark.parametrize("name", sorted(set(names_in("games/gdl[12]/*.kif")) - UNSAFE))
def test_strict_rules_give_the_published_traces(name):
    check_trace(ggp.loads(ggp.load(published(name), "interpreter").sheet.kif(), "interpreter"), published(name))


@pytest.mark.parametrize("name", bundled_games())
def test_bundled_games_avoid_what_other_managers_get_wrong(name):
    """Dresden's prover loses answers where an `or` finds them among facts, and ggp-base refuses `next` in a body."""
    for sentence in ggp.load(name, "interpreter").sheet.sentences:
        assert "next" not in [literal.relation[0] for literal in literals(sentence.body)]
        if sentence.head[0] not in ("next", "touched"):
            choices = [condition for condition in sentence.body if isinstance(condition, Disjunction)]
            assert not variables(*(literal.atom for literal in literals(choices)))


@contextlib.contextmanager
def gdl1_player():
    """As ggp-base's: it hangs up on what it cannot parse, and is busy until it understands a STOP or an ABORT."""
    heard = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(text := self.rfile.read(int(self.headers["Content-Length"])).decode())
            if re.fullmatch(r"\(START .* \d+ \d+\)|\(ABORT \S+\)|\((PLAY|STOP) \S+ (NIL|\(.*\))\)", text):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + (b"done" if "STOP" in text else b"wait"))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}", heard
        listener.shutdown()


@pytest.mark.slow
def test_a_player_that_knows_no_gdl_ii_is_set_free_and_gets_whole_seconds():
    with gdl1_player() as (url, heard):
        errors = run("ggp", "match", "montyhall", "--player", f"candidate={url}", "--play-clock", 0.5).stderr
        assert ("--dialect gdl1" in errors, "whole seconds" in errors) == (True, True)
        assert (heard[0].endswith(" 10 1)"), heard[-1].startswith("(ABORT")) == (True, True)
        errors = run("ggp", "match", "montyhall", "--player", f"candidate={url}", "--dialect", "gdl1").stderr
        assert (heard[-1].startswith("(STOP"), "gave no move" in errors) == (True, False)


def test_a_game_folder_of_ggp_base(tmp_path):
    for folder, move in (("game", "a"), ("game/v1", "b"), ("game/v10", "c"), ("game/v11", None)):
        (tmp_path / folder).mkdir()
        if move:
            (tmp_path / folder / "rulesheet.kif").write_text(f"(role me) (legal me {move})")
    with pytest.raises(ggp.RulesError, match="holds no METADATA"):
        ggp.load(tmp_path / "game")
    (tmp_path / "game/METADATA").write_text('{"gameName": "A game", "rulesheet": "rulesheet.kif"}', "utf-8-sig")
    for folder, move in (("game", "c"), ("game/v1", "b")):
        game = ggp.load(tmp_path / folder, "interpreter")
        assert (game.name, game.legal(game.initial_state, "me")) == ("game", (move,))


def test_a_match_that_ggp_base_saved(tmp_path):
    marks = ["1 1", "2 1", "1 2", "2 2", "1 3"]
    match = {
        "matchId": "m",
        "moves": [[f"( mark {mark} )", "wait"][:: (-1) ** step] for step, mark in enumerate(marks)],
        "errors": [["", ""], ["", ""], ["", "TO"]],
        "goalValues": [100, 0],
        "isCompleted": True,
    }
    (path := tmp_path / "match.json").write_text(json.dumps(match))
    assert "--game" in run("ggp", "replay", path, status=1).stderr
    [result] = run_json("ggp", "replay", path, "--game", "tictactoe")
    assert result["goals"] == {"x": 100, "o": 0}
    assert [(fault["step"], fault["role"], fault["kind"]) for fault in result["faults"]] == [(2, "o", "late")]
    path.write_text(json.dumps(match | {"goalValues": [0, 100]}, indent=2))
    assert "by the rules the goals" in run("ggp", "replay", path, "--game", "tictactoe", status=1).stderr
