"""Requests a second for the traffic that a lender really sends, with the log on.

    python -m benchmarks.traffic

It needs wrk, and german.csv in STOLP_TEST_DATA. PostgreSQL is measured too if STOLP_TEST_POSTGRES names one.
"""

import json
import os
import statistics
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import environments, report
from benchmarks.cases import public
from benchmarks.serving.load import HEADERS, NEW, flood
from tests.service.databases import ENGINES, new_database
from tests.service.running import serving

ROUNDS, SECONDS, LONG_SECONDS = 3, 2, 30
CONNECTIONS = 64


def kinds(row):
    """Each kind's path, body and extra headers."""
    named = row | {"application": NEW}
    tensors = [
        {"name": name, "shape": [1], "datatype": "BYTES" if isinstance(cell, str) else "FP64", "data": [cell]}
        for name, cell in named.items()
    ]
    return {
        "No id column": ("/v1/models/plain/predict", {"records": [row]}, {}),
        "A new id in each": ("/v1/models/named/predict", {"records": [named]}, {}),
        "and a key that is no feature": (
            "/v1/models/named/predict",
            {"records": [named | {"branch": 7}]},
            {},
        ),
        "and a decline, with reasons": ("/v1/models/strict/predict", {"records": [named]}, {}),
        "and an `Idempotency-Key`": (
            "/v1/models/named/predict",
            {"records": [named]},
            {"Idempotency-Key": NEW},
        ),
        "and the inference protocol": ("/v2/models/named/infer", {"inputs": tensors}, {}),
    }


def stock(server, case):
    table = case.features.assign(application=[f"A-{row}" for row in case.features.index], label=case.labels)
    request = {"dataset": server.upload(table.to_csv(index=False).encode()), "target": "label"}
    server.train("plain", **request, ignore=["application"])
    for name in ("named", "strict"):
        server.train(name, **request, id_column="application")
    policy = {"approve_at": 900, "decline_below": 900}
    server.http.put("/v1/models/strict/policy", json=policy).raise_for_status()


def measure(server, row):
    def count_all():
        for name in ("plain", "named", "strict"):
            server.http.get(f"/v1/models/{name}/monitoring", timeout=600).raise_for_status()

    def rate(path, body, headers, seconds):
        count_all()
        port, content = server.settings["port"], json.dumps(body).encode()
        return flood(port, path, content, CONNECTIONS, seconds, HEADERS | headers).rate

    rates = defaultdict(list)
    for _ in range(ROUNDS):
        for name, kind in kinds(row).items():
            rates[name].append(rate(*kind, SECONDS))
    figures = {name: f"{statistics.median(found):,.0f}" for name, found in rates.items()}
    figures[f"A new id in each, for {LONG_SECONDS} s"] = (
        f"{rate(*kinds(row)['A new id in each'], LONG_SECONDS):,.0f}"
    )
    started = time.perf_counter()
    count_all()
    return figures | {
        "Seconds that the next monitoring report then takes": f"{time.perf_counter() - started:.1f}"
    }


def main():
    case, columns = public("german"), {}
    environments.HOME.mkdir(parents=True, exist_ok=True)
    for engine in ENGINES if os.environ.get("STOLP_TEST_POSTGRES") else ["sqlite"]:
        # Not in the system's temporary folder, which may be in memory: the log must reach a disk.
        with TemporaryDirectory(dir=environments.HOME) as name:
            folder = Path(name)
            with new_database(engine, folder) as url, serving(folder, database_url=url, workers=2) as server:
                stock(server, case)
                columns[engine] = measure(server, case.features.head(1).to_dict("records")[0])
    report.heading("One row a request, req/s", "", *columns)
    for name in columns["sqlite"]:
        report.row(name, *(figures[name] for figures in columns.values()))


if __name__ == "__main__":
    main()
