"""Infix GDL, Stanford's language, `ggp convert`, and what is refused by name."""

import contextlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CASES, check_trace, names_in, run, run_json, shared

import agent
import ggp
from ggp.gdl.strict import strict_rules
from ggp.gdl.syntax.infix_writing import to_infix
from ggp.reasoner.interpreter.counters import tabulated

STANFORD = names_in("games/stanford/*.hrf")
NO_CIRCUIT = {"queens", "badqueens"}  # they ground too slowly
WALK = "role(me) init(go) next(over) :- does(me,walk) terminal :- true(over) goal(me,100) "
SOLO = "role(me) init(control(me)) terminal :- over "


def loads(text, **options):
    return ggp.loads(text, engine="interpreter", **options)


def moves(text):
    game = loads(text)
    return " ".join(game.legal(game.initial_state, "me"))


def after(text, *line, engine="interpreter"):
    game = ggp.loads(SOLO + text, engine=engine)
    state = game.initial_state
    for move in line:
        state = game.next(state, [move])
    return " ".join(fact for fact in game.facts(state) if "control" not in fact), game.goal(state, "me")


@pytest.mark.parametrize(
    "name", ["infix.hrf", "prolog.pl", "stanford-operations.hrf", "wrapped.kif", "comment-slashes.kif"]
)
def test_each_case_plays_its_one_move(name):
    game = ggp.load(CASES / name, engine="interpreter")
    assert game.legal(game.initial_state, "me") == ("walk",)
    end = game.next(game.initial_state, ["walk"])
    assert (game.is_terminal(end), game.goal(end, "me")) == (True, 100)


@pytest.mark.parametrize(
    "comment", ["// (legal me cheat)", "% (legal me cheat)", "#| a\n(legal me cheat) |#", "\n  // 1) (legal me cheat)"]
)
def test_comments_of_other_languages_in_kif(comment):
    assert (
        moves(f"(role me) (init go) (<= (legal me walk) (true go) {comment}\n) {comment}\n(legal me (% 1))")
        == "(% 1) walk"
    )


@pytest.mark.parametrize(
    ("rules", "legal"),
    [
        ("legal(me,X) :- p(X) & ~q(X) | r(X)  p(a) p(b) q(b) r(c)", "a c"),
        ("legal(me,X) :- p(X), \\+ q(X).\np(a). p(b). q(b).", "a"),
        ("legal(me,X) :- p(X), not q(X), not(r(X)), X \\= d. p(a). p(b). p(c). p(d). q(b). r(c).", "a"),
        ("legal(me,X) :-\n  ( p(X)\n  ; q(X)\n  ).\n; a comment\np(a). /* p(c). */ q(b). % q(d).", "a b"),
        ("legal(me,a) :- true./* legal(me,b). */ // not (role me)", "a"),
        ("legal(me,X) :- p(X)\n  ; q(X)\n; r(X)\np(a) q(b) r(c)", "a b"),
        ("legal(me,X) :- l([X|_]), \\+ e(X,_). l([a,b]). l([c]). e(c,d).", "a"),
        ("legal(me,f(Ab,AB)) :- p(Ab,_) & p(_,AB)  p(1,2)", "(f 1 2)"),
        ("legal(me,[a,b]) legal(me,[]) legal(me,'Q!')", "(cons a (cons b nil)) Q! nil"),
        ("legal(me,X) :- ++(X,-1) & same(X,1.5)  ++(1.5,-1) ++(2,-1)", "1.5"),
    ],
)
def test_infix(rules, legal):
    assert moves(f"A title (and more)\n\n{WALK}\n{rules}") == legal


@pytest.mark.parametrize(
    ("rules", "legal"),
    [
        ("legal(X) :- b(X) & ~a(X)", "2"),
        ("legal(X) :- ~a(X) & b(X)  legal(0)", "0"),  # X has no value yet, so any `a` denies it
        ("legal(X) :- b(X) & free(X)  free(X) :- ~a(X)", "2"),  # the caller gives it one
        ("legal(X) :- b(X) & ~(a(X) & b(X))", "2"),
        ("legal(Y) :- b(X) & plus(X,10,5,Y) & leq(17,Y)", "17"),
        ("legal(Y) :- b(X) & evaluate(times(minus(X,3),max(X,0)),Y)", "-2"),
        ("legal(N) :- countofall(X,b(X) & ~a(X),N)", "1"),
        ("legal(n(Y,N)) :- b(Y) & evaluate(countofall(X,b(X) & less(X,Y)),N)", "(n 1 0) (n 2 1)"),
        ("legal(X) :- member(X,[p,q]) & mutex(X,q,r)  legal(Y) :- same(f(Y),f(z))", "p z"),
        ("legal(X) :- next(X,Y) & does(X)  next(4,5) does(4)", "4"),
    ],
)
def test_stanfords_order_of_evaluation(rules, legal):
    assert moves(f"{SOLO} init(a(1)) init(b(1)) init(b(2)) {rules}") == legal


def test_operations(engine):
    rules = "init(p) init(q) init(n(0)) legal(go) legal(mark(a)) legal(mark(b)) goal(me,10) :- p  goal(me,90) :- q "
    rules += (
        "go :: p ==> ~p & ~q & q & tick  go :: ~p ==> ~q  tick :: n(X) & plus(X,1,Y) ==> ~n(X) & n(Y)  mark(a) :: over"
    )
    assert after(rules, engine=engine) == ("(n 0) p q", 10)  # the first goal that is found
    assert after(rules, "go", engine=engine) == ("(n 1) q", 90)  # adding wins
    assert after(rules, "go", "go", engine=engine) == ("(n 1)", 0)
    assert after(rules, "(mark b)", "(mark a)", engine=engine)[0] == "(mark b) (n 0) over p q"


def test_keywords_with_no_rule_are_looked_up_in_the_state():
    game = loads("role(me) init(control(me)) init(legal(go)) go :: terminal & goal(me,100)")
    end = game.next(game.initial_state, ["go"])
    assert (game.is_terminal(game.initial_state), game.is_terminal(end), game.goal(end, "me")) == (False, True, 100)


def test_a_counter_is_right_for_every_value_that_a_match_reaches(engine):
    game = ggp.load(CASES / "counter.hrf", engine)
    assert agent.solve(game).values == {"me": 100}
    beyond = game.state(["(control me)", "(score 4000)", "(step 0)"])
    assert "(score 4030)" in game.facts(game.next(beyond, ["add"]))


@pytest.mark.slow
def test_a_table_is_written_only_if_it_is_shown_to_suffice(tmp_path):
    assert agent.solve(loads(run("ggp", "convert", CASES / "counter.hrf").stdout)).values == {"me": 100}
    rules = "init(n(0)) legal(go) legal(wait) go :: n(X) & plus(X,90,Y) ==> ~n(X) & n(Y)  wait :: ~over "
    assert after(rules + "terminal :- n(X) & times(20,40,K) & leq(K,X)", *["go"] * 9, engine="circuit")[0] == "(n 810)"
    assert after(rules, *["go"] * 200)[0] == "(n 18000)"
    (tmp_path / "endless.hrf").write_text(SOLO + rules)
    refusal = run("ggp", "convert", tmp_path / "endless.hrf", status=1)
    assert (refusal.stdout, "'plus' belongs to a counter" in refusal.stderr) == ("", True)


BUILT_INS = [line.split("\t")[:2] for line in (CASES / "stanford-builtins.tsv").read_text().splitlines()[1:]]
REFUSED = {
    "pow(2,3,2)": "pow",
    "-1.5": "-1.5",
    "stringmin": "stringmin",
    "evaluate(Y": "evaluate",
    " w": "quoted",
    "!": "!",
}


@pytest.mark.parametrize(("condition", "answer"), BUILT_INS)
def test_a_built_in_gives_stanfords_answer_or_is_refused_by_name(condition, answer):
    if name := next((name for part, name in REFUSED.items() if part in condition), None):
        with pytest.raises(ggp.RulesError, match=f"error: .*{name}"):
            loads(f"{SOLO} legal(X) :- {condition}", syntax="stanford")
    else:
        assert (moves(f"{SOLO} legal(X) :- {condition}") or "none") == answer


def test_a_string_is_not_the_symbol_that_it_spells():
    assert agent.solve(ggp.load(CASES / "quoted.hrf", "interpreter")).values == {"me": 100}


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ((CASES / "knows.kif").read_text(), "9:20: error: 'knows' makes these rules GDL-III"),
        (
            WALK + "\n1 { does(R,M) : legal(R,M) } 1 :- role(R).",
            "2:3: error: this is the syntax of an answer-set program",
        ),
        (WALK + ".\n:- not terminal.", "answer-set program"),
        (WALK + "\nlegal(me,X) :- p(Y), X is Y + 1.", "2:24: error: the built-in arithmetic"),
        (WALK + "legal(me,L) :- findall(X,role(X),L)", "the built-in 'findall'"),
        (WALK + "p(1).\nlegal(me,Y) :- p(X), p(Y), Y = X + 1.", "2:34: error: the built-in arithmetic"),
        (WALK + "p(1).\nlegal(me,X) :- p(X), p(X+1).", "2:24: error: the built-in arithmetic"),
        (SOLO + "legal(Y) :- hypot(3,4,Y)", "the built-in 'hypot' is not supported"),
        (WALK + "legal(me,aB) legal(me,ab)", "differ only in letter case"),
        (WALK + "\nlegal(me,X) :- p(Y) &", "2:22: error: expected a name or a bracket, but found the end"),
        (WALK + "\n\n  legal(me,X) :- role(Y)", "3:12: error: variable ?X is unbound"),
        (SOLO + "legal(L) :- setofall(X,role(X),L)", "the built-in 'setofall' is not supported"),
        (SOLO + "legal(a) twice(X) := plus(X,X)", "':=' are not supported"),
        (SOLO + "legal(X) :- free(X) & b(X)  free(X) :- ~a(X)", "a variable that has no value"),
        (SOLO + "legal(a) :- " + "p & " * 1_000 + "p", "more conditions than the limit"),
        (SOLO + "legal(X) :- first(X)  first(a)", "'first' is not supported; give your own relation another name"),
        (SOLO + "legal(X) :- true(X)", "'true' is not supported"),
        (SOLO + "legal(go) go() :: over", "not supported together"),
        (SOLO + "legal(N) :- countofall(X,n(X),N)  init(n(0))  0 :: n(X) & plus(X,1,Y) ==> n(Y)", "of a counter"),
        (SOLO + "legal(a) role(random)", "no chance"),
        (WALK + "p(" * 201 + "a" + ")" * 201, "deeper than the limit"),
        (WALK + "p([" + "a," * 200 + "a])", "longer than the limit"),
        (SOLO + "legal(a) " + " " * (8 << 20), "longer than the limit"),
    ],
    ids=lambda text: text[-30:],
)
def test_refusals_name_their_cause(rules, cause):
    with pytest.raises(ggp.RulesError) as refusal:
        loads(rules)
    assert cause in str(refusal.value)


@pytest.mark.slow
def test_the_syntax_can_be_named_and_stays_with_the_rules(tmp_path):
    (tmp_path / "game").write_text("role(me) init(go) legal(walk) legal(a,b) terminal :- walk goal(me,100)")
    assert "no legal move" in run("ggp", "match", tmp_path / "game", "--player", "me=random", status=1).stderr
    run(
        "ggp",
        "match",
        tmp_path / "game",
        "--syntax",
        "stanford",
        "--player",
        "me=random",
        "--record",
        tmp_path / "record",
    )
    assert run_json("ggp", "replay", tmp_path / "record")[0]["goals"] == {"me": 100}


@pytest.mark.slow
def test_convert():
    source = CASES / "stanford-operations.hrf"
    for text in (run("ggp", "convert", source).stdout, run("ggp", "convert", source, "--to", "infix").stdout):
        assert "::" not in text
        assert moves(text) == "walk"


@pytest.mark.corpus
@pytest.mark.parametrize("name", STANFORD)
def test_stanfords_games(name):
    path = shared(f"games/stanford/{name}.hrf")
    game = ggp.load(path, engine="interpreter")
    check_trace(game, path)
    check_trace(loads(tabulated(game.sheet).kif()), path)
    if name not in NO_CIRCUIT:
        check_trace(ggp.load(path, engine="circuit"), path)


@pytest.mark.corpus
@pytest.mark.parametrize("name", names_in("games/gdl1/*.kif"))
def test_a_game_printed_as_infix_plays_the_same(name):
    path = shared(f"games/gdl1/{name}.kif")
    sheet = ggp.load(path, engine="interpreter").sheet
    check_trace(loads("\n".join(map(to_infix, strict_rules(sheet.rules, sheet.sentences, sheet.spelling)))), path)


SAMPLES = [
    (CASES / "prolog.pl").read_text() + "legal(me,X) :- (p(X) ; q([X,_])), \\+ r(X), X \\= a.",
    (CASES / "comment-slashes.kif").read_text(),
    SOLO + "init(n(0)) legal(m(X)) :- n(X) & ~f(X) f(X) :- ~n(X) | same(X,1) goal(me,N) :- countofall(X,n(X),N) "
    "m(X) :: n(X) & plus(X,1,Y) ==> ~n(X) & n(Y) & t  t :: over",
]
PIECES = [
    *"()[],.&|~;_X1 \n'%",
    ":-",
    "::",
    "==>",
    "not ",
    "plus",
    "countofall",
    "member",
    "true",
    "role",
    "goal",
    "<=",
]


@given(st.sampled_from(SAMPLES), st.integers())
def test_mutated_text_is_played_or_refused(text, seed):
    rng = random.Random(seed)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text))
        text = text[:start] + rng.choice(["", *PIECES]) + text[start + rng.choice([0, 1, 1, 4]) :]
    with contextlib.suppress(ggp.RulesError):
        game = loads(text)
        assert all(isinstance(move, str) for move in game.legal(game.initial_state, game.roles[0]))
