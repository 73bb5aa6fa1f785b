from tests.service.api.clients import LOANS, body, predict, store, together, with_role

REQUIRED = {"requires_approval": True}


def promote(client, version, alias="champion", model=LOANS):
    return client.put(f"{model}/aliases/{alias}", json={"version": version})


def test_a_model_that_requires_approval_has_no_champion_until_a_second_key_signs(admin, model_files):
    assert body(admin.put(LOANS, json=REQUIRED))["requires_approval"]
    assert store(admin, model_files[0])["aliases"] == []
    predict(admin, status=404)
    body(promote(admin, 1), 409)
    body(promote(admin, 1, "challenger"))
    body(admin.post(f"{LOANS}/versions/1/approve"), 403)

    approved = body(with_role(admin, "admin").post(f"{LOANS}/versions/1/approve"))
    assert (approved["approved_by"], approved["aliases"]) == ("admin", ["challenger"])
    body(promote(admin, 1))
    assert predict(admin)["version"] == 1


def test_the_first_approval_stands_and_is_one_event(admin, two_versions):
    first, second = (body(with_role(admin, "admin").post(f"{LOANS}/versions/2/approve")) for _ in range(2))
    assert first["approved_at"] == second["approved_at"]
    kinds = [event["kind"] for event in body(admin.get(f"{LOANS}/events"))["items"]]
    assert kinds.count("version_approved") == 1


def test_an_archived_version_cannot_be_approved(admin, two_versions):
    body(admin.post(f"{LOANS}/versions/2/archive"))
    body(with_role(admin, "admin").post(f"{LOANS}/versions/2/approve"), 409)


def test_the_rule_cannot_be_switched_on_over_an_unapproved_champion(admin, two_versions):
    body(admin.put(LOANS, json=REQUIRED | {"description": "lost"}), 409)
    assert body(admin.get(LOANS))["description"] == ""
    body(with_role(admin, "admin").post(f"{LOANS}/versions/champion/approve"))
    body(admin.put(LOANS, json=REQUIRED))
    body(promote(admin, 2), 409)


def test_only_an_explicit_false_lifts_the_rule(admin):
    body(admin.put(LOANS, json=REQUIRED))
    assert body(admin.put(LOANS, json={"description": "Cards"}))["requires_approval"]
    body(admin.patch(LOANS, json={"description": "Cards", "requires_approval": False}), 422)
    assert not body(admin.put(LOANS, json={"requires_approval": False}))["requires_approval"]
    assert body(admin.get(f"{LOANS}/events"))["items"][0]["details"] == {"requires_approval": False}


def test_of_a_promotion_and_the_rule_that_forbids_it_only_one_wins(admin, start_worker, two_versions):
    other = start_worker()
    body(with_role(admin, "admin").post(f"{LOANS}/versions/1/approve"))
    for _ in range(10):
        replies = together(lambda: admin.put(LOANS, json=REQUIRED), lambda: promote(other, 2))
        assert sorted(reply.status_code for reply in replies) == [200, 409]
        body(admin.put(LOANS, json={"requires_approval": False}))
        body(promote(admin, 1))
