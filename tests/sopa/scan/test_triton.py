"""Test the Triton kernels: interpret and compile them on any machine, and run them on a GPU."""

import os
import subprocess
import sys

import pytest
import torch
from hypothesis import given

from tests.sopa.scan.cases import generate_cases, make_case
from tests.sopa.scan.parity import assert_parity
from tests.support.paths import ROOT

triton = pytest.importorskip("triton")

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
DEVICE = "cpu" if INTERPRETED else "cuda"
requires_gpu_or_interpreter = pytest.mark.skipif(
    not (INTERPRETED or torch.cuda.is_available()), reason="needs a GPU or TRITON_INTERPRET=1"
)


@requires_gpu_or_interpreter
@given(generate_cases(max_length=12))
def test_parity(case):
    assert_parity(case, "cuda", DEVICE)


@requires_gpu_or_interpreter
def test_parity_across_pattern_blocks():
    case = make_case([3, 4, 5] * 15, [9, 2], 0, alphabet=40, dtype=torch.float32)
    assert_parity(case, "cuda", DEVICE)


def test_kernels_in_interpreter():
    # Triton reads the variable when it is imported, so run the tests in a subprocess.
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "parity"]
    environment = {**os.environ, "TRITON_INTERPRET": "1"}
    process = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == 0 and "2 passed" in process.stdout, process.stdout


@pytest.mark.skipif(INTERPRETED, reason="interpreted kernels do not compile")
@pytest.mark.parametrize("architecture", [80, 90])
@pytest.mark.parametrize("name", ["forward_kernel", "backward_kernel"])
def test_kernels_compile_ahead_of_time(name, architecture, tmp_path, monkeypatch):
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from sopa.scan import cuda

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    kernel, constants = getattr(cuda, name), {"ROWS": 4, "BLOCK": cuda.BLOCK}
    types = {"used": "*u1", "symbols": "*i64", "lengths": "*i64", "pointers": "*u8"}
    types |= dict.fromkeys(["width", "row_count", "pattern_count"], "i32")
    types |= dict.fromkeys(constants, "constexpr")
    source = ASTSource(
        kernel, {arg: types.get(arg, "*fp32") for arg in kernel.arg_names}, constants
    )
    target = GPUTarget("cuda", architecture, 32)
    compiled = triton.compile(source, target=target, options=dict(cuda.COMPILE_OPTIONS))
    assert compiled.asm["cubin"].startswith(b"\x7fELF")
    assert f".target sm_{architecture}" in compiled.asm["ptx"]
