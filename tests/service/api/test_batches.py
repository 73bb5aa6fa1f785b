import csv
import io

import pytest
from sqlalchemy import select

from stolp_core import artifact
from stolp_service.jobs import attempts, kinds, scoring
from stolp_service.jobs.queue import Queue
from stolp_service.schema import ResultChunk
from tests.core.tables import fit, loans
from tests.service.api.clients import LINEAGE, LOANS, body, store
from tests.service.api.traffic import applicants, as_csv, upload

ROWS = applicants(50)


@pytest.fixture(autouse=True)
def _short_slices(database, two_versions, monkeypatch):
    monkeypatch.setattr(scoring, "SLICE_ROWS", 16)
    queue = Queue(database)
    queue.set_up()
    queue.close()


def submit(client, dataset, status=202, **request):
    return body(client.post(f"{LOANS}/score", json={"dataset": dataset} | request), status)


def work(database, job, progress=lambda fraction, stage: None):
    kinds.perform(database, attempts.claim(database, job["id"]), progress)


def result(client, job):
    return client.get(f"/v1/jobs/{job['id']}/result")


def stored_attempts(database):
    with database.read() as session:
        return set(session.scalars(select(ResultChunk.attempt)))


@pytest.mark.parametrize("explain", [False, True])
def test_the_result_is_what_predict_answered_when_the_job_was_submitted(admin, database, explain):
    rows = [*ROWS, ROWS[0] | {"application": None, "home": "boat"}]
    body(admin.put(f"{LOANS}/policy", json={"approve_at": 510, "decline_below": 490}))
    options = {"query_string": {"explain": explain}, "headers": {"Accept": "text/csv"}}
    expected = admin.post(f"{LOANS}/predict", data=as_csv(rows), **options).data
    job = submit(admin, upload(admin, rows), explain=explain)
    body(result(admin, job), 409)
    body(admin.put(f"{LOANS}/policy", json={"approve_at": 0}))
    body(admin.put(f"{LOANS}/aliases/champion", json={"version": 2}))
    work(database, job)
    reply = result(admin, job)
    assert (reply.data, reply.content_length) == (expected, len(expected))
    assert body(admin.get("/v1/decisions"))["total"] == 1


def test_an_id_stays_text_in_a_spreadsheet_and_a_result_can_be_deleted(admin, database):
    job = submit(admin, upload(admin, [row | {"application": "=1+1"} for row in ROWS]), version=2)
    work(database, job)
    assert result(admin, job).text.count("\n'=1+1,") == 50
    assert admin.delete(f"/v1/jobs/{job['id']}/result").status_code == 204
    body(result(admin, job), 404)
    assert not stored_attempts(database)


def test_a_job_that_cannot_work_is_refused_at_once(admin):
    assert submit(admin, upload(admin, ROWS, without=["home"]), 422)["errors"][0]["field"] == "home"
    submit(admin, "unknown", 422)
    dataset = upload(admin, ROWS)
    submit(admin, dataset, 422, version=1.5)
    submit(admin, dataset, 404, version="missing")
    body(admin.post(f"{LOANS}/versions/2/archive"))
    submit(admin, dataset, 409, version=2)


def test_an_unusable_cell_fails_the_job_by_its_row_and_leaves_no_part_of_a_file(admin, database):
    job = submit(admin, upload(admin, [*ROWS, ROWS[0] | {"income": "plenty"}]))
    work(database, job)
    assert body(admin.get(f"/v1/jobs/{job['id']}"))["error"].startswith("row 51, income")
    assert not stored_attempts(database)


def test_an_overtaken_attempt_adds_nothing_to_the_result(admin, database):
    job = submit(admin, upload(admin, ROWS))

    def overtake(fraction, stage):
        if fraction == 32 / 50:
            attempts.lose(database, attempts.Attempt(job["id"], 1))
            work(database, job)

    work(database, job, overtake)
    assert len(result(admin, job).text.splitlines()) == 51
    assert stored_attempts(database) == {2}


@pytest.mark.parametrize("id", ["T-1", "id", '=say "a",\nb'])
def test_erasure_blanks_an_applicants_lines_and_no_others(admin, database, id):
    rows = [row | {"application": id} if place in (1, 16) else row for place, row in enumerate(ROWS)]
    job = submit(admin, upload(admin, rows))
    work(database, job)
    expected = list(csv.reader(io.StringIO(result(admin, job).text)))
    expected[2] = expected[17] = [""] * len(expected[0])
    for lines in (2, 0):
        erased = body(admin.delete("/v1/decisions", query_string={"model": "loans", "id": id}))
        assert erased["results"] == lines
        assert list(csv.reader(io.StringIO(result(admin, job).text))) == expected


def test_erasure_reads_a_result_whose_evidence_is_longer_than_any_cell_of_an_upload(admin, database):
    wide = {f"{place:_<500}": [row % (place % 9 + 2) for row in range(50)] for place in range(100)}
    ids = [row["application"] for row in ROWS]
    store(admin, artifact.dump(fit(loans(50, application=ids, **wide), id_column="application"), LINEAGE))
    job = submit(
        admin, upload(admin, [row | dict.fromkeys(wide, 1) for row in ROWS[:2]]), version=3, explain=True
    )
    work(database, job)
    header, first, second = result(admin, job).text.splitlines()
    assert len(first[first.index("{") :].replace('""', '"')) > csv.field_size_limit()
    assert body(admin.delete("/v1/decisions?model=loans&id=T-0"))["results"] == 1
    assert result(admin, job).text.splitlines() == [header, "," * header.count(","), second]


def test_erasure_leaves_a_result_without_ids_alone(admin, database):
    store(admin, artifact.dump(fit(loans(100)), LINEAGE))
    work(database, submit(admin, upload(admin, ROWS), version=3))
    assert body(admin.delete("/v1/decisions?model=loans&id=0"))["results"] == 0
