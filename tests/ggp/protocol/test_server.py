"""`ggp serve`, driven as real managers and careless clients drive it."""

import json
import random
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support import eventually, names_in, run, run_json, shared
from wire import ask, exchange, manage, request, rules_of, server

import ggp
from ggp.gdl.syntax.kif import parse_term
from ggp.protocol.messages import Start, Update, parse_message
from ggp.records import verification

pytestmark = pytest.mark.usefixtures("kernels")
TICTACTOE, MASTERMIND = rules_of("tictactoe"), rules_of("mastermind")
KEYWORDS = {"role", "init", "true", "next", "legal", "does", "goal", "terminal", "not", "or", "distinct", "<="}


def at_random(seed):
    rng = random.Random(seed)
    return lambda game, state, role: rng.choice(game.legal(state, role))


def scrambled(text, kept):
    def rename(word):
        name = word[0].lstrip("?")
        return (
            word[0]
            if name.lower() in kept or name.isdigit()
            else word[0].removesuffix(name) + "W" + name.encode().hex()
        )

    return re.sub(r"[^\s()]+", rename, text).upper()


@pytest.fixture(scope="module")
def agent(kernels):
    with server("--threads", 1, "--playouts", 2_000_000, "--allow-origin", "http://friend.test") as process:
        yield process


@pytest.fixture(scope="module")
def quick():
    with server("--player", "random", "--max-matches", 40) as process:
        yield process


@pytest.mark.parametrize("dialect", ["long", "short"])
@pytest.mark.parametrize("case", ["plain", "upper", "scrambled", "sees scrambled", "replaced"])
def test_mastermind_scores_100(agent, dialect, case):
    rules = {"upper": MASTERMIND.upper(), "plain": MASTERMIND, "replaced": MASTERMIND}.get(case)
    rules = rules or scrambled(MASTERMIND, KEYWORDS | {"sees", "random"})
    sent = rules.replace("SEES", "ZIG").replace("RANDOM", "ZAG") if case == "sees scrambled" else None
    role = ggp.loads(rules, "interpreter").roles[1]
    replace = {1: "(guessColors pink red pink blue)"} if case == "replaced" else None
    assert (
        manage(agent.port, rules, role, dialect, at_random(case), replace=replace, sent_rules=sent, clocks=(30, 10))
        == 100
    )


def test_a_replaced_move_in_a_game_of_perfect_information(agent):
    assert manage(agent.port, TICTACTOE, "x", "gdl1", at_random(0), replace={0: "(mark 1 2)"}, clocks=(30, 10)) >= 50
    assert re.search(r"m x: turn 2: \(mark \d \d\), value [\d.]+, [\d,]+ playouts, [\d.]+ s left", "".join(agent.log))


@pytest.mark.parametrize("name", names_in("protocol/transcripts/*.jsonl"))
def test_transcripts_replay(quick, name):
    game = state = role = None
    for line in shared(f"protocol/transcripts/{name}.jsonl").read_text().splitlines():
        raw = json.loads(line)["request"]
        message = parse_message(raw.partition("\r\n\r\n")[2])
        status, _, reply = exchange(quick.port, raw.encode())
        assert status == 200, reply
        if isinstance(message, Start):
            game, role = ggp.loads(message.rules, "interpreter"), message.role
            state, turn = game.initial_state, 0
            assert reply == "ready"
        elif isinstance(message, Update) and not message.is_last:
            is_joint = "GAMESERVER" in raw or ("gdl2" not in name and not re.search("mastermind|coin", name))
            if message.items is not None:
                turn += 1
                # In these hidden games a role's legal moves depend on the turn alone, so any line will do.
                moves = [game.legal(state, other)[0] for other in game.roles]
                moves = (
                    [
                        re.sub(r"\(DID \S+ (.*)\)", r"\1", next(i for i in message.items if f" {r} " in i))
                        for r in game.roles
                    ]
                    if "gdl2" in name
                    else moves
                )
                following = game.next(state, message.items if is_joint else moves)
                state = state if game.is_terminal(following) else following
            assert reply in game.legal(state, role)
        else:
            assert reply in ("done", "aborted", "ready", "((name ggp-agent) (status available))")


def test_framing_variants(quick):
    rules = "(role é) (legal é thé) (next end) (<= terminal (true end)) (goal é 1)"
    assert ask(quick.port, f"(start f é\n({rules})\n5 5)", newline="\n") == "ready"
    assert ask(quick.port, "( play f nil )\r\n") == "thé"
    assert exchange(quick.port, b"POST / HTTP/1.1\r\n\r\n(ping)")[2] == "ready"
    assert (
        exchange(quick.port, b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n(pi\r\n3\r\nng)\r\n0\r\n\r\n")[
            2
        ]
        == "ready"
    )
    assert ask(quick.port, f"(PREVIEW ({rules}) 5)") == "ready"


@pytest.mark.parametrize(
    ("data", "status", "cause"),
    [
        (request("(PLAY nobody NIL)"), 404, "unknown match"),
        (request("(DANCE)"), 400, "unknown message"),
        (request("(PLAY m"), 400, "never closed"),
        (request(""), 400, "empty"),
        (request("(" * 5_000), 400, "deeper"),
        (request(f"(START bad nobody ({TICTACTOE}) 5 5)"), 400, "not a role"),
        (request("(START bad a ((role a) (legal a ?x)) 5 5)"), 400, "?x is unbound"),
        (request(f"(START bad x ({TICTACTOE}) soon 5)"), 400, "clock"),
        (b"POST / HTTP/1.0\r\nContent-Length: 99999999\r\n\r\n", 413, "limit"),
        (b"POST / HTTP/1.0\r\nContent-Length: 50\r\n\r\n(PLAY", 408, "never finished"),
        (b"\x16\x03\x01 hello", 400, "not an HTTP request"),
        (b"GET / HTTP/1.0\r\n\r\n", 405, "POST"),
        (request("(INFO)", extra="Origin: http://stranger.test\n"), 403, "--allow-origin"),
    ],
    ids=range(13),
)
def test_bad_requests_name_their_cause_and_disturb_no_match(quick, data, status, cause):
    ask(quick.port, f"(START calm o ({TICTACTOE}) 5 5)")
    found, _, body = exchange(quick.port, data)
    assert (found, cause in body) == (status, True), body
    assert ask(quick.port, "(PLAY calm NIL)") == "wait"


def test_a_named_origin_is_allowed(agent):
    status, headers, _ = exchange(agent.port, b"OPTIONS / HTTP/1.1\r\nOrigin: http://friend.test\r\n\r\n")
    assert (status, headers["access-control-allow-origin"]) == (200, "http://friend.test")


def test_repeated_and_skipped_turns(quick):
    ask(quick.port, f"(START turns player ({MASTERMIND}) 5 5)", sender="Gamecontroller")
    ask(quick.port, "(PLAY turns 0 NIL NIL)")
    first, again = (ask(quick.port, "(PLAY turns 1 wait ((does player wait)))") for _ in range(2))
    assert first == again
    assert parse_term(ask(quick.port, f"(PLAY turns 3 {first} ((does player {first})))"))[0] == "guesscolors"


@pytest.mark.slow
def test_two_roles_of_one_match(agent):
    url = f"http://127.0.0.1:{agent.port}"
    [result] = run_json(
        "ggp",
        "match",
        "tictactoe",
        "--player",
        f"x={url}",
        "--player",
        f"o={url}",
        "--start-clock",
        30,
        "--play-clock",
        10,
    )
    assert (result["goals"], result["faults"]) == ({"x": 50, "o": 50}, [])


@pytest.mark.slow
def test_busy_and_expiry():
    with server("--player", "random", "--max-matches", 1, "--expire", 0.5) as process:
        assert ask(process.port, f"(START ../one x ({TICTACTOE}) 1 1)") == "ready"
        assert ask(process.port, f"(START two x ({TICTACTOE}) 1 1)") == "busy"
        assert "busy" in ask(process.port, "(INFO)")
        eventually(lambda: "available" in ask(process.port, "(INFO)"))
        assert exchange(process.port, request("(PLAY ../one NIL)"))[0] == 404


@pytest.mark.slow
def test_overlapping_requests_and_abort_in_mid_thought():
    with server("--player", "players:Patient") as process, ThreadPoolExecutor() as pool:
        ask(process.port, f"(START m x ({TICTACTOE}) 500 500)")
        first = pool.submit(ask, process.port, "(PLAY m NIL)")
        time.sleep(0.5)
        second = pool.submit(ask, process.port, "(PLAY m ((mark 1 1) wait))")
        assert first.result().startswith("(mark")
        time.sleep(0.5)
        assert ask(process.port, "(ABORT m)") == "aborted"
        assert second.result() == "wait"


@pytest.mark.parametrize("player", ["Hangs", "Dies", "Raises", "Illegal", "Hoards"])
@pytest.mark.slow
def test_a_broken_player_costs_no_move(player):
    with server("--player", f"players:{player}", "--memory", "64MB", "--margin", 1) as process:
        manage(process.port, TICTACTOE, "x", "gdl1", at_random(0), clocks=(10, 2), steps=2)
        eventually(lambda: "".join(process.log).count("backup move") == 2)


@pytest.mark.slow
def test_a_killed_worker_is_replaced_and_catches_up():
    with server("--threads", 1, "--margin", 1) as process, ThreadPoolExecutor() as pool:
        ask(process.port, f"(START m red ({rules_of('connectfour')}) 3 8)")
        for moves in ("NIL", *["((drop 1) wait)", "(wait (drop 2))"] * 2, "((drop 1) wait)"):
            pool.submit(ask, process.port, f"(PLAY m {moves})")
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children()
        for worker in workers:
            worker.suspend()
        thinking = pool.submit(ask, process.port, "(PLAY m (wait (drop 2)))")
        time.sleep(0.3)
        for worker in workers:
            worker.kill()
        assert thinking.result() == "(drop 1)", "".join(process.log)
        eventually(lambda: re.search(r"turn 6: \(drop 1\), value 100", "".join(process.log)))


@pytest.mark.slow
def test_rules_that_ground_without_end_cost_no_move():
    rules = """(role me) (init (n z)) (legal me up) (legal me stop) (<= (next (n (s ?x))) (true (n ?x)))
    (<= (next end) (does me stop)) (<= terminal (true end)) (<= (goal me 100) (true (n (s (s (s z))))))
    (<= (goal me 0) (not (true (n (s (s (s z)))))))"""
    with server("--margin", 1) as process:
        assert manage(process.port, rules, "me", "gdl1", None, clocks=(8, 2)) == 100
        assert "using the interpreter" in "".join(process.log)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0), (signal.SIGKILL, -9)])
@pytest.mark.parametrize("player", ["Patient", "HoldsTheGil"])
@pytest.mark.slow
def test_stopping_leaves_no_process_behind(stop, status, player):
    with server("--player", f"players:{player}") as process:
        ask(process.port, f"(START m x ({TICTACTOE}) 10 10)")
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert process.wait() == status

        def is_gone(child):
            try:
                return child.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        assert children
        eventually(lambda: all(map(is_gone, children)), 10)


def test_a_taken_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        assert "already in use" in run("ggp", "serve", "--port", holder.getsockname()[1], status=1).stderr


@pytest.mark.slow
def test_a_servers_records_replay(tmp_path):
    with server("--player", "random", "--record", tmp_path / "log.jsonl") as process:
        goal = manage(process.port, TICTACTOE, "x", "gdl1", at_random(0))
        manage(process.port, MASTERMIND, "player", "short", at_random(0))
    seen, hidden = run_json("ggp", "replay", tmp_path / "log.jsonl", "--html", tmp_path / "page.html")
    assert (seen["goals"]["x"], hidden["goals"]) == (goal, None)
    assert "player sees" in run("ggp", "replay", tmp_path / "log.jsonl").stdout


@pytest.mark.slow
def test_one_roles_view_is_refused_only_when_no_match_can_give_it(tmp_path, monkeypatch, caplog):
    with server("--player", "random", "--record", tmp_path / "log.jsonl") as process:
        manage(process.port, rules_of("kuhn-poker"), "first", "short", at_random(0))
    (tmp_path / "changed").write_text(re.sub(r'"\(card \w+\)"', '"(card ace)"', (tmp_path / "log.jsonl").read_text()))
    assert ":2: no match was found" in run("ggp", "replay", tmp_path / "changed", status=1).stderr
    monkeypatch.setattr(verification, "SEARCH_SECONDS", 0)
    assert isinstance(*verification.verified_matches(tmp_path / "changed"), tuple)
    assert ":2: too much is hidden" in caplog.text


def test_a_joint_move_that_lacks_a_role_is_refused(quick):
    ask(quick.port, f"(START lacking o ({TICTACTOE}) 5 5)", sender="someone")
    status, _, body = exchange(quick.port, request("(PLAY lacking ((mark 2 2)))", sender="someone"))
    assert (status, "one move for each" in body) == (400, True)
    assert ask(quick.port, "(PLAY lacking ((mark 2 2) wait))", sender="someone").startswith("(mark")
    ask(quick.port, "(ABORT lacking)")


@pytest.mark.slow
def test_a_server_that_runs_for_days_tells_what_happened_and_goes_on_in_its_record(tmp_path):
    for _ in range(2):
        with server("--player", "random", "--name", "Ada-2", "--record", tmp_path / "log") as process:
            assert "(name Ada-2)" in ask(process.port, "(INFO)")
            goal = manage(process.port, TICTACTOE, "x", "gdl1", at_random(0))
            eventually(lambda goal=goal: f"m x: goals: x {goal}, o {100 - goal}" in "".join(process.log))
    log = "".join(process.log)
    assert re.search(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d m x: turn 1: others played o \(mark \d \d\)$", log, re.M)
    assert re.search(r"m x: finished after \d steps", log)
    assert len(run_json("ggp", "replay", tmp_path / "log")) == 2


@pytest.mark.slow
def test_a_move_from_the_backup_is_a_fault_in_the_servers_record(tmp_path):
    with server("--player", "players:Raises", "--record", tmp_path / "log") as process:
        manage(process.port, TICTACTOE, "x", "gdl1", at_random(0))
    [result] = run_json("ggp", "replay", tmp_path / "log")
    assert [fault["kind"] for fault in result["faults"]] == ["error"] * result["steps"]


@pytest.mark.slow
def test_memory_is_watched_between_requests():
    with server("--player", "players:HoardsWhileWaiting", "--memory", "64MB") as process:
        ask(process.port, f"(START m x ({TICTACTOE}) 10 100)")
        eventually(lambda: "ran out of memory" in "".join(process.log), 30)


def test_symbols_go_back_in_the_bytes_that_they_came_in(quick):
    rules = "(role me) (legal me café) (<= terminal (true end)) (goal me 1)"
    for encoding in ("utf-8", "cp1252"):
        for text, reply in (
            (f"(START e me ({rules}) 9 9)", "ready"),
            ("(PLAY e NIL)", "café"),
            ("(ABORT e)", "aborted"),
        ):
            with socket.create_connection(("127.0.0.1", quick.port), timeout=60) as connection:
                connection.sendall(request(text).decode().encode(encoding))
                assert connection.makefile("rb").read().endswith(reply.encode(encoding))


@pytest.mark.slow
def test_records_of_scrambled_rules_and_of_garbled_moves_replay(tmp_path):
    with server("--player", "players:Garbles", "--record", tmp_path / "log") as process:
        ask(process.port, f"(START m first ({rules_of('kuhn-poker').replace('sees', 'zig')}) 9 9)", sender="x")
        for message in ("PLAY m NIL", "PLAY m ((card king))", "PLAY m ()", "ABORT m"):
            ask(process.port, f"({message})", sender="x")
    assert run_json("ggp", "replay", tmp_path / "log")[0]["steps"] == 2


def test_an_illegal_move_of_another_role_is_logged(quick):
    ask(quick.port, f"(START cheat o ({TICTACTOE}) 30 10)")
    ask(quick.port, "(PLAY cheat nil)")
    ask(quick.port, "(PLAY cheat ((mark 9 9) wait))")
    ask(quick.port, "(ABORT cheat)")
    assert eventually(lambda: "in step 1, (mark 9 9) is not legal for x" in "".join(quick.log), 10)
