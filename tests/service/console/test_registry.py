"""The registry's and the keys' pages, in a browser."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.service.console.browsing import MARKUP, fits_the_screen, new_key, sign_in
from tests.service.running import ADMIN_KEY

pytestmark = pytest.mark.slow


@pytest.fixture
def model(server):
    """A new model, of which version 1 is the champion and version 2 has another method."""
    name = f"loans-{uuid4().hex[:6]}"
    for source in ("demo-pillars", "demo-hyperplanes"):
        exported = server.http.get(f"/v1/models/{source}/versions/1/export").content
        server.http.post(f"/v1/models/{name}/import", content=exported).raise_for_status()
    return name


def version(server, model, ref):
    return server.http.get(f"/v1/models/{model}/versions/{ref}").json()


def confirm(page, link, button):
    page.get_by_role("link", name=link).click()
    page.get_by_role("button", name=button).click()


def test_a_visitor_signs_in_by_keyboard_and_reaches_the_page_they_wanted(visitor):
    visitor.goto("/admin/models/demo-pillars")
    visitor.get_by_label("API key").press_sequentially("a wrong key\n")
    expect(visitor.get_by_role("alert")).to_contain_text("unknown or revoked")
    expect(visitor.get_by_label("API key")).to_be_focused()
    visitor.keyboard.type(f"{ADMIN_KEY}\n")
    expect(visitor.get_by_role("heading", level=1)).to_have_text("demo-pillars")
    visitor.get_by_role("button", name="Sign out").click()
    expect(visitor.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_the_list_is_searched_and_shows_the_champions_gini(page, server):
    page.get_by_role("searchbox").press_sequentially("DEMO-PILL\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    gini = version(server, "demo-pillars", "champion")["metrics"]["gini"]
    expect(page.locator("tbody tr")).to_contain_text(f"{gini:.3f}")


def test_a_long_list_is_paged_and_keeps_its_search(page, server):
    for number in range(30):
        server.http.put(f"/v1/models/paged-{number:02}", json={}).raise_for_status()
    page.goto("/admin/?name=paged-")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("rowheader")).to_have_text([f"paged-{number}" for number in range(25, 30)])


def test_promoting_and_rolling_back_wait_for_their_confirmation(page, server, model):
    page.goto(f"/admin/models/{model}")
    page.get_by_role("link", name="Promote version 2").click()
    page.get_by_role("link", name="Go back").click()
    assert version(server, model, "champion")["version"] == 1
    confirm(page, "Promote version 2", "Promote")
    expect(page.get_by_role("status")).to_have_text("Version 2 is now the champion.")
    assert version(server, model, "champion")["version"] == 2
    confirm(page, "Roll back to version 1", "Roll back")
    expect(page.get_by_role("region", name="History")).to_contain_text("Moved champion from version 2 to 1")


def test_a_second_admin_approves_what_could_not_be_promoted(visitor, server, model):
    sign_in(visitor, new_key(server, "admin", "validator")["key"])
    visitor.goto(f"/admin/models/{model}")
    confirm(visitor, "Approve version 1", "Approve")
    expect(visitor.get_by_role("status")).to_have_text("Version 1 is approved.")
    assert version(server, model, 1)["approved_by"] == "validator"
    server.http.put(f"/v1/models/{model}", json={"requires_approval": True}).raise_for_status()
    confirm(visitor, "Promote version 2", "Promote")
    expect(visitor.get_by_role("alert")).to_contain_text("Version 2 is not approved")


def test_a_version_is_archived(page, server, model):
    page.goto(f"/admin/models/{model}")
    confirm(page, "Archive version 2", "Archive")
    expect(page.get_by_role("status")).to_have_text("Version 2 is archived.")
    assert version(server, model, 2)["archived_at"]


def test_side_by_side_marks_what_differs(page, model):
    page.goto(f"/admin/models/{model}")
    page.get_by_role("button", name="Compare ticked").click()
    expect(page.get_by_role("row", name="method differs hyperplanes pillars")).to_be_visible()
    expect(page.get_by_role("row", name="target defaulted defaulted")).to_be_visible()


@pytest.mark.parametrize("policy", [{"approve_at": 560}, {"reasons": {"age": {"code": "A"}}}])
def test_the_overview_shows_the_defaults_of_what_a_policy_leaves_out(page, server, model, policy):
    server.http.put(f"/v1/models/{model}/policy", json=policy).raise_for_status()
    page.goto(f"/admin/models/{model}")
    expect(page.get_by_text("600 points are odds of 50 to 1")).to_be_visible()


def test_new_cut_offs_keep_the_rest_of_the_policy(page, server, model):
    server.http.put(f"/v1/models/{model}/policy", json={"reasons": {"age": {"code": "A"}}}).raise_for_status()
    page.goto(f"/admin/models/{model}/cut-offs")
    page.get_by_label("Approve from").fill("500")
    page.get_by_label("Decline below").press_sequentially("540\n")
    expect(page.get_by_role("alert")).to_contain_text("Decline below: Must not be above the cut-off for")
    expect(page.locator("[aria-invalid]")).to_have_attribute("name", "decline_below")
    page.get_by_label("Approve from").fill("560")
    page.get_by_role("button", name="Put in force").click()
    expect(page.get_by_role("status")).to_be_visible()
    policy = server.http.get(f"/v1/models/{model}/policy").json()
    assert (policy["approve_at"], policy["decline_below"], policy["reasons"]["age"]["code"]) == (
        560,
        540,
        "A",
    )


def test_a_key_is_shown_once_and_works_until_it_is_revoked(page, server):
    page.get_by_role("link", name="Keys").click()
    page.get_by_label("Name").press_sequentially("origination\n")
    secret = page.get_by_label("The secret of origination").input_value()
    bearer = {"Authorization": f"Bearer {secret}"}
    assert server.http.get("/metrics", headers=bearer).status_code == 200
    confirm(page, "Revoke origination", "Revoke")
    expect(page.get_by_role("status")).to_have_text("The key origination is revoked.")
    assert secret not in page.content()
    assert server.http.get("/metrics", headers=bearer).status_code == 401


def test_a_scorer_names_a_model_and_tries_it(visitor, server):
    sign_in(visitor, new_key(server, "scorer")["key"])
    assert "demo-pillars" not in visitor.content()
    visitor.get_by_label("The model's name").press_sequentially("demo-pillars\n")
    expect(visitor.get_by_role("link", name="Try it")).to_have_attribute("aria-current", "page")


def test_users_text_stays_text_and_fits_a_narrow_screen(visitor, server, model):
    text = MARKUP + "W" * 50
    key = new_key(server, "admin", text)
    bearer = {"Authorization": f"Bearer {key['key']}"}
    here = f"/models/{model}"
    server.http.patch(f"/v1{here}", json={"description": text}, headers=bearer).raise_for_status()
    server.http.patch(
        f"/v1{here}/versions/2", json={"description": text, "tags": {text: text}}
    ).raise_for_status()
    sign_in(visitor, key["key"])
    visitor.set_viewport_size({"width": 390, "height": 800})
    compared = f"{here}/side-by-side?version=1&version=2"
    for address in (
        f"/?name={model}",
        here,
        compared,
        f"{here}/versions/2/approve",
        "/keys",
        f"/keys/{key['id']}/revoke",
    ):
        visitor.goto(f"/admin{address}")
        expect(visitor.get_by_role("main")).to_contain_text("<b id=injected>")
        assert visitor.locator("#injected").count() == 0
        assert fits_the_screen(visitor), address
