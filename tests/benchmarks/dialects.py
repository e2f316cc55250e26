"""Times reading 1,000 and 10,000 lines of rules in each syntax: python dialects.py"""

import time

from ggp.gdl.checks import read_sheet

SHEETS = {
    "kif": (
        "(role me) (goal me 1) (<= terminal (true over))\n",
        "(<= (legal me (m {0} ?x)) (true (p {0} ?x)) (not (true (q ?x)))) (init (p {0} a))\n",
    ),
    "infix": (
        "role(me) goal(me,1) terminal :- true(over)\n",
        "legal(me,m({0},X)) :- true(p({0},X)) & ~true(q(X)) init(p({0},a))\n",
    ),
    "stanford": (
        "role(me) goal(me,1) init(control(me)) terminal :- over\n",
        "legal(m({0},X)) :- p({0},X) & ~q(X) init(p({0},a)) m({0},X) :: p({0},X) ==> ~p({0},X) & q(X)\n",
    ),
}


def seconds(start, line, count):
    text, started = start + "".join(map(line.format, range(count))), time.process_time()
    read_sheet(text)
    return time.process_time() - started


if __name__ == "__main__":
    for name, sheet in SHEETS.items():
        _, one, ten = (seconds(*sheet, count) for count in (1, 1_000, 10_000))
        print(f"{name}: {one:.2f} s, {ten:.2f} s, {ten / one:.1f} times")
