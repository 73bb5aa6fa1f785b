"""Scoring a whole data set. Rows are read, and answers written, one slice at a time.

The result is a file beside the job, and no part of the decision log: a back-test is not a decision, and
would blur the drift of real traffic. The job's record says who asked, and with which version and policy.
"""

from collections.abc import Callable

import numpy as np

from stolp_core.errors import rows_after
from stolp_core.table import Numbers, Table
from stolp_service import answers, datasets, policies, registry, tables
from stolp_service.database import Database
from stolp_service.errors import Conflict
from stolp_service.jobs import records, results
from stolp_service.keys import Author
from stolp_service.model_cache import ModelCache
from stolp_service.schema import Job

KIND = "score"
SLICE_ROWS = 5_000
SLICE_CELLS = 2_000_000
ANSWER_COST = 20  # a number in an answer takes the memory of so many cells


def submit(
    database: Database,
    models: ModelCache,
    name: str,
    author: Author,
    dataset: str,
    version: int | str,
    explain: bool,
) -> Job:
    """Queue the scoring, with the version and the policy of this moment."""
    with database.read() as session:
        found = registry.resolve(session, name, str(version))
        policy, _ = policies.current(session, name)
    if found.archived_at:
        raise Conflict(f"Version {found.number} is archived and gives no predictions.")
    header = Table({one["name"]: Numbers(np.empty(0)) for one in datasets.named(database, dataset).columns})
    models.get(found.id).columns.encode_table(header)  # refuses an absent feature now
    request = {"dataset": dataset, "policy": policy, "explain": explain}
    job = Job(
        kind=KIND,
        model=name,
        version=found.number,
        request=request,
        author=author.name,
        author_key_id=author.key_id,
    )
    return records.submit(database, job)


def run(database: Database, job: Job, progress: Callable[[float, str], None]) -> None:
    """Write the result of this attempt. It is visible only once the job has succeeded."""
    progress(0.0, "reading")
    model = ModelCache(database).get(registry.get_version(database, job.model, str(job.version)).id)
    policy = policies.numbered(database, job.model, job.request["policy"])
    dataset, explain = datasets.get(database, job.request["dataset"]), job.request["explain"]
    width = len(dataset.columns) + len(model.classes) * ANSWER_COST
    width += len(model.columns) * ANSWER_COST if explain else 0
    size = min(SLICE_ROWS, max(SLICE_CELLS // width, 1))
    for position, (start, rows) in enumerate(datasets.slices(database, dataset, size)):
        progress(start / dataset.rows, "scoring")
        with rows_after(start):
            cells = model.columns.encode_table(rows)
        ids = model.ids_of_table(rows)
        found = answers.answer(model, cells, ids, policy, explain=explain, confidential=False)
        text = answers.as_csv(model, found)
        results.append(database, job, position, _without_header(text) if position else text)


def _without_header(text: bytes) -> bytes:
    return text.removeprefix(next(tables.csv_lines(text)))  # a column's name may hold a line break
