"""A wheel and an install from git each serve all three uses, outside the checkout."""

import json
import re
import subprocess
import sys

import pytest
from support import ROOT
from wire import manage, rules_of


@pytest.mark.corpus
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_all_three_uses(source, tmp_path):
    def call(program, *arguments):
        return subprocess.run(
            [tmp_path / "env/bin" / program, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True
        )

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    if source == "wheel":
        call("pip", "wheel", "--no-deps", ROOT)
    call("pip", "install", next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}")
    assert "I got your number" in call("mastermind", "--secret", "2426").stdout
    first = call("ggp", "match", "--json", "--record", "match.jsonl")
    assert "compiling kernels" in first.stderr
    assert json.loads(first.stdout)["goals"]["player"] == 100
    call("ggp", "replay", "match.jsonl", "--html", "match.html")
    with subprocess.Popen(
        [tmp_path / "env/bin/ggp", "serve", "--port", "0"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            port = int(re.search(r":(\d+)$", server.stderr.readline())[1])
            assert (
                manage(
                    port, rules_of("mastermind"), "player", "long", lambda g, s, r: g.legal(s, r)[-1], clocks=(60, 10)
                )
                == 100
            )
        finally:
            server.terminate()
