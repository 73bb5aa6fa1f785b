import pytest
from sqlalchemy import delete, select

from stolp_service import keys
from stolp_service.errors import Unauthenticated
from stolp_service.keys import Role
from stolp_service.schema import Key
from stolp_service.settings import Settings
from tests.service.api.clients import LOANS, body, client_of, new_key, together, with_role


def test_a_view_that_names_no_role_is_for_admins(start_worker):
    admin = start_worker()
    admin.application.add_url_rule("/forgotten", view_func=lambda: {})
    body(with_role(admin, "modeller").get("/forgotten"), 403)
    body(admin.get("/forgotten"))


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic YTpi", "Bearer \xe9\x00"])
def test_a_bad_key_is_asked_for_again(admin, header):
    reply = admin.get("/v1/models", headers={"Authorization": header})
    assert body(reply, 401)["title"] == "Unauthorized"
    assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_a_secret_is_shown_once_and_never_stored(admin, database):
    secret = new_key(admin, "scorer")["key"]
    listed = admin.get("/v1/keys")
    assert [key["name"] for key in body(listed)["items"]] == ["admin", "scorer"]
    assert secret not in listed.text
    with database.read() as session:
        assert secret not in str(session.execute(select(Key.__table__)).all())


def test_a_revocation_holds_at_once_on_another_worker(admin, start_worker):
    key = new_key(admin, "modeller")
    elsewhere = client_of(start_worker().application, key["key"])
    body(elsewhere.get("/v1/models"))
    assert admin.delete(f"/v1/keys/{key['id']}").status_code == 204
    body(elsewhere.get("/v1/models"), 401)
    body(admin.delete(f"/v1/keys/{key['id']}"), 404)


def test_the_last_admin_key_cannot_be_revoked(admin):
    new_key(admin, "modeller")
    body(admin.delete(f"/v1/keys/{body(admin.get('/v1/keys'))['items'][0]['id']}"), 409)


def test_two_admins_who_revoke_each_other_leave_one(admin):
    for _ in range(8):
        (old,) = body(admin.get("/v1/keys"))["items"]
        new = new_key(admin, "admin")
        rival = client_of(admin.application, new["key"])
        replies = together(
            lambda admin=admin, new=new: admin.delete(f"/v1/keys/{new['id']}").status_code,
            lambda rival=rival, old=old: rival.delete(f"/v1/keys/{old['id']}").status_code,
        )
        assert replies.count(204) == 1
        admin = admin if replies[0] == 204 else rival


def test_servers_that_start_together_generate_one_admin_key(database):
    for _ in range(8):
        with database.write() as session:
            session.execute(delete(Key))
        generated = together(*[lambda: keys.ensure_admin_key(database, Settings())] * 4)
        (secret,) = filter(None, generated)
    assert keys.authorize(database, f"bearer {secret}", Role.ADMIN).name == "admin"


def test_a_newly_configured_admin_key_retires_the_former_for_good(database):
    for secret in ["first", "second", "second", "first"]:
        assert keys.ensure_admin_key(database, Settings(admin_key=secret)) is None
    assert keys.authorize(database, "Bearer second", Role.ADMIN).role == Role.ADMIN
    with pytest.raises(Unauthenticated):
        keys.authorize(database, "Bearer first", Role.ADMIN)


def test_a_scorer_reads_the_input_columns_and_nothing_of_the_training_rows(admin, two_versions):
    reply = with_role(admin, "scorer").get(f"{LOANS}/versions/champion")
    assert body(reply) == {
        "model": "loans",
        "version": 1,
        "method": "pillars",
        "classes": [0, 1],
        "positive_class": 1,
        "id_column": "application",
        "columns": [
            {"name": "income", "type": "number"},
            {"name": "home", "type": "category"},
            {"name": "debt", "type": "number"},
            {"name": "score", "type": "number"},
        ],
    }
