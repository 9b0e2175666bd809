"""Measure the W&B overhead of one paper-sized job against the tests' fake server. Linux only."""

import os
import re
import resource
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from sopa.tracking.options import TrackingOptions
from sopa.tracking.uploader import EPOCH_COMMAND, Uploader, UploadRequest
from tests.sopa.tracking.commands import list_descendants
from tests.sopa.tracking.run_directories import write_history
from tests.sopa.tracking.server import API_KEY, FakeServer
from tests.support.synthetic_runs import write_run

EPOCHS = 24
EPOCH_SECONDS = 0.5

CASES = {
    "offline": ("offline", None),
    "online": ("auto", None),
    "key rejected": ("auto", 401),
    "rate limit": ("auto", 429),
    "server unresponsive": ("auto", "hang"),
}


def sample_memory(rss: dict[str, int], stop_event: threading.Event) -> None:
    """Record the latest and peak total RSS of all child processes, in kB."""
    while not stop_event.wait(0.02):
        # A process may end between two reads.
        with suppress(OSError):
            status = "".join(
                Path(f"/proc/{p}/status").read_text() for p in list_descendants(os.getpid())
            )
            size = sum(map(int, re.findall(r"VmRSS:\s+(\d+)", status)))
            # Require two consecutive samples: a process is counted twice while it forks.
            rss["peak"] = max(rss["peak"], min(size, rss["last"]))
            rss["last"] = size


def measure_case(directory: Path, run_id: str, mode: str) -> str:
    rss, stop_event = {"last": 0, "peak": 0}, threading.Event()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    write_history(directory, 0)
    uploader = Uploader(
        UploadRequest("train", directory, run_id, run_id, TrackingOptions(mode)), directory
    )
    threading.Thread(target=sample_memory, args=(rss, stop_event), daemon=True).start()
    for epoch in range(1, EPOCHS + 1):
        time.sleep(EPOCH_SECONDS)
        write_history(directory, epoch)
        uploader.send_command(EPOCH_COMMAND)
    training_rss, start = rss["last"], time.perf_counter()
    result = uploader.publish()
    wait_seconds = time.perf_counter() - start
    stop_event.set()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    memory = f"{training_rss / 1024:.0f} | {rss['peak'] / 1024:.0f}"
    return f"{cpu_seconds:.1f} | {wait_seconds:.1f} | {memory} | {'yes' if result.url else 'no'}"


def main() -> None:
    server = FakeServer()
    os.environ.pop("WANDB_MODE", None)
    os.environ.update(
        WANDB_BASE_URL=server.url, WANDB_API_KEY=API_KEY, WANDB_ERROR_REPORTING="false"
    )
    print("| Case | CPU, s | Wait at the end, s | MB while training | MB at most | Sent |")
    print("|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as out:
        directory = write_run(Path(out), "hun", "lemma", [f"ablak{i}ban" for i in range(2000)])
        for number, (name, (mode, fault)) in enumerate(CASES.items()):
            server.fault = lambda operation, fault=fault: fault
            print(f"| {name} | {measure_case(directory, f'run{number}', mode)} |", flush=True)
    server.close()


if __name__ == "__main__":
    main()
