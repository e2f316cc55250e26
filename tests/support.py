"""What many tests need: the shared games, their traces, and the two commands."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
# Their rules leave variables unbound, so refusing them is right.
UNSAFE = {"bigMoney", "dominion", "sushi_go", "BattleshipsFog"}


def missing(reason):
    """Skips on a developer's machine, but fails in CI, where nothing may be left out."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    if not SHARED.is_dir():
        missing("the published games are not in ../shared")
    return SHARED / relative


def published(name):
    return next(path for folder in ("gdl1", "gdl2") if (path := shared(f"games/{folder}/{name}.kif")).exists())


def names_in(pattern):
    """For parametrising; the placeholder makes the test skip or fail where the folder is missing."""
    return sorted(path.stem for path in SHARED.glob(pattern)) or ["none"]


def lower(terms):
    return sorted(term.lower() for term in terms)


def check_trace(game, path):
    trace = json.loads(gzip.decompress(path.with_suffix(".trace.json.gz").read_bytes()))
    assert [role.lower() for role in game.roles] == trace["roles"]
    for match in trace["matches"]:
        state = game.initial_state
        for step in match["steps"]:
            moves = [step["moves"][role] for role in trace["roles"]]
            assert lower(game.facts(state)) == step["state"]
            assert not game.is_terminal(state)
            assert {role: lower(game.legal(state, role)) for role in trace["roles"]} == step["legal"]
            if "sees" in step:
                assert {role: lower(game.sees(state, moves, role)) for role in trace["roles"]} == step["sees"]
            state = game.next(state, moves)
        assert lower(game.facts(state)) == match["final_state"]
        assert game.is_terminal(state) == match["terminal"]
        for role, values in (match.get("goals") or {}).items():
            assert game.goal(state, role) == max(map(int, values), default=0)


def command(name):
    return [sys.executable, "-m", f"agent.cli.{name}_main"]


def run(name, *arguments, stdin="", status=0, **options):
    result = subprocess.run(
        [*command(name), *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=280,
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def run_json(name, *arguments):
    return [json.loads(line) for line in run(name, *arguments, "--json").stdout.splitlines()]
