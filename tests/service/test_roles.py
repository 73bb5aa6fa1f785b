"""Every route of the API and the console, against every role, a revoked key and no key.

The tables are written by hand, and a route that they lack fails the tests.
"""

import io
import re

import pytest

from stolp_service import console, keys
from stolp_service.api import create_app
from stolp_service.console.app import create_console
from stolp_service.database import migrate
from stolp_service.keys import Role
from stolp_service.settings import Settings
from tests.service.api.clients import client_of

ADMITTED = {
    "anyone": {"no key", "revoked", "scorer", "modeller", "admin"},
    "scorer": {"scorer", "modeller", "admin"},
    "modeller": {"modeller", "admin"},
    "admin": {"admin"},
}
API = """
    anyone    GET          /health/live
    anyone    GET          /health/ready
    anyone    GET          /openapi.json
    anyone    GET          /docs/
    anyone    GET          /docs/*
    scorer    GET          /metrics

    modeller  GET,POST     /v1/datasets
    modeller  GET,DELETE   /v1/datasets/*
    modeller  GET          /v1/jobs
    modeller  GET          /v1/jobs/*
    modeller  POST         /v1/jobs/*/cancel
    modeller  GET,DELETE   /v1/jobs/*/result
    admin     GET,DELETE   /v1/decisions
    admin     GET          /v1/decisions/*
    admin     POST         /v1/decisions/*/replay
    admin     GET,POST     /v1/keys
    admin     DELETE       /v1/keys/*

    modeller  GET          /v1/models
    modeller  GET,PATCH    /v1/models/*
    admin     PUT          /v1/models/*
    admin     PUT,DELETE   /v1/models/*/aliases/*
    modeller  GET          /v1/models/*/compare
    modeller  GET          /v1/models/*/events
    admin     POST         /v1/models/*/import
    modeller  GET          /v1/models/*/monitoring
    scorer    POST         /v1/models/*/outcomes
    modeller  GET          /v1/models/*/policies
    modeller  GET          /v1/models/*/policy
    admin     PUT          /v1/models/*/policy
    scorer    POST         /v1/models/*/predict
    modeller  POST         /v1/models/*/score
    modeller  POST         /v1/models/*/train/auto
    modeller  POST         /v1/models/*/train/fuzzy-tree
    modeller  POST         /v1/models/*/train/hyperplanes
    modeller  POST         /v1/models/*/train/own-space
    modeller  POST         /v1/models/*/train/pillars
    modeller  GET          /v1/models/*/versions
    scorer    GET          /v1/models/*/versions/*
    modeller  PATCH        /v1/models/*/versions/*
    admin     POST         /v1/models/*/versions/*/approve
    admin     POST         /v1/models/*/versions/*/archive
    modeller  POST         /v1/models/*/versions/*/evaluate
    modeller  GET          /v1/models/*/versions/*/export
    modeller  GET          /v1/models/*/versions/*/structure

    scorer    GET          /v2
    anyone    GET          /v2/health/live
    anyone    GET          /v2/health/ready
    scorer    GET          /v2/models/*
    scorer    POST         /v2/models/*/infer
    scorer    GET          /v2/models/*/ready
    scorer    GET          /v2/models/*/versions/*
    scorer    POST         /v2/models/*/versions/*/infer
    scorer    GET          /v2/models/*/versions/*/ready
"""
CONSOLE = """
    anyone    GET          /static/*
    anyone    GET          /static/plotly.min.js
    anyone    GET,POST     /sign-in
    scorer    GET          /

    modeller  GET,POST     /datasets
    modeller  GET          /datasets/*
    modeller  GET,POST     /datasets/*/delete
    modeller  GET,POST     /datasets/*/train
    modeller  GET          /jobs
    modeller  GET          /jobs/*
    modeller  GET,POST     /jobs/*/cancel
    modeller  GET          /jobs/*/result
    admin     GET          /decisions
    admin     GET,POST     /decisions/*
    admin     GET,POST     /keys
    admin     GET,POST     /keys/*/revoke

    modeller  GET          /models/*
    admin     GET,POST     /models/*/cut-offs
    modeller  GET          /models/*/monitoring
    modeller  GET          /models/*/side-by-side
    scorer    GET,POST     /models/*/try
    modeller  GET          /models/*/versions/*
    admin     GET,POST     /models/*/versions/*/approve
    admin     GET,POST     /models/*/versions/*/archive
    modeller  GET          /models/*/versions/*/drawing
    admin     GET,POST     /models/*/versions/*/promote

    scorer    POST         /sign-out
"""
PAST_THE_GUARD = {200, 303, 404, 422}  # the registry is empty, and the bodies are too


def routes_in(table):
    """Who is admitted, by method and path. HEAD goes with GET."""
    return {
        (method, path): ADMITTED[least]
        for least, methods, path in map(str.split, filter(None, table.splitlines()))
        for method in methods.replace("GET", "GET,HEAD").split(",")
    }


def routes_of(app):
    rules = app.url_map.iter_rules()
    return {
        (method, re.sub("<.*?>", "*", rule.rule)) for rule in rules for method in rule.methods - {"OPTIONS"}
    }


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    app = create_app(Settings(data_dir=tmp_path_factory.mktemp("roles")))
    migrate(app.extensions["database"])
    keys.create(app.extensions["database"], "not the last admin", Role.ADMIN)
    console.mount(app)
    yield app
    app.extensions["database"].close()


@pytest.fixture(params=sorted(ADMITTED["anyone"]))
def who(request):
    return request.param


@pytest.fixture
def client(app, who):
    """It sends a key to the API, and is signed in to the console. A key is revoked after it has worked."""
    if who == "no key":
        return client_of(app, None)
    database = app.extensions["database"]
    key, secret = keys.create(database, who, Role.ADMIN if who == "revoked" else Role(who))
    client = client_of(app, secret)
    assert client.post("/admin/sign-in", data=form(client) | {"key": secret}).status_code == 303
    assert client.get("/v2").status_code == 200
    if who == "revoked":
        keys.revoke(database, key.id)
    return client


def form(client):
    return {"csrf_token": re.search('name="csrf_token" value="(.*?)"', client.get("/admin/sign-in").text)[1]}


def test_the_tables_hold_every_route(app):
    assert routes_in(API).keys() == routes_of(app)
    assert routes_in(CONSOLE).keys() == routes_of(create_console(app))


def test_the_api_admits_exactly_the_roles_that_it_should(client, who):
    refused = {403} if who in ADMITTED["scorer"] else {401}
    for (method, path), admitted in routes_in(API).items():
        with client.open(path.replace("*", "1"), method=method) as reply:
            assert reply.status_code in (PAST_THE_GUARD if who in admitted else refused), (method, path)


def test_the_console_admits_exactly_the_roles_that_it_should(client, who):
    refused = {403} if who in ADMITTED["scorer"] else {"sign in"}
    fields = form(client)
    for (method, path), admitted in routes_in(CONSOLE).items():
        data = fields | {"file": (io.BytesIO(), "empty.csv")}
        with client.open(f"/admin{path}".replace("*", "1"), method=method, data=data) as reply:
            outcome = "sign in" if (reply.location or "").startswith("/admin/sign-in") else reply.status_code
        allowed = {"sign in"} if path == "/sign-out" else PAST_THE_GUARD
        assert outcome in (allowed if who in admitted else refused), (method, path)


def test_the_description_states_the_same_roles(app):
    for path, operations in app.test_client().get("/openapi.json").json["paths"].items():
        for method in operations.keys() - {"parameters"}:
            admitted = routes_in(API)[method.upper(), re.sub("{.*?}", "*", path)]
            assert ADMITTED[operations[method].get("x-role", "anyone")] == admitted, (method, path)
