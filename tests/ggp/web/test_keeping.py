"""Nothing that a person did is lost: matches outlast the server, and rules and seat links the page."""

import json
import signal

import pytest
from browsing import COIN, asked, fetch, lobby_in, post, serious_violations, signed
from playwright.sync_api import expect
from support import eventually, run_json

from ggp.web.own_rules import OwnRules

pytestmark = pytest.mark.slow
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def start(lobby, **wish):
    status, text = post(lobby + "start", wish)
    assert status == 200, text
    return json.loads(text)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_match_goes_on_after_a_restart_and_so_does_play_again(stop, page, tmp_path, kernels):
    with lobby_in(tmp_path) as server:
        room = start(server.url, game="tictactoe", seats={"x": "human"}, strength="beginner")["address"][1:]
        page.goto(signed(server.url))
        page.goto(server.url + room)
        page.get_by_role("button", name="2 2", exact=True).click()
        expect(page.locator("#position")).to_have_text("2 / 2")
        server.send_signal(stop)
        server.wait()
    with lobby_in(tmp_path) as server:
        page.goto(signed(server.url))
        page.get_by_role("link", name="Go on with the match").click()
        expect(page.get_by_label("2 2: x")).to_be_visible()
        while question := eventually(lambda: settled(server.url + room))["question"]:
            post(server.url + room + "move", {"question": question["number"], "move": question["legal"][0]})
            eventually(lambda question=question: (settled(server.url + room) or {}).get("question") != question)
        expect(page.locator("#status")).to_have_text("finished")
    with lobby_in(tmp_path) as server:
        page.goto(signed(server.url))
        page.goto(server.url + room)
        page.get_by_role("button", name="Play again").click()
        expect(page.locator("#turn")).to_have_text("Your move, as x.")
    [record] = (tmp_path / "matches").glob("*.jsonl")
    assert run_json("ggp", "replay", record)[0]["steps"] >= 5
    assert [line["playouts"] for line in map(json.loads, record.open()) if line["type"] == "start"] == [20, 20]


def settled(room):
    news = json.loads(fetch(room + "data")[1])
    return news if news["question"] or news["match"]["end"] else None


def test_a_hidden_match_keeps_its_seats_and_its_secrets_over_a_restart(tmp_path):
    with lobby_in(tmp_path) as server:
        reply = start(server.url, game="kuhn-poker", seats={"first": "human", "second": "human"})
        seat = reply["seats"][0][1][1:]
        before = asked(server.url + seat)["match"]["frames"]
    with lobby_in(tmp_path) as server:
        assert json.loads(fetch(server.url + seat + "data", Authorization="none")[1])["you"] == "first"
        assert asked(server.url + seat)["match"]["frames"] == before
        assert "(deal " not in json.dumps(
            json.loads(fetch(server.url + reply["address"][1:] + "data")[1])["match"]["frames"]
        )
        assert fetch(server.url + seat[:-2] + "!/data", Authorization="none")[0] == 403


def test_a_record_that_names_a_module_is_shown_and_not_played(tmp_path):
    with lobby_in(tmp_path) as server:
        asked(
            server.url
            + (room := start(server.url, game="tictactoe", seats={"x": "human", "o": "random"})["address"][1:])
        )
    [record] = (tmp_path / "matches").glob("*.jsonl")
    record.write_text(record.read_text().replace('"random"', '"players:First"'))
    with lobby_in(tmp_path) as server:
        news = json.loads(fetch(server.url + room + "data")[1])
        assert (news["match"]["end"]["reason"], news["can"]["next"]) == ("interrupted", False)


def test_pasted_rules_are_kept_under_their_name(page, tmp_path):
    rules = page.get_by_label("Rules", exact=True)
    with lobby_in(tmp_path) as server:
        page.goto(signed(server.url))
        page.get_by_label("Your own rules").check()
        rules.fill(COIN)
        page.get_by_label("Name", exact=True).fill("coin toss")
        page.reload()
        expect(rules).to_have_value(COIN)
        page.get_by_role("button", name="Check the rules").click()
        page.get_by_role("button", name="Start the match").click()
        expect(page.locator("#title")).to_have_text("coin toss")
        page.get_by_text("The rules", exact=True).click()
        expect(page.locator("#rules")).to_have_text(COIN)
        page.go_back()
        expect(rules).to_have_value(COIN)
    with lobby_in(tmp_path) as server:
        page.goto(signed(server.url))
        page.get_by_role("radio", name="coin toss").check()
        expect(rules).to_have_value(COIN)
        page.evaluate(DROP, ["Münze.kif", list(COIN.replace("heads", "Köpfe").encode("utf-16"))])
        expect(page.locator("#findings")).to_contain_text("kept as Münze")
        assert ("Köpfe" in rules.input_value(), serious_violations(page)) == (True, [])
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Remove this game").click()
        expect(page.get_by_role("radio", name="Münze")).to_have_count(0)
    assert [path.read_text() for path in (tmp_path / "rules").iterdir()] == [COIN]


def test_only_the_sheet_that_is_being_edited_is_written_over(tmp_path):
    own = OwnRules(tmp_path)
    wishes = [("a", "1"), ("A", "2"), ("a", "1"), ("a", "3", "a"), ("../b", "4"), ("", "5")]
    assert [own.keep(*wish) for wish in wishes] == ["a", "A 2", "a", "a", "b", "my game"]
    assert [own.read(name) for name in own.names()] == ["2", "3", "4", "5"]


def test_a_finding_leads_to_its_line_and_goes_with_an_edit(page, tmp_path):
    with lobby_in(tmp_path) as server:
        page.goto(signed(server.url))
        page.get_by_label("Your own rules").check()
        (rules := page.get_by_label("Rules", exact=True)).fill(COIN + "\n" * 99 + "(legal you ?any)" + "\n" * 99)
        page.get_by_role("button", name="Check the rules").click()
        page.get_by_role("button", name="line 101").click()
        height = rules.evaluate("(box) => parseFloat(getComputedStyle(box).lineHeight)")
        assert 88 < rules.evaluate("(box) => box.scrollTop") / height < 100
        expect(page.locator("#lines")).to_have_js_property("scrollTop", rules.evaluate("(box) => box.scrollTop"))
        assert page.locator("#lines").text_content().split() == [str(line) for line in range(1, 201)]
        rules.press("x")
        expect(page.locator("#findings")).to_be_empty()


def test_two_people_keep_their_links_and_hear_of_the_next_match(page, tmp_path):
    with lobby_in(tmp_path) as server:
        page.goto(signed(server.url))
        page.locator("input[value=kuhn-poker]").check()
        expect(page.locator("#seats")).to_contain_text("To set the secret, deal or roll yourself")
        page.locator("[id='seat 1']").select_option("human")
        page.get_by_role("button", name="Start the match").click()
        page.get_by_role("link", name="Watch").click()
        expect(page.locator("#step li")).to_have_text(["1hidden until the match ends"])
        expect(page.locator("#views button")).to_have_count(0)
        page.go_back()
        first, second = (
            page.get_by_role("link", name=f"Play as {role}").get_attribute("href") for role in ("first", "second")
        )
        first, second = server.url + first[1:], server.url + second[1:]
        page.get_by_role("button", name="Stop").click()  # the question is dismissed
        page.goto(first)
        page.get_by_role("button", name="bet").click()
        post(second + "move", {"question": asked(second)["question"]["number"], "move": "fold"})
        expect(page.get_by_role("button", name="Play again")).to_be_visible()
        post(second + "next", {"match": 0})
        expect(page.locator("#summons")).to_have_text("Match 2 has begun, and awaits your move.")
        expect(page.locator("#series tbody tr")).to_contain_text(["first wins.", "not over"])
        assert serious_violations(page) == []
        post(server.url + "delete", {"room": first.split("/")[4]})
        assert page.goto(first.partition("seat")[0]).status == 404
        expect(page.locator("#turn")).to_contain_text("deleted")
        page.get_by_role("link", name="Lobby").click()
        expect(page.locator("#past")).to_have_text("There are none yet.")
