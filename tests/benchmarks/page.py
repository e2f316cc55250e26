"""How soon the page shows a step and a move, in headless Chromium: python page.py

The match is on a full board of 8 by 8 and is played for 1,000 steps. Each time runs from the key or the click until the
frame after the one in which the page has changed.
"""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

STEPS = 1_000
RULES = f"""(role red) (role blue) (rival red blue) (rival blue red) (init (turn red)) (init (step 0))
{" ".join(f"(index {n})" for n in range(1, 9))} {" ".join(f"(after {n} {n + 1})" for n in range(STEPS + 100))}
(<= (init (cell ?x ?y blue)) (index ?x) (index ?y))
(<= (legal ?r (paint ?x ?y)) (true (turn ?r)) (index ?x) (index ?y))
(<= (legal ?r wait) (rival ?r ?other) (true (turn ?other)))
(<= (painted ?x ?y) (does ?r (paint ?x ?y)))
(<= (next (cell ?x ?y ?r)) (does ?r (paint ?x ?y)))
(<= (next (cell ?x ?y ?r)) (true (cell ?x ?y ?r)) (not (painted ?x ?y)))
(<= (next (turn ?r)) (rival ?r ?other) (true (turn ?other)))
(<= (next (step ?n)) (true (step ?m)) (after ?m ?n))
(<= terminal (true (step {STEPS + 100}))) (<= (goal ?r 50) (role ?r))"""
WATCH = """(kind) => { window.measured = new Promise((done) => document.addEventListener(kind, ({ timeStamp }) => {
  const position = document.getElementById("position"), before = position.textContent;
  const look = () => requestAnimationFrame(
    position.textContent === before ? look : () => setTimeout(() => done(performance.now() - timeStamp)));
  look();
}, { once: true, capture: true })); }"""
PLAY_ON = """async (steps) => {
  for (let version = "", since = 0, edition = ""; ; ) {
    const news = await (await fetch(`data?${new URLSearchParams({ version, since, edition })}`)).json();
    ({ version, edition } = news);
    since = news.match.first + news.match.frames.length;
    if (since > steps) return;
    if (!news.question) continue;
    const body = JSON.stringify({ question: news.question.number, move: news.question.legal[since % 64] });
    await fetch("move", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  }
}"""


def timed(page, kind, act):
    page.evaluate(WATCH, kind)
    act()
    return page.evaluate("window.measured")


def main(rules):
    rules.write_text(RULES)
    command = ["match", rules, "--player", "red=human", "--player", "blue=random", "--web", "--json"]
    with (
        subprocess.Popen([sys.executable, "-m", "agent.cli.ggp_main", *command], stderr=subprocess.PIPE) as server,
        sync_playwright() as playwright,
    ):
        try:
            address = next(found[1] for line in server.stderr if (found := re.search(r"at (http\S+)", line.decode())))
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            page.wait_for_selector(".cell")
            page.evaluate(PLAY_ON, STEPS)
            page.reload()
            page.wait_for_selector(".cell")
            times = {"move": [timed(page, "click", lambda n=n: page.click(f"#cell-{n}")) for n in range(40)]}
            keys = ["ArrowLeft"] * 20 + ["Home", "End"] * 10
            times["step"] = [timed(page, "keydown", lambda key=key: page.keyboard.press(key)) for key in keys]
        finally:
            server.kill()
    print(
        json.dumps(
            {
                kind: {"median ms": round(statistics.median(own)), "most ms": round(max(own))}
                for kind, own in times.items()
            }
        )
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "paint.gdl")
