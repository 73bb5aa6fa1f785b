"""Wall time from a train request to a finished version."""

import statistics
import time
from pathlib import Path

from benchmarks import cases, peers
from benchmarks.report import heading, row
from benchmarks.service import ROUTES, as_csv, train, warm_server

ROUNDS = 3
SIZES = (100_000, 1_000_000)


def against_ebm():
    """On each credit table's first training fold. Each round fits EBM, then every route."""
    heading(
        "Seconds to train, and how many times faster than EBM", "", "EBM", *(f"`{route}`" for route in ROUTES)
    )
    with warm_server() as server:
        for name in cases.CREDIT:
            training = cases.public(name).folds()[0][0]
            dataset, rounds = server.upload(as_csv(training)), []
            for _ in range(ROUNDS):
                start = time.perf_counter()
                peers.default_ebm_fit(training)
                rounds.append(
                    [
                        time.perf_counter() - start,
                        *(train(server, route, dataset).seconds for route in ROUTES),
                    ]
                )
            theirs, *ours = map(statistics.median, zip(*rounds, strict=True))
            row(name, f"{theirs:.1f}", *(f"{seconds:.2f} ({theirs / seconds:.0f}x)" for seconds in ours))


def growth():
    """30 columns. Peak memory is the fit process's, and needs Linux."""
    heading(
        "Seconds to train on many rows", "", *(f"{rows:,} rows" for rows in SIZES), "ratio", "peak memory"
    )
    with warm_server() as server:
        datasets = [server.upload(as_csv(cases.generated(rows, strong=8, weak=20))) for rows in SIZES]
        process = Path(f"/proc/{server.fit_process().pid}")
        for route in ROUTES:
            (process / "clear_refs").write_text("5")  # resets the peak
            small, large = (train(server, route, dataset).seconds for dataset in datasets)
            peak = int((process / "status").read_text().split("VmHWM:")[1].split()[0]) / 2**20
            row(f"`{route}`", f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}x", f"{peak:.1f} GB")
