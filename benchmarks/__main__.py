"""`make bench`: the speed benchmarks, one after another."""

import subprocess
import sys

for name in ("peers", "scan", "prediction", "growth", "analysis", "cores"):
    print(f"## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
