"""The examples in the manual run as written."""

import doctest
import re
import shlex

import pytest
from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_library_examples():
    text = "\n".join(block for page in PAGES for block in blocks(page, "pycon"))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "docs", None, 0))
    assert (result.failed, result.attempted > 5) == (0, True)


def test_the_walk_through_of_your_own_player(tmp_path):
    page = ROOT / "docs/library.md"
    (tmp_path / "greedy.py").write_text(blocks(page, "python")[0])
    outputs = [
        run("ggp", *shlex.split(line)[1:], cwd=tmp_path).stdout
        for line in blocks(page, "sh")[0].splitlines()
        if not line.startswith("ggp serve")
    ]
    assert "Goals: x" in outputs[0]
    assert "fault by" not in outputs[0]
    assert outputs[1].splitlines()[1].startswith("greedy:Greedy")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
