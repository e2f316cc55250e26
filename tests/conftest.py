import os

import pytest
from hypothesis import HealthCheck, settings

from ggp.game import compile_everything

pytest_plugins = ["browsing"]
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache of compiled games, or the store of what was learnt."""
    os.environ["GGP_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["GGP_DATA_DIR"] = str(tmp_path_factory.mktemp("data"))
    compile_everything()  # else the first test that needs a kernel would start compilers beside all others


@pytest.fixture(scope="session")
def kernels(private_cache):
    """Loads the agent's kernels, so that no clock in a test has to wait for one."""
    from agent.readiness import warm_up

    warm_up(None)


@pytest.fixture(autouse=True)
def single_states_stay_on_the_circuit(monkeypatch):
    """Else a test of the circuit might, by its timing, test the interpreter."""
    monkeypatch.setattr("ggp.reasoner.supply.quicker", lambda first, *_: first)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty store."""
    monkeypatch.setenv("GGP_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture(params=["interpreter", "circuit"])
def engine(request):
    return request.param
