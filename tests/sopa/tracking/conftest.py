"""Point the W&B client at a fake server."""

import os

import pytest

from tests.sopa.tracking.server import API_KEY, FakeServer


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Provide a valid API key and empty home and working directories."""
    fake_server = FakeServer()
    for name in list(os.environ):
        if name.startswith(("WANDB_", "XDG_")) or name == "NETRC":
            monkeypatch.delenv(name)
    for directory in ("home", "work"):
        (tmp_path / directory).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("WANDB_BASE_URL", fake_server.url)
    monkeypatch.setenv("WANDB_API_KEY", API_KEY)
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    yield fake_server
    fake_server.close()
    assert fake_server.unhandled_requests == []
