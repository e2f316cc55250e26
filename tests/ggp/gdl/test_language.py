"""What rule text means, and what is refused."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CASES, ROOT, lower, shared

import ggp
from ggp.gdl.checks import read_sheet

FRAME = "(role me) (init go) (<= (next over) (true go)) (<= terminal (true over)) (goal me 100)\n"
TICTACTOE = (ROOT / "games/tictactoe.gdl").read_text()

MEANINGS = {
    "cycle in a closure": (
        "(link p q) (link q r) (link r p) (link s p) (<= (far ?a ?b) (link ?a ?b))"
        "(<= (far ?a ?c) (far ?a ?b) (link ?b ?c)) (<= (legal me ?x) (far p ?x))",
        "p q r",
    ),
    "recursive literal first": (
        "(on 1 2) (on 2 3) (on 3 4) (<= (over ?a ?b) (on ?a ?b)) (<= (over ?a ?c) (over ?b ?c) (on ?a ?b))"
        "(<= (legal me ?x) (over ?x 4))",
        "1 2 3",
    ),
    "mutual recursion": (
        "(s 0 1) (s 1 2) (s 2 3) (s 3 4) (<= (even 0) (true go)) (<= (odd ?m) (even ?n) (s ?n ?m))"
        "(<= (even ?m) (odd ?n) (s ?n ?m)) (<= (legal me ?n) (even ?n))",
        "0 2 4",
    ),
    "distinct first": ("(n 1) (n 2) (<= (legal me (f ?a ?b)) (distinct ?a ?b) (n ?a) (n ?b))", "(f 1 2) (f 2 1)"),
    "negation first": ("(n 1) (n 2) (init (used 1)) (<= (legal me ?a) (not (true (used ?a))) (n ?a))", "2"),
    "undefined relation": ("(<= (legal me yes) (not ghost)) (<= (legal me no) ghost)", "yes"),
    "brackets around an atom": (
        "(<= (up) (true go)) (<= (legal me a) up) (<= (legal me b) (not (up))) (<= (legal me c))",
        "a c",
    ),
    "not distinct": ("(n 1) (n 2) (<= (legal me (f ?a ?b)) (n ?a) (n ?b) (not (distinct ?a ?b)))", "(f 1 1) (f 2 2)"),
    "mixed case": ("(<= isUp (TRUE GO)) (<= (LEGAL me a) isup (NOT (true over)))", "a"),
    "negated or and and": (
        "(n 1) (n 2) (n 3) (p 1) (q 2) (<= (legal me ?a) (n ?a) (not (or (p ?a) (and (q ?a) (true go)))))",
        "3",
    ),
    "or that binds": ("(p 1) (q 2 3) (<= (legal me ?a) (or (p ?a) (q ?a ?b)))", "1 2"),
    "stratified by pattern": ("(<= (v 0) (true over)) (<= (v 1) (not (v 0))) (<= (legal me ?x) (v ?x))", "1"),
    "stratified by ground atom": (
        "(s 3 2) (s 2 1) (s 1 0) (<= (win ?a) (true go) (s ?a ?b) (not (win ?b))) (<= (legal me ?a) (win ?a))",
        "1 3",
    ),
    "keyword in a body and as a name": (
        "(legal me (true a)) (<= (legal me (goal ?x)) (legal me (true ?x)))",
        "(goal a) (true a)",
    ),
    "unbound role": ("(legal ?who a)", "a"),
    "faults that do not affect play": (
        "(base (cell ?x)) (<= (input ?r (?f 1)) (role ?r)) (<= (idle ?x) (not (p ?x))) (legal me a)",
        "a",
    ),
    "bare fact": ("open\n(<= (legal me a) open)", "a"),
    "symbols that look like code": (
        "(legal me __import__) (legal me a.#b:-c) (legal me \"'\\) (legal me <b>)",
        "\"'\\ <b> __import__ a.#b:-c",
    ),
    "many ors": (
        "(p 1) (q 2) (n 1) (n 2) (n 3) (<= (legal me ?a) (n ?a)" + " (or (p ?a) (q ?a) (true over))" * 60 + ")",
        "1 2",
    ),
    "many ors over many variables": (
        "(p 1) (q 2) (<= (legal me a)" + "".join(f" (or (p ?v{n}) (q ?v{n}))" for n in range(40)) + ")",
        "a",
    ),
    "long body": (
        "(s 1 1) (<= (legal me ?v40) (true go)" + "".join(f" (s ?v{n} ?v{n + 1})" for n in range(40)) + ")",
        "1",
    ),
    "long chain": (
        "".join(f"(s {n} {n + 1})" for n in range(1500))
        + "(<= (r 0) (true go)) (<= (r ?m) (s ?n ?m) (r ?n)) (<= (legal me a) (r 1500))",
        "a",
    ),
    "a call that only seems to ask itself": (
        "(d a) (<= (r a (f a) b) (true go)) (<= (r ?w ?w a) (r ?w (f ?w) ?z)) (<= (legal me ?y) (d ?y) (r ?y ?y a))",
        "a",
    ),
    "deep term": (
        f"(n 1) (<= (d {'(f ' * 190}?x{')' * 190}) (n ?x) (true go)) (<= (legal me ?x) (d {'(f ' * 190}?x{')' * 190}))",
        "1",
    ),
}


@pytest.mark.parametrize("case", MEANINGS)
def test_legal_moves(case, engine):
    rules, expected = MEANINGS[case]
    game = ggp.loads(FRAME + rules, engine)
    assert " ".join(lower(game.legal(game.initial_state, "me"))) == expected


@pytest.mark.parametrize("rule", ["(<= (lit ?b) (wire ?a ?b) (lit ?a))", "(<= (lit ?b) (wire ?a ?b) (lit ?a) (lit p))"])
def test_a_loop_does_not_keep_itself_alive(rule, engine):
    rules = "(wire p q) (wire q r) (wire r p) (<= (lit p) (true go))"
    rules += "(<= (legal me ?x) (lit ?x)) (<= (legal me dark) (not (lit r)))"
    game = ggp.loads(FRAME + rules + rule, engine)
    assert game.legal(game.initial_state, "me") == ("p", "q", "r")
    assert game.legal(game.next(game.initial_state, ["p"]), "me") == ("dark",)


def test_next_as_a_fact(engine):
    game = ggp.loads("(role me) (next over) (legal me a) (<= terminal (true over)) (goal me 1)", engine)
    assert game.is_terminal(game.next(game.initial_state, ["a"]))


def test_several_goals_score_the_highest_with_a_warning(engine, caplog):
    game = ggp.loads(FRAME + "(legal me a) (<= (goal me 0) (true over))", engine)
    assert game.goal(game.next(game.initial_state, ["a"]), "me") == 100
    assert "0 and 100" in caplog.text


@pytest.mark.parametrize(
    ("rules", "place", "cause"),
    [
        ("(<= (legal me (put ?x)) (not (true (full ?x))))", "2:20", "?x is unbound"),
        ("(<= (legal me a) (or (p ?x) (q 1)) (distinct ?x 1))", "2:25", "?x is unbound"),
        ("(<= (legal me a) (not))", "2:18", "'not' takes one condition"),
        ("(<= (legal me a) not p)", "2:18", "needs brackets"),
        ("(<= (legal me a) (true go)\n(<= p q)", "2:1", "never closed"),
        ("(legal me a))", "2:13", "closes nothing"),
        ("(<= p (not q)) (<= q (not p)) (<= (legal me a) p)", "2:12", "recursion through negation"),
        ("(n 1) (<= (p ?x) (n ?x) (not (p ?x))) (<= (legal me a) (p 1))", "2:30", "recursion through negation"),
        ("(<= (legal me a) (does me a))", "2:18", "must not depend on moves"),
        ("(true a)", "2:1", "cannot be a fact"),
        ("(" * 300, "2:201", "limit of 200"),
    ],
)
def test_refusals_name_place_and_cause(rules, place, cause):
    with pytest.raises(ggp.RulesError) as refusal:
        ggp.loads(FRAME + rules, "interpreter")
    assert f":{place}: error" in str(refusal.value)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no role"), ("(legal a b)", "no role"), (" " * (9 << 20), "limit of 8 MB")], ids=range(3)
)
def test_refusals_of_a_whole_sheet(text, cause):
    with pytest.raises(ggp.RulesError, match=cause):
        ggp.loads(text)


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("latin-1"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16") + b"\n",
        lambda text: text.encode("utf-32"),
        lambda text: codecs.BOM_UTF8 + text.encode("latin-1"),
        lambda text: b"; \x81\x8d\n" + text.encode("latin-1"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.replace(" ", "\xa0").encode(),
    ],
)
def test_encodings(encode, tmp_path):
    (tmp_path / "game.kif").write_bytes(encode("; a comment\n" + FRAME + "(legal me Café)"))
    game = ggp.load(tmp_path / "game.kif", "interpreter")
    assert game.legal(game.initial_state, "ME") == ("Café",)


def test_prose_is_skipped_with_one_warning():
    sheet = read_sheet("My game :) by me\nversion 2\n" + FRAME + "Moves (see below\n(legal me a)")
    assert [finding.message for finding in sheet.findings] == ["skipped prose that is not GDL, on lines 1-2, 4"]


def test_the_saved_page_has_the_published_rules():
    page, published = (
        read_sheet(shared(f"games/{name}").read_text()) for name in ("mastermind-page.txt", "gdl2/mastermind448.kif")
    )
    assert page.digest == published.digest


EDITS = st.tuples(
    st.integers(0, len(TICTACTOE)),
    st.integers(0, 12),
    st.sampled_from(["", "(", ")", " ?x ", " not ", "(or)", "\0", "<=", "?", "()", ";", "\n"]),
)


@settings(max_examples=300)
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_mutated_rules_play_or_are_refused_with_a_place(edits):
    text = TICTACTOE
    for place, length, insert in edits:
        text = text[:place] + insert + text[place + length :]
    try:
        game = ggp.loads(text, "interpreter")
    except ggp.RulesError as error:
        assert str(error).startswith("<rules>:")
        return
    legal = [game.legal(game.initial_state, role) for role in game.roles]
    if all(legal):
        state = game.next(game.initial_state, [moves[0] for moves in legal])
        assert all(game.goal(state, role) >= 0 for role in game.roles)


@pytest.mark.parametrize("word", ["€5", "黒", "é", "½", "\u2019", "Ж", "😀"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_guessed_at(word, encoding, tmp_path):
    (tmp_path / "game.kif").write_text((CASES / "euro.kif").read_text("utf-8").replace("€5", word), encoding)
    game = ggp.load(tmp_path / "game.kif", "interpreter")
    assert game.legal(game.initial_state, "me") == (f"(pay {word})",)


def test_utf_16_that_cannot_be_restored_is_refused(tmp_path):
    (tmp_path / "game.kif").write_text((CASES / "euro.kif").read_text("utf-8"), "utf-16-le")
    with pytest.raises(ggp.RulesError, match="lacks its byte-order mark"):
        ggp.load(tmp_path / "game.kif", "interpreter")
