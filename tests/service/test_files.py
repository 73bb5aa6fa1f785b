"""Whatever a table's format and however a row is spelled, every method gives the same answers."""

import json
import subprocess
from datetime import date, timedelta
from functools import partial

import numpy as np
import pytest

from stolp_core.methods import METHODS
from stolp_service.tables import write_csv
from tests.service.running import ADMIN_KEY, STOLP, environment, serving
from tests.service.tables.formats import FORMATS, as_json, edited, rows_of, saved, workbook

ROWS = 120
MARKER = "a-private-value"
CODES = ["01", "1", "1.0", "2024-01"]
ROLES = {"target": "bad", "id_column": "app_id", "time_column": "opened"}
APPLICANT = {
    "zone": "01",
    "age": 30,
    "income": 1200.5,
    "region": "NA",
    "owner": True,
    "verified": "False",
    "app_id": 7,
}

pytestmark = pytest.mark.slow


def loans():
    """Sorted by label, so that `app_id` would predict it perfectly."""
    random = np.random.default_rng(0)
    bad = np.arange(ROWS) >= 80

    def choice(*values):
        return [values[place] for place in random.integers(len(values), size=ROWS)]

    return {
        "zone": [CODES[0] if risky and row % 3 else CODES[row % 4] for row, risky in enumerate(bad)],
        "age": (random.integers(25, 60, ROWS) - 6 * bad).tolist(),
        "income": random.lognormal(7.5 - 0.7 * bad, 0.4).round(3).tolist(),
        "region": choice("NA", "None", "nan", None),
        "owner": choice(True, False),
        "verified": choice("True", "False", "unknown"),
        "app_id": list(range(1, ROWS + 1)),
        "opened": [date(2024, 1, 1) + timedelta(int(days)) for days in random.integers(300, size=ROWS)],
        "bad": bad.astype(int).tolist(),
    }


LOANS = loans()
# The CSV writer takes no dates, and the other formats should get theirs as dates.
SPELLED = LOANS | {"opened": list(map(str, LOANS["opened"]))}
FILES = {name: write(SPELLED if name.endswith("sv") else LOANS) for name, write in FORMATS.items()}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("files"), workers=1) as server:
        yield server


@pytest.fixture(scope="module")
def datasets(server):
    return {name: server.upload(file) for name, file in FILES.items()}


@pytest.fixture(scope="module", params=METHODS)
def model(request, server, datasets):
    """A model named after its method, and trained on the CSV file."""
    server.train(request.param, request.param, dataset=datasets["csv"], **ROLES)
    return request.param


@pytest.fixture
def score(server, model):
    """Explained answers for the applicant, once with each of the changes."""
    return lambda *changes: server.predict(
        model, json.dumps({"records": [APPLICANT | change for change in changes]}), explain=True
    )


@pytest.fixture
def refused(server, model):
    def post(content):
        reply = server.http.post(f"/v1/models/{model}/predict", content=content)
        assert reply.status_code == 422, reply.text
        return reply.json()

    return post


def columns_of(*records):
    return {name: [record[name] for record in records] for name in records[0]}


def version_of(server, model, number=1):
    return server.http.get(f"/v1/models/{model}/versions/{number}").json()


def test_every_format_gives_the_same_data_set(server, datasets):
    shown = [server.http.get(f"/v1/datasets/{one}").json() for one in datasets.values()]
    first, *others = [(one["rows"], one["columns"], one["warnings"]) for one in shown]
    assert others == [first] * 4
    assert {"name": "opened", "type": "date"}.items() <= first[1][-2].items()


def test_every_format_gives_the_same_model_and_answers(server, datasets, model):
    expected = server.predict(model, FILES["csv"], explain=True)
    for name in FILES.keys() - {"csv"}:
        server.train(f"{model}-{name}", model, dataset=datasets[name], **ROLES)
        assert server.predict(f"{model}-{name}", FILES[name], explain=True) == expected


def test_outcomes_are_the_same_in_every_format(server, model):
    server.predict(model, FILES["csv"])
    url = f"/v1/models/{model}/outcomes"
    receipts = [server.http.post(url, content=file).json() for file in FILES.values()]
    assert [(one["recorded"], one["unchanged"]) for one in receipts] == [(ROWS, 0)] + [(0, ROWS)] * 4


def test_a_column_of_whole_numbers_takes_any_number_or_a_blank(score):
    whole, pointed, *others = score({"age": 30}, {"age": 30.0}, {"age": 30.5}, {"age": None})
    assert whole == pointed
    assert all(0 < answer["probability"] < 1 for answer in others)


def test_keys_are_matched_by_name_in_any_order(server, model, score):
    records = [APPLICANT, dict(sorted(APPLICANT.items())), dict(reversed(APPLICANT.items()))]
    assert server.predict(model, json.dumps(records), explain=True) == score({}) * 3


@pytest.mark.parametrize("name", ["csv", "json", "parquet"])
def test_a_misspelt_column_is_refused_with_both_spellings(refused, name):
    misspelt = {key.replace("income", "incmoe"): value for key, value in APPLICANT.items()}
    (fault,) = refused(FORMATS[name](columns_of(misspelt)))["errors"]
    assert fault["field"] == "income"
    assert "'incmoe'" in fault["message"]


def test_an_extra_key_is_ignored_and_the_id_is_echoed_but_moves_no_score(score):
    plain, extra, other = score({}, {"branch": "north"}, {"app_id": 119})
    assert plain == extra
    assert other == plain | {"id": 119}


def test_codes_and_words_for_blanks_are_categories_as_written(server, datasets, model, score):
    levels = {column["name"]: column.get("levels") for column in version_of(server, model)["columns"]}
    assert (levels["zone"], levels["region"]) == (CODES, ["NA", "None", "nan"])
    region = server.http.get(f"/v1/datasets/{datasets['csv']}").json()["columns"][3]
    assert (region["distinct"], region["missing"]) == (3, LOANS["region"].count(None))
    answers = score(*({"zone": code} for code in CODES))
    assert not any("warnings" in answer for answer in answers)
    zone = [next(one for one in row["contributions"] if one["feature"] == "zone") for row in answers]
    assert zone[0]["contribution"] > zone[1]["contribution"]


@pytest.mark.parametrize("name", ["csv", "json"])
@pytest.mark.parametrize("income", [MARKER, True])
def test_what_is_no_number_is_refused_by_row_and_field_and_never_repeated(server, refused, name, income):
    problem = refused(FORMATS[name](columns_of(APPLICANT, APPLICANT | {"income": income, "zone": MARKER})))
    assert [(fault["row"], fault["field"]) for fault in problem["errors"]] == [(2, "income")]
    assert MARKER not in json.dumps(problem) + server.output()


def test_a_word_in_a_column_of_booleans_is_an_unseen_category(score):
    (answer,) = score({"owner": "maybe"})
    assert answer["warnings"] == ["owner: a category not seen in training, scored as neutral."]


@pytest.mark.parametrize("number", [b"NaN", b"1e999", b"-Infinity"])
def test_json_that_holds_no_finite_number_is_refused(refused, number):
    assert "not valid JSON" in refused(as_json(columns_of(APPLICANT)).replace(b"1200.5", number))["detail"]


def test_a_metric_that_one_class_cannot_give_is_null_with_a_note(server, model):
    good = server.upload(FORMATS["csv"]({name: cells[:80] for name, cells in SPELLED.items()}))
    reply = server.http.post(f"/v1/models/{model}/versions/1/evaluate", json={"dataset": good})
    assert reply.status_code == 200, reply.text
    assert "NaN" not in reply.text
    assert reply.json()["metrics"]["auc"] is None
    assert "one class" in reply.json()["metrics"]["note"]


def test_an_undeclared_id_is_flagged_and_a_distinct_amount_is_not(server, datasets, model):
    server.train(f"{model}-guess", model, dataset=datasets["csv"], target="bad")
    version = version_of(server, f"{model}-guess")
    names = {column["name"] for column in version["columns"]}
    assert len(set(LOANS["income"])) == ROWS
    assert names & {"app_id", "income"} == {"income"}
    assert any("'app_id' is left out" in warning for warning in version["warnings"])


@pytest.mark.parametrize("name", ["csv", "json", "parquet"])
def test_a_row_scores_alone_as_it_does_among_others(server, model, score, name):
    changes = [{"verified": word, "zone": "1"} for word in ("True", "False", "unknown")]
    files = [FORMATS[name](columns_of(APPLICANT | change)) for change in changes]
    assert [server.predict(model, file, explain=True)[0] for file in files] == score(*changes)


def test_ids_and_outcomes_saved_with_decimals_are_the_same_ids_and_outcomes(server, model):
    pointed = SPELLED | {name: [f"{cell}.0" for cell in LOANS[name]] for name in ("app_id", "bad")}
    for file in (write_csv(pointed), write_csv(pointed).replace(b",", b";").replace(b".", b",")):
        ids = [answer["id"] for answer in server.predict(model, file)]
        assert ids == LOANS["app_id"]
        assert server.http.post(f"/v1/models/{model}/outcomes", content=file).json()["not_found"] == []


def test_rows_left_out_of_a_file_are_told_in_every_reply(server, model):
    lines = FILES["csv"].splitlines(keepends=True)
    file = b"".join([b"Loans\n", *lines[:3], b",,,,,,,,\n", *lines[3:]])
    told = [
        "Lines above the header were left out: 1.",
        "Empty rows were left out: 1. The first is line 5 of the file.",
    ]
    post = partial(server.http.post, f"/v1/models/{model}/predict", content=file)
    first, again = (post(headers={"Idempotency-Key": model}).json() for _ in range(2))
    assert first == again
    assert (first["warnings"], first["predictions"]) == (told, server.predict(model, FILES["csv"]))
    assert json.loads(post(headers={"Accept": "text/csv"}).headers["X-Warnings"]) == told
    assert server.http.post(f"/v1/models/{model}/outcomes", content=file).json()["warnings"] == told
    settings = environment(url=server.url, key=ADMIN_KEY)
    done = subprocess.run(
        [STOLP, "predict", "-", "-m", model], input=file, env=settings, capture_output=True, check=True
    )
    assert told[1] in done.stderr.decode()


def test_a_sheets_title_cannot_break_or_swell_the_header_of_warnings(server, model):
    book = saved(workbook(Loans=rows_of(LOANS), Notes=[["x"]]))
    file = edited(book, ("xl/workbook.xml", b"Notes", ("&#13;&#10;Set-Cookie: " + "Я" * 20_000).encode()))
    reply = server.http.post(f"/v1/models/{model}/predict", content=file)
    (whole,), (brief,) = reply.json()["warnings"], json.loads(reply.headers["X-Warnings"])
    assert (whole.count("Я"), brief) == (20_000, f"{whole[:100]}...")
    assert "Set-Cookie" not in reply.headers


@pytest.mark.parametrize("name", ["json", "parquet"])
def test_a_record_of_blanks_is_a_row_and_gets_its_answer(server, model, name):
    file = FORMATS[name](columns_of(APPLICANT, dict.fromkeys(APPLICANT), APPLICANT))
    assert [answer.get("id") for answer in server.predict(model, file)] == [7, None, 7]
