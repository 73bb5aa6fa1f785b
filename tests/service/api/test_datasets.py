import hashlib
import io

import pytest
from sqlalchemy import event, func, select, update

from stolp_service import datasets
from stolp_service.errors import NotFound
from stolp_service.keys import Author
from stolp_service.schema import Chunk, Dataset, now
from stolp_service.tables import write_csv
from tests.service.api.clients import body

CSV = b"income,home\n1200.5,rent\n,own\n900,rent\n"
COLUMNS = [
    {"name": "income", "type": "number", "missing": 1, "distinct": 2},
    {"name": "home", "type": "category", "missing": 0, "distinct": 2},
]
AUTHOR = Author("modeller", "key")


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(datasets, "CHUNK_BYTES", 100)


def count(database, table):
    with database.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_the_body_is_the_file_whatever_its_content_type(admin):
    for content_type in [None, "text/csv", "application/x-www-form-urlencoded", "application/json"]:
        reply = admin.post("/v1/datasets", data=CSV, content_type=content_type)
        dataset = body(reply, 201)
        assert (dataset["rows"], dataset["columns"]) == (3, COLUMNS)
        assert dataset["sha256"] == hashlib.sha256(CSV).hexdigest()
        assert body(admin.get(reply.location)) == dataset


def test_a_form_holds_exactly_one_file(admin):
    def send(*files):
        form = {"file": [(io.BytesIO(file), "loans.csv") for file in files]}
        return admin.post("/v1/datasets", data=form, content_type="multipart/form-data")

    assert body(send(CSV), 201)["sha256"] == hashlib.sha256(CSV).hexdigest()
    assert body(send(), 422)["errors"][0]["field"] == "file"
    assert body(send(CSV, CSV), 422)["errors"][0]["field"] == "file"


def test_data_sets_are_listed_newest_first_by_pages(admin):
    ids = [body(admin.post("/v1/datasets", data=CSV), 201)["id"] for _ in range(3)]
    page = body(admin.get("/v1/datasets?limit=2&offset=1"))
    assert ([dataset["id"] for dataset in page["items"]], page["total"]) == ([ids[1], ids[0]], 3)


def test_a_table_comes_back_whole_from_its_chunks_and_goes_with_them(admin, database, small_chunks):
    dataset = body(admin.post("/v1/datasets", data=CSV), 201)
    assert count(database, Chunk) > 2
    table = datasets.load(database, dataset["id"])
    assert (table.series["income"].values[0], table.series["home"].levels) == (1200.5, ("own", "rent"))
    assert admin.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    body(admin.get(f"/v1/datasets/{dataset['id']}"), 404)
    assert count(database, Chunk) == count(database, Dataset) == 0


@pytest.mark.parametrize("rows", [1, 2, 7, 50])
def test_slices_hold_the_rows_of_the_file_in_order(database, small_chunks, rows):
    records = [(f"A-{row}" if row % 5 else None, row / 4, ["own", "rent"][row % 2]) for row in range(23)]
    file = write_csv(dict(zip(["id", "income", "home"], zip(*records, strict=True), strict=True)))
    read = []
    for start, table in datasets.slices(database, datasets.create(database, file, None, AUTHOR), rows):
        ids, incomes, homes = table.series.values()
        assert start == len(read)
        assert len(ids.levels) <= rows
        texts = ([(*series.levels, None)[code] for code in series.codes] for series in (ids, homes))
        read += zip(next(texts), incomes.values, next(texts), strict=True)
    assert read == records


def test_a_data_set_deleted_between_slices_says_so(database, small_chunks):
    dataset = datasets.create(database, CSV, None, AUTHOR)
    slices = datasets.slices(database, dataset, 1)
    next(slices)
    datasets.delete(database, dataset.id)
    with pytest.raises(NotFound, match="deleted while"):
        next(slices)


def test_a_data_set_is_unseen_until_its_last_commit(admin, database, small_chunks):
    totals = []
    event.listen(database.engine, "commit", lambda _: totals.append(admin.get("/v1/datasets").json["total"]))
    dataset = datasets.create(database, CSV, None, AUTHOR)
    assert totals == [0] * (dataset.chunks + 2)
    assert body(admin.get("/v1/datasets"))["total"] == 1


def test_an_abandoned_upload_is_cleared_by_a_later_one(database):
    abandoned, running = (datasets.create(database, CSV, None, AUTHOR).id for _ in range(2))
    with database.write() as session:
        session.execute(update(Dataset).values(visible=False))
        session.get_one(Dataset, abandoned).created_at = now() - 2 * datasets.ABANDONED_AFTER
    later = datasets.create(database, CSV, None, AUTHOR).id
    with database.read() as session:
        assert set(session.scalars(select(Chunk.dataset))) == {running, later}


def test_an_unreadable_file_stores_nothing(admin, database):
    assert body(admin.post("/v1/datasets", data=b""), 422)["errors"]
    assert count(database, Dataset) == 0


def test_a_nul_character_in_a_column_name_or_an_id_breaks_no_database(admin):
    reply = admin.post("/v1/datasets", json=[{"a\0": 1}])
    assert body(admin.get(reply.location))["columns"][0]["name"] == "a\0"
    refused = admin.post("/v1/models/loans/train/pillars", json={"dataset": "a\0"})
    assert refused.status_code in {404, 422}


@pytest.mark.parametrize(
    ("roles", "status"),
    [
        ({}, 422),
        ({"features": ["FEE"]}, 422),
        ({"weight_column": "fee"}, 422),
        ({"target": "fee"}, 422),
        ({"features": ["income"]}, 202),
        ({"ignore": ["FEE"]}, 202),
        ({"categorical": ["fee"]}, 202),
        ({"id_column": "fee"}, 202),
    ],
)
def test_spoiled_numbers_stop_only_a_training_that_needs_them(admin, roles, status):
    dataset = body(admin.post("/v1/datasets", data=b"income,fee\n900,7\n1200,$12\n800,7\n"), 201)
    assert [fault["row"] for fault in dataset["columns"][1]["errors"]] == [2]
    reply = admin.post("/v1/models/loans/train/pillars", json={"dataset": dataset["id"]} | roles)
    faults = body(reply, status).get("errors", [])
    assert [(fault["row"], fault["field"]) for fault in faults] == ([(2, "fee")] if status == 422 else [])
