"""Rule sheets for kinds of puzzle that the published games lack. Each can be solved for 100.

python tests/pencil_puzzles.py FOLDER writes them as files.
"""

import itertools
import math
import random
import sys
from pathlib import Path

WON = "(<= terminal won) (<= (goal p 100) won) (<= (goal p 0) (not won))"
STUCK = "(<= can_move (legal p ?m)) (<= terminal (not can_move))"


def facts(name, rows, around="{}"):
    return " ".join(around.format(f"({name} {' '.join(map(str, row))})") for row in rows)


def listed(name, values):
    return facts(name, zip(values, strict=True))


def step_limit(steps):
    return f"""(init (step 0)) (<= (next (step ?n)) (true (step ?m)) (tick ?m ?n)) (<= terminal (true (step {steps})))
    {facts("tick", itertools.pairwise(range(steps + 1)))}"""


def grid(size):
    return list(itertools.product(range(size), repeat=2))


def futoshiki(size=7, seed=1):
    """A Latin square with inequalities. Any digit is legal, and only the full grid is judged."""
    rng = random.Random(seed)
    rows, columns, digits = (rng.sample(range(size), size) for _ in range(3))
    answer = {(x, y): 1 + digits[(rows[x] + columns[y]) % size] for x, y in grid(size)}
    sides = [(a, b) for a, b in itertools.combinations(answer, 2) if math.dist(a, b) == 1]
    signs = [sum(sorted(side, key=answer.get), ()) for side in rng.sample(sides, len(sides) // 3)]
    return f"""(role p) {listed("digit", range(1, size + 1))} {facts("place", answer)} {facts("less", signs)}
    {facts("below", itertools.combinations(range(1, size + 1), 2))}
    {facts("cell", [(*place, answer[place]) for place in rng.sample(grid(size), 4)], "(init {})")}
    (<= (full ?x ?y) (true (cell ?x ?y ?d))) (<= (next ?f) (true ?f))
    (<= (next (cell ?x ?y ?d)) (does p (write ?x ?y ?d)))
    (<= (legal p (write ?x ?y ?d)) (place ?x ?y) (digit ?d) (not (full ?x ?y))) {STUCK}
    (<= wrong (true (cell ?x ?y ?d)) (true (cell ?x ?v ?d)) (distinct ?y ?v))
    (<= wrong (true (cell ?x ?y ?d)) (true (cell ?u ?y ?d)) (distinct ?x ?u))
    (<= wrong (less ?x ?y ?u ?v) (true (cell ?x ?y ?d)) (true (cell ?u ?v ?e)) (not (below ?d ?e)))
    (<= (goal p 100) (not wrong)) (<= (goal p 0) wrong)"""


def colouring(regions=90, colours=4, borders=390, seed=1):
    """Borders are drawn at random between regions of different hidden colours. A step counter ends the match."""
    pairs = [(a, b) for a, b in itertools.combinations(range(regions), 2) if (a - b) % 4]
    names = random.Random(seed).sample(range(regions), regions)
    sides = [(names[a], names[b]) for a, b in random.Random(seed).sample(pairs, borders)]
    return f"""(role p) {listed("colour", range(colours))} {facts("border", sides)} {step_limit(regions)}
    {facts("paint", [(region, "none") for region in range(regions)], "(init {})")}
    (<= (legal p (fill ?r ?c)) (true (paint ?r none)) (colour ?c)) (<= (next (paint ?r ?c)) (does p (fill ?r ?c)))
    (<= (next (paint ?r ?c)) (true (paint ?r ?c)) (does p (fill ?s ?d)) (distinct ?r ?s))
    (<= clash (border ?r ?s) (colour ?c) (true (paint ?r ?c)) (true (paint ?s ?c)))
    (<= (goal p 100) (not clash)) (<= (goal p 0) clash)"""


PENTOMINOES = {
    "f": ".##/##./.#.",
    "i": "#####",
    "l": "####/#...",
    "n": "###./..##",
    "p": "###/##.",
    "t": "###/.#./.#.",
    "u": "#.#/###",
    "v": "#../#../###",
    "w": "#../##./.##",
    "x": ".#./###/.#.",
    "y": "####/.#..",
    "z": "##./.#./.##",
}


def _turns(picture):
    cells = [(x, y) for y, row in enumerate(picture.split("/")) for x, mark in enumerate(row) if mark == "#"]
    found = set()
    for across, up, order in itertools.product((1, -1), repeat=3):
        turned = [(across * x, up * y)[::order] for x, y in cells]
        left, top = map(min, zip(*turned, strict=True))
        found.add(tuple(sorted((x - left, y - top) for x, y in turned)))
    return sorted(found)


def pentominoes(width=10, height=6):
    """An exact cover: the twelve pieces fill a rectangle."""
    board = list(itertools.product(range(width), range(height)))
    covers = [
        (piece, turn, x, y, x + u, y + v)
        for piece, picture in PENTOMINOES.items()
        for turn, shape in enumerate(_turns(picture))
        for x, y in board
        if all(x + u < width and y + v < height for u, v in shape)
        for u, v in shape
    ]
    return f"""(role p) {facts("covers", covers)} {facts("square", board)} {listed("piece", PENTOMINOES)}
    (<= (init (spare ?p)) (piece ?p)) (<= (taken ?x ?y) (true (cell ?x ?y ?p))) {STUCK}
    (<= (blocked ?p ?t ?x ?y) (covers ?p ?t ?x ?y ?u ?v) (taken ?u ?v))
    (<= (legal p (lay ?p ?t ?x ?y)) (true (spare ?p)) (covers ?p ?t ?x ?y ?u ?v) (not (blocked ?p ?t ?x ?y)))
    (<= (next (cell ?u ?v ?p)) (does p (lay ?p ?t ?x ?y)) (covers ?p ?t ?x ?y ?u ?v))
    (<= (next (cell ?x ?y ?p)) (true (cell ?x ?y ?p))) (<= (laid ?p) (does p (lay ?p ?t ?x ?y)))
    (<= (next (spare ?p)) (true (spare ?p)) (not (laid ?p)))
    (<= gap (square ?x ?y) (not (taken ?x ?y))) (<= (goal p 100) (not gap)) (<= (goal p 0) gap)"""


def binary_grid(size=10, seed=1):
    """Takuzu: as many ones as zeros in each line, and never three alike in a row. Cells are filled in reading order."""
    rng, half = random.Random(seed), size // 2
    base = [0, 0, 1, 1] * (size // 4) + [0, 1] * (half % 2)
    answer = {(x, y): base[x] ^ base[y] for x, y in grid(size)}
    given = rng.sample(grid(size), size * size // 6)
    order = [place for place in grid(size) if place not in given]
    return f"""(role p) (bit 0) (bit 1) {facts("after", itertools.pairwise(range(-1, size + 1)))}
    {listed("line", range(size))}
    {facts("cell", [(*place, answer[place]) for place in given], "(init {})")} {facts("at", order[:1], "(init {})")}
    {facts("then", [(*here, *there) for here, there in itertools.pairwise(order)])}
    (<= (legal p (write ?b)) (bit ?b)) (<= (next (at ?u ?v)) (true (at ?x ?y)) (then ?x ?y ?u ?v))
    (<= (next (cell ?x ?y ?b)) (true (at ?x ?y)) (does p (write ?b))) (<= (next (cell ?x ?y ?b)) (true (cell ?x ?y ?b)))
    (<= (has row ?x ?y ?b) (true (cell ?x ?y ?b))) (<= (has column ?y ?x ?b) (true (cell ?x ?y ?b)))
    (way row) (way column)
    (<= (ones ?w ?l -1 0) (way ?w) (line ?l)) (<= (ones ?w ?l ?j ?n) (ones ?w ?l ?i ?n) (after ?i ?j) (has ?w ?l ?j 0))
    (<= (ones ?w ?l ?j ?m) (ones ?w ?l ?i ?n) (after ?i ?j) (has ?w ?l ?j 1) (after ?n ?m))
    (<= wrong (way ?w) (line ?l) (not (ones ?w ?l {size - 1} {half})))
    (<= wrong (has ?w ?l ?i ?b) (after ?i ?j) (has ?w ?l ?j ?b) (after ?j ?k) (has ?w ?l ?k ?b))
    (<= open (true (at ?x ?y))) (<= terminal (not open)) (<= (goal p 100) (not wrong)) (<= (goal p 0) wrong)"""


def skyscrapers(size=6, seed=1):
    """A Latin square of heights, with the number of towers in sight from the start of each line. It is handed in."""
    rng = random.Random(seed)
    rows, columns, heights = (rng.sample(range(size), size) for _ in range(3))
    answer = {(x, y): 1 + heights[(rows[x] + columns[y]) % size] for x, y in grid(size)}
    lines = [[(x, y)[::turn] for y in range(size)][::way] for x in range(size) for turn in (1, -1) for way in (1, -1)]
    clues = [(n, len({*itertools.accumulate(map(answer.get, line), max)})) for n, line in enumerate(lines)]
    higher = [(a, b, max(a, b), "yes" if b > a else "no") for a in range(size + 1) for b in range(1, size + 1)]
    return f"""(role p) {listed("height", range(1, size + 1))} {facts("lot", answer)} {facts("clue", clues)}
    {facts("on", [(n, i, *place) for n, line in enumerate(lines) for i, place in enumerate(line)])}
    {facts("after", itertools.pairwise(range(size + 1)))} {facts("higher", higher)}
    (<= (built ?x ?y) (true (tower ?x ?y ?h))) (<= (in_row ?x ?h) (true (tower ?x ?y ?h)))
    (<= (in_column ?y ?h) (true (tower ?x ?y ?h))) (legal p hand_in) (<= (next over) (does p hand_in))
    (<= (legal p (build ?x ?y ?h)) (lot ?x ?y) (height ?h) (not (built ?x ?y)) (not (in_row ?x ?h))
        (not (in_column ?y ?h)))
    (<= (next ?f) (true ?f)) (<= (next (tower ?x ?y ?h)) (does p (build ?x ?y ?h))) (<= terminal (true over))
    (<= (sight ?l 0 0 0) (clue ?l ?n)) (<= (add ?n no ?n) (after ?n ?m)) (<= (add ?n yes ?m) (after ?n ?m))
    (<= (sight ?l ?j ?top ?m) (sight ?l ?i ?h ?n) (on ?l ?i ?x ?y) (true (tower ?x ?y ?g)) (higher ?h ?g ?top ?seen)
        (add ?n ?seen ?m) (after ?i ?j))
    (<= wrong (clue ?l ?n) (not (sight ?l {size} {size} ?n))) (<= (goal p 100) (not wrong)) (<= (goal p 0) wrong)"""


WAREHOUSE = """
#########
##   #  #
#  $    #
# #$## .#
#  $ @ .#
## $## .#
#   $ ..#
#   #   #
#########"""


def sokoban(picture=WAREHOUSE, steps=150):
    """One relation holds all that is on the floor."""
    marks = {(x, y): mark for y, row in enumerate(picture.split("\n")) for x, mark in enumerate(row) if mark != "#"}
    ways = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
    sides = [(way, x, y, x + u, y + v) for way, (u, v) in ways.items() for x, y in marks if (x + u, y + v) in marks]
    things = [(*place, {"$": "box", "@": "man"}.get(mark, "air")) for place, mark in marks.items()]
    stored = [(*place, "box") for place, mark in marks.items() if mark == "."]
    return f"""(role p) {facts("side", sides)} {facts("cell", things, "(init {})")} {step_limit(steps)} {WON}
    (<= (ahead ?w ?u ?v) (true (cell ?x ?y man)) (side ?w ?x ?y ?u ?v))
    (<= (beyond ?w ?x ?y) (ahead ?w ?u ?v) (true (cell ?u ?v box)) (side ?w ?u ?v ?x ?y) (true (cell ?x ?y air)))
    (<= (legal p (go ?w)) (ahead ?w ?x ?y) (true (cell ?x ?y air))) (<= (legal p (go ?w)) (beyond ?w ?x ?y))
    (<= (gets ?x ?y man) (does p (go ?w)) (ahead ?w ?x ?y)) (<= (gets ?x ?y box) (does p (go ?w)) (beyond ?w ?x ?y))
    (<= (gets ?x ?y air) (true (cell ?x ?y man))) (<= (changes ?x ?y) (gets ?x ?y ?t))
    (<= (next (cell ?x ?y ?t)) (gets ?x ?y ?t)) (<= (next (cell ?x ?y ?t)) (true (cell ?x ?y ?t)) (not (changes ?x ?y)))
    (<= won {facts("cell", stored, "(true {})")})"""


KINDS = futoshiki, colouring, pentominoes, binary_grid, skyscrapers, sokoban

if __name__ == "__main__":
    for kind in KINDS:
        Path(sys.argv[1], f"{kind.__name__}.kif").write_text(kind())
