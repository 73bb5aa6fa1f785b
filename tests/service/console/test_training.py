"""From a file to a version, in the browser."""

import pytest
from playwright.sync_api import expect

from stolp_core.errors import InputError
from stolp_service.console import train_form
from stolp_service.schema import Dataset
from stolp_service.tables import write_csv
from tests.service.console.browsing import MARKUP, fits_the_screen, new_key, sign_in
from tests.service.running import LOANS, ROLES
from tests.service.tables.formats import FORMATS

pytestmark = pytest.mark.slow

DATASET = Dataset(
    id="d",
    columns=[
        {"name": name, "type": kind} for name, kind in (("a", "number"), ("b", "number"), ("c", "date"))
    ],
)


def upload(page, content):
    page.goto("/admin/datasets")
    page.get_by_label("File").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Upload").click()


def start(page):
    page.get_by_role("button", name="Start training").click()


def test_a_file_is_uploaded_and_trained_on_and_its_job_is_followed_to_the_end(page, server):
    upload(page, LOANS)
    expect(page.get_by_role("row", name="bureau_score number")).to_be_visible()
    page.get_by_role("link", name="Train a model").click()
    page.get_by_label("Model", exact=True).fill("from-a-form")
    page.get_by_label("Target").select_option(label="defaulted (2 values)")
    page.get_by_label("Role of application").select_option("Id")
    page.get_by_label("Role of sex").select_option("Protected")
    page.get_by_label("term_months as a category").check()
    page.get_by_label("Special values of bureau_score").fill("-9, -8")
    page.get_by_label("Fuzzy tree").check()
    page.get_by_text("Parameters").click()
    expect(page.get_by_label("max_pillars")).to_be_hidden()
    page.locator("[name='fuzzy-tree.max_leaves']").fill("4")
    start(page)
    expect(page.get_by_text("Version 1 is ready")).to_be_visible()

    version = server.http.get("/v1/models/from-a-form/versions/1").json()
    columns = {column["name"]: column for column in version["columns"]}
    assert (version["method"], version["params"]["max_leaves"]) == ("fuzzy-tree", 4)
    assert (version["id_column"], version["protected"]) == ("application", ["sex"])
    assert columns["term_months"]["type"] == "category"
    assert columns["bureau_score"]["special_values"] == [-9, -8]


@pytest.mark.parametrize("name", ["parquet", "xlsx"])
def test_a_binary_table_is_uploaded_whatever_its_name(page, name):
    upload(page, FORMATS[name]({"income": [1200.5, 900], "home": ["own", "rent"]}))
    expect(page.get_by_role("row", name="income number")).to_be_visible()
    expect(page.get_by_role("row", name="home category")).to_be_visible()


def test_a_refused_training_keeps_what_was_typed_and_marks_the_input(page, server):
    page.goto(f"/admin/datasets/{server.upload(LOANS)}/train")
    page.get_by_label("Model", exact=True).fill("refused")
    page.get_by_label("Role of sex").select_option("Ignore")
    page.get_by_label("FRiS pillars").check()
    page.get_by_text("Parameters").click()
    page.get_by_label("max_pillars").fill("many")
    start(page)
    expect(page.get_by_label("max_pillars")).to_have_accessible_description(
        "Must be a whole number from 1 to 2048."
    )
    expect(page.get_by_label("max_pillars")).to_have_value("many")
    expect(page.get_by_label("Model", exact=True)).to_have_value("refused")
    expect(page.get_by_label("Role of sex")).to_have_value("ignore")
    assert server.http.get("/v1/jobs?model=refused").json()["total"] == 0


def test_an_unusable_file_is_refused_beside_the_form(page):
    upload(page, b"a,a\n1,2\n")
    expect(page.get_by_role("alert")).to_contain_text("Columns 1 and 2 have the same name")


def test_an_unfinished_job_can_be_stopped_from_the_list(page, server):
    request = {"dataset": server.upload(LOANS), **ROLES}
    fit = server.suspended_fit(**request)
    try:
        job = server.submit("stopped", **request)
        page.goto("/admin/jobs")
        page.get_by_role("link", name="Training stopped").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.get_by_role("link", name="Stop the job").click()
        page.get_by_role("link", name="Go back").click()
        page.get_by_role("link", name="Stop the job").click()
        page.get_by_role("button", name="Stop the job").click()
        expect(page.get_by_text("Nothing was stored")).to_be_visible()
    finally:
        fit.resume()
    assert server.job(job)["status"] == "cancelled"


def test_a_scoring_jobs_answers_are_downloaded(page, server):
    job = server.http.post("/v1/models/demo-pillars/score", json={"dataset": server.upload(LOANS)}).json()
    page.goto(f"/admin/jobs/{job['id']}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the answers").click()
    assert download.value.path().read_bytes() == server.http.get(f"/v1/jobs/{job['id']}/result").content


def test_a_columns_name_stays_text_until_its_data_set_is_deleted(page, server):
    dataset = server.upload(write_csv({MARKUP: [1, 2, 3], "y": [0, 1, 0]}))
    page.set_viewport_size({"width": 390, "height": 800})
    for address in ("", f"/{dataset}/train", f"/{dataset}"):
        page.goto(f"/admin/datasets{address}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("#injected").count() == 0
        assert fits_the_screen(page)
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("The data set is deleted")).to_be_visible()
    assert server.http.get(f"/v1/datasets/{dataset}").status_code == 404


def test_a_table_of_thousands_of_columns_fits_the_form(page, server):
    dataset = server.upload(write_csv({f"c{place}": [1, 2, 3] for place in range(1500)}))
    page.goto(f"/admin/datasets/{dataset}/train")
    page.locator("#name").fill("wide")
    page.locator("#name").press("Enter")
    expect(page.locator("#target-note")).to_contain_text("needs a target")


@pytest.mark.parametrize(
    ("role", "address"),
    [
        ("scorer", "datasets"),
        ("scorer", "jobs"),
        ("scorer", "jobs/any/result"),
        ("scorer", "models/demo-pillars/monitoring"),
        ("modeller", "decisions"),
    ],
)
def test_pages_need_the_roles_of_the_api(visitor, server, role, address):
    sign_in(visitor, new_key(server, role)["key"])
    assert visitor.goto(f"/admin/{address}").status == 403


@pytest.mark.parametrize(
    ("inputs", "field"),
    [
        ({"method": "forest"}, "method"),
        ({"seed": "1.5"}, "seed"),
        ({"seed": "9" * 400}, "seed"),
        ({"special-0": "-9, none at all"}, "a"),
        ({"special": "NA"}, "special"),
        ({"role-0": "id_column", "role-1": "id_column"}, "b"),
    ],
)
def test_the_form_names_the_input_that_it_cannot_read(inputs, field):
    with pytest.raises(InputError) as refused:
        train_form.read({"method": "auto"} | inputs, DATASET)
    assert [fault.field for fault in refused.value.faults] == [field]


def test_shared_special_values_go_to_the_columns_of_numbers_that_have_none():
    request = train_form.read({"method": "auto", "special": "-9 -8", "special-1": "99"}, DATASET)
    assert request["special_values"] == {"a": [-9, -8], "b": [99]}
