"""Training on a dask cluster."""

import psutil
import pytest
from support import run

import agent
import ggp
from agent.learning import store

pytestmark = pytest.mark.usefixtures("kernels", "folder")


@pytest.mark.slow
def test_a_cluster_trains_a_champion_and_outlasts_a_killed_worker():
    from distributed import LocalCluster

    game, reports = ggp.load("breakthrough"), []
    places = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **places) as cluster:

        def kill_one(so_far):
            if not reports:
                psutil.Process(cluster.workers[0].pid).kill()
            reports.append(so_far.positions)

        done = agent.train(game, 40, progress=kill_one, cluster=cluster.scheduler_address)
    assert 0 < reports[0] < reports[-1] <= done.positions == store.recall(game.start()).positions
    assert done.is_used


def test_a_cluster_that_cannot_be_reached_is_named():
    assert (
        "cannot reach a dask scheduler" in run("ggp", "train", "tictactoe", "--cluster", "no://where", status=1).stderr
    )
