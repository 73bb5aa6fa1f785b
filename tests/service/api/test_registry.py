import hashlib

import pytest

from stolp_core.methods import METHODS
from stolp_core.methods.protocol import Page
from stolp_service import registry
from stolp_service.jobs import attempts, kinds
from tests.service.api.clients import LINEAGE, LOANS, body, predict, store, together
from tests.service.api.traffic import applicants, upload


def promote(admin, version, alias="champion"):
    return admin.put(f"{LOANS}/aliases/{alias}", json={"version": version})


def archive(admin, version):
    return admin.post(f"{LOANS}/versions/{version}/archive")


def history(admin):
    return [(event["kind"], event["version"]) for event in body(admin.get(f"{LOANS}/events"))["items"]][::-1]


def test_only_the_first_version_becomes_champion(admin, two_versions):
    model = body(admin.get(LOANS))
    assert (model["aliases"], model["latest_version"]) == ({"champion": 1}, 2)
    assert body(admin.get("/v1/models")) == {"items": [model], "total": 1}
    versions = body(admin.get(f"{LOANS}/versions"))["items"]
    assert [(version["version"], version["aliases"]) for version in versions] == [(2, []), (1, ["champion"])]


def test_a_version_shows_all_that_its_model_describes(admin, two_versions, fitted):
    version, described = body(admin.get(f"{LOANS}/versions/champion")), fitted[0].describe()
    assert {name: version[name] for name in described} == described


def test_a_listed_version_is_the_whole_less_what_grows_with_its_table(admin, two_versions):
    page, whole = body(admin.get(f"{LOANS}/versions?offset=1")), body(admin.get(f"{LOANS}/versions/1"))
    del whole["selection"], whole["warnings"]
    whole["columns"] = [{"name": column["name"], "type": column["type"]} for column in whole["columns"]]
    whole["metrics"] = {name: one for name, one in whole["metrics"].items() if type(one) in (int, float, str)}
    assert page == {"items": [whole], "total": 2}
    assert "auc" in whole["metrics"]


def test_a_model_can_be_described_before_it_is_trained(admin, model_files):
    body(admin.patch(LOANS, json={"description": "Cars"}), 404)
    assert body(admin.put(LOANS, json={"description": "Cars"}))["latest_version"] is None
    assert store(admin, model_files[0])["aliases"] == ["champion"]
    assert body(admin.get(LOANS))["description"] == "Cars"
    assert body(admin.patch(LOANS, json={"description": "Vans"}))["description"] == "Vans"


def test_eight_simultaneous_versions_of_a_new_model_are_numbered_1_to_8(admin, model_files):
    numbers = together(*[lambda: store(admin, model_files[0])["version"]] * 8)
    assert sorted(numbers) == list(range(1, 9))
    assert [event for event in history(admin) if event[0] != "version_created"] == [
        ("model_created", None),
        ("alias_set", 1),
    ]


def test_an_archived_version_keeps_its_number_and_file_but_does_not_score(admin, two_versions, model_files):
    assert body(archive(admin, 2))["archived_at"]
    predict(admin, version=2, status=409)
    body(promote(admin, 2), 409)
    assert admin.get(f"{LOANS}/versions/2/export").status_code == 200
    assert store(admin, model_files[0])["version"] == 3


@pytest.mark.parametrize("method", METHODS)
def test_a_training_holds_no_transaction_while_it_fits(admin, database, method):
    request = {"dataset": upload(admin, applicants(100)), "target": "y", "id_column": "application"}
    job = body(admin.post(f"{LOANS}/train/{method}", json=request), 202)
    attempt, in_use = attempts.claim(database, job["id"]), []
    kinds.perform(database, attempt, lambda *_: in_use.append(database.engine.pool.checkedout()))
    assert body(admin.get(f"/v1/jobs/{job['id']}"))["version"] == 1
    assert len(in_use) > 2
    assert not any(in_use)


def test_a_version_with_an_alias_cannot_be_archived(admin, two_versions):
    assert "champion" in body(archive(admin, 1), 409)["detail"]
    assert admin.delete(f"{LOANS}/aliases/champion").status_code == 204
    body(admin.delete(f"{LOANS}/aliases/champion"), 404)
    body(archive(admin, 1))


def test_of_a_promotion_and_an_archiving_that_race_exactly_one_wins(admin, two_versions, model_files):
    for _ in range(10):
        number = store(admin, model_files[0])["version"]
        replies = together(lambda n=number: promote(admin, n), lambda n=number: archive(admin, n))
        assert sorted(reply.status_code for reply in replies) == [200, 409]
        assert body(admin.get(f"{LOANS}/versions/champion"))["archived_at"] is None


def test_an_alias_is_no_number_and_points_at_a_version_that_exists(admin, two_versions):
    assert body(promote(admin, 1, alias="2"), 422)["errors"][0]["field"] == "alias"
    body(promote(admin, 3), 404)
    for version in [1.5, "1", True, 0, 10**30, None]:
        assert body(promote(admin, version), 422)["errors"][0]["field"] == "version"


def test_tags_are_merged_and_nothing_else_of_a_version_can_be_edited(admin, two_versions):
    url = f"{LOANS}/versions/1"
    before = body(admin.get(url))
    body(admin.patch(url, json={"description": "First", "tags": {"a": "1", "b": "2"}}))
    body(admin.patch(url, json={"tags": {"a": None, "c": "3"}}))
    body(admin.patch(url, json={"metrics": {}}), 422)
    body(admin.patch(url, json={"tags": {str(tag): "" for tag in range(registry.versions.MAX_TAGS)}}), 422)
    assert body(admin.get(url)) == before | {"description": "First", "tags": {"b": "2", "c": "3"}}


def test_every_change_is_one_event_and_a_repeat_is_none(admin, two_versions):
    for _ in range(2):
        body(admin.put(LOANS, json={"description": "Cars"}))
        body(admin.patch(f"{LOANS}/versions/2", json={"tags": {"a": "1"}}))
        body(promote(admin, 2))
        body(archive(admin, 1))
    assert history(admin)[4:] == [
        ("model_edited", None),
        ("version_edited", 2),
        ("alias_set", 2),
        ("version_archived", 1),
    ]
    (move,) = body(admin.get(f"{LOANS}/events?limit=1&offset=1"))["items"]
    assert (move["details"], move["author"]) == ({"alias": "champion", "previous": 1}, "admin")


def test_an_exported_version_scores_identically_and_keeps_its_lineage(admin, two_versions):
    exported = admin.get(f"{LOANS}/versions/2/export")
    assert exported.headers["Content-Disposition"] == 'attachment; filename="loans-2.stolp"'
    copy = store(admin, exported.data, "/v1/models/copy")
    assert copy["lineage"] == LINEAGE | {
        "imported_from": {"model": "loans", "version": 2, "author": "admin"},
        "file_sha256": hashlib.sha256(exported.data).hexdigest(),
    }
    assert predict(admin, model="/v1/models/copy")["predictions"] == predict(admin, version=2)["predictions"]


def test_a_damaged_file_creates_no_model(admin, model_files):
    body(admin.post(f"{LOANS}/import", data=model_files[0][:-40]), 422)
    body(admin.get(LOANS), 404)


def test_structure_is_the_models_own_by_pages(admin, two_versions, fitted):
    page = body(admin.get(f"{LOANS}/versions/2/structure?offset=1&limit=1"))
    assert len(page["pillars"]) == 1
    assert page == fitted[1].structure(Page(offset=1, limit=1))


def test_the_usual_positive_class_is_the_champions(admin, database, two_versions):
    assert registry.champion_positive_class(database, "loans") == 1
    assert registry.champion_positive_class(database, "unknown") is None
