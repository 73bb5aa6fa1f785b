"""Applicants whom the models of these tests have not seen."""

from stolp_core.table import Numbers
from stolp_service.tables import write_csv
from tests.core.tables import loans
from tests.service.api.clients import body


def applicants(rows, seed=7):
    """Records with an id, and the outcome in `y`."""
    columns = {"application": [f"T-{row}" for row in range(rows)]}
    for name, series in loans(rows, seed).series.items():
        if isinstance(series, Numbers):
            columns[name] = [None if value != value else value for value in series.values.tolist()]
        else:
            columns[name] = [series.levels[code] for code in series.codes]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def as_csv(records, without=()):
    return write_csv({name: [row[name] for row in records] for name in records[0] if name not in without})


def upload(client, records, without=()):
    return body(client.post("/v1/datasets", data=as_csv(records, without)), 201)["id"]
