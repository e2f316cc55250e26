"""What the code assumes of the machine that it runs on."""

import os
import subprocess
import sys
import tempfile

import platformdirs
import pytest
from support import run

import ggp
from ggp.system import cache, files, quotas


@pytest.mark.parametrize(
    ("own", "limits"),
    [
        ("0::/jobs/one", {"memory.max": "max", "jobs/memory.max": 1 << 30, "jobs/one/memory.max": "max"}),
        ("0::/", {"memory.max": 1 << 30}),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 1 << 30}),
    ],
)
def test_memory_keeps_to_a_cgroups_limit(own, limits, tmp_path, monkeypatch):
    for name, text in (limits | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(quotas, "CGROUPS", tmp_path)
    monkeypatch.setattr(quotas, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(quotas, "available_memory", quotas.available_memory.__wrapped__)
    assert (quotas.within_quota() >> 20, quotas.within_quota(users=2) >> 20) == (576, 288)


def test_cores_keep_to_a_quota(monkeypatch):
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _all: 1)
    assert quotas.available_cores() == 1


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_grounding_in_a_temporary_folder_that_is_not_ascii(encoding, tmp_path, monkeypatch):
    (folder := tmp_path / os.fsdecode("Zoë".encode(encoding))).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    assert ggp.load("tictactoe", "circuit").engine == "circuit"


@pytest.mark.slow
def test_with_numba_switched_off_commands_work_and_the_library_says_why_it_cannot():
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert "x 50.00" in run("ggp", "solve", "tictactoe", env=env).stdout
    assert "I got your number" in run("mastermind", "--secret", "2426", env=env).stdout
    script = """import ggp
print(ggp.load("tictactoe").engine)
try: ggp.load("tictactoe", "circuit")
except ggp.GGPError as error: print(error)"""
    result = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert (result.stdout.startswith("interpreter\nNUMBA_DISABLE_JIT is set"), result.stderr) == (True, "")


def test_folders_on_windows_have_the_name_once_and_keep_what_they_held(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.windows.get_win_folder", lambda _name: str(tmp_path))
    monkeypatch.setattr(platformdirs, "PlatformDirs", platformdirs.windows.Windows)
    for name in ("GGP_DATA_DIR", "GGP_CACHE_DIR"):
        monkeypatch.delenv(name)
    (old := platformdirs.user_data_path("ggp-agent") / "trained").mkdir(parents=True)
    (old / "game.npz").write_text("weights")
    assert (files.data_folder(), cache.user_folder()) == (tmp_path / "ggp-agent", tmp_path / "ggp-agent/Cache")
    assert (tmp_path / "ggp-agent/trained/game.npz").read_text() == "weights"
