"""The page of a report, in a browser."""

import pytest
from browsing import COIN, lobby_in, serious_violations, signed
from playwright.sync_api import expect
from support import ROOT, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("kernels")]


def test_two_games_stand_side_by_side_and_fit_a_phone(page, tmp_path):
    rules = (ROOT / "games/tictactoe.gdl").read_text().replace("mark", "<img/src=x>").replace("room", "<script>")
    (odd := tmp_path / "<b>&.gdl").write_text(rules.replace(" x", " <i>x"))
    result = run("ggp", "report", odd, "connectfour", "--seconds", 10, "--html", path := tmp_path / "report.html")
    assert "Side by side" in result.stdout
    page.goto(path.as_uri())
    expect(page.get_by_role("heading", level=1)).to_have_text("What <b>&, connectfour are like")
    expect(page.get_by_role("cell", name="(<img/src=x> 2 2)")).to_be_visible()
    assert page.locator("img, script, b, i").count() == 0
    assert page.locator(".heat rect").count() == 9 + 42
    assert page.get_by_role("img", name="four times the playouts").count() == 2
    assert serious_violations(page) == []

    def tops():
        return {page.get_by_role("heading", level=3).nth(place).bounding_box()["y"] for place in (0, 1)}

    assert len(tops()) == 1
    page.set_viewport_size({"width": 360, "height": 700})
    assert len(tops()) == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_lobby_reports_on_pasted_rules(page, tmp_path):
    with lobby_in(tmp_path) as lobby:
        page.goto(signed(lobby.url))
        page.get_by_label("Your own rules").check()
        page.get_by_label("Rules", exact=True).fill(COIN)
        page.get_by_role("button", name="Check the rules").click()
        page.get_by_role("button", name="Report on this game").click()
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Open the report on my game").click()
        expect(opened.value.get_by_text("The game's value is you 100 (exact).")).to_be_visible()
