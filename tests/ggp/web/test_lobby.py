"""`ggp web`: its requests, its limits, and its main flows in Chromium and in Firefox."""

import json
import os
import urllib.parse

import pytest
from browsing import COIN, asked, fetch, live, lobby_in, post, serious_violations, served, signed
from playwright.sync_api import expect
from support import CASES, eventually, run_json

import agent
import ggp
from ggp.web.lobby import MAX_RUNNING, MAX_STORED


@pytest.fixture
def lobby(tmp_path):
    with lobby_in(tmp_path) as process:
        yield process.url


def start(lobby, game="tictactoe", **seats):
    status, text = post(lobby + "start", {"game": game, "seats": seats or {"x": "human", "o": "random"}})
    assert status == 200, text
    return lobby + json.loads(text)["address"][1:]


def settled(room):
    """What the page is sent once the person has a move to make, or the match is over."""
    return eventually(
        lambda: ((news := json.loads(fetch(room + "data")[1]))["question"] or news["match"]["end"]) and news
    )


def test_what_the_lobby_refuses(lobby, tmp_path):
    (tmp_path / "mine.gdl").write_text(COIN)
    wish = {"game": "tictactoe"}
    assert fetch(lobby + "start", wish)[0] == fetch(lobby + "start", wish, Origin="http://stranger.test")[0] == 403
    assert fetch(lobby + "lobby", Host="stranger.test")[0] == fetch(lobby + "lobby", Origin="null")[0] == 403
    assert fetch(lobby + "lobby", **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"})[0] == 403
    for bad, cause in [
        ({"game": str(tmp_path / "mine.gdl")}, "name a bundled game"),
        ({"rules": str(tmp_path / "mine.gdl")}, "cannot be played"),
        (wish | {"seats": {"x": "players:First"}}, "players:First"),
        (wish | {"seats": {"x": "http://127.0.0.1:1"}}, "cannot be read"),
        (wish | {"seats": {"z": "human"}}, "not a role"),
        (wish | {"strength": "mighty"}, "the strengths are"),
        ({"rules": COIN + " " * 500_000}, "the limit is 500,000"),
        ([], "cannot be read"),
    ]:
        status, text = post(lobby + "start", bad)
        assert (status, cause in text) == (400, True), text
    assert post(lobby + "delete", {"room": "../mine"}) == (400, "no such match")
    assert fetch(lobby + "room/20200101-000000-000000000000/")[0] == 404
    assert json.loads(fetch(lobby + "lobby")[1])["rooms"] == []


@pytest.mark.slow
def test_the_number_of_matches_is_limited(lobby, tmp_path):
    rooms = [start(lobby) for _ in range(MAX_RUNNING)]
    assert "matches are running" in post(lobby + "start", {"game": "tictactoe"})[1]
    asked(rooms[0])
    post(lobby + "stop", {"room": rooms[0].split("/")[-2]})
    assert json.loads(fetch(rooms[0] + "data")[1])["match"]["end"]["reason"] == "stopped"
    for number in range(MAX_STORED - MAX_RUNNING):
        (tmp_path / f"matches/20200101-000000-{number:012}.jsonl").write_text("damaged")
    assert "delete some" in post(lobby + "start", {"game": "tictactoe"})[1]
    assert fetch(lobby + "room/20200101-000000-000000000000/data")[0] == 400
    post(lobby + "delete", {"room": "20200101-000000-000000000000"})
    start(lobby)


@pytest.mark.slow
def test_a_running_hidden_match_shows_nothing_in_the_lobby(lobby):
    reply = json.loads(post(lobby + "start", {"game": "kuhn-poker", "seats": {"first": "human", "second": "human"}})[1])
    (_, first), (_, second) = reply["seats"]
    asked(lobby + first[1:])
    public = fetch(lobby + "lobby")[1].partition('"rooms"')[2] + fetch(lobby + reply["address"][1:] + "data")[1]
    assert not any(secret in public for secret in ("(deal ", "seed", first.split("/")[-2], second.split("/")[-2]))


@pytest.mark.slow
def test_rules_that_never_finish_a_step_are_not_started(lobby):
    checked = json.loads(post(lobby + "check", {"rules": (CASES / "endless-wide.kif").read_text()})[1])
    assert (checked["game"], checked["count"] > 0) == (None, True)


@pytest.mark.slow
def test_play_get_a_hint_review_play_again_and_reopen(page, tmp_path, kernels):
    with lobby_in(tmp_path) as server:
        page.goto(signed(server.url))
        page.locator("input[value=tictactoe]").check()
        page.get_by_label("strong", exact=True).check()
        assert serious_violations(page) == []
        page.get_by_role("button", name="Start the match").click()
        page.get_by_role("button", name="2 2", exact=True).click()
        page.get_by_role("button", name="Hint").click()
        expect(page.locator("#advice")).to_contain_text("exact")
        expect(page.locator(".cell.hinted")).to_have_count(1)
        assert serious_violations(page) == []
        game, room = ggp.load("tictactoe"), page.url.partition("#")[0]
        while question := (news := settled(room))["question"]:
            values = agent.analyse(game, "x", game.state(news["match"]["frames"][-1]["facts"])).values
            worst = min(values, key=values.get).removeprefix("(mark ").rstrip(")")
            page.get_by_role("button", name=worst, exact=True).click()
            expect(page.locator("#step li").nth(question["number"] - 1)).to_be_visible()
        expect(page.locator("#turn")).to_have_text("o wins.")
        page.get_by_role("button", name="Review my play").click()
        expect(page.locator("#review li").first).to_contain_text("lost 50.0 points. Better was mark")
        assert serious_violations(page) == []
        page.get_by_role("button", name="Play again").click()
        expect(page.locator("#turn")).to_have_text("Your move, as x.")
        expect(page.locator(".cell .token")).to_have_count(0)
    with lobby_in(tmp_path) as server:
        page.goto(signed(server.url))
        page.get_by_role("link", name="o wins.").click()
        expect(page.locator("#turn")).to_have_text("o wins.")
        for link, name in (("Save record", "record.jsonl"), ("Save page", "page.html")):
            with page.expect_download() as download:
                page.get_by_role("link", name=link).click()
            download.value.save_as(tmp_path / name)
    assert run_json("ggp", "replay", tmp_path / "record.jsonl")[0]["goals"] == {"x": 0, "o": 100}
    page.goto((tmp_path / "page.html").as_uri())
    page.keyboard.press("End")
    expect(page.locator("#turn")).to_have_text("o wins.")


@pytest.mark.slow
def test_paste_rules_see_the_findings_and_play(page, lobby):
    page.goto(signed(lobby))
    page.get_by_label("Your own rules").check()
    page.get_by_label("Rules", exact=True).fill(COIN + "\n(<= (legal you ?any) (role you))")
    page.get_by_role("button", name="Check the rules").click()
    expect(page.locator("#findings li").first).to_contain_text("line 3 error")
    expect(page.get_by_role("button", name="Start the match")).to_be_hidden()
    page.get_by_label("Rules", exact=True).fill(COIN)
    page.get_by_role("button", name="Check the rules").click()
    page.get_by_role("button", name="Start the match").click()
    page.get_by_role("button", name="heads").click()
    expect(page.locator("#turn")).to_have_text("You win, as you.")


@pytest.mark.slow
def test_the_main_flows_in_firefox(firefox, lobby):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def text(selector):
        return firefox.execute_script("return document.querySelector(arguments[0])?.textContent", [selector])

    def open_game(name, rival):
        firefox.navigate(signed(lobby))
        find(f"input[value={name}]").click()
        find(f"[id='seat {rival}'] [value=random]").click()
        find("#start").click()
        eventually(lambda: (text("#turn") or "").startswith("Your move"))

    open_game("breakthrough", 1)
    find(".cell[aria-label^='4 2']").click()
    assert len(firefox.find_elements("css selector", ".cell.target")) == 3
    find(".cell[aria-label='4 3']").click()
    eventually(lambda: text("#position") == "2 / 2")
    assert find(".cell[aria-label='4 3: white']").rect["width"] > 30
    find("#step").send_keys("\ue012")  # the left arrow
    firefox.refresh()
    eventually(lambda: text("#position") == "1 / 2")

    open_game("kuhn-poker", 1)
    assert text(".playing-card:not(.back)") in "JQK"
    find("[id='move bet']").send_keys("\ue007")  # Enter
    eventually(lambda: text("#status") == "finished")
    find("#next").click()
    eventually(lambda: text("#status") == "live")
    firefox.navigate(signed(lobby))
    find("#past a[href$='match=1']").click()
    find("#autoplay").click()
    eventually(lambda: text("#position").startswith("1 / "))


def rooms_of(lobby):
    return json.loads(fetch(lobby + "lobby")[1])["rooms"]


def test_every_route_needs_the_secret_and_a_seat_gives_only_itself(lobby):
    alone = start(lobby, "kuhn-poker", first="human", second="random")
    reply = json.loads(post(lobby + "start", {"game": "kuhn-poker", "seats": {"first": "human", "second": "human"}})[1])
    room, seat, stranger = lobby + reply["address"][1:], lobby + reply["seats"][0][1][1:], {"Authorization": "token 1"}
    asked(seat)
    assert json.loads(fetch(seat + "data", **stranger)[1])["you"] == "first"
    assert post(seat + "stop", {"match": 0}, **stranger)[0] == 200
    eventually(lambda: not all(own["running"] for own in rooms_of(lobby)))
    borrowed = alone + seat.removeprefix(room)
    for address in (lobby, lobby + "lobby", lobby + "?token=é", alone + "data", room + "data", room + "seat/x/data"):
        assert fetch(urllib.parse.quote(address, ":/?="), **stranger)[0] == 403
    assert fetch(borrowed + "data", **stranger)[0] == fetch(room + "match-1.jsonl", **stranger)[0] == 403
    for action in ("stop", "delete", "start", "check"):
        assert post(lobby + action, {"room": alone.split("/")[-2]}, **stranger)[0] == 403
    assert fetch(signed(lobby), **stranger)[0] == 200


@pytest.mark.slow
def test_the_page_of_one_match_needs_the_secret_and_then_hides_it(page):
    with live("kuhn-poker", "first=human", "second=random") as match:
        assert page.goto(match.url).status == 403
        page.goto(signed(match.url))
        page.reload()
        expect(page.locator("#turn")).to_contain_text("Your move")
        assert ("token" in page.url, page.evaluate("document.cookie")) == (False, "")


@pytest.mark.slow
def test_opening_the_browser_keeps_the_secret_off_its_command_line(page, tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened')
    browser.chmod(0o700)
    with served("web", "--open", env=os.environ | {"BROWSER": str(browser)}):
        address = eventually(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().strip())
        assert "token" not in address
        page.goto(address)
        expect(page.locator("input[value=tictactoe]")).to_be_visible()


@pytest.mark.slow
def test_a_second_lobby_leaves_a_running_match_alone(lobby, tmp_path):
    asked(room := start(lobby))
    name = room.split("/")[-2]
    with lobby_in(tmp_path) as other:
        there = other.url + room.removeprefix(lobby)
        assert [(own["running"], own["in_use"]) for own in rooms_of(other.url)] == [(False, True)]
        for status, text in (post(other.url + "delete", {"room": name}), fetch(there + "data")):
            assert (status, "another lobby" in text) == (400, True)
        for count in (1, 2):
            post(lobby + "stop", {"room": name})
            assert json.loads(fetch(there + "data")[1])["count"] == count
            if count == 1:
                post(room + "next", {"match": 0})
                asked(room)
        assert post(other.url + "delete", {"room": name})[0] == 200
    assert (fetch(room + "data")[0], os.listdir(tmp_path / "matches")) == (404, [])
