"""The match page, in headless Chromium."""

import contextlib
import json
import shutil
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect, sync_playwright
from support import ROOT, eventually, missing, run, running

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "<img/src=x/onerror=alert`1`></script>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        missing("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    page, errors, addresses = browser.new_page(), [], []
    page.on("pageerror", errors.append)
    page.on("dialog", errors.append)
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    page.close()
    assert errors == []
    assert all(address.startswith(("http://127.0.0.1:", "file:", "data:")) for address in addresses)


@contextlib.contextmanager
def live(*arguments):
    with running("ggp", "match", *arguments, "--web", ready=r"page is at (\S+)", cwd=ROOT / "tests") as process:
        process.url = process.found[1]
        yield process


def fetch(url, body=None, **headers):
    request = urllib.request.Request(
        url, body and json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""


def test_set_the_secret_and_watch_the_agent_find_it(page, kernels):
    with live("--player", "random=human", "--start-clock", 60, "--play-clock", 60) as match:
        page.goto(match.url)
        page.get_by_label("set, argument 2").select_option("pink")
        expect(page.locator("#status")).to_have_text("live")
        page.get_by_role("button", name="Play").click()
        expect(page.locator("#status")).to_have_text("finished")
        expect(page.locator(".goal")).to_have_text("100")
        assert [peg.get_attribute("title") for peg in page.locator(".secret .peg").all()] == [
            "blue",
            "pink",
            "blue",
            "blue",
        ]
        expect(page.locator(".peg-row.latest .pin.placed")).to_have_count(4)
        expect(page.locator("#charts svg")).to_have_count(2)


@pytest.mark.slow
def test_watch_a_live_match(page):
    with live("--player", "player=players:Patient", "--player", "random=players:Red", "--play-clock", 1) as match:
        page.goto(match.url)
        expect(page.locator(".peg-row.latest")).to_be_visible()
        expect(page.locator("#status")).to_have_text("live")
        expect(page.locator("#position")).to_have_text("9 / 9")


def test_play_tic_tac_toe(page):
    with live("tictactoe", "--player", "x=human", "--player", "o=players:First") as match:
        page.goto(match.url)
        for row in "123":
            page.get_by_role("button", name=f"3 {row}", exact=True).click()
            expect(page.get_by_label(f"3 {row}: x")).to_be_visible()
        expect(page.locator(".goal")).to_have_text(["100", "0"])


def test_step_through_an_exported_page(page, tmp_path):
    run("ggp", "replay", ROOT / "tests/data/match-format-1.jsonl", "--html", tmp_path / "match.html")
    page.goto((tmp_path / "match.html").as_uri())
    page.keyboard.press("ArrowRight")
    page.get_by_label("Next step").click()
    expect(page.locator("#position")).to_have_text("2 / 5")
    expect(page.locator("#thoughts")).to_contain_text("256 possible states")
    page.get_by_role("button", name="What player sees").click()
    expect(page.locator(".secret .peg")).to_have_text(["?"] * 4)
    page.keyboard.press("End")
    expect(page.locator(".peg-row")).to_have_count(5)


def test_symbols_that_look_like_markup_stay_text(page, tmp_path):
    rules = f"(role {MARKUP}) (legal {MARKUP} {MARKUP}) (next ({MARKUP} __proto__))"
    rules += f"(<= terminal (true ?x)) (goal {MARKUP} 1)"
    (tmp_path / "game.gdl").write_text(rules)
    run("ggp", "match", tmp_path / "game.gdl", "--player", f"{MARKUP}=random", "--record", tmp_path / "record")
    run("ggp", "replay", tmp_path / "record", "--html", tmp_path / "match.html")
    page.goto((tmp_path / "match.html").as_uri())
    page.keyboard.press("End")
    for part in ("#players", "#state", "#step"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_a_person_is_not_sent_the_secret_and_no_other_site_can_move():
    def data_sent(setter):
        with live("--player", "player=human", "--player", f"random=players:{setter}") as match:
            origin = match.url.rstrip("/")
            before = eventually(lambda: (data := json.loads(fetch(match.url + "data")[1]))["question"] and data)
            secret = f"{setter} {setter} green green".lower()
            move = {"question": before["question"]["number"], "move": f"(guessColors {secret})"}
            assert f"(set {secret})" not in json.dumps(before) + fetch(match.url)[1]
            assert fetch(match.url + "move", move, Origin="http://stranger.test")[0] == 403
            assert fetch(match.url + "move", move)[0] == 403
            assert fetch(match.url + "data", Host="stranger.test")[0] == 403
            assert fetch(match.url + "move", move | {"move": "wait"}, Origin=origin)[0] == 400
            assert fetch(match.url + "move", move, Origin=origin)[0] == 200
            eventually(lambda: f"(set {secret})" in fetch(match.url + "data")[1])
        del before["match"]["players"]
        return before

    assert data_sent("Red") == data_sent("Pink")
