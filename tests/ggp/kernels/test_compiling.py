"""Kernels are compiled when they are needed, are kept, and damage to them costs only time."""

import importlib
import os
import shutil
import subprocess
import sys

import llvmlite.binding as llvm
import pytest
from numba.core.dispatcher import Dispatcher
from support import ROOT, run

from agent.readiness import warm_up
from ggp import budget
from ggp.kernels import processor
from ggp.kernels.catalogue import Kernel, kernels
from ggp.kernels.sweeps import Sweep
from ggp.system.cache import all_modules

HASHING = Kernel("ggp.kernels.keys", "_hash_rows")
HASH = """import logging, numpy, ggp.kernels.keys as keys; logging.basicConfig(level="INFO")
keys._hash_rows(numpy.ones((1, 1), "i8"), hashes := numpy.zeros(1, "i8")); print(hashes)"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A copy that cannot be written, with all kernels but one in the user's cache. Gives the place of that one.

    A file stands where the install's own cache folder would be, since permissions do not stop root.
    """
    for package in ("ggp", "agent"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "ggp/__pycache__").touch()
    (kept := tmp_path / "kept").mkdir()
    for kernel in set(kernels("")) - {HASHING}:
        shutil.copy(next(filter(os.path.exists, kernel.entry().places())), kept)
    monkeypatch.setenv("GGP_CACHE_DIR", str(kept))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return kept / HASHING.entry().name


def hashed(before=""):
    """What the kernel gives, and whether a compiler was sent for."""
    done = subprocess.run([sys.executable, "-c", before + HASH], capture_output=True, text=True, check=True)
    return done.stdout, "compiling kernels" in done.stderr


def test_the_catalogue_lists_every_kernel():
    modules = [name for name in all_modules() if name.startswith(("agent.", "ggp.kernels", "ggp.reasoner"))]
    values = [value for name in modules for value in vars(importlib.import_module(name)).values()]
    found = {value.py_func for value in values if isinstance(value, Dispatcher | Sweep)}
    assert {Kernel(function.__module__, function.__name__) for function in found} == set(kernels(""))


def test_warming_up_loads_every_kernel_that_the_agent_has():
    warm_up(None)
    own = set(kernels("agent")) - set(kernels("agent.mastermind"))
    assert [kernel for kernel in own if not kernel.function().signatures] == []


@pytest.mark.skipif(not llvm.get_process_triple().startswith("x86_64"), reason="other processors have one set")
def test_processors_with_one_instruction_set_share_their_code(monkeypatch):
    def name(model, features):
        monkeypatch.setenv("NUMBA_CPU_NAME", model)
        monkeypatch.setenv("NUMBA_CPU_FEATURES", features)
        return HASHING.entry().name

    monkeypatch.setattr(processor, "processor", processor.processor.__wrapped__)
    older = name("haswell", "+avx,+avx2,-avx512f")
    assert name("znver2", "+avx2,+sha,+avx") == older != name("haswell", "+avx,+avx2,+avx512f")


def test_a_wait_for_a_compiler_lengthens_a_time_but_moves_no_deadline(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(budget, "_stood_still", 0.0)
    monkeypatch.setattr(budget, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    length, deadline = budget.Budget.of(10), budget.Budget.until(110)
    with budget.off_the_clock():
        now[0] += 4
    assert (length.seconds_left(), deadline.seconds_left(), deadline.at_most(8).seconds_left()) == (10, 6, 6)


@pytest.mark.slow
def test_a_kernel_is_kept_for_the_user_and_checked(install):
    expected, has_compiled = hashed()
    assert has_compiled
    assert hashed() == (expected, False)
    data = bytearray(install.read_bytes())
    data[len(data) // 2] ^= 1
    install.write_bytes(data)
    assert hashed() == (expected, True)
    assert hashed() == (expected, False)


@pytest.mark.slow
def test_a_kernel_runs_where_no_child_process_can_start(install):
    alone, _ = hashed("import sys; sys.executable = '/no/such/python'\n")
    assert not install.exists()
    assert alone == hashed()[0]


@pytest.mark.slow
def test_prepare_compiles_what_is_missing_and_mends_what_is_damaged(install):
    (damaged := install.with_name(Kernel("agent.search.aids", "_take_wins").entry().name)).write_bytes(b"no code")
    assert "[" not in run("ggp", "prepare").stderr  # no bar without a terminal
    assert install.exists()
    assert damaged.read_bytes() != b"no code"
    assert run("ggp", "prepare").stderr == ""


@pytest.mark.slow
def test_a_terminal_shows_a_bar_and_is_left_clean(install):
    own, other = pytest.importorskip("pty").openpty()
    subprocess.run([sys.executable, "-m", "agent.cli.ggp_main", "prepare"], stderr=other, check=True)
    os.close(other)
    *_, bar, _, blank, rest = os.read(own, 10_000).decode().split("\r")
    os.close(own)
    assert bar.endswith("] 0 of 1")
    assert (blank, rest) == (" " * len(bar), "")


@pytest.mark.slow
def test_prepare_says_so_if_nothing_can_be_kept(install, monkeypatch):
    monkeypatch.setenv("GGP_CACHE_DIR", "ggp/__pycache__")
    script = "import ggp.kernels.compiling as c; c.kernels = lambda *_: [c.Kernel('ggp.kernels.keys', '_hash_rows')]\n"
    done = subprocess.run([sys.executable, "-c", script + "c.compile_and_keep_all()"], capture_output=True, text=True)
    assert "can be written; set GGP_CACHE_DIR" in done.stderr
