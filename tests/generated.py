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
