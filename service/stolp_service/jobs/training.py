"""Train requests. One is checked against its data set when it arrives, and again by the job that does it."""

from collections.abc import Iterator

import msgspec

from stolp_core.errors import Fault, refuse_any
from stolp_core.methods import TRAINERS
from stolp_core.roles import Roles
from stolp_core.task import Task, prepare
from stolp_service import datasets, registry
from stolp_service.database import Database
from stolp_service.jobs import records
from stolp_service.keys import Author
from stolp_service.schema import Job, Json
from stolp_service.tables.limits import WAYS_OUT

KIND = "train"


def submit(database: Database, name: str, request: Json, author: Author) -> Job:
    """Queue a training. The request holds `method`, `dataset`, `seed`, `params` and any fields of `Roles`."""
    registry.check_name(name)
    with database.read() as session:
        records.check_room(session)  # before the table is read
    job = Job(kind=KIND, model=name, request=request, author=author.name, author_key_id=author.key_id)
    task_of(database, job)
    return records.submit(database, job)


def task_of(database: Database, job: Job) -> Task:
    """What the job asks for, or an `InputError` that says why it cannot be done."""
    request = job.request
    method = TRAINERS[request["method"]]
    params = method.params(**request["params"])
    roles = msgspec.convert(request, Roles)
    columns = datasets.named(database, request["dataset"]).columns
    table = datasets.load(database, request["dataset"])
    refuse_any(_faults_in_use(columns, roles.resolve(table)))
    return prepare(table, roles, method, params, registry.champion_positive_class(database, job.model))


def _faults_in_use(columns: list[Json], roles: Roles) -> Iterator[Fault]:
    """The upload's faults in the columns that training needs."""
    for column in columns:
        if "errors" in column and roles.reads(column["name"]):
            for fault in column["errors"]:
                yield Fault(f"{fault['message']} {WAYS_OUT}", column["name"], fault["row"])
