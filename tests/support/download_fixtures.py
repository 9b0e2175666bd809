"""Fixtures that isolate tests from the network and the user's directories."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class MockRequestHandler(BaseHTTPRequestHandler):
    """Serves `server.files`, whose values are bytes or functions that write the response."""

    def do_GET(self):
        self.server.requests.append(self.path)
        response = self.server.files.get(self.path)
        if callable(response):
            response(self)
        else:
            self.send_body(response or b"", 404 if response is None else 200)

    def send_body(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def loopback():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockRequestHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def server(loopback, monkeypatch, tmp_path):
    """Return the mock GitHub server, with no files and an empty cache at `server.cache`."""
    loopback.files, loopback.requests, loopback.cache = {}, [], tmp_path / "cache"
    monkeypatch.delenv("UNIMORPH_DIR", raising=False)
    monkeypatch.setenv("SOPA_MORPH_MIRROR", loopback.url)
    monkeypatch.setenv("SOPA_MORPH_CACHE", str(loopback.cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return loopback


@pytest.fixture
def unimorph(shared, server, monkeypatch):
    directory = shared / "data" / "unimorph"
    monkeypatch.setenv("UNIMORPH_DIR", str(directory))
    return directory
