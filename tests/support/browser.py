"""Drive local pages in headless Chromium, with no network."""

import base64
import itertools
import json
import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium")

_FLAGS = (
    "--headless",
    # Containers run as root, where Chromium's sandbox does not start.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1280,900",
)
REPORT_HELPERS = """
const setControl = (id, value) => {
  const control = document.getElementById(id);
  control[control.type === "checkbox" ? "checked" : "value"] = value;
  for (const name of ["input", "change"]) control.dispatchEvent(new Event(name));
};
const getTexts = (root, query) => [...root.querySelectorAll(query)].map((e) => e.textContent);
const getWords = () => getTexts(document, "#word-table tbody th");
const searchWords = (query) => (setControl("search", query), getWords());
"""
"""Functions for a script that operates report.html."""

_TIMEOUT = 120
_ERROR_LISTENER_SCRIPT = """
window.pageErrors = [];
addEventListener("error", (event) => pageErrors.push(event.message ?? "a resource failed"), true);
addEventListener("securitypolicyviolation", (event) => pageErrors.push(event.blockedURI));
"""
_OVERFLOW_SCRIPT = """
return [...document.body.querySelectorAll("*")]
  .filter((element) => element.checkVisibility())
  .filter((element) => {
    const {left, right, width} = element.getBoundingClientRect();
    return width > 0 && (left < -1 || right > document.documentElement.clientWidth + 1);
  })
  .map((element) => element.outerHTML.slice(0, 80));
"""


class Browser:
    """One tab, controlled through the DevTools protocol on Chromium's stdin and stdout."""

    def __init__(self, process: subprocess.Popen) -> None:
        self._process, self._buffer, self._ids = process, b"", itertools.count(1)
        self._session: dict[str, str] = {}
        self._events: list[str] = []
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)
        self._call("Page.enable")
        self._call("Page.addScriptToEvaluateOnNewDocument", source=_ERROR_LISTENER_SCRIPT)

    def open_page(self, page: Path, width: int = 1280) -> None:
        """Load `page` in a new history entry, with a viewport of `width` pixels."""
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **size)
        # Navigating to the current URL would be a reload, which keeps the page's state.
        self._navigate("Page.navigate", url=f"{page.as_uri()}?{next(self._ids)}")

    def leave_and_go_back(self) -> None:
        """Navigate to another document, and return with the Back button."""
        history = self._call("Page.getNavigationHistory")
        self._navigate("Page.navigate", url="about:blank")
        entry = history["entries"][history["currentIndex"]]
        self._navigate("Page.navigateToHistoryEntry", entryId=entry["id"])
        # Chromium restores form controls in a task after the load event.
        self.evaluate_script("await new Promise((resolve) => setTimeout(resolve, 100));")

    def evaluate_script(self, body: str) -> Any:
        """Return the result of the async function `body`. Raise on any error in the page."""
        expression = f"(async () => {{{body}}})().then((value) => ({{value, errors: pageErrors}}))"
        response = self._call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in response:
            raise RuntimeError(f"The script raised {response['result'].get('description')}")
        result = response["result"]["value"]
        if result["errors"]:
            raise RuntimeError(f"The page has errors: {result['errors']}")
        return result.get("value")

    def find_overflowing_elements(self) -> list[str]:
        """Return the markup of the visible elements that need horizontal scrolling."""
        return self.evaluate_script(_OVERFLOW_SCRIPT)

    def save_screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self._call("Page.captureScreenshot")["data"]))

    def _navigate(self, method: str, **parameters: Any) -> None:
        self._events.clear()
        self._call(method, **parameters)
        while "Page.loadEventFired" not in self._events:
            self._read_message()

    def _call(self, method: str, **parameters: Any) -> Any:
        request = {"id": next(self._ids), "method": method, "params": parameters} | self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._read_message()).get("id") != request["id"]:
            pass
        if "error" in message:
            raise RuntimeError(f"{method} failed: {message['error']}")
        return message["result"]

    def _read_message(self) -> dict[str, Any]:
        descriptor = self._process.stdout.fileno()
        while b"\0" not in self._buffer:
            if not select.select([descriptor], [], [], _TIMEOUT)[0]:
                raise TimeoutError(f"Chromium sent no message within {_TIMEOUT} s.")
            if not (chunk := os.read(descriptor, 1 << 20)):
                raise RuntimeError("Chromium exited.")
            self._buffer += chunk
        text, _, self._buffer = self._buffer.partition(b"\0")
        message = json.loads(text)
        self._events.append(message.get("method", ""))
        return message


@contextmanager
def start_browser() -> Iterator[Browser]:
    """Start Chromium with a temporary profile."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # --remote-debugging-pipe uses file descriptors 3 and 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        command += [str(CHROMIUM), *_FLAGS, f"--user-data-dir={profile}", "--remote-debugging-pipe"]
        # Without the cache, Back reloads the page, as it does after the page is evicted.
        command.append("--disable-back-forward-cache")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield Browser(process)
            finally:
                process.terminate()


def run_chromium(page: Path, *flags: str) -> str:
    """Run Chromium on `page` with a temporary profile, and return its stdout."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [str(CHROMIUM), *_FLAGS, f"--user-data-dir={profile}", *flags, page.as_uri()]
        result = subprocess.run(command, capture_output=True, check=True, timeout=_TIMEOUT)
        return result.stdout.decode()


def evaluate_script(page: Path, body: str) -> Any:
    """Return the result of the function `body` after `page` loads. Raise on page errors."""
    with start_browser() as browser:
        browser.open_page(page)
        return browser.evaluate_script(body)
