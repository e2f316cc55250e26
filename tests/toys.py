"""Small games whose values are known, and a policy that knows nothing."""

import itertools

import ggp

# Matching pennies in which heads-heads pays double: both should show heads one time in three.
PENNIES = """(role a) (role b) (side h) (side t) (<= (legal ?r ?s) (role ?r) (side ?s))
(<= (next (shown ?x ?y)) (does a ?x) (does b ?y)) (<= terminal (true (shown ?x ?y)))
(pays h h 100 0) (pays t t 50 50) (pays h t 0 100) (pays t h 0 100)
(<= (goal a ?g) (true (shown ?x ?y)) (pays ?x ?y ?g ?h)) (<= (goal b ?h) (true (shown ?x ?y)) (pays ?x ?y ?g ?h))"""
# A coin that is never shown is thrown anew after each wrong call.
BLIND_CALLS = """(role me) (role random) (side h) (side t) (<= (legal ?r ?s) (role ?r) (side ?s)) (goal me 100)
(<= (next right) (does me ?s) (does random ?s)) (<= (next (last ?s)) (does random ?s)) (<= terminal (true right))
(<= (legal me stay) (true (last h))) (<= (legal me stay) (not (true (last h))))"""
# Chance locks one of two doors unseen, so the player cannot tell its legal moves. The other door is worth 100, and a
# third that is always open 80. A locked door is replaced by a random legal move, which may be to give up.
LOCKED_DOOR = """(role me) (role random) (door left) (door right) (init first) (goal random 0)
(<= (legal random (lock ?d)) (true first) (door ?d)) (<= (legal random wait) (not (true first)))
(<= (legal me wait) (true first)) (<= (legal me ?d) (door ?d) (true (locked ?e)) (distinct ?d ?e))
(<= (legal me safe) (true (locked ?d))) (<= (legal me (quit ?d)) (door ?d) (true (locked ?e)))
(<= (next (locked ?d)) (does random (lock ?d))) (<= (sees me locked) (true first))
(<= (next (got 100)) (does me ?d) (door ?d)) (<= (next (got 80)) (does me safe)) (<= (next (got 0)) (does me (quit ?d)))
(<= terminal (true (got ?g))) (<= (goal me ?g) (true (got ?g)))"""

# Each role says ten digits, and its goal counts its sevens. Chance, if it is a role, only makes noise.
SEVENS = """(<= (legal ?r (say ?d)) (true (turn ?r)) (digit ?d)) (digit 7) (digit 8)
(<= (legal ?r wait) (role ?r) (not (true (turn ?r))))
(<= (next (turn ?s)) (true (turn ?r)) (follows ?r ?s)) (init (turn a)) (init (round 0)) (<= (init (has ?r 0)) (role ?r))
(<= (next (round ?m)) (true (round ?n)) (true (turn a)) (after ?n ?m)) (<= terminal (true (round 10)) (true (turn a)))
(<= (next (round ?n)) (true (round ?n)) (not (true (turn a)))) (<= (goal ?r ?g) (true (has ?r ?n)) (pays ?n ?g))
(<= (next (has ?r ?m)) (true (has ?r ?n)) (does ?r (say 7)) (after ?n ?m))
(<= (next (has ?r ?n)) (true (has ?r ?n)) (not (does ?r (say 7))))""" + "".join(
    f"(after {n} {n + 1}) (pays {n + 1} {10 * n + 10})" for n in range(10)
)


def sevens(*roles):
    seats = "".join(f"(role {r}) (follows {r} {s})" for r, s in zip(roles, [*roles[1:], "a"], strict=True))
    return ggp.loads(f"{seats} (pays 0 0) {SEVENS}", "circuit")


def uniform(game):
    """Walks the whole tree, to know each history's legal moves."""
    legal, waiting = {}, [(game.initial_state, ((), ()))]
    while waiting:
        state, histories = waiting.pop()
        if not game.is_terminal(state):
            options = [game.legal(state, role) for role in game.roles]
            legal.update(zip(zip(game.roles, histories, strict=False), options, strict=False))
            for moves in itertools.product(*options):
                steps = [ggp.Step(moves[n], None, game.sees(state, moves, game.roles[n])) for n in (0, 1)]
                waiting.append((game.next(state, moves), tuple((*histories[n], steps[n]) for n in (0, 1))))
    return lambda role, history: dict.fromkeys(legal[role, history], 1 / len(legal[role, history]))
