"""Own spaces of all 1,000 German credit objects, by compactness: the kernels against plain NumPy.

Run `python -m benchmarks.own_spaces PATH/german.csv` from the root. The plain version is the tests'.
It keeps one distance matrix, adds one feature's gaps to it a step, and never loops over rows.
It is timed on a seeded subset of objects and scaled up, unless `--plain 1000`. Rounds are interleaved, and
times are the process's CPU seconds, summed over its threads.
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from stolp_core.methods.own_space.search import search
from tests.core.own_space.naive import Object, german

TARGET = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("german", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plain", type=int, default=20, help="objects that NumPy searches in a round")
    arguments = parser.parse_args()
    sample, random = german(arguments.german), np.random.default_rng(0)
    search(sample, sample.rows[:1], "compactness")  # compiles
    ours, plain = [], []
    for _ in range(arguments.rounds):
        start = time.process_time()
        paths = search(sample, sample.rows, "compactness")
        ours.append(time.process_time() - start)
        subset, start = random.choice(sample.rows, arguments.plain, replace=False), time.process_time()
        expected = [Object(sample, row).by_compactness() for row in subset]
        plain.append((time.process_time() - start) * len(paths) / len(subset))
        for row, (features, _, size) in zip(subset, expected, strict=True):
            if (paths[row].columns.tolist(), paths[row].size) != (features, size):
                raise SystemExit(f"The two versions disagree on row {row + 1}.")

    print(
        f"{len(sample.rows):,} objects, median of {arguments.rounds} rounds\n\n| | CPU seconds |\n|---|--:|"
    )
    print(f"| kernels | {statistics.median(ours):.2f} |")
    print(f"| plain NumPy, scaled up from {arguments.plain} objects | {statistics.median(plain):.0f} |")
    ratio = statistics.median(slow / fast for fast, slow in zip(ours, plain, strict=True))
    print(f"\nThe kernels are {ratio:.0f}x faster a core; the target is {TARGET}x.")


if __name__ == "__main__":
    main()
