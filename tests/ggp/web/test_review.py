"""Reviews and hints: against exact values, and as the page shows them."""

import asyncio
import functools
import itertools
import json
import random
from collections import defaultdict

import pytest
from browsing import asked, fetch, live, open_export, post, random_timeline, serious_violations, signed, timeline_of
from playwright.sync_api import expect
from support import eventually, published

import agent
import ggp
from agent.api.coaching import answer
from ggp.match.histories import after
from ggp.records.entries import MoveReport, MoveValue
from ggp.web.coach import Consultation
from ggp.web.page import export
from ggp.web.review import finding, review, start_review

pytestmark = pytest.mark.usefixtures("kernels")
# Four steps of one, two or three places. The goals are uneven, so that every step can lose.
HOPS = f"""(role frog) (init (at 0)) (init (hops 0)) {" ".join(f"(after {n} {n + 1})" for n in range(12))}
(legal frog one) (legal frog two) (legal frog three)
(<= (next (at ?b)) (does frog one) (true (at ?a)) (after ?a ?b))
(<= (next (at ?c)) (does frog two) (true (at ?a)) (after ?a ?b) (after ?b ?c))
(<= (next (at ?d)) (does frog three) (true (at ?a)) (after ?a ?b) (after ?b ?c) (after ?c ?d))
(<= (next (hops ?b)) (true (hops ?a)) (after ?a ?b)) (<= terminal (true (hops 4)))
{" ".join(f"(<= (goal frog {n * 37 % 101}) (true (at {n})))" for n in range(13))}"""


@pytest.fixture(autouse=True)
def time_enough(monkeypatch):
    """Also on a slow machine. A search that has nothing more to find ends early."""
    monkeypatch.setattr("agent.api.coaching.START_SECONDS", 30)
    monkeypatch.setattr("ggp.web.review.SECONDS", 4)


class OwnProcessCoach:
    async def ask(self, game, role, history, seconds, played=None):
        return answer(Consultation(game.rules, role, history, seconds, played))


def reviewed(timeline, role):
    asyncio.run(review(timeline, role, start_review(timeline, role), OwnProcessCoach(), lambda: None))
    assert timeline.reviews[role]["error"] is None
    return timeline.reviews[role]["found"]


def losses(found):
    return {own["step"]: round(own["loss"], 1) for own in found if own["blame"]}


class Oracle:
    """Each move's exact value by plain recursion. In a hidden game, a rival keeps to an equilibrium."""

    def __init__(self, game):
        self.game, self.players = game, game.sheet.players
        self.policy = agent.solve(game).policy if game.sheet.is_gdl2 and len(self.players) > 1 else None
        self.root = game.initial_state, tuple(() for _ in game.roles)
        self.minimax = functools.cache(self.minimax)

    def minimax(self, state, role):
        game = self.game
        if game.is_terminal(state):
            return game.goal(state, role)
        legal = [game.legal(state, name) for name in game.roles]
        values = [self.minimax(game.next(state, moves), role) for moves in itertools.product(*legal)]
        return max(values) if len(game.legal(state, role)) > 1 else min(values)

    def odds(self, node, role):
        legal = self.game.legal(node[0], self.game.roles[role])
        if role in self.players and len(legal) > 1:
            return self.policy(self.game.roles[role], node[1][role])
        return dict.fromkeys(legal, 1 / len(legal))

    def split(self, belief, role, move):
        """The beliefs that can follow, by the role's history. Weights are not scaled."""
        parts = defaultdict(dict)
        for node, weight in belief.items():
            options = [{move: 1} if own == role else self.odds(node, own) for own in range(len(node[1]))]
            for moves in itertools.product(*options):
                state, told = after(self.game, (node[0], dict(enumerate(node[1]))), moves)
                share = functools.reduce(float.__mul__, (float(own[m]) for own, m in zip(options, moves, strict=True)))
                parts[told[role]][state, tuple(told.values())] = weight * share
        return parts

    def total(self, belief, role, move):
        game, name, total = self.game, self.game.roles[role], 0
        for part in self.split(belief, role, move).values():
            going = {node: weight for node, weight in part.items() if not game.is_terminal(node[0])}
            total += sum(weight * game.goal(node[0], name) for node, weight in part.items() if node not in going)
            total += max((self.total(going, role, own) for own in self.legal(going, name)), default=0)
        return total

    def legal(self, belief, name):
        return self.game.legal(next(iter(belief))[0], name) if belief else ()

    @functools.cache  # noqa: B019
    def values(self, state, role, history):
        game, name = self.game, self.game.roles[role]
        if not game.sheet.is_gdl2:
            joint = itertools.product(*(game.legal(state, own) for own in game.roles))
            return {moves[role]: self.minimax(game.next(state, moves), name) for moves in joint}
        belief = {self.root: 1.0}
        for number, step in enumerate(history, 1):
            belief = self.split(belief, role, step.move)[history[:number]]
        belief = {node: weight for node, weight in belief.items() if not game.is_terminal(node[0])}
        return {move: self.total(belief, role, move) / sum(belief.values()) for move in self.legal(belief, name)}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hops", "tictactoe", "montyhall", "montyhall for four doors", "kuhn-poker"])
def test_losses_agree_with_exact_values_and_optimal_play_has_none(name):
    game = ggp.loads(HOPS) if name == "hops" else ggp.load(name.split()[0])
    game = ggp.loads(game.rules + "(door 4)") if "four" in name else game
    oracle, blamed = Oracle(game), 0
    for seed in range(40):
        rng, is_optimal, exact = random.Random(seed), seed % 2, {}
        role = game.sheet.players[seed // 2 % len(game.sheet.players)]

        def choose(state, mover, history, rng=rng, role=role, is_optimal=is_optimal, exact=exact):
            legal = game.legal(state, game.roles[mover])
            if mover != role or len(legal) == 1:
                odds = oracle.policy(game.roles[mover], history) if oracle.policy and mover in oracle.players else None
                return rng.choices(list(odds), odds.values())[0] if odds else rng.choice(legal)
            values = oracle.values(state, role, tuple(history))
            lost = {move: max(values.values()) - value for move, value in values.items()}
            move = rng.choice([own for own in legal if lost[own] < 0.01 or not is_optimal])
            exact[len(history) + 1] = lost[move]
            return move

        found = reviewed(timeline_of(game, 99, choose)[0], game.roles[role])
        assert [own["step"] for own in found] == list(exact)
        for own in found:
            assert own["error"] < 0.1
            assert own["loss"] == pytest.approx(exact[own["step"]], abs=own["error"] + 0.01)
            assert bool(own["blame"]) == (exact[own["step"]] > 0.2)
        assert not (is_optimal and losses(found))
        blamed += len(losses(found))
    assert blamed > 2


def scripted(name, **scripts):
    """A role that has a script takes its choices from that, and else its first legal move."""
    game = ggp.load(name, engine="interpreter")
    left = {role: iter(scripts.get(role, ())) for role in game.roles}

    def choose(state, role, _history):
        legal = game.legal(state, game.roles[role])
        return next(left[game.roles[role]], legal[0]) if len(legal) > 1 else legal[0]

    return timeline_of(game, 99, choose)[0]


@pytest.mark.slow
def test_wrong_guesses_are_blamed_once_they_cost_and_probes_are_not():
    guesses = [f"(guessColors {' '.join([color] * 4)})" for color in ("red", "green", *["blue"] * 5)]
    timeline = scripted(
        "mastermind", random=["(set red red green green)"], player=[*guesses, "(guessColors red red green green)"]
    )
    assert losses(reviewed(timeline, "player")) == dict.fromkeys(range(5, 9), 5)


@pytest.mark.slow
def test_the_slide_that_gives_a_puzzle_up_is_blamed():
    found = reviewed(scripted("sliding-tiles", solver=["(slide 3)"] * 31), "solver")
    assert (losses(found), found[1]["blame"]["fatal"]) == ({2: 100}, True)


@pytest.mark.slow
def test_a_textbook_opening_is_no_loss_and_a_wasted_guess_is():
    guesses = ["(guess 1 1 2 2)", "(guess 1 1 2 2)", "(guess 4 2 3 5)"]
    found = reviewed(scripted("mastermind-classic", random=["(set 4 2 3 5)"], player=guesses), "player")
    assert list(losses(found)) == [3]
    assert abs(found[1]["loss"] - 10) <= found[1]["error"]


@pytest.mark.slow
def test_hints_give_true_values_and_following_them_a_clean_review():
    with live("mastermind-classic", "player=human") as match:
        news, hints = asked(match.url), []
        while not news["match"]["end"]:
            about = {"question": news["question"]["number"]}
            hints.append(json.loads(post(match.url + "hint", about)[1]))
            post(match.url + "move", about | {"move": hints[-1]["move"]})
            news = eventually(lambda about=about: moved_on(match.url, about["question"]))
        assert hints[0]["value"] is None or hints[0]["value"] > 60
        post(match.url + "review", {"match": 0, "role": "player"})
        [own] = json.loads(fetch(match.url + "data")[1])["match"]["reviews"].values()
        assert (len(own["found"]), losses(own["found"])) == (len(hints), {})


def moved_on(url, question):
    news = json.loads(fetch(url + "data")[1])
    return (news["match"]["end"] or (news["question"] or {}).get("number", question) != question) and news


@pytest.mark.slow
def test_staying_after_a_hint_to_switch_loses_a_third(page):
    with live("montyhall", "candidate=human") as match:
        page.goto(signed(match.url))
        page.get_by_role("button", name="pick 1").click()
        expect(page.get_by_role("button", name="stay")).to_be_visible()
        page.get_by_role("button", name="Hint").click()
        expect(page.locator("#advice")).to_contain_text("66.7")
        page.get_by_role("button", name="stay").click()
        page.get_by_role("button", name="Review my play").click()
        expect(page.locator("#review li")).to_contain_text(["stay lost 33.3 points. Better was switch."])


def lost_connect_four():
    """With made-up opinions: a large estimate, one within its error, and a small proven loss."""
    timeline = scripted("connectfour", red=["(drop 1)", "(drop 2)", "(drop 1)", "(drop 2)"], yellow=["(drop 7)"] * 4)
    played = [(10, "estimate", 8), (55, "estimate", 8), (70, "estimate", 8), (0, "exact", 0)]
    timeline.reviews["red"] = {"choices": 4, "found": [], "error": None}
    for step, own, best in zip((1, 3, 5, 7), played, (70, 70, 70, 40), strict=True):
        top = [MoveValue("(drop 7)", best, "estimate", 8), MoveValue(timeline.frames[step].step.moves["red"], *own)]
        timeline.reviews["red"]["found"].append(finding(timeline, "red", step, MoveReport("(drop 7)", best, top)))
    return timeline


@pytest.mark.slow
def test_a_proven_loss_comes_first_and_is_shown_on_the_position_before_it(page, tmp_path):
    open_export(page, tmp_path / "match.html", lost_connect_four())
    expect(page.locator("#review li")).to_contain_text(["Step 7: drop 2 lost about 40", "about 60 points (± 17)"])
    page.locator("#review li button").first.click()
    expect(page.locator("#position")).to_have_text("6 / 8")
    expect(page.locator(".cell.played")).to_have_attribute("aria-label", "2 2")
    expect(page.locator(".cell.hinted")).to_have_attribute("aria-label", "7 4")
    expect(page.get_by_role("img", name="Expected goal, by the review").locator("circle")).to_have_count(5)
    assert serious_violations(page) == []


@pytest.mark.slow
def test_exported_pages_in_firefox(firefox, tmp_path):
    others = (random_timeline(published(name), 6)[0] for name in ("merrills", "kalaha_2009", "hex"))
    (path := tmp_path / "match.html").write_text(export([lost_connect_four(), *others]), encoding="utf-8")
    firefox.navigate(path.as_uri())

    def count(selector):
        return firefox.execute_script("return document.querySelectorAll(arguments[0]).length", [selector])

    firefox.find_element("css selector", "#review li button").click()
    eventually(lambda: (count(".cell.played"), count(".cell.hinted"), count("#charts circle")) == (1, 1, 5))
    for place, (selector, number) in enumerate([(".joins line", 32), (".cell.pit", 12), (".rim", 36)], 1):
        firefox.find_element("css selector", f"[id='match {place}']").click()
        eventually(lambda selector=selector, number=number: count(selector) == number)
        assert firefox.find_element("css selector", ".cell").rect["width"] > 20
