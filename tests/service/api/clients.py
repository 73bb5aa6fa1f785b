"""Short ways to call an application in this process."""

import threading
from concurrent.futures import ThreadPoolExecutor

ADMIN_KEY = "an-admin-key-for-the-tests-0123456789"
LINEAGE = {"dataset": "d1", "code_version": "0.1.0"}
LOANS = "/v1/models/loans"
APPLICANT = {"application": "A-17", "income": 1200.5, "home": "rent", "debt": None, "score": 640}


def client_of(app, key):
    client = app.test_client()
    if key:
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {key}"
    return client


def body(reply, status=200):
    """The JSON of a reply that has this status."""
    assert reply.status_code == status, reply.text
    assert reply.mimetype == ("application/json" if status < 400 else "application/problem+json")
    return reply.json


def new_key(admin, role):
    return body(admin.post("/v1/keys", json={"name": role, "role": role}), 201)


def with_role(admin, role):
    return client_of(admin.application, new_key(admin, role)["key"])


def store(admin, model_file, model=LOANS):
    return body(admin.post(f"{model}/import", data=model_file), 201)


def predict(client, *records, model=LOANS, status=200, **query):
    reply = client.post(f"{model}/predict", json={"records": records or [APPLICANT]}, query_string=query)
    return body(reply, status)


def together(*calls):
    """The results of calls that start at the same moment."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
