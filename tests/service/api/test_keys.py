import re

import pytest
from sqlalchemy import delete, select

from stolp_service import keys
from stolp_service.errors import Unauthenticated
from stolp_service.keys import Role
from stolp_service.schema import Key
from stolp_service.settings import Settings
from tests.service.api.clients import LOANS, body, client_of, new_key, together, with_role

ROLES = [None, "scorer", "modeller", "admin"]
LEAST_ROLES = {
    None: """
        GET /health/live, GET /health/ready, GET /openapi.json, GET /docs/, GET /docs/<path:path>,
        GET /v2/health/live, GET /v2/health/ready""",
    "scorer": """
        GET /v2, GET /v2/models/<name>, GET /v2/models/<name>/ready, POST /v2/models/<name>/infer,
        GET /v2/models/<name>/versions/<ref>, GET /v2/models/<name>/versions/<ref>/ready,
        POST /v2/models/<name>/versions/<ref>/infer,
        GET /metrics, POST M/outcomes, POST M/predict, GET M/versions/<ref>, POST M/outcomes""",
    "modeller": """
        POST /v1/datasets, GET /v1/datasets, GET /v1/datasets/<id>, DELETE /v1/datasets/<id>,
        POST M/train/<method>, GET /v1/jobs, GET /v1/jobs/<id>, POST /v1/jobs/<id>/cancel,
        GET /v1/models, GET M, PATCH M, GET M/events, GET M/versions, PATCH M/versions/<ref>,
        POST M/score, GET /v1/jobs/<id>/result, DELETE /v1/jobs/<id>/result,
        POST M/versions/<ref>/evaluate, GET M/compare, GET M/monitoring,
        GET M/versions/<ref>/structure, GET M/versions/<ref>/export, POST M/versions/<ref>/evaluate,
        GET M/policy, GET M/policies, GET M/monitoring, GET M/compare,
        POST M/score, GET /v1/jobs/<id>/result""",
    "admin": """
        PUT M, PUT M/aliases/<alias>, DELETE M/aliases/<alias>, POST M/import, POST M/versions/<ref>/archive,
        POST M/versions/<ref>/approve,
        GET /v1/keys, POST /v1/keys, DELETE /v1/keys/<id>, POST M/versions/<ref>/approve, PUT M/policy,
        GET /v1/decisions, DELETE /v1/decisions, GET /v1/decisions/<id>, POST /v1/decisions/<id>/replay""",
}


def shorthand(method, rule):
    route = re.sub(r"<\w*id>", "<id>", rule.replace("/v1/models/<name>", "M"))
    return f"{method} {re.sub(r'/train/.*', '/train/<method>', route)}"


def test_every_route_admits_exactly_the_roles_that_it_should(admin):
    least = {route.strip(): role for role, routes in LEAST_ROLES.items() for route in routes.split(",")}
    clients = [with_role(admin, role) if role else client_of(admin.application, None) for role in ROLES]
    tried = set()
    for rule in admin.application.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            route = shorthand(method, rule.rule)
            tried.add(route)
            for rank, client in enumerate(clients):
                status = client.open(re.sub("<.*?>", "x", rule.rule), method=method).status_code
                if rank < ROLES.index(least[route]):
                    assert status == (403 if rank else 401), (route, ROLES[rank])
                else:
                    assert status in {200, 404, 422}, (route, ROLES[rank])
    assert tried == set(least)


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
