"""Look-up and monitoring as the decision log grows: python -m benchmarks.decisions [--database-url URL]

Each decision is a request of its own, scored and logged by the service's code in this process, and dated
within the same thirty days at every size. The timed requests go over HTTP to a real server.
"""

import random
import statistics
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import msgspec

from benchmarks.report import heading, row
from stolp_service import demo, monitoring
from stolp_service.database import Database
from stolp_service.decisions import request_ids
from stolp_service.loan_book import loan_book
from stolp_service.model_cache import ModelCache
from stolp_service.schema import now
from stolp_service.scoring import Request, Scorer
from stolp_service.tables import write_csv
from tests.service.running import ADMIN_KEY, serving

LOANS = "/v1/models/loans"
SPAN = timedelta(days=30)
TOGETHER = 1000
REPEATS = 100
BOOK = loan_book(5000, seed=1)


def applicant(number):
    place = number % len(BOOK["age"])
    return {name: values[place] for name, values in BOOK.items()} | {"application": f"B-{number}"}


def fill(database, numbers, end):
    """Log a decision on each of these applicants, and return a sample of the request ids."""
    scorer = Scorer(database, ModelCache(database), logged=True)
    sample = []
    for start in range(0, len(numbers), TOGETHER):
        requests = []
        for number in numbers[start : start + TOGETHER]:
            moment = request_ids.bound(end - SPAN * (numbers.stop - number) / len(numbers))
            request_id = moment + request_ids.new()[len(moment) :]
            body = msgspec.json.encode([applicant(number)])
            requests.append(Request(request_id, f"Bearer {ADMIN_KEY}", "loans", body))
        sample += random.sample([reply.request_id for reply in scorer.predict(requests)], 10)
    return sample


def median_ms(call, before=lambda: None):
    seconds = []
    for _ in range(REPEATS):
        before()
        start = time.perf_counter()
        call().raise_for_status()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def measure(http, size, sample):
    """By request id, by applicant, and monitoring with a decision that it has yet to count."""
    return (
        median_ms(lambda: http.get(f"/v1/decisions/{random.choice(sample)}")),
        median_ms(lambda: http.get(f"/v1/decisions?model=loans&id=B-{random.randrange(size)}")),
        median_ms(
            lambda: http.get(f"{LOANS}/monitoring"),
            before=lambda: http.post(f"{LOANS}/predict", json=[applicant(0)]).raise_for_status(),
        ),
    )


@click.command()
@click.option("--database-url", help="An empty PostgreSQL database. By default, SQLite.")
@click.option("--sizes", nargs=2, default=(100_000, 1_000_000))
def main(database_url, sizes):
    random.seed(0)
    with TemporaryDirectory() as folder:
        url = database_url or f"sqlite:///{folder}/stolp.db"
        with serving(Path(folder), database_url=url) as server:
            server.train(
                "loans", "hyperplanes", dataset=server.upload(write_csv(loan_book())), **demo.REQUEST
            )
        # With no worker, the counting happens here, where it can be timed.
        with serving(Path(folder), "--no-worker", database_url=url) as server, closing(Database(url)) as log:
            columns = ("By request id", "By applicant", "Monitoring", "Counted a second")
            heading("Median milliseconds", "Decisions", *columns)
            end, logged, sample, results = now(), 0, [], []
            for size in sizes:
                sample += fill(log, range(logged, size), end)
                start = time.perf_counter()
                monitoring.catch_up(log)
                rate = (size - logged) / (time.perf_counter() - start)
                outcomes = [applicant(number) for number in range(logged, size, 20)]
                server.http.post(f"{LOANS}/outcomes", json=outcomes).raise_for_status()
                assert server.http.get(f"{LOANS}/monitoring").json()["rows"] == size + REPEATS * len(results)
                results.append(measure(server.http, size, sample))
                row(f"{size:,}", *(f"{ms:.1f}" for ms in results[-1]), f"{rate:,.0f}")
                logged = size
            row("Ratio", *(f"{large / small:.2f}" for small, large in zip(*results, strict=True)), "")


if __name__ == "__main__":
    main()
