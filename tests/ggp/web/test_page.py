"""The match page, in headless Chromium."""

import json
import re

import pytest
from browsing import COIN, asked, fetch, live, open_export, post, random_timeline, serious_violations, signed
from playwright.sync_api import expect
from support import ROOT, eventually, published, run

from ggp.web.page import STATIC

MARKUP = "<img/src=x/onerror=alert`1`></script>"
PATIENT = "--start-clock", 60, "--play-clock", 60


def cell(page, label):
    return page.get_by_label(re.compile(f"^{label}(:|$)"))


@pytest.mark.slow
def test_set_the_secret_and_watch_the_agent_find_it(page, kernels):
    with live("mastermind", "random=human", options=PATIENT) as match:
        page.goto(signed(match.url))
        page.get_by_label("set, argument 2").select_option("pink")
        expect(page.locator("#status")).to_have_text("live")
        page.get_by_role("button", name="Play", exact=True).click()
        expect(page.locator("#status")).to_have_text("finished")
        expect(page.locator(".goal")).to_have_text("100")
        assert [peg.get_attribute("title") for peg in page.locator(".secret .peg").all()] == [
            "blue",
            "pink",
            "blue",
            "blue",
        ]
        expect(page.locator(".peg-row.latest .pin.placed")).to_have_count(4)
        expect(page.locator("#charts .plot")).to_have_count(2)


@pytest.mark.slow
def test_watch_a_live_match(page):
    with live("mastermind", "player=players:Patient", "random=players:Red", options=("--play-clock", 1)) as match:
        page.goto(signed(match.url))
        expect(page.locator(".peg-row.latest")).to_be_visible()
        expect(page.locator("#status")).to_have_text("live")
        expect(page.locator("#position")).to_have_text("9 / 9")


def test_play_tic_tac_toe(page):
    with live("tictactoe", "x=human", "o=players:First") as match:
        page.goto(signed(match.url))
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
    page.get_by_role("button", name="What player knows").click()
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".secret .peg")).to_have_text(["?"] * 4)
    page.keyboard.press("End")
    expect(page.locator(".peg-row")).to_have_count(5)


@pytest.mark.slow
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
    with live("mastermind", "player=human", "random=players:Red") as match:
        before = asked(match.url)
        move = {"question": before["question"]["number"], "move": "(guessColors red red green green)"}
        assert "(set red red green green)" not in json.dumps(before) + fetch(match.url)[1]
        assert fetch(match.url + "move", move, Origin="http://stranger.test")[0] == 403
        assert fetch(match.url + "move", move)[0] == 403
        assert fetch(match.url + "data", Host="stranger.test")[0] == 403
        assert post(match.url + "move", move | {"move": "wait"})[0] == 400
        assert post(match.url + "move", move)[0] == 200
        eventually(lambda: "(set red red green green)" in fetch(match.url + "data")[1])


def test_every_ink_is_readable_on_its_fill():
    def luminance(color):
        channels = (int(color[place : place + 2], 16) / 255 for place in (1, 3, 5))
        linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    def contrast(*colors):
        return max(map(luminance, colors)) / min(map(luminance, colors))

    scripts = "".join(path.read_text(encoding="utf-8") for path in STATIC.rglob("*.js"))
    paints = re.findall(r'fill: "(#\w{6})", ink: "(#\w{6})"', scripts)
    assert len(paints) > 12
    assert min(contrast(*paint) for paint in paints) >= 4.5
    style = (STATIC / "board.css").read_text()
    grounds = re.findall(r"--(?:light|dark|ground): (#\w{6})", style)
    marks = re.findall(r"--(?:outline|last|target|hint): (#\w{6})", style)
    assert (len(grounds) > 4, len(marks)) == (True, 4)
    assert min(contrast(mark, ground) for mark in marks for ground in grounds) >= 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("chineseCheckers3", 37),
        ("backgammon", 26),
        ("hidato19", 19),
        ("kitten_escapes_from_fire", 60),
        ("connectFourLarger", 400),
        ("lightsOnParallel", 16),
        ("nineBoardTicTacToe", 81),
        ("hex", 81),
        ("pentago", 36),
        ("sudoku", 81),
        ("mummymaze2p", 64),
        ("tictactoe_3d_2player", 64),
        ("HiddenConnect", 32),
        ("dotsAndBoxes", 36 + 60 + 25),
        ("tron_10x10", 144),
    ],
)
def test_a_board_has_each_cell_in_a_place_of_its_own(name, cells, page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    open_export(page, tmp_path / "match.html", random_timeline(published(name), 4)[0], place="step=4")
    expect(page.locator("#position")).not_to_be_empty()
    boxes = page.locator(".cell").evaluate_all("(cells) => cells.map((cell) => cell.getBoundingClientRect().toJSON())")
    assert len({(round(box["x"]), round(box["y"])) for box in boxes}) == len(boxes) == cells
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert serious_violations(page) == []


@pytest.mark.slow
def test_the_eight_puzzle_is_upright(page, tmp_path):
    open_export(page, tmp_path / "match.html", random_timeline(published("eightPuzzle"), 0)[0])
    tiles = [(tile.bounding_box(), tile.text_content()) for tile in page.locator(".cell").all()]
    assert (
        "".join(text for _, text in sorted(tiles, key=lambda tile: (round(tile[0]["y"]), tile[0]["x"]))) == "87654321"
    )


@pytest.mark.slow
def test_a_click_slides_the_tile_that_was_clicked(page):
    with live("sliding-tiles", "solver=human") as match:
        page.goto(signed(match.url))
        for tile, before, after in (("1", "3 1", "2 1"), ("4", "3 2", "3 1"), ("7", "3 3", "3 2")):
            page.get_by_role("button", name=f"{before}: {tile}").click()
            expect(page.get_by_label(f"{after}: {tile}")).to_be_visible()


@pytest.mark.slow
def test_a_click_anywhere_in_a_column_drops_into_it(page):
    with live("connectfour", "red=human", "yellow=players:First") as match:
        page.goto(signed(match.url))
        cell(page, "5 6").click()
        expect(page.get_by_label("5 1: red")).to_be_visible()
        expect(page.locator(".cell.last")).to_have_attribute("aria-label", "1 1: yellow")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "role", "origin", "targets"),
    [("checkers", "red", "b 3", ["a 4", "c 4"]), ("chess", "white", "g 1", ["f 3", "h 3"])],
)
def test_sides_differ_and_a_piece_shows_where_it_can_go(name, role, origin, targets, page):
    with live(published(name), f"{role}=human", "black=random") as match:
        page.goto(signed(match.url))
        cell(page, origin).click()
        assert sorted(own.get_attribute("aria-label") for own in page.locator(".cell.target").all()) == targets
        looks = page.locator(".cell .token path").evaluate_all(
            "(paths) => paths.map((path) => [path.getAttribute('fill'), path.getAttribute('d')])"
        )
        fills, shapes = zip(*{tuple(look) for look in looks}, strict=True)
        assert len(fills) == len(set(fills)) == len(set(shapes)) == 2
        assert looks.count(looks[0]) == len(looks) / 2
        assert serious_violations(page) == []
        cell(page, targets[0]).click()
        expect(page.locator("#position")).to_have_text("2 / 2")
        expect(page.locator(".cell.last")).to_have_count(2)


@pytest.mark.slow
def test_a_roles_view_shows_only_what_it_knew_then(page, tmp_path):
    run("ggp", "replay", ROOT / "tests/data/match-format-1.jsonl", "--html", tmp_path / "match.html")
    page.goto((tmp_path / "match.html").as_uri() + "#step=0&view=player")
    expect(page.locator("#step")).to_have_text("No move has been made.")
    expect(page.locator(".goal, #charts svg.plot")).to_have_count(0)
    page.locator("#slider").fill("3")
    assert {dot.get_attribute("data-step") for dot in page.locator("#charts circle").all()} <= {"1", "2", "3"}
    expect(page.locator("#step li")).to_have_count(3)
    expect(page.locator(".goal")).to_have_count(0)
    page.keyboard.press("End")
    expect(page.locator(".goal")).to_have_text("100")


@pytest.mark.slow
def test_the_marker_of_a_chart_is_on_the_thought_that_is_shown(page, tmp_path):
    run("ggp", "replay", ROOT / "tests/data/match-format-1.jsonl", "--html", tmp_path / "match.html")
    page.goto((tmp_path / "match.html").as_uri() + "#step=2")
    expect(page.locator("#thoughts")).to_contain_text("256 possible states")
    plot = page.get_by_role("img", name="Remaining possibilities")
    highest = min(plot.locator("circle").all(), key=lambda dot: float(dot.get_attribute("cy")))
    assert highest.get_attribute("cx") == plot.locator(".now").get_attribute("x1")


@pytest.mark.slow
def test_a_phantom_player_sees_their_own_board(page):
    with live("phantom-tictactoe", "x=human", "o=players:First") as match:
        page.goto(signed(match.url))
        cell(page, "2 2").click()
        expect(page.locator("#position")).to_have_text("2 / 2")
        expect(page.locator(".cell .token")).to_have_text(["X"])
        cell(page, "1 1").click()
        expect(page.get_by_label("1 1: o")).to_be_visible()
        expect(page.get_by_label("2 2: x")).to_be_visible()
        assert serious_violations(page) == []


@pytest.mark.slow
def test_a_poker_player_sees_their_card_the_stakes_and_the_pot(page):
    with live("leduc-poker", "first=human", "second=players:First", "random=players:First") as match:
        page.goto(signed(match.url))
        expect(page.locator(".pot")).to_have_text("pot 2")
        page.get_by_role("button", name="raise").click()
        expect(page.locator(".pot")).to_have_text("pot 6")
        expect(page.locator(".stake")).to_have_text(["stake 3", "stake 3"])
        expect(page.locator(".playing-card")).to_have_text(["J", "K", "?"])
        assert serious_violations(page) == []


@pytest.mark.slow
def test_a_secret_that_is_set_a_peg_at_a_time_is_shown(page, tmp_path):
    timeline, states = random_timeline(published("mastermind448_scully"), 6)
    open_export(page, tmp_path / "match.html", timeline, place="step=6")
    secret = [fact.strip("()").split()[2] for fact in states[6] if fact.startswith("(set ")]
    expect(page.locator(".secret .peg")).to_have_text([color[0].upper() for color in secret])
    assert (len(secret), serious_violations(page)) == (4, [])


@pytest.mark.slow
@pytest.mark.parametrize("clock", [(), ("--play-clock", 60)])
def test_a_result_stays_until_the_person_goes_on(clock, page):
    with live("tictactoe", "x=human", "o=players:First", options=("--games", 3, *clock)) as match:
        page.goto(signed(match.url))
        for row in "123":
            page.get_by_role("button", name=f"3 {row}", exact=True).click()
        expect(page.get_by_role("button", name="Next match")).to_be_visible()
        expect(page.locator("#turn")).to_have_text("You win, as x.")
        assert json.loads(fetch(match.url + "data")[1])["count"] == (1 if clock else 2)  # no clock runs meanwhile
        page.get_by_role("button", name="Next match").click()
        expect(page.locator("#turn")).to_have_text("Your move, as x.")


@pytest.mark.slow
def test_a_double_click_spends_one_guess(page):
    with live("mastermind", "player=human", "random=players:Red") as match:
        page.goto(signed(match.url))
        first = asked(match.url)["question"]
        play = page.get_by_role("button", name="Play", exact=True)
        play.click()
        expect(page.locator("#position")).to_have_text("2 / 2")
        expect(play).to_be_enabled()
        play.dispatch_event("click", {"detail": 2})  # the second half, after the next guess is asked for
        assert post(match.url + "move", {"question": first["number"], "move": first["legal"][0]})[0] == 409
        page.get_by_label("guessColors, argument 1").select_option("pink")
        play.dblclick()
        expect(page.locator(".peg-row.latest .peg").first).to_have_text("P")
        assert len(asked(match.url)["match"]["frames"]) == 4


@pytest.mark.slow
def test_a_move_that_timed_out_is_announced(page):
    with live("breakthrough", "white=human", "black=random", options=("--play-clock", 2)) as match:
        page.goto(signed(match.url))
        expect(page.get_by_role("alert")).to_contain_text(
            re.compile(r"Your time ran out in step \d+, so \w.* was played")
        )


@pytest.mark.slow
def test_a_series_is_played_by_keyboard_alone(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    with live("tictactoe", "x=human", "o=players:First", options=("--games", 2)) as match:
        page.goto(signed(match.url))
        expect(page.locator("#turn")).to_have_text("Your move, as x.")
        press("Tab", "Tab")
        expect(cell(page, "1 1")).to_be_focused()
        press("ArrowRight", "ArrowRight")
        for row in "123":
            expect(cell(page, f"3 {row}")).to_be_focused()
            expect(cell(page, f"3 {row}")).to_be_enabled()
            press("Enter")
            expect(page.get_by_label(f"3 {row}: x")).to_be_visible()
            press(*["ArrowUp"] * (row != "3"))
        expect(page.get_by_role("button", name="Next match")).to_be_focused()
        press("Enter")
        expect(page.locator("#position")).to_have_text("0 / 0")
        page.get_by_label("Match", exact=True).focus()
        press("ArrowUp")
        expect(page.locator("#position")).to_have_text("5 / 5")
        press("ArrowLeft")
        expect(page.locator("#position")).to_have_text("4 / 5")


@pytest.mark.slow
def test_the_focus_stays_with_the_buttons_of_moves(page):
    with live("leduc-poker", "first=human", "second=players:First") as match:
        page.goto(signed(match.url))
        page.get_by_role("button", name="call", exact=True).focus()
        page.keyboard.press("Enter")
        expect(page.locator("#position")).to_have_text("4 / 4")
        expect(page.get_by_role("button", name="call", exact=True)).to_be_focused()


@pytest.mark.slow
def test_a_seat_opens_without_its_last_slash(page):
    with live("phantom-tictactoe", "x=human", "o=human") as match:
        seat = eventually(lambda: re.search(r"x plays at (\S+)/", "".join(match.log)))[1]
        page.goto(seat)
        expect(page.locator("#turn")).to_have_text("Your move, as x.")


@pytest.mark.slow
def test_a_piece_called_b_is_no_blank(page, tmp_path):
    (tmp_path / "ab.gdl").write_text(re.sub(r"\bo\b", "b", (ROOT / "games/tictactoe.gdl").read_text()))
    open_export(page, tmp_path / "match.html", random_timeline(tmp_path / "ab.gdl", 4)[0], place="step=4")
    assert sorted(page.locator(".cell .token").all_text_contents()) == ["B", "B", "X", "X"]


@pytest.mark.slow
def test_two_games_on_one_board_use_all_its_cells(page, tmp_path):
    open_export(page, tmp_path / "match.html", random_timeline(published("chinook"), 0)[0])
    expect(page.locator(".cell:not(.unused)")).to_have_count(64)


@pytest.mark.slow
def test_a_page_that_was_left_open_starts_afresh_with_another_run(page):
    with live("tictactoe", "x=random", "o=random") as match:
        page.goto(signed(match.url))
        expect(page.locator("#status")).to_have_text("finished")
    with live("connectfour", "red=random", "yellow=random", options=("--web-port", match.url.split(":")[2][:-1])):
        page.request.get(signed(match.url))  # as opening the new address in another tab would
        expect(page.locator("#title")).to_have_text("connectfour")
        page.locator("#slider").fill("1")
        expect(page.get_by_label(re.compile("1: red$"))).to_have_count(1)


@pytest.mark.slow
def test_autoplay_and_the_address(page, tmp_path):
    timelines = [random_timeline("phantom-tictactoe", 4, seed)[0] for seed in (1, 2)]
    open_export(page, tmp_path / "match.html", *timelines)
    page.get_by_label("Match", exact=True).select_option("1")
    page.get_by_role("button", name="What o knows").click()
    page.get_by_label("Autoplay").click()
    expect(page.locator("#position")).to_have_text("4 / 4")
    expect(page.get_by_label("Autoplay")).to_have_attribute("aria-pressed", "false")
    page.keyboard.press("ArrowLeft")
    page.reload()
    assert page.url.endswith("#match=2&step=3&view=o")
    expect(page.locator("#position")).to_have_text("3 / 4")
    expect(page.get_by_role("button", name="What o knows")).to_have_attribute("aria-pressed", "true")


@pytest.mark.slow
def test_the_menus_keep_the_last_guess(page):
    with live("mastermind", "player=human", "random=players:Red") as match:
        page.goto(signed(match.url))
        page.get_by_label("guessColors, argument 3").select_option("pink")
        page.get_by_role("button", name="Play", exact=True).click()
        expect(page.locator("#position")).to_have_text("2 / 2")
        expect(page.get_by_label("guessColors, argument 3")).to_have_value("pink")


@pytest.mark.slow
def test_the_list_of_steps_stays_where_it_is_read_and_nothing_jumps(page):
    def places():
        return [page.locator(part).bounding_box() for part in (".panel", "#step", "#question", "#forward")]

    with live(published("gomoku_15x15"), "white=human", "black=random") as match:
        page.goto(signed(match.url))
        for step in range(14):
            question = asked(match.url)["question"]
            post(match.url + "move", {"question": question["number"], "move": question["legal"][step * 13]})
            expect(page.locator("#step li").nth(question["number"])).to_be_attached()
            if step == 10:
                assert page.locator("#step").evaluate("(list) => [list.scrollTop, (list.scrollTop = 20)]")[0] > 100
        assert page.locator("#step").evaluate("(list) => list.scrollTop") == 20
        before = places()
        for key in ("ArrowLeft", "ArrowLeft", "Home", "End"):
            page.keyboard.press(key)
            assert places() == before


@pytest.mark.slow
def test_labels_fit_and_each_side_and_kind_of_piece_can_be_told(page, tmp_path):
    names = "minesweeper1", "amazons_8x8", "hex", "meier"
    open_export(
        page, tmp_path / "all.html", *(random_timeline(published(name), 6)[0] for name in names), place="step=2"
    )
    page.keyboard.press("End")
    widths = page.locator(".cell text").evaluate_all("(texts) => texts.map((text) => text.getBBox().width)")
    assert 50 < max(widths) <= 81
    page.goto(page.url.partition("#")[0] + "#match=2&step=6")
    arrow = page.get_by_label(re.compile(": arrow")).first.locator("path").get_attribute("fill")
    assert all(0x50 < int(arrow[place : place + 2], 16) < 0xD0 for place in (1, 3, 5))
    page.goto(page.url.partition("#")[0] + "#match=3")
    expect(page.get_by_title("a side of blue")).to_have_count(18)
    rows = {round(rim.bounding_box()["y"]) for rim in page.get_by_title("a side of blue").all()}
    assert len(rows) == 2  # blue joins the rows 1 and 9
    page.goto(page.url.partition("#")[0] + "#match=4")
    expect(page.locator(".reason")).to_contain_text("No board is drawn: no move names a place")


@pytest.mark.slow
@pytest.mark.parametrize(
    "way", ["(right ?x ?y ?x ?v) (index ?x) (after ?y ?v)", "(way ?x ?y right ?x ?v) (index ?x) (after ?y ?v)"]
)
def test_a_relation_that_says_right_or_down_turns_the_board(way, page, tmp_path):
    onward = way.partition(") ")[0].replace("?x ?v", "?u ?v") + ")"
    (tmp_path / "walk.gdl").write_text(f"""(role r) (index 1) (index 2) (index 3) (after 1 2) (after 2 3) (<= {way})
    (<= (down ?x ?y ?u ?y) (index ?y) (after ?x ?u)) (<= (init (cell ?x ?y 0)) (index ?x) (index ?y))
    (<= (legal r (push ?u ?v)) (true (cell ?x ?y ?n)) (or {onward} (down ?x ?y ?u ?v)))
    (<= (next (cell ?x ?y 1)) (does r (push ?x ?y)))
    (<= (next (cell ?x ?y 0)) (true (cell ?x ?y ?n)) (not (does r (push ?x ?y))))
    (<= terminal (true (cell 3 3 1))) (goal r 100)""")
    open_export(page, tmp_path / "match.html", random_timeline(tmp_path / "walk.gdl", 1)[0])
    corner, right, below = (cell(page, name).bounding_box() for name in ("1 1", "1 2", "2 1"))
    assert (right["x"] > corner["x"], right["y"], below["x"], below["y"] > corner["y"]) == (
        True,
        corner["y"],
        corner["x"],
        True,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "players", "clicks", "result"),
    [
        ("chineseCheckers2", ("red=human", "teal=players:First"), ("b1", "c3"), "c3: red"),
        ("merrills", ("white=human", "black=players:First"), ("outer n",), "outer n: white"),
        ("kalaha_2009", ("north=human", "south=players:First"), ("p6",), "p6: s0"),
    ],
)
def test_cells_that_have_names_are_played_by_clicks(name, players, clicks, result, page):
    with live(published(name), *players) as match:
        page.goto(signed(match.url))
        for own in clicks:
            cell(page, own).click()
        expect(page.get_by_label(result, exact=True)).to_be_visible()
        assert serious_violations(page) == []


@pytest.mark.slow
def test_the_about_card_has_no_banners(page, tmp_path):
    banner = ";;;;;;;;\n;; * Coin *\n;;;;;;;;\n;; ==== Call the side that wins. ====\n;\n;;;;;;;;\n;; Roles\n;;;;;;;;\n"
    (tmp_path / "coin.gdl").write_text(banner + COIN)
    open_export(page, tmp_path / "match.html", random_timeline(tmp_path / "coin.gdl", 1)[0])
    expect(page.locator("#about")).to_have_text("Call the side that wins.")
