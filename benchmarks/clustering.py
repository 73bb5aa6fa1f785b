"""Clustering 10,000 x 23 into 50, every row a candidate: pillars against scikit-learn distances + FasterPAM.

Run `python -m benchmarks.clustering`, with the `benchmark` extra installed. Both sides use city-block
distance and every core. Rounds are interleaved, so the ratio holds on a machine whose speed drifts.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import kmedoids
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import minmax_scale

from stolp_core.arrays import Indices, Matrix
from stolp_core.methods.pillars import PILLARS
from stolp_core.methods.pillars.params import PillarsParams
from stolp_core.methods.protocol import UNLABELLED, Sample
from stolp_core.parallel import cores

ROWS, COORDINATES, CLUSTERS = 10_000, 23, 50
TARGET = 5


def pillars(points: Matrix) -> Indices:
    rows, coordinates = points.shape
    sample = Sample(
        points=points,
        caps=np.full(coordinates, np.inf),
        sources=np.arange(coordinates),
        labels=np.full(rows, UNLABELLED),
        classes=0,
        weights=np.ones(rows),
        rows=np.arange(rows),
        cells=points,
    )
    params = PillarsParams(variant="published", clusters=CLUSTERS, candidates=rows)
    return PILLARS.fit(sample, params, None, 0).rows


def fasterpam(points: Matrix) -> Indices:
    distances = pairwise_distances(points, metric="manhattan", n_jobs=cores())
    return kmedoids.fasterpam(distances, CLUSTERS, random_state=0, n_cpu=cores()).medoids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    points = minmax_scale(make_blobs(ROWS, COORDINATES, centers=CLUSTERS, cluster_std=6, random_state=0)[0])
    runners: dict[str, Callable[[Matrix], Indices]] = {"pillars": pillars, "distances + FasterPAM": fasterpam}
    seconds: dict[str, list[float]] = {name: [] for name in runners}
    centres = {name: run(points) for name, run in runners.items()}  # also compiles and warms up
    for _ in range(rounds):
        for name, run in runners.items():
            start = time.perf_counter()
            run(points)
            seconds[name].append(time.perf_counter() - start)

    print(f"{ROWS:,} x {COORDINATES} into {CLUSTERS}, {cores()} cores, median of {rounds} rounds\n")
    print("| | Seconds | Mean distance to a centre |\n|---|--:|--:|")
    for name, times in seconds.items():
        distance = pairwise_distances(points, points[centres[name]], metric="manhattan").min(axis=1).mean()
        print(f"| {name} | {statistics.median(times):.2f} | {distance:.4f} |")
    ratio = statistics.median(theirs / ours for ours, theirs in zip(*seconds.values(), strict=True))
    print(f"\nPillars are {ratio:.1f}x faster; the target is {TARGET}x.")


if __name__ == "__main__":
    main()
