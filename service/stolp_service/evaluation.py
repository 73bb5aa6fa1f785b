"""A stored version on other rows: its report on a data set, and two versions side by side.

Both answer within the request, so both are bounded. Archived versions serve too, and nothing is logged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from stolp_core import validation
from stolp_core.arrays import Indices, Matrix, Vector
from stolp_core.cells import Lookup, to_text
from stolp_core.credit import comparison
from stolp_core.credit.policy import Policy
from stolp_core.errors import InputError, refusal
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.model import Model
from stolp_core.table import Table
from stolp_service import datasets, policies, registry
from stolp_service.database import Database
from stolp_service.decisions import request_ids
from stolp_service.decisions.entries import applicant_key
from stolp_service.errors import Conflict
from stolp_service.model_cache import ModelCache
from stolp_service.monitoring import outcomes, traffic
from stolp_service.schema import Decision, Json, Version

MAX_ROWS = 500_000
MAX_CELLS = 50_000_000  # rows x (features + classes)
MAX_LOGGED_ROWS = 100_000
BATCH_ROWS = 256


@dataclass(frozen=True)
class Contest:
    """Two versions, and their rows: a data set's, or else the latest `limit` logged within a span."""

    champion: str = registry.CHAMPION
    challenger: str = "challenger"
    dataset: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    limit: int = 10_000


class _Sample(NamedTuple):
    cells: list[Matrix]  # for each version
    labels: Indices | None
    weights: Vector | None
    source: Json


def restated(database: Database, version: Version) -> Version:
    """A version as it is shown: its report in the points, and at the cut-off, of the policy in force."""
    with database.read() as session:
        number, policy = policies.current(session, version.model)
    if number and (metrics := version.details["metrics"]):
        metrics = validation.restate(metrics, policy.points, policy.approve_at)
        version.details = version.details | {"metrics": metrics}  # the row is detached, so nothing is stored
    return version


def evaluate(database: Database, models: ModelCache, name: str, ref: str, dataset: str) -> Json:
    """The validation report on a data set, in the points and at the cut-off of the policy in force."""
    with database.read() as session:
        version = registry.resolve(session, name, ref)
        _, policy = policies.current(session, name)
    model = models.get(version.id)
    metrics = validation.evaluate(model, _table(database, dataset, [model]), policy.points, policy.approve_at)
    return {"model": name, "version": version.number, "dataset": dataset, "metrics": metrics}


def compare(database: Database, models: ModelCache, name: str, contest: Contest) -> Json:
    """Both versions' metrics and the swap set, on the same rows and under the policy in force."""
    with database.read() as session:
        versions = [registry.resolve(session, name, ref) for ref in (contest.champion, contest.challenger)]
        number, policy = policies.current(session, name)
    rivals = [models.get(version.id) for version in versions]
    if contest.dataset is None:
        contest = replace(contest, limit=min(contest.limit, _most_rows(rivals)))
        sample = _from_log(database, models, name, rivals, contest)
    else:
        sample = _from_dataset(database, contest.dataset, rivals)
    first, second = (_side(model, cells, policy) for model, cells in zip(rivals, sample.cells, strict=True))
    compared = comparison.compare(first, second, sample.labels, sample.weights)
    for role, version in zip(("champion", "challenger"), versions, strict=True):
        compared[role] = {"version": version.number} | compared[role]
    return {"model": name, "policy": number} | sample.source | compared


def _side(model: Model, cells: Matrix, policy: Policy) -> comparison.Side:
    found = model.predict(cells)
    decisions = None if found.probability is None else policy.decide(policy.points.points(found.probability))
    return comparison.Side(model.target, found, decisions)


def _most_rows(rivals: Sequence[Model]) -> int:
    return min(MAX_ROWS, *(MAX_CELLS // (len(model.columns) + len(model.classes)) for model in rivals))


def _table(database: Database, dataset: str, rivals: Sequence[Model]) -> Table:
    if datasets.named(database, dataset).rows > (most := _most_rows(rivals)):
        raise refusal(f"At most {most:,} rows are measured in one request. Upload a sample.", "dataset")
    return datasets.load(database, dataset)


def _from_dataset(database: Database, dataset: str, rivals: Sequence[Model]) -> _Sample:
    """The rows with an outcome and a weight, or all rows if the table has no outcomes."""
    table = _table(database, dataset, rivals)
    cells = [model.columns.encode_table(table) for model in rivals]
    for model in rivals:
        target = Lookup(table.series.items()).get(model.target.name or "")
        if target is not None and not target.blanks.all():
            rows, labels, weights = validation.outcomes_of(model, table)
            source = {"dataset": dataset, "skipped": len(table) - len(rows)}
            return _Sample([one[rows] for one in cells], labels, weights, source)
    return _Sample(cells, None, None, {"dataset": dataset, "skipped": 0})


def _from_log(
    database: Database, models: ModelCache, name: str, rivals: Sequence[Model], contest: Contest
) -> _Sample:
    """Each applicant once, as last seen. A row that either version cannot read is skipped."""
    applicants, by_version, skipped = _encoded(_logged(database, models, name, contest), rivals)
    target, labels = rivals[0].target, None
    if target.positive is not None:
        known = outcomes.known(database, name, target, [key for key in applicants if key is not None])
        places = {True: target.positive, False: 1 - target.positive}
        labels = np.array([places[known[key]] if key in known else UNLABELLED for key in applicants])
    return _Sample(by_version, labels, None, {"dataset": None, "skipped": skipped})


def _encoded(
    logged: Iterator[tuple[int | None, Json]], rivals: Sequence[Model]
) -> tuple[list[int | None], list[Matrix], int]:
    """The keys of the rows that all versions can read, each version's cells, and the number of others."""
    applicants: list[int | None] = []
    cells: list[list[Matrix]] = []
    skipped, unread = 0, ""
    while batch := list(islice(logged, BATCH_ROWS)):
        keys, records = zip(*batch, strict=True)
        read = [rows for model in rivals if model.reader and (rows := model.reader.of_records(records))]
        if len(read) == len(rivals):
            cells.append([rows.cells for rows in read])
            applicants += keys
            continue
        for applicant, record in batch:
            if unread and any(None in model.columns.keys_in(record) for model in rivals):
                skipped += 1  # without wording the same refusal for every row
                continue
            try:
                cells.append([model.columns.encode_records([record]) for model in rivals])
                applicants.append(applicant)
            except InputError as error:
                skipped, unread = skipped + 1, ", ".join(fault.field or "" for fault in error.faults)
    if skipped and not cells:
        raise Conflict(
            f"The log holds only the columns of the version that answered, and has no usable {unread}. "
            "Compare these versions on a data set."
        )
    if not cells:
        raise Conflict("No decisions are logged for this model in this span. Compare on a data set.")
    return applicants, [np.concatenate(own) for own in zip(*cells, strict=True)], skipped


def _logged(
    database: Database, models: ModelCache, name: str, contest: Contest
) -> Iterator[tuple[int | None, Json]]:
    """The key and the values of the latest `limit` rows, newest first, less an applicant's earlier rows."""
    start = request_ids.bound(contest.since) if contest.since else ""
    end = request_ids.bound(contest.until) if contest.until else request_ids.END
    latest = traffic.HEADINGS.filter_by(model=name).where(Decision.request_id.between(start, end))
    with database.read() as session:
        headings = session.execute(latest.order_by(Decision.request_id.desc()).limit(contest.limit)).all()
        numbers = {heading.version for heading in headings}
        version_ids = {number: registry.resolve(session, name, str(number)).id for number in numbers}
    entries = chain.from_iterable(traffic.pieces(database, (heading[:2] for heading in headings)))
    rows = (
        row
        for entry in entries
        for row in zip(
            entry.briefs()[::-1], entry.records(models.get(version_ids[entry.version]))[::-1], strict=True
        )
    )
    seen: set[int | None] = set()
    for brief, record in islice(rows, contest.limit):
        key = applicant_key(name, brief.id) if to_text(brief.id) else None
        if key is None or key not in seen:
            seen.add(key)
            yield key, record
