"""`stolp serve --demo`: a model of each method on the synthetic loan book, a policy, and a request to try."""

import json
import shlex
import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache

from stolp_core.credit.policy import Policy, ReasonText
from stolp_core.methods import METHODS
from stolp_service import datasets, keys, policies
from stolp_service.database import Database
from stolp_service.jobs import records, training
from stolp_service.loan_book import NO_BUREAU_FILE, THIN_BUREAU_FILE, loan_book
from stolp_service.schema import Job
from stolp_service.settings import Settings
from stolp_service.tables import write_csv

AUTHOR = keys.Author("synthetic demo", "demo")
REQUEST = {
    "target": "defaulted",
    "positive_class": 1,
    "id_column": "application",
    "time_column": "applied_on",
    "protected": ["sex"],
    "special_values": {"bureau_score": [NO_BUREAU_FILE, THIN_BUREAU_FILE]},
    "seed": 0,
    "params": {},
}
# On the default scale, 550 points are a risk of about one in ten, and 525 of about one in five.
POLICY = Policy(
    approve_at=550,
    decline_below=525,
    reasons={
        "bureau_score": ReasonText("B1", "Credit bureau score", special="No or a thin credit bureau file"),
        "card_utilisation": ReasonText("B2", "Share of card limits in use"),
        "late_payments": ReasonText("B3", "Number of late payments"),
        "income": ReasonText("A1", "Level of income", blank="Income not stated"),
        "years_employed": ReasonText("A2", "Length of employment", blank="Employment not stated"),
        "amount": ReasonText("L1", "Amount requested"),
        "term_months": ReasonText("L2", "Term requested"),
    },
)
APPLICANT = {
    "application": "SYN-NEW",
    "age": 31,
    "income": 38000,
    "years_employed": None,
    "home": "rent",
    "purpose": "car",
    "amount": 12000,
    "term_months": 36,
    "bureau_score": 655,
    "card_utilisation": 0.45,
    "late_payments": 0,
}


def present(settings: Settings, address: str, new_key: str | None) -> Iterator[str]:
    """Train what an earlier start has not, and yield the text to show meanwhile."""
    with closing(Database(settings.database_url)) as database:
        yield "\nDemo, on a synthetic loan book in which no row is a real person:"
        trained = []
        for job in _jobs(database):
            while job.status in records.UNFINISHED:
                time.sleep(0.1)
                job = records.get(database, job.id)
            if job.status == "succeeded":
                trained.append(job.model)
                if policies.get(database, job.model).number is None:  # the user's own stays
                    policies.put(database, job.model, POLICY, AUTHOR)
                yield f"  The model {job.model} is trained."
            else:
                yield f"  The training of {job.model} has not succeeded. {job.error or 'It was cancelled.'}"
        if trained:
            key = "$STOLP_ADMIN_KEY" if settings.admin_key else new_key or _renew_key(database)
            yield _invitation(address, key, trained[0])


def _jobs(database: Database) -> list[Job]:
    """Each method's training: an earlier one that succeeded or still may, or else a new one."""

    @cache
    def dataset() -> str:
        return datasets.create(database, write_csv(loan_book()), "text/csv", AUTHOR).id

    jobs = []
    for method in METHODS:
        name = f"demo-{method}"
        for status in ("succeeded", *records.UNFINISHED):
            if earlier := records.list_jobs(database, 1, 0, name, status).items:
                jobs.append(earlier[0])
                break
        else:
            jobs.append(
                training.submit(database, name, REQUEST | {"method": method, "dataset": dataset()}, AUTHOR)
            )
    return jobs


def _renew_key(database: Database) -> str:
    """A stored key cannot be shown again, so each later start replaces the demo's own."""
    earlier = [key for key in keys.list_keys(database, 1000, 0).items if key.name == AUTHOR.name]
    _, secret = keys.create(database, AUTHOR.name, keys.Role.ADMIN)
    for key in earlier:
        keys.revoke(database, key.id)
    return secret


def _invitation(address: str, key: str, model: str) -> str:
    return f"""
  Address    {address}
  Console    {address}/admin
  Admin key  {key}

Score an applicant from another terminal, and stop the service with Ctrl-C:

curl {shlex.quote(f"{address}/v1/models/{model}/predict")} \\
  -H "Authorization: Bearer {key}" -H "Content-Type: application/json" \\
  -d {shlex.quote(json.dumps({"records": [APPLICANT]}))}
"""
