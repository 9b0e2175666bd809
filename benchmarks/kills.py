"""Kill a sweep at seeded random moments, and check after each kill that nothing was harmed.

python -m benchmarks.kills [--kills 50] [--seed 0]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.kills import KILLS, Kill, KillTrial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    counts: Counter[tuple[Kill, bool]] = Counter()
    with tempfile.TemporaryDirectory() as root:
        trial = KillTrial(Path(root), seed=options.seed)
        while counts.total() < options.kills:
            kill, while_starting = KILLS[counts.total() % len(KILLS)], trial.rng.random() < 0.2
            counts[kill, while_starting] += trial.kill(kill, while_starting)
        trial.finish()
    print("| Kill | While starting | While training or saving |\n|---|---|---|")
    for kill in KILLS:
        print(f"| {kill} | {counts[kill, True]} | {counts[kill, False]} |")
    print(
        f"\n{counts.total()} kills, {trial.resumes} resumes. All "
        f"{trial.completed * len(trial.reference)} runs equal their uninterrupted twins. "
        f"The last process left at most {trial.max_exit_seconds:.1f} s after its sweep."
    )


if __name__ == "__main__":
    main()
