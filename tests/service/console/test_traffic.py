"""Trying a version, finding its decisions, and monitoring it, in the browser."""

import msgspec
import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from stolp_service.database import Database
from stolp_service.loan_book import loan_book
from stolp_service.schema import Decision
from stolp_service.tables import write_csv
from tests.service.console.browsing import MARKUP, draw_charts, fits_the_screen, new_key, sign_in
from tests.service.running import LOANS, ROLES

pytestmark = pytest.mark.slow

TAG = "<b id=injected>x</b>"  # short enough for a chart to show it whole


def score(page):
    page.get_by_role("button", name="Score").click()
    page.wait_for_selector("#answer, [aria-invalid]")


def figure(page, name):
    return page.locator(f".stats dt:text-is('{name}') + dd")


def latest(server, model):
    return server.http.get("/v1/decisions", params={"model": model, "limit": 1}).json()["items"][0]


@pytest.fixture(scope="module")
def dataset(server):
    return server.upload(LOANS)


def test_a_typed_applicant_gets_the_apis_answer_and_is_logged(page, server):
    page.goto("/admin/models/demo-hyperplanes/try")
    page.get_by_label("bureau_score").fill("480")
    page.get_by_label("income").fill("")
    page.get_by_label("home").select_option("rent")
    page.get_by_label("application").fill("TYPED-1")
    score(page)

    entry = latest(server, "demo-hyperplanes")
    (record,) = entry["records"]
    assert [record[name] for name in ("application", "bureau_score", "income")] == ["TYPED-1", 480, None]
    reply = server.http.post("/v1/models/demo-hyperplanes/predict?explain=true", json={"records": [record]})
    (expected,) = reply.json()["predictions"]
    expect(figure(page, "Points")).to_have_text(str(expected["points"]))
    expect(figure(page, "Decision")).to_have_text(expected["decision"])
    expect(page.get_by_role("region", name="Reasons")).to_contain_text(expected["reasons"][0]["text"])

    draw_charts(page)
    bars = page.locator(".chart").evaluate("chart => chart.data[0].x")
    reference = int(page.get_by_text("reference applicant").inner_text().split("'s ")[1].split()[0])
    assert reference + sum(bars) == pytest.approx(expected["points"], abs=1)


def test_a_fault_stands_beside_its_field_and_nothing_typed_is_lost(page):
    page.goto("/admin/models/demo-pillars/try")
    page.get_by_label("age", exact=True).fill("44")
    page.get_by_label("income").fill("plenty")
    score(page)
    expect(page.get_by_label("income")).to_have_accessible_description(
        "Expected a number, such as 1200.5, but got text that is not one."
    )
    expect(page.get_by_label("income")).to_have_value("plenty")
    expect(page.get_by_label("age", exact=True)).to_have_value("44")


@pytest.mark.parametrize("method", ["pillars", "own-space", "fuzzy-tree"])
def test_a_scorer_can_try_a_model_and_sees_nothing_of_other_borrowers(visitor, server, method):
    sign_in(visitor, new_key(server, "scorer", "branch office")["key"])
    visitor.goto(f"/admin/models/demo-{method}/try")
    assert visitor.locator(".card input:not([type=hidden]):not([value='']), option").count() == 0
    score(visitor)
    expect(figure(visitor, "Points")).to_be_visible()
    text = visitor.locator("main").text_content()
    assert not [
        secret for secret in ("mortgage", '"values"', '"planes"', "Distance", "Special") if secret in text
    ]
    assert latest(server, f"demo-{method}")["author"] == "branch office"


@pytest.mark.parametrize(("target", "name"), [("home", "Predicted class"), (None, "Cluster")])
def test_several_classes_and_clusterings_answer_and_are_monitored(page, server, dataset, target, name):
    model = f"tried-on-{target}"
    server.train(model, dataset=dataset, target=target)
    page.goto(f"/admin/models/{model}/try")
    page.get_by_label("income").fill("90000")
    score(page)
    draw_charts(page)
    expect(figure(page, name)).to_have_text(str(latest(server, model)["predictions"][0]["label"]))
    page.get_by_role("link", name="Monitoring").click()
    expect(page.get_by_text("too few rows to judge drift")).to_be_visible()
    draw_charts(page)


def test_a_version_that_cannot_answer_says_what_to_do(page):
    for tab in ("try", "monitoring"):
        page.goto(f"/admin/models/demo-pillars/{tab}?version=99")
        expect(page.get_by_text("Choose another version")).to_be_visible()


def test_an_applicant_is_found_within_a_batch_and_replayed(page, server, dataset):
    server.train("searched", dataset=dataset, **ROLES)
    wanted = server.predict("searched", LOANS)[59]
    page.goto("/admin/decisions")
    page.get_by_label("Model", exact=True).fill("searched")
    page.get_by_label("Applicant's id").fill(wanted["id"])
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("heading", name="1 request")).to_be_visible()
    page.locator("tbody a").click()
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_text("The replay is identical")).to_be_visible()
    expect(page.get_by_role("heading", name="Answer for row 60 of 200")).to_be_visible()
    expect(figure(page, "Points")).to_have_text(str(wanted["points"]))
    page.get_by_role("link", name="Last").click()
    expect(page.get_by_role("heading", name="Answer for row 176 of 200")).to_be_visible()


def test_a_replay_that_differs_shows_the_very_values(page, server):
    page.goto("/admin/models/demo-pillars/try")
    page.get_by_label("bureau_score").fill("480")
    score(page)
    entry = latest(server, "demo-pillars")
    (answer,) = server.http.get(f"/v1/decisions/{entry['request_id']}").json()["predictions"]
    points, last = answer["points"], answer["contributions"][9]
    true, last["contribution"], answer["points"] = last["contribution"], 0.125, 1
    altered = update(Decision).where(Decision.request_id == entry["request_id"])
    database = Database(f"sqlite:///{server.log.parent}/.stolp/stolp.db")
    with database.write() as session:
        session.execute(altered.values(answers=msgspec.json.encode([answer])))
    database.engine.dispose()

    page.get_by_role("link", name="See it in the log").click()
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("status")).to_contain_text("differs in 2 of its values")
    expect(page.get_by_role("region", name="Differences").locator("td")).to_have_text(
        ["1", "points", "1", str(points), "1", "contributions[9].contribution", "0.125", str(true)]
    )


@pytest.mark.parametrize("query", ["since=yesterday", "request=17", "model=%00"])
def test_an_unusable_filter_is_marked(page, query):
    assert page.goto(f"/admin/decisions?{query}").status == 422
    expect(page.locator("[aria-invalid]")).to_have_attribute("name", query.split("=")[0])


def test_monitoring_shows_the_apis_drift_and_live_gini(page, server, dataset):
    server.train("watched", dataset=dataset, **ROLES)
    page.goto("/admin/models/watched/monitoring")
    expect(page.get_by_text("no logged traffic")).to_be_visible()
    later = write_csv(loan_book(600, seed=1, downturn=True))
    server.predict("watched", later)
    server.http.post("/v1/models/watched/outcomes", content=later)
    report = server.http.get("/v1/models/watched/monitoring").json()
    worst = max(report["features"], key=lambda feature: feature["psi"])

    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    draw_charts(page)
    expect(figure(page, "Live Gini")).to_contain_text(f"{report['outcomes']['gini']:.3f}")
    expect(page.locator(".bins h3").first).to_contain_text(f"{worst['name']} PSI {worst['psi']:.3f}")
    drawn = page.locator(".bins .chart").first.evaluate("chart => chart.data.map((trace) => trace.x)")
    assert drawn == [[one[share] for one in worst["bins"]] for share in ("reference", "current")]
    assert fits_the_screen(page)


def test_names_categories_classes_and_ids_stay_text_in_pages_and_charts(page, server):
    rows = range(120)
    columns = {
        "id": [f"{MARKUP}{row}" for row in rows],
        TAG: [TAG if row % 3 == 0 else "plain" for row in rows],
        "y": [f"{TAG}{row % 3}" for row in rows],
    }
    server.train("marked-up", dataset=server.upload(write_csv(columns)), target="y", id_column="id")

    def check(*charted):
        draw_charts(page)
        expect(page.locator("main")).to_contain_text(TAG)
        for part in charted:
            expect(page.locator(part).filter(has_text=TAG).first).to_be_attached()
        assert page.locator("#injected").count() == 0

    page.goto("/admin/models/marked-up/try")
    page.get_by_label(TAG).select_option(TAG)
    page.get_by_label("id", exact=True).fill(MARKUP)
    score(page)
    check("[aria-label*=likeliest] .ytick", "[aria-label*=contribution] .ytick")
    page.get_by_role("link", name="See it in the log").click()
    expect(page.get_by_role("heading", name="Values, as they were sent")).to_be_visible()
    check(".ytick")
    page.goto("/admin/decisions?model=marked-up")
    check()
    page.goto("/admin/models/marked-up/monitoring")
    check(".legendtext", ".bins .ytick")
