"""A version's card and drawing, in the browser."""

import csv
import hashlib
import io
import json

import numpy as np
import pytest
from playwright.sync_api import expect

from stolp_core import artifact
from stolp_core.methods import METHODS
from tests.core.tables import fit, loans
from tests.service.console.browsing import MARKUP, draw_charts, fits_the_screen, new_key, sign_in

pytestmark = pytest.mark.slow


def train(server, name, method, columns, **request):
    """The address of the new version's card, and its data set."""
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    dataset = server.upload(text.getvalue().encode())
    number = server.train(name, method, dataset=dataset, **request)
    return f"/admin/models/{name}/versions/{number}", dataset


def blobs(count, rows=240):
    """Three columns of well-parted groups, and each row's group."""
    groups = np.arange(rows) % count
    centres = np.array([[0, 0, 0], [9, 0, 1], [0, 9, 2], [9, 9, 3]])
    points = centres[groups] + np.random.default_rng(0).normal(size=(rows, 3))
    return dict(zip("abc", points.T.round(3), strict=True)), groups


def visit(page, address):
    assert page.goto(address).status == 200
    draw_charts(page)


def traces(page, address):
    """The data of a page's first chart, as it was sent."""
    html = page.request.get(address).text()
    return json.loads(html.split("data-figure='")[1].split("'")[0])["data"]


@pytest.mark.parametrize("method", METHODS)
def test_both_pages_draw_and_fit_a_narrow_screen(page, method):
    page.set_viewport_size({"width": 390, "height": 800})
    for part in ("", "/drawing"):
        visit(page, f"/admin/models/demo-{method}/versions/champion{part}")
        assert page.locator(".chart .svg-container").count() == page.locator(".chart").count() > 0
        assert fits_the_screen(page)


def test_cut_offs_are_tried_beside_the_policy_and_not_stored(page, server):
    metrics = server.http.get("/v1/models/demo-pillars/versions/1").json()["metrics"]
    row = metrics["cutoffs"][len(metrics["cutoffs"]) // 3]
    policy = server.http.get("/v1/models/demo-pillars/policy").json()
    page.goto("/admin/models/demo-pillars/versions/1")
    page.get_by_label("Approve from").fill(str(row["points"]))
    page.get_by_label("Decline below").fill("")
    page.keyboard.press("Enter")
    approved = page.get_by_role("region", name="Your cut-offs").get_by_role("row", name="Approve")
    expect(approved).to_contain_text(f"{row['approval_rate']:.1%}")
    expect(page.get_by_role("region", name="The policy in force")).to_be_visible()
    expect(page.locator("#groups")).to_contain_text(f"Approved from {row['points']}")
    assert server.http.get("/v1/models/demo-pillars/policy").json() == policy


@pytest.mark.parametrize("query", ["approve_at=high", "approve_at=nan", "approve_at=500&decline_below=600"])
def test_senseless_cut_offs_are_refused_on_the_card(page, query):
    assert page.goto(f"/admin/models/demo-pillars/versions/1?{query}").status == 422
    expect(page.locator("#cutoffs").get_by_role("alert")).to_contain_text("Must")


def test_a_part_that_the_model_lacks_is_not_found(page):
    for address in ("pillars/versions/1/drawing?pillar=0", "hyperplanes/versions/1/drawing?node=99999"):
        assert page.goto(f"/admin/models/demo-{address}").status == 404
    page.goto("/admin/models/demo-own-space/versions/1/drawing?row=99999999999999999999999")
    expect(page.locator("#search")).to_contain_text("That row has no own space")


def test_a_scorer_sees_neither_page(visitor, server):
    sign_in(visitor, new_key(server, "scorer")["key"])
    for part in ("", "/drawing"):
        assert visitor.goto(f"/admin/models/demo-pillars/versions/1{part}").status == 403


def test_printed_charts_fit_the_paper(page):
    visit(page, "/admin/models/demo-fuzzy-tree/versions/1")
    page.emulate_media(media="print")
    page.add_style_tag(content="body { width: 700px }")
    edges = page.locator(".main-svg").evaluate_all(
        "(all) => all.map((svg) => svg.getBoundingClientRect().right)"
    )
    assert 600 < max(edges) <= 701
    expect(page.get_by_role("button", name="Try")).to_be_hidden()


def test_a_clustering_keeps_its_pillars_when_its_data_set_goes(page, server):
    address, dataset = train(server, "drawn-clusters", "pillars", blobs(3)[0], params={"clusters": 3})
    visit(page, address)
    expect(page.locator("#performance")).to_contain_text("no right answers")
    clusters = [one for one in traces(page, f"{address}/drawing") if "Cluster" in one.get("name", "")]
    assert [len({row % 3 for row in one["text"]}) for one in clusters] == [1, 1, 1]
    server.http.delete(f"/v1/datasets/{dataset}")
    visit(page, f"{address}/drawing")
    expect(page.locator("#map")).to_contain_text("not stored here")
    mark = page.locator("#map .trace:has(.textpoint)", has_text="2").locator(".point").bounding_box()
    page.mouse.click(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    expect(page.get_by_role("heading", name="Pillar 2")).to_be_visible()


@pytest.mark.parametrize("method", METHODS)
def test_an_imported_version_shows_the_same_figures_and_where_it_came_from(page, server, method):
    source, copy = f"demo-{method}", f"imported-{method}"
    file = server.http.get(f"/v1/models/{source}/versions/1/export").content
    server.http.post(f"/v1/models/{copy}/import", content=file).raise_for_status()
    visit(page, f"/admin/models/{source}/versions/1")
    figures = {part: page.locator(part).inner_text() for part in ("#performance", "#columns")}
    expect(page.locator("#lineage a")).to_have_count(2)  # its data set and its job

    page.goto(f"/admin/models/{copy}")
    page.get_by_role("link", name="Version 1", exact=True).first.click()
    page.wait_for_url("**/versions/1")
    draw_charts(page)
    assert {part: page.locator(part).inner_text() for part in figures} == figures
    expect(page.locator("#lineage")).to_contain_text(f"model = {source}")
    expect(page.locator("#lineage")).to_contain_text(hashlib.sha256(file).hexdigest())
    expect(page.locator("#lineage a")).to_have_count(0)  # those ids are another registry's
    visit(page, f"/admin/models/{copy}/versions/1/drawing")
    assert page.locator(".chart .svg-container").count() == page.locator(".chart").count() > 0


@pytest.mark.parametrize("value", [None, 7, MARKUP, [MARKUP], {MARKUP: {"a": [None, 1.5]}}])
def test_an_imported_lineage_of_any_form_is_shown_as_text(page, server, value):
    keys = ("origin", "dataset", "dataset_sha256", "job", "request", "code_version", "file_sha256")
    file = artifact.dump(fit(loans(60)), dict.fromkeys(keys, value))
    number = server.http.post("/v1/models/imported-odd/import", content=file).json()["version"]
    for part in ("", f"/side-by-side?version=1&version={number}", f"/versions/{number}"):
        visit(page, f"/admin/models/imported-odd{part}")
        assert page.locator("main b, main img").count() == 0
    visit(page, f"/admin/models/imported-odd/versions/{number}/drawing")
    expect(page.locator("#map")).to_contain_text("imported without its data set")


def test_a_candidate_new_class_leads_the_pillars(page, server):
    columns, groups = blobs(3)
    columns["y"] = ["xy"[group] if group < 2 and row < 12 else "" for row, group in enumerate(groups)]
    address, _ = train(server, "drawn-partly", "pillars", columns, target="y")
    visit(page, f"{address}/drawing")
    expect(page.locator("#map .legend")).to_contain_text("Candidate new class")
    expect(page.locator("#pillars tbody tr").first).to_contain_text("new?")


def test_each_of_several_classes_has_a_tree(page, server):
    columns, groups = blobs(4)
    address, _ = train(server, "drawn-four", "hyperplanes", columns | {"y": groups}, target="y")
    visit(page, address)
    expect(page.get_by_role("region", name="Answers by true class").locator("tbody tr")).to_have_count(4)
    page.goto(f"{address}/drawing")
    page.get_by_role("navigation", name="Trees").get_by_role("link", name="2").click()
    expect(page.get_by_role("heading", name="The tree for y = 2")).to_be_visible()


def test_a_deep_tree_opens_by_keyboard_and_leads_on_to_its_branches(page, server):
    a, b, y = np.random.default_rng(0).random((3, 400))
    request = {"target": "y", "params": {"variant": "published"}}
    address, _ = train(server, "drawn-noise", "hyperplanes", {"a": a, "b": b, "y": y > 0.5}, **request)
    visit(page, f"{address}/drawing")
    expect(page.get_by_role("heading", name="Regions")).to_be_visible()
    opened = page.locator(".tree details[open]").count()
    page.locator(".tree details:not([open]) > summary").first.press("Enter")
    expect(page.locator(".tree details[open]")).to_have_count(opened + 1)
    page.goto(page.locator(".tree a", has_text="under it").first.get_attribute("href"))
    expect(page.get_by_role("navigation", name="The way from the root").get_by_role("link")).to_have_count(5)


def test_an_object_shows_the_steps_that_the_api_tells(page, server):
    columns, groups = blobs(2, rows=8)
    request = {"target": "y", "params": {"variant": "published"}}
    address, _ = train(server, "drawn-few", "own-space", columns | {"y": groups}, **request)
    visit(page, address)
    expect(page.locator("#performance")).to_contain_text("Too few rows")
    (told,) = server.http.get("/v1/models/drawn-few/versions/1/structure?row=5").json()["objects"]
    visit(page, f"{address}/drawing?row=5")
    added = page.locator("#search tbody td:nth-child(2)")
    expect(added).to_contain_text([", ".join(step["added"]) for step in told["steps"]])


@pytest.mark.parametrize("method", ["pillars", "hyperplanes", "own-space"])
@pytest.mark.parametrize("width", [2, 3])
def test_markup_stays_text_in_tables_and_charts(page, server, method, width):
    numbers, groups = blobs(3, rows=120)
    levels = np.array(["<b>p</b>", "<b>q</b>", MARKUP])
    features = {"<b>a</b>": numbers["a"], MARKUP: levels[np.sort(groups)], "<b>c</b>": numbers["b"]}
    columns = dict([*features.items()][:width]) | {"<b>y": levels[groups], "<b>g": levels[groups // 2]}
    name, request = f"drawn-markup-{method}-{width}", {"target": "<b>y", "protected": ["<b>g"]}
    address, _ = train(server, name, method, columns, params={"scale": "evidence"}, **request)
    edit = {"description": MARKUP, "tags": {MARKUP: MARKUP}}
    server.http.patch(f"/v1/models/{name}/versions/1", json=edit).raise_for_status()
    for part in ("", "/drawing"):
        visit(page, address + part)
        assert page.locator("main b, main img, .chart tspan[style*=bold]").count() == 0
        assert "<b>" in "".join(page.locator(".chart text").all_text_contents())
