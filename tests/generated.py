"""Random rule sheets."""


def generated_game(rng):
    """Two roles on three values, with negation, disjunction, recursion through the state, and sometimes turns."""
    bases = ["(true (p {}))", "(true (q {} {}))", "(edge {} {})", "(true (turn {}))"]

    def literal(templates):
        return rng.choice(templates).format(*rng.choices(["?x", "?y", "?z", "a", "b"], k=2))

    def rule(head, positive, negative):
        body = [literal(positive) for _ in range(rng.randint(1, 3))]
        body += [f"(not {literal(negative)})" for _ in range(rng.randint(0, 2))]
        body += rng.choice([[], ["(distinct ?x ?y)"], [f"(or {literal(positive)} (not {literal(negative)}))"]])
        body += ["(v ?x)", "(v ?y)", "(v ?z)"]
        rng.shuffle(body)
        return f"(<= {head} {' '.join(body)})"

    view = [*bases, "(r {})", "(t {} {})"]
    step = [*view, "(does a (m {}))", "(does b (m {}))", "(does {} (m {}))"]
    text = ["(role a) (role b) (v a) (v b) (v c) (init (turn a)) (init (p a)) (legal a idle) (legal b idle)"]
    text += ["(<= (next (turn b)) (true (turn a))) (<= (next (turn a)) (true (turn b)))"] * rng.randint(0, 1)
    text += [f"(edge {x} {y}) (init (q {y} {z}))" for x, y, z in (rng.choices("abc", k=3) for _ in range(4))]
    text += [rule(head, positive, bases) for head in ("(r ?x)", "(t ?x ?y)") for positive in (bases, view, view)]
    text += [
        rule(head, view, view)
        for head in ("(legal a (m ?x))", "(legal b (m ?y))", "terminal", "(goal a 7)", "(goal b 9)")
    ]
    text += [rule(head, step, step) for head in ("(next (p ?x))", "(next (q ?x ?y))", "(sees a (s ?x))") * 3]
    return "\n".join(text)


def game_with_records(rng, extra_rules=3):
    """Each step founds a group, which takes in those that its place touches. Further rules tangle the groups."""
    text = """(role me) (init (step 0)) (<= (legal me (put ?x)) (v ?x)) (<= terminal (true (step 6)))
    (<= (next (step ?n)) (true (step ?k)) (succ ?k ?n))
    (<= (next (past ?k)) (or (true (step ?k)) (true (past ?k))))
    (<= (touched ?k) (true (past ?k)) (true (in ?k ?x)) (succ ?x ?y) (does me (put ?y)))
    (<= (taken ?x) (touched ?k) (true (in ?k ?x)))
    (<= (next (in ?k ?x)) (true (step ?k)) (or (does me (put ?x)) (taken ?x)))
    (<= (next (in ?k ?x)) (true (in ?k ?x)) (not (touched ?k)))
    (<= (goal me 100) (true (in ?k 1)) (true (in ?k 3)))"""
    text += "".join(f"(v {n}) (succ {n} {n + 1})" for n in range(6))
    pairs = ["(true (in {} {}))", "(succ {} {})"]
    singles = ["(touched {})", "(taken {})", "(does me (put {}))", "(true (past {}))", "(true (step {}))"]
    for _ in range(extra_rules):
        body = [each.format(*rng.choices(["?k", "?x", "2"], k=2)) for each in rng.choices(pairs + singles, k=3)]
        body = [f"(not {literal})" if rng.random() < 0.3 else literal for literal in body]
        text += f"(<= (next (in ?k ?x)) (v ?k) (v ?x) {' '.join(body)})"
    return text
