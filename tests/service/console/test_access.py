"""Signing in, the cookie and the roles, on each database and without a browser."""

import re
from datetime import timedelta

import pytest
from flask import Flask
from sqlalchemy import update

from stolp_service import console, keys, sign_ins
from stolp_service.api import create_app
from stolp_service.console.access import Cookies
from stolp_service.console.app import create_console
from stolp_service.keys import Role
from stolp_service.schema import SignIn, now
from stolp_service.settings import Settings

COOKIE = "stolp_console"


@pytest.fixture
def start(database, database_url):
    """Starts another application on the one database, and gives a client of it."""
    apps = []

    def start():
        apps.append(create_app(Settings(database_url=database_url)))
        console.mount(apps[-1])
        return apps[-1].test_client()

    yield start
    for app in apps:
        app.extensions["database"].close()


def form(client, **fields):
    page = client.get("/admin/sign-in").text
    return fields | {"csrf_token": re.search('name="csrf_token" value="(.*?)"', page)[1]}


def signed_in(client, database, role=Role.ADMIN):
    key, secret = keys.create(database, "someone", role)
    assert client.post("/admin/sign-in", data=form(client, key=secret)).status_code == 303
    return key, secret


def cookie(client):
    return client.get_cookie(COOKIE, path="/admin")


def is_in(client):
    return client.get("/admin/").status_code == 200


def console_routes(client):
    """The method and an address of every page."""
    app = create_console(client.application)
    for rule in app.url_map.iter_rules():
        if not rule.rule.startswith("/static/"):
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                yield method, "/admin" + re.sub("<.*?>", "1", rule.rule)


def test_the_cookie_is_guarded_and_holds_nothing_of_the_key(start, database):
    client = start()
    key, secret = signed_in(client, database)
    assert (cookie(client).http_only, cookie(client).same_site, cookie(client).secure) == (True, "Lax", False)
    reader = Flask(__name__)
    reader.secret_key = sign_ins.cookie_secret(database)
    content = Cookies().get_signing_serializer(reader).loads(cookie(client).value)
    assert list(content) == ["token"]
    assert content["token"] not in (secret, key.digest, key.id)


@pytest.mark.parametrize(
    "tls", [{"headers": {"X-Forwarded-Proto": "https"}}, {"base_url": "https://localhost"}]
)
def test_behind_tls_the_cookie_is_secure(start, tls):
    assert "Secure" in start().get("/admin/sign-in", **tls).headers["Set-Cookie"]


def test_a_sign_in_holds_on_another_server_until_it_is_signed_out(start, database):
    first, second = start(), start()
    signed_in(first, database)
    second.set_cookie(COOKIE, cookie(first).value, path="/admin")
    assert is_in(second)
    first.post("/admin/sign-out", data=form(first))
    assert not is_in(first)
    assert not is_in(second)


def test_an_altered_cookie_is_no_sign_in(start, database):
    client = start()
    signed_in(client, database)
    client.set_cookie(COOKIE, cookie(client).value.rpartition(".")[0] + ".altered", path="/admin")
    assert not is_in(client)


def test_a_sign_in_expires(start, database):
    client = start()
    signed_in(client, database)
    with database.write() as session:
        session.execute(update(SignIn).values(expires_at=now() - timedelta(seconds=1)))
    assert not is_in(client)


def test_revoking_a_key_ends_its_sign_in(start, database):
    client = start()
    key, _ = signed_in(client, database, Role.MODELLER)
    assert is_in(client)
    keys.revoke(database, key.id)
    assert not is_in(client)


def test_the_cookie_opens_no_api_route_and_a_header_no_page(start, database):
    client = start()
    _, secret = signed_in(client, database)
    client.set_cookie(COOKIE, cookie(client).value, path="/")
    assert client.get("/v1/models").status_code == 401
    assert start().get("/admin/", headers={"Authorization": f"Bearer {secret}"}).status_code == 303


def test_every_form_needs_its_token(start, database):
    client = start()
    signed_in(client, database)
    statuses = {
        client.post(address).status_code for method, address in console_routes(client) if method == "POST"
    }
    assert statuses == {400}


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("keys?page=2", "/admin/keys?page=2"), ("//elsewhere", "/admin///elsewhere"), ("a\nb", "/admin/")],
)
def test_signing_in_leads_only_to_a_page_of_the_console(start, database, wanted, reached):
    client = start()
    secret = keys.create(database, "someone", Role.ADMIN)[1]
    reply = client.post("/admin/sign-in", query_string={"next": wanted}, data=form(client, key=secret))
    assert reply.location == reached


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/?name=%00&page=99999999999999999999", 200),
        ("/keys?page=-1", 200),
        ("/nowhere", 404),
        ("/models/%00", 404),
        ("/models/m/versions/99999999999999999999/promote", 404),
        ("/models/m/side-by-side", 422),
        ("/sign-out", 405),
    ],
)
def test_an_odd_address_gets_a_page_under_the_content_policy(start, database, address, status):
    client = start()
    signed_in(client, database)
    reply = client.get(f"/admin{address}")
    assert (reply.status_code, reply.mimetype) == (status, "text/html")
    assert "script-src 'self';" in reply.headers["Content-Security-Policy"]
