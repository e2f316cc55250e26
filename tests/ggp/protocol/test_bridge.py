"""The bridge to Stanford's Gamemaster: its spelling, its guard, and matches in a browser."""

import contextlib
import functools
import http.server
import json
import re
import shutil
import threading

import pytest
from browsing import QUIET, chromium, serious_violations
from playwright.sync_api import expect
from support import ROOT, eventually, run, run_json
from wire import exchange, server

import ggp
from ggp.errors import ProtocolError
from ggp.protocol import stanford

# Whoever takes the last of four sticks wins.
RULES = (
    "ruleset(role(ann),role(bob),init(control(ann)),init(left(4)),other(ann,bob),other(bob,ann),"
    "leaves(4,1,3),leaves(3,1,2),leaves(2,1,1),leaves(1,1,0),leaves(4,2,2),leaves(3,2,1),leaves(2,2,0),"
    "legal(takeSome([N])) :- left(L) & leaves(L,N,_),"
    "takeSome([N]) :: left(L) & leaves(L,N,M) ==> ~left(L) & left(M),"
    "takeSome([N]) :: control(R) & other(R,S) ==> ~control(R) & control(S),"
    "goal(R,100) :- left(0) & control(S) & other(S,R),terminal :- left(0))"
)
PASSING = (
    "ruleset(role(a),role(b),init(control(a)),legal(noop) :- control(a),legal(go()) :- control(b),"
    "noop :: ~control(a) & control(b),go() :: over,terminal :- over,goal(b,100))"
)


@pytest.mark.parametrize(
    ("written", "kif"),
    [
        ("noop", "noop"),
        ("mark(1,-2)", "(mark 1 -2)"),
        ('moveUp(f(g(a),"B"),[])', '(moveUp (f (g a) "B") nil)'),
        ("put([a,[b],c])", "(put (cons a (cons (cons b nil) (cons c nil))))"),
        ("say(go())", "(say go)"),
    ],
)
def test_moves_keep_their_spelling(written, kif):
    assert (stanford.as_kif(written), stanford.as_stanford(kif, {"go"})) == (kif, written)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected a name"),
        ("message(1,manager,me)", r"expected message\(id"),
        ("message(1,manager,me,play(a)", "unbalanced"),
        ("message(1,manager,me,play(a)))", "unbalanced"),
        ("message(1,manager,me,dance())", "unknown message 'dance'"),
        ("message(1,manager,me,play())", "takes 1"),
    ],
)
def test_malformed_messages(text, cause):
    with pytest.raises(ProtocolError, match=cause):
        stanford.parse_envelope(text)


def test_rules_arrive_whole():
    start = stanford.parse_start("m", stanford.parse_envelope(f"message(2,m,p,start(ann,{RULES},10,infinity))").fields)
    game = ggp.loads(start.rules, "interpreter")
    assert game.legal(game.initial_state, "ann") == ("(takeSome (cons 1 nil))", "(takeSome (cons 2 nil))")
    assert (start.role, start.start_clock, start.play_clock) == ("ann", 10, stanford.ENDLESS_CLOCK)


def secret_of(path):
    return re.search(r'"secret": "(\w+)"', path.read_text())[1]


def deliver(port, secret, body, number=1, player="me"):
    data = json.dumps({"secret": secret, "messages": [{"text": f"message({number},manager,{player},{body})"}]})
    head = f"POST /bridge HTTP/1.1\r\nOrigin: http://any.test\r\nContent-Length: {len(data)}\r\n\r\n"
    status, _, text = exchange(port, (head + data).encode())
    return status, json.loads(text).get("reply") or json.loads(text).get("error")


def test_the_server_speaks_the_dialect_and_goes_on_after_errors(tmp_path, folder):
    path = tmp_path / "page.html"
    with server("--bridge", path, "--player", "random", "--dialect", "long") as process:
        send = functools.partial(deliver, process.port, secret_of(path))
        assert deliver(process.port, "0" * 48, "ping()")[0] == deliver(process.port, "é", "ping()")[0] == 403
        assert exchange(process.port, b"POST / HTTP/1.0\r\nOrigin: http://any.test\r\n\r\n(INFO)")[0] == 403
        assert secret_of(path) not in exchange(process.port, b"GET /bridge HTTP/1.0\r\n\r\n")[2]
        preflight = exchange(process.port, b"OPTIONS /bridge HTTP/1.0\r\nOrigin: http://any.test\r\n\r\n")[1]
        assert preflight["access-control-allow-private-network"] == "true"
        assert send("play([])")[0] == 404
        status, error = send("start(a,ruleset(role(a),legal(x) :- setofall(X,p(X),L)),20,20)")
        assert (status, "setofall" in error) == (400, True)
        assert send("ping()") == (200, "message(1,me,manager,ready)")
        for role in "ab":
            assert send(f"start({role},{PASSING},20,20)", 2, role) == (200, f"message(2,{role},manager,ready)")
        assert [send("play([])", 3, role)[1] for role in "ab"] == ["message(3,a,manager,noop)", None]
        assert [send("play(noop)", 4, role)[1] for role in "ab"] == [None, "message(4,b,manager,go())"]
        assert send("play(noop)", 4, "b") == send("stop(go())", 5, "b") == (200, None)
        eventually(lambda: "goals: a 0, b 100" in "".join(process.log))
    assert "setofall" in "".join(process.log) and "replaced" not in "".join(process.log)


def test_the_file_keeps_its_secret_and_no_other_file_is_lost(tmp_path, folder):
    path, secrets = tmp_path / "page.html", []
    for is_removed in (False, False, True):
        if is_removed:
            path.unlink()
        with server("--bridge", path, "--player", "random"):
            secrets.append(secret_of(path))
    assert secrets[0] == secrets[1] != secrets[2]
    assert path.stat().st_mode & 0o077 == 0
    path.write_text("mine")
    assert "exists already" in run("ggp", "serve", "--port", 0, "--bridge", path, status=1).stderr
    assert path.read_text() == "mine"


@contextlib.contextmanager
def site(folder):
    """It stands for Gamemaster's, which holds the manager and the uploaded players."""
    shutil.copy(ROOT / "tests/data/gamemaster.html", folder)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as served:
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served.server_port
        served.shutdown()


def opened(context, address, player=None):
    (tab := context.new_page()).goto(address)
    if player:
        tab.once("dialog", lambda dialog: dialog.accept(player))
        tab.get_by_role("button", name="Change it").click()
    return tab


def tell(manager, bodies, count):
    """`bodies` is by player. Gives so many replies."""
    number = manager.evaluate("own => tell(Object.keys(own), Object.values(own))", bodies)
    found = f"replies.filter(own => own.startsWith('message({number},'))"
    manager.wait_for_function(f"{found}.length >= {count}", polling=20, timeout=60_000)
    return sorted(reply.split(",", 3)[3][:-1] for reply in manager.evaluate(found))


@pytest.mark.slow
def test_a_match_in_a_browser(browser, tmp_path, folder, kernels):
    path, record = tmp_path / "page.html", tmp_path / "record.jsonl"
    with server("--bridge", path, "--record", record) as process, site(tmp_path) as port:
        (tmp_path / "forged.html").write_text(path.read_text().replace(secret_of(path), "0" * 48))
        context, root = browser.new_context(), f"http://127.0.0.1:{port}"
        tabs = [opened(context, f"{root}/page.html", name) for name in (None, "two")]
        forged, manager = opened(context, f"{root}/forged.html", "thief"), opened(context, f"{root}/gamemaster.html")
        expect(tabs[0].get_by_role("status")).to_contain_text("Connected")
        assert serious_violations(tabs[0]) == []
        both = functools.partial(dict.fromkeys, ("ggp-agent", "two"))
        assert tell(manager, both("ping()") | {"thief": "ping()"}, 2) == ["ready", "ready"]
        expect(forged.get_by_label("Messages")).to_have_value(re.compile(r"ping\(\)\)\nRefused: this page's secret"))
        tell(manager, {"two": "start(<b>)"}, 0)
        expect(tabs[1].get_by_role("status")).to_have_text("Refused: 'start' has 1 arguments here, but takes 4")
        starts = {"ggp-agent": f"start(ann,{RULES},20,20)", "two": f"start(bob,{RULES},20,20)"}
        assert tell(manager, starts, 2) == ["ready", "ready"]
        moves = ["[]"]
        for _ in range(3):
            moves += tell(manager, both(f"play({moves[-1]})"), 1)
        assert (len(moves), moves[1]) == (4, "takeSome([1])")  # only that wins
        tell(manager, both(f"stop({moves[-1]})"), 0)
        eventually(lambda: "".join(process.log).count("goals: ann 100, bob 0") == 2)
        assert len(manager.evaluate("replies")) == 7
    assert '"faults": [{' not in record.read_text() and '"faults":[{' not in record.read_text()
    assert len(run_json("ggp", "replay", record)) >= 2


@pytest.mark.slow
def test_a_match_outlasts_the_server(browser, tmp_path, folder, kernels):
    path, context = tmp_path / "page.html", browser.new_context()
    with site(tmp_path) as port:
        with server("--bridge", path) as first:
            tab, manager = (opened(context, f"http://127.0.0.1:{port}/{own}.html") for own in ("page", "gamemaster"))
            tell(manager, {"ggp-agent": f"start(bob,{RULES},20,20)"}, 1)
        tell(manager, {"ggp-agent": "play([])"}, 0)
        expect(tab.get_by_role("status")).to_contain_text("cannot be reached")
        with server("--bridge", path, "--port", first.port) as second:
            assert tell(manager, {"ggp-agent": "play(takeSome([2]))"}, 1) == ["takeSome([2])"]
    assert "lost its connection" in "".join(second.log)


@pytest.mark.slow
def test_a_public_site_without_https_gets_through_by_a_window(browser, tmp_path, folder):
    """The browser is told to take our own loopback site for one on the web."""
    with server("--bridge", tmp_path / "page.html", "--player", "random"), site(tmp_path) as port:
        rules = "--host-resolver-rules=MAP site.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        flags = [*QUIET, rules, "--no-proxy-server", f"--ip-address-space-overrides=127.0.0.1:{port}=public"]
        with contextlib.closing(browser.browser_type.launch(executable_path=chromium(), args=flags)) as own:
            context = own.new_context()
            tab, manager = (opened(context, f"http://site.test:{port}/{name}.html") for name in ("page", "gamemaster"))
            expect(tab.get_by_role("status")).to_contain_text("cannot be reached")
            tab.get_by_role("button", name="Connect through a window").click()
            expect(tab.get_by_role("status")).to_contain_text("Connected")
            assert tell(manager, {"ggp-agent": f"start(a,{PASSING},20,20)"}, 1) == ["ready"]
            assert tell(manager, {"ggp-agent": "play([])"}, 1) == ["noop"]


@pytest.mark.slow
def test_a_match_whose_tab_has_gone_makes_way(tmp_path, folder):
    with server("--bridge", tmp_path / "page.html", "--player", "random", "--max-matches", 1) as process:
        send = functools.partial(deliver, process.port, secret_of(tmp_path / "page.html"))
        assert send(f"start(a,{PASSING},4,4)")[0] == 200
        assert "--max-matches" in send("ping()", player="next")[1]
        eventually(lambda: send("ping()", player="next")[0] == 200, 30)
