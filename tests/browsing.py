"""What the tests of the page need: a browser, servers to point it at, and plain requests."""

import contextlib
import json
import os
import random
import shutil
import socket
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect, sync_playwright
from support import ROOT, eventually, missing, running

import ggp
from ggp.records.entries import EndEntry, StartEntry, StepEntry
from ggp.web.page import export
from ggp.web.timeline import Timeline

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
COIN = """(role you) (legal you heads) (legal you tails) (<= (next (shows ?side)) (does you ?side))
(<= terminal (true (shows ?side))) (<= (goal you 100) (true (shows heads))) (<= (goal you 0) (true (shows tails)))"""
TOKENS = {}  # by the address of a server
expect.set_options(timeout=60_000)


def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    return path or missing("no Chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    path = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    page, errors, addresses = browser.new_page(), [], []
    page.set_default_timeout(60_000)
    page.on("pageerror", errors.append)
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    page.close()
    assert errors == []
    assert all(address.startswith(("http://127.0.0.1:", "file:", "data:")) for address in addresses)


@pytest.fixture
def firefox(tmp_path):
    from marionette_driver.marionette import Marionette

    if (path := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        missing("no Firefox on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = Marionette(bin=path, port=port, headless=True, gecko_log=str(tmp_path / "log"), workspace=str(tmp_path))
    client.start_session()
    client.timeout.implicit = 60
    yield client
    client.quit(in_app=False)
    client.instance.close(clean=True)


@contextlib.contextmanager
def served(*arguments, **options):
    with running("ggp", *arguments, ready=r"page is at (\S+)\?token=(\w+)", cwd=ROOT / "tests", **options) as process:
        process.url = process.found[1]
        TOKENS[process.url] = process.found[2]
        yield process


def lobby_in(folder):
    return served("web", env=os.environ | {"GGP_DATA_DIR": str(folder)})


def signed(url):
    """As the command printed it."""
    return f"{url}?token={TOKENS[url]}"


def live(game, *players, options=()):
    """Seeded, so that `random` never happens on the one reply that a test does not expect."""
    seats = (word for player in players for word in ("--player", player))
    return served("match", game, *seats, "--seed", 1, *options, "--web")


def fetch(url, body=None, **headers):
    """As the server's owner, unless another `Authorization` is given."""
    headers = {"Authorization": "token " + TOKENS["/".join(url.split("/")[:3]) + "/"]} | headers
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json", **headers})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def post(url, body, **headers):
    """As the page itself would."""
    return fetch(url, body, Origin="/".join(url.split("/")[:3]), **headers)


def asked(url):
    """What a seat is sent, once it has a move to make."""
    return eventually(lambda: (news := json.loads(fetch(url + "data")[1]))["question"] and news)


def random_timeline(game, steps, seed=7):
    game, rng = ggp.load(game, engine="interpreter"), random.Random(seed)
    return timeline_of(game, steps, lambda state, role, _history: rng.choice(game.legal(state, game.roles[role])))


def timeline_of(game, steps, choose):
    """Some steps of a match, and the facts of each state."""
    timeline, state = Timeline(game), game.initial_state
    timeline.observe(StartEntry(game.name, dict.fromkeys(game.roles, "random"), not game.sheet.is_gdl2, game.rules))
    states = [game.facts(state)]
    while len(states) <= steps and not game.is_terminal(state) and all(game.legal(state, role) for role in game.roles):
        moves = [choose(state, number, timeline.history(role)) for number, role in enumerate(game.roles)]
        percepts = {role: game.sees(state, moves, role) for role in game.roles}
        timeline.observe(StepEntry(dict(zip(game.roles, moves, strict=True)), percepts, [], {}))
        states.append(game.facts(state := game.next(state, moves)))
    goals = {role: game.goal(state, role) for role in game.roles} if game.is_terminal(state) else None
    timeline.observe(EndEntry(goals, "finished" if goals else "stopped"))
    return timeline, states


def open_export(page, path, *timelines, place=""):
    path.write_text(export(timelines), encoding="utf-8")
    page.goto(f"{path.as_uri()}#{place}")


def serious_violations(page):
    """What axe-core finds, in the light and in the dark colour scheme."""
    script = ROOT / ".ci/node_modules/axe-core/axe.min.js"
    if not script.exists():
        missing("axe-core is not installed; `make corpus` installs it")
    page.evaluate(script.read_text(encoding="utf-8") + ";0")
    found = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found += page.evaluate("axe.run()")["violations"]
    serious = [violation for violation in found if violation["impact"] in ("serious", "critical")]
    return [(violation["id"], violation["nodes"][0]["html"]) for violation in serious]
