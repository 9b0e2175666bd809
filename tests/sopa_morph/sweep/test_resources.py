"""Available memory under cgroup limits, and the modules that a CPU job imports."""

import subprocess
import sys
from types import SimpleNamespace

import loky
import pytest

from sopa_morph.sweep import resources
from tests.sopa_morph.conftest import QUICK_SETTINGS
from tests.support.sweeps import ROOT

HOST_MEMORY = 10_000


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        (None, {}, HOST_MEMORY),
        ("0::/job", {"job/memory.max": "max", "job/memory.stat": "anon 100"}, HOST_MEMORY),
        ("0::/", {"memory.max": "900\n", "memory.stat": "file 700\nanon 100\n"}, 800),
        (
            "0::/job/step",
            {"job/step/memory.max": "max", "job/memory.high": "500", "job/memory.stat": "anon 50"},
            450,
        ),
        (
            "5:cpu:/other\n4:memory:/docker/not-mounted",
            {"memory/memory.limit_in_bytes": "700", "memory/memory.stat": "rss 1\ntotal_rss 200"},
            500,
        ),
    ],
)
def test_smallest_limit_applies(tmp_path, monkeypatch, membership, files, expected):
    for name, content in (files | ({"cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(resources, "CGROUP_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(resources, "CGROUP_ROOT", tmp_path)
    host = SimpleNamespace(available=HOST_MEMORY)
    monkeypatch.setattr(resources.psutil, "virtual_memory", lambda: host)
    assert resources.get_available_memory() == expected


def test_cpu_job_needs_no_triton_no_scipy_signal_and_no_posix_only_names(tmp_path):
    script = """
import asyncio, os, signal, sys, psutil, train
del signal.SIGHUP, os.sysconf
train.main(sys.argv[1:])
assert not {"triton", "scipy.signal", "matplotlib"} & set(sys.modules)
import scipy.signal
"""
    arguments = ["train", *QUICK_SETTINGS, "trainer.accelerator=cpu", f"out={tmp_path}"]
    command = [sys.executable, "-c", script, *arguments]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_every_core_is_used_as_far_as_jobs_and_memory_go(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 16)
    monkeypatch.setattr(resources, "get_available_memory", lambda: 64 * 2**30)
    assert [
        resources.count_workers(*case, 0) for case in [(-1, 174), (-2, 174), (-1, 6), (3, 6)]
    ] == [
        16,
        15,
        6,
        3,
    ]
    available = resources.SHARED_MEMORY + 6 * resources.WORKER_MEMORY - 1
    monkeypatch.setattr(resources, "get_available_memory", lambda: available)
    assert (resources.count_workers(-1, 174, 0), resources.count_workers(12, 174, 0)) == (5, 12)
    row_count = resources.WORKER_MEMORY // resources.ROW_MEMORY + 1
    assert resources.count_workers(-1, 174, row_count) == 2
