"""Look-up and monitoring as the decision log grows: python -m benchmarks.decisions [--engine postgresql]

Each decision is a request of its own, scored and logged by the service's code in this process, and dated
within the same thirty days at every size. The timed requests go over HTTP to a real server.
"""

import random
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import msgspec
import numpy as np

from benchmarks.report import heading, row
from stolp_service import demo
from stolp_service.database import Database
from stolp_service.decisions import request_ids
from stolp_service.loan_book import loan_book
from stolp_service.model_cache import ModelCache
from stolp_service.replies import Request
from stolp_service.schema import now
from stolp_service.scoring import Scorer
from stolp_service.tables import write_csv
from tests.service.databases import ENGINES, new_database
from tests.service.running import ADMIN_KEY, serving

LOANS = "/v1/models/loans"
SPAN = timedelta(days=30)
TOGETHER = 1000
REPEATS = 100
BOOK = loan_book(5000, seed=1)


def applicant(number):
    place = number % len(BOOK["age"])
    return {name: values[place] for name, values in BOOK.items()} | {"application": f"B-{number}"}


def fill(database, size):
    """Log a decision on so many applicants, and return a sample of the request ids."""
    scorer, end, sample = Scorer(database, ModelCache(database), logged=True), now(), []
    for start in range(0, size, TOGETHER):
        requests = []
        for number in range(start, min(start + TOGETHER, size)):
            moment = request_ids.bound(end - SPAN * (1 - number / size))
            request_id = moment + request_ids.new()[len(moment) :]
            body = msgspec.json.encode([applicant(number)])
            requests.append(Request(request_id, f"Bearer {ADMIN_KEY}", "loans", body))
        sample += [reply.request_id for reply in scorer.predict(requests)][::100]
    return sample


@contextmanager
def logged(engine, size):
    """A client of a server whose log holds so many decisions, one in twenty with an outcome."""
    with (
        TemporaryDirectory() as folder,
        new_database(engine, Path(folder)) as url,
        serving(Path(folder), database_url=url, workers=1) as server,
        closing(Database(url)) as database,
    ):
        server.train("loans", "hyperplanes", dataset=server.upload(write_csv(loan_book())), **demo.REQUEST)
        sample = fill(database, size)
        outcomes = [applicant(number) for number in range(0, size, 20)]
        server.http.post(f"{LOANS}/outcomes", json=outcomes).raise_for_status()
        assert server.http.get(f"{LOANS}/monitoring").json()["rows"] == size
        yield server.http, size, sample


def measure(http, size, sample):
    """Seconds by request id, by applicant, and for monitoring with a decision that it has yet to count."""
    http.post(f"{LOANS}/predict", json=[applicant(size)]).raise_for_status()
    paths = (
        f"/v1/decisions/{random.choice(sample)}",
        f"/v1/decisions?model=loans&id=B-{random.randrange(size)}",
        f"{LOANS}/monitoring",
    )
    return [http.get(path).raise_for_status().elapsed.total_seconds() for path in paths]


@click.command()
@click.option("--engine", type=click.Choice(ENGINES), default="sqlite", help="See STOLP_TEST_POSTGRES.")
@click.option("--sizes", nargs=2, default=(100_000, 1_000_000))
def main(engine, sizes):
    random.seed(0)
    with logged(engine, sizes[0]) as small, logged(engine, sizes[1]) as large:
        # In turns, so that whatever else the machine does weighs on both alike.
        medians = 1000 * np.median([(measure(*small), measure(*large)) for _ in range(REPEATS)], axis=0)
    heading("Median milliseconds", "Decisions", "By request id", "By applicant", "Monitoring")
    for size, times in zip(sizes, medians, strict=True):
        row(f"{size:,}", *(f"{ms:.1f}" for ms in times))
    row("Ratio", *(f"{ratio:.2f}" for ratio in medians[1] / medians[0]))


if __name__ == "__main__":
    main()
