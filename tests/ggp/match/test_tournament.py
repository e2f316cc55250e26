"""`ggp tournament`."""

import csv
import json
import shutil

import pytest
from support import CASES, ROOT, eventually, run, run_json, running

from ggp.match.standings import interval, ratings
from ggp.records.results import TournamentResult

RANDOMS = ("--player", "one=random", "--player", "two=random")


def results(path):
    return sorted(path.read_text().splitlines()[1:])


@pytest.mark.slow
def test_a_killed_tournament_resumes_with_no_match_lost_or_repeated(tmp_path):
    plan = ("tournament", "connectfour", "kuhn-poker", *RANDOMS, "--rounds", 100, "--seed", 1, "--results")
    with running("ggp", *plan, tmp_path / "killed", ready="matches played"):
        eventually(lambda: len(results(tmp_path / "killed")) > 20)
    before = results(tmp_path / "killed")
    assert len(before) < 400
    with (tmp_path / "killed").open("a") as file:
        file.write('{"game": "conn')
    assert run_json("ggp", *plan, tmp_path / "killed") == run_json("ggp", *plan, tmp_path / "whole")
    assert results(tmp_path / "killed") == sorted([*results(tmp_path / "whole"), '{"game": "conn'])
    assert "other seed" in run("ggp", *plan, tmp_path / "killed", "--seed", 2, status=1).stderr


@pytest.mark.slow
def test_a_dask_cluster_gives_the_pools_results(tmp_path, kernels):
    from distributed import LocalCluster

    plan = (
        "tournament",
        "connectfour",
        "phantom-tictactoe",
        "--playouts",
        2_000,
        "--seed",
        4,
        "--start-clock",
        60,
        "--play-clock",
        30,
        "--rounds",
        2,
    )
    on_pool = run_json("ggp", *plan, "--results", tmp_path / "pool")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        on_cluster = run_json("ggp", *plan, "--results", tmp_path / "cluster", "--cluster", cluster.scheduler_address)
    assert on_cluster == on_pool
    assert results(tmp_path / "cluster") == results(tmp_path / "pool")
    assert [row["player"] for row in on_pool] == ["auto", "random"]


def test_results_of_format_1_open(tmp_path):
    kept = shutil.copy(ROOT / "tests/data/tournament-format-1.jsonl", tmp_path)
    header = json.loads((ROOT / "tests/data/tournament-format-1.jsonl").read_text().splitlines()[0])
    (tmp_path / "tictactoe.gdl").write_text(header["games"]["tictactoe"])
    result = run("ggp", "tournament", tmp_path / "tictactoe.gdl", *RANDOMS, "--rounds", 2, "--results", kept)
    assert "4 matches played, 0 to go" in result.stderr


def test_csv_cannot_run_a_formula(tmp_path):
    run(
        "ggp",
        "tournament",
        "tictactoe",
        "--player",
        "=1+1=random",
        "--player",
        "@b=random",
        "--csv",
        tmp_path / "table.csv",
    )
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        assert {row["player"] for row in csv.DictReader(file)} == {"'=1+1", "'@b"}


def test_intervals_and_ratings():
    assert interval([100] * 8 + [0] * 2) == pytest.approx((49.0, 94.3), abs=0.1)
    wins = [
        TournamentResult(game="g", round=1, seats={"a": "p", "b": "q"}, goals={"a": n % 4, "b": 0.5}, faults=[])
        for n in range(2_000)
    ]
    rated = ratings(["p", "q"], wins)
    assert rated["p"] - rated["q"] == pytest.approx(191, abs=2)


def test_the_table_cannot_replace_the_results(tmp_path):
    arguments = ("tictactoe", *RANDOMS, "--results", tmp_path / "run", "--csv", tmp_path / "run")
    assert "different files" in run("ggp", "tournament", *arguments, status=2).stderr


def test_an_interval_holds_its_mean_whatever_the_goals():
    for row in run_json("ggp", "tournament", CASES / "chips.kif", *RANDOMS, "--seed", 1):
        assert -300 <= row["low"] < -100 and 100 < row["high"] <= 300
    assert interval([300] * 8 + [-300] * 2) == pytest.approx((-5.9, 266), abs=0.1)


@pytest.mark.slow
def test_matches_that_meet_an_error_in_the_rules_are_reported_and_the_rest_are_played(tmp_path):
    files = "--results", tmp_path / "results", "--record", tmp_path / "record"
    plan = "tournament", CASES / "rare-dead-end.kif", *RANDOMS, "--rounds", 40, "--seed", 1, *files, "--json"
    first, again = (run("ggp", *plan, status=1) for _ in range(2))
    failed = [line for line in map(json.loads, results(tmp_path / "results")) if line["error"]]
    assert failed and all("has no legal move" in line["error"] for line in failed)
    assert [json.loads(line)["matches"] for line in first.stdout.splitlines()] == [80 - len(failed)] * 2
    assert (again.stdout, "has no legal move" in again.stderr) == (first.stdout, True)
    assert sum(match["goals"] is None for match in run_json("ggp", "replay", tmp_path / "record")) == len(failed)


def test_a_series_goes_on_after_an_error_in_the_rules():
    players = "--player", "a=random", "--player", "b=random"
    result = run("ggp", "match", CASES / "rare-dead-end.kif", *players, "--games", 60, "--seed", 1, "--json", status=1)
    assert len(result.stdout.splitlines()) + result.stderr.count("has no legal move in step") == 60


@pytest.mark.slow
def test_a_cluster_with_no_workers_is_named():
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        plan = "tournament", "tictactoe", *RANDOMS, "--cluster", cluster.scheduler_address
        with running("ggp", *plan, ready="has no workers") as process:
            cluster.scale(1)
            assert process.wait(120) == 0
