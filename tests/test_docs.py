"""The examples in the manual run as written."""

import doctest
import json
import re
import shlex
import subprocess
import sys

import pytest
from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_library_examples(kernels):
    text = "\n".join(block for page in PAGES for block in blocks(page, "pycon"))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "docs", None, 0))
    assert (result.failed, result.attempted > 5) == (0, True)


LIBRARY, LEARNING = ROOT / "docs/library.md", ROOT / "docs/learning.md"


@pytest.mark.slow
def test_the_learner_learns_to_switch():
    program = "import random; random.seed(0)\n" + blocks(LEARNING, "python")[1]
    assert float(subprocess.check_output([sys.executable, "-c", program])) == pytest.approx(66.7, abs=5)


@pytest.mark.slow
def test_the_linear_learner_beats_random_play_and_not_the_agent():
    lines = subprocess.check_output([sys.executable, "-c", blocks(LEARNING, "python")[0]], text=True).splitlines()
    against_random, _, against_agent = (float(line.split()[1]) for line in lines)
    assert against_random > 75  # random play gets 56 in its seat
    assert against_agent < 30


@pytest.mark.slow
def test_the_walk_through_of_your_own_player(tmp_path, kernels):
    (tmp_path / "montecarlo.py").write_text(program := blocks(LIBRARY, "python")[0])
    match, tournament, _ = (shlex.split(line)[1:] for line in blocks(LIBRARY, "sh")[0].splitlines())
    clocks = "--start-clock", 100, "--play-clock", 100
    assert "Goals: red" in run("ggp", *match, *clocks, cwd=tmp_path).stdout
    best = json.loads(run("ggp", *tournament, *clocks, "--json", cwd=tmp_path).stdout.splitlines()[0])
    assert (best["player"], best["matches"], best["faults"]) == ("montecarlo:MonteCarlo", 100, 0)
    assert best["mean"] >= 95
    assert len(program.splitlines()) <= 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
