"""The scoring lane of a real server: it answers as Flask's view does, and keeps the same promises."""

import http.client
import json
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest
from sqlalchemy import func, select, text

from stolp_core import artifact
from stolp_service.api import bodies, create_app
from stolp_service.database import Database
from stolp_service.lane import batches
from stolp_service.lane.app import MAX_BYTES
from stolp_service.schema import Decision
from stolp_service.settings import Settings
from tests.core.tables import fit, loans
from tests.service.api.clients import APPLICANT, LINEAGE, LOANS
from tests.service.databases import ENGINES, new_database
from tests.service.running import ADMIN_KEY, serving, until

PREDICT = f"{LOANS}/predict"
KEY = {"Authorization": f"Bearer {ADMIN_KEY}"}


def records(*rows):
    return json.dumps({"records": rows}).encode()


ONE = records(APPLICANT)
INFER = "/v2/models/loans/infer"
INPUTS = [
    {"name": name, "datatype": "BYTES", "shape": [1], "data": [cell]} for name, cell in APPLICANT.items()
]
TENSORS = json.dumps({"id": "mine", "inputs": INPUTS}).encode()
CSV = b"application,income,home,debt,score\nA-17,1200.5,rent,,640\n"
FORM = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n%s\r\n--x--\r\n' % CSV


@pytest.fixture(scope="module")
def model_files():
    ids = [f"A-{row}" for row in range(200)]
    models = (fit(loans(200, seed, application=ids), id_column="application") for seed in (0, 1))
    return [artifact.dump(model, LINEAGE) for model in models]


@contextmanager
def stocked(folder, model_files, **settings):
    with serving(folder, "--no-worker", **settings) as server:
        for file in model_files:
            server.http.post(f"{LOANS}/import", content=file).raise_for_status()
        yield server


@pytest.fixture(scope="module", params=ENGINES)
def server(request, tmp_path_factory, model_files):
    folder = tmp_path_factory.mktemp("lane")
    with new_database(request.param, folder) as url, stocked(folder, model_files, database_url=url) as server:
        yield server


@pytest.fixture(scope="module")
def flask(server):
    """The application alone, on the server's database."""
    app = create_app(Settings(database_url=server.settings["database_url"]))
    with closing(app.extensions["database"]):
        yield app


def connect(server):
    return closing(http.client.HTTPConnection("127.0.0.1", server.settings["port"], timeout=60))


def post(connection, body=ONE, headers=KEY, path=PREDICT):
    connection.request("POST", path, body, headers)
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def announce(connection, length, headers, path=PREDICT):
    """Send a request's head alone."""
    connection.request("POST", path, headers={"Content-Length": length, **headers})


def logged(database):
    with database.read() as session:
        return session.scalar(select(func.count()).select_from(Decision))


@contextmanager
def locked_log(database):
    with database.write() as session:
        if not database.is_sqlite:
            session.execute(text("LOCK TABLE decisions IN EXCLUSIVE MODE"))
        yield


def told(reply, body):
    """All of a reply but its request id and date."""
    headers = {name.lower(): value for name, value in reply.headers.items() if name.lower() != "date"}
    return reply.status_code, body.replace(headers.pop("x-request-id").encode(), b""), headers


CASES = {
    "one row": (200, PREDICT, {}, ONE),
    "version and reasons": (200, f"{PREDICT}?version=2&explain=true", {}, ONE),
    "a repeated option": (200, f"{PREDICT}?version=2&version=1", {}, ONE),
    "a batch": (200, PREDICT, {}, records(*[APPLICANT] * 500)),
    "past the lane's size": (200, PREDICT, {}, ONE + b" " * MAX_BYTES),
    "loose spelling": (200, PREDICT, {}, ONE.replace(b"income", b"Income").replace(b"rent", b"boat")),
    "csv in and out": (200, PREDICT, {"Content-Type": "text/csv", "Accept": "text/csv"}, CSV),
    "a form": (200, PREDICT, {"Content-Type": "multipart/form-data; boundary=x"}, FORM),
    "another scheme": (401, PREDICT, {"Authorization": "Basic abc"}, ONE),
    "an unknown key": (401, f"{PREDICT}?explain=perhaps", {"Authorization": "Bearer guess"}, ONE),
    "an unknown key and model": (401, "/v1/models/other/predict", {"Authorization": "Bearer guess"}, ONE),
    "an unknown model": (404, "/v1/models/%C3%A9/predict", {}, ONE),
    "a NUL in the name": (404, "/v1/models/%00/predict", {}, ONE),
    "an unknown version": (404, f"{PREDICT}?version=9", {}, ONE),
    "a misspelt option": (422, f"{PREDICT}?verison=2", {}, ONE),
    "an empty body": (422, PREDICT, {}, b""),
    "broken JSON": (422, PREDICT, {}, ONE[:-1]),
    "a near miss": (422, PREDICT, {}, ONE.replace(b"income", b"incme")),
    "text for a number": (422, PREDICT, {}, records(APPLICANT | {"income": "much"})),
    "tensors": (200, INFER, {}, TENSORS),
    "tensors for a version": (200, INFER.replace("/infer", "/versions/2/infer"), {}, TENSORS),
    "tensors for an unknown model": (404, INFER.replace("loans", "other"), {}, TENSORS),
    "a tensor too short": (422, INFER, {}, TENSORS.replace(b"[1]", b"[2]")),
    "a long idempotency key": (422, PREDICT, {"Idempotency-Key": "k" * 256}, ONE),
}


@pytest.mark.parametrize(("status", "path", "headers", "body"), CASES.values(), ids=CASES)
def test_the_lane_and_the_view_answer_alike(server, flask, status, path, headers, body):
    view = flask.test_client().post(path, data=body, headers=KEY | headers)
    assert view.status_code == status
    for _ in ("cold", "warm"):
        lane = server.http.post(path, content=body, headers=headers)
        assert told(lane, lane.content) == told(view, view.data)


def test_the_lane_repeats_what_the_view_answered_to_an_idempotency_key(server, flask):
    headers = KEY | {"Idempotency-Key": "k"}
    first = flask.test_client().post(PREDICT, data=ONE, headers=headers)
    again = server.http.post(PREDICT, content=ONE, headers=headers)
    assert (again.content, again.headers["Idempotent-Replayed"]) == (first.data, "true")


def test_requests_in_flight_with_one_idempotency_key_share_one_answer(server, flask):
    def ask(number):
        headers = {"Idempotency-Key": f"together-{number // 4}"}
        return server.http.post(PREDICT, content=ONE, headers=headers).json()["request_id"]

    before = logged(flask.extensions["database"])
    with ThreadPoolExecutor(32) as pool:
        request_ids = list(pool.map(ask, range(200)))
    assert request_ids == [first for first in request_ids[::4] for _ in range(4)]
    assert len(set(request_ids)) == logged(flask.extensions["database"]) - before == 50


def test_a_header_with_an_underscore_is_not_the_one_with_a_hyphen(server):
    for body in (ONE, iter([ONE])):
        assert (
            server.http.post(PREDICT, content=body, headers={"Idempotency_Key": "k" * 256}).status_code == 200
        )


def test_the_lane_and_the_view_log_and_count_alike(server):
    def rows_scored():
        lines = server.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith("stolp_predictions_total"))

    server.http.post(PREDICT, content=ONE).raise_for_status()
    server.wait_for(server.http.post(PREDICT, content=ONE).json()["request_id"])
    before, lines = rows_scored(), []
    for body in (ONE, iter([ONE])):  # a chunked body goes to the view
        request_id = server.http.post(PREDICT, content=body).json()["request_id"]
        server.wait_for(request_id)
        (line,) = (json.loads(line) for line in server.output().splitlines() if request_id in line)
        lines.append(line | dict.fromkeys(["request_id", "milliseconds", "time"]))
    assert lines[0] == lines[1]
    assert lines[0]["key_id"]
    assert rows_scored() == before + 2


def test_requests_in_flight_together_each_get_their_own_answer_and_entry(server, flask):
    rows = [APPLICANT | {"application": row, "income": 90.0 * row if row % 5 else "?!"} for row in range(200)]
    alone = [flask.test_client().post(PREDICT, data=records(row), headers=KEY).json for row in rows]
    before = logged(flask.extensions["database"])
    with ThreadPoolExecutor(32) as pool:
        together = list(pool.map(lambda row: server.http.post(PREDICT, content=records(row)).json(), rows))
    assert logged(flask.extensions["database"]) == before + 160
    assert [one | {"request_id": 0} for one in together] == [one | {"request_id": 0} for one in alone]


def test_an_alias_move_and_a_revocation_reach_every_worker_at_once(server):
    key = server.http.post("/v1/keys", json={"name": "branch", "role": "scorer"}).json()

    def ask(_):
        with connect(server) as connection:
            headers = {"Authorization": f"Bearer {key['key']}"}
            status, reply = post(connection, ONE, headers, f"{PREDICT}?version=trial")
        return status, reply.get("version")

    with ThreadPoolExecutor(8) as pool:
        for version in (1, 2, 1):
            server.http.put(f"{LOANS}/aliases/trial", json={"version": version}).raise_for_status()
            assert set(pool.map(ask, range(24))) == {(200, version)}
        server.http.delete(f"/v1/keys/{key['id']}").raise_for_status()
        assert set(pool.map(ask, range(24))) == {(401, None)}


def test_both_warm_workers_score_with_the_champion_of_the_moment(server):
    def worker_of(connection):
        post(connection)
        port = connection.sock.getsockname()[1]
        family = server.descendants()
        return next(one for one in family if any(port in link.raddr for link in one.net_connections()))

    scores = {number: server.predict("loans", ONE, version=number)[0]["probability"] for number in (1, 2)}
    assert scores[1] != scores[2]
    with ExitStack() as stack:
        connections = {}

        def reach_both():
            connection = stack.enter_context(connect(server))
            connections[worker_of(connection)] = connection
            return len(connections) == 2

        until(reach_both)
        for number in (2, 1):
            server.http.put(f"{LOANS}/aliases/champion", json={"version": number}).raise_for_status()
            for connection in connections.values():
                _, reply = post(connection)
                assert (reply["version"], reply["predictions"][0]["probability"]) == (number, scores[number])


def test_a_locked_log_holds_back_replies_and_nothing_else(server, flask):
    database = flask.extensions["database"]
    with connect(server) as waiting:
        assert post(waiting)[0] == 200  # the lane takes only a key that its worker has seen
        with locked_log(database):
            waiting.request("POST", PREDICT, ONE, KEY)
            for _ in range(20):
                with connect(server) as other:
                    assert post(other, b"{}")[0] == 422
            waiting.sock.setblocking(False)
            with pytest.raises(BlockingIOError):
                waiting.sock.recv(1, socket.MSG_PEEK)
            waiting.sock.settimeout(60)
        request_id = json.load(waiting.getresponse())["request_id"]
    assert server.http.get(f"/v1/decisions/{request_id}").status_code == 200


@pytest.mark.parametrize(
    ("length", "key", "status"),
    [(100, "guess", 401), (MAX_BYTES, "guess", 401), (bodies.MAX_PREDICT_BYTES + 1, ADMIN_KEY, 413)],
)
def test_a_refusal_does_not_wait_for_the_body(server, length, key, status):
    with connect(server) as connection:
        announce(connection, length, {"Authorization": f"Bearer {key}"})
        assert connection.getresponse().status == status


def test_a_chunked_upload_that_breaks_off_is_not_stored(server):
    with connect(server) as connection:
        connection.request("POST", "/v1/datasets", headers=KEY | {"Transfer-Encoding": "chunked"})
        connection.send(b"%x\r\n%s\r\n" % (len(CSV), CSV))
    server.wait_for('"route":"/v1/datasets"')
    assert server.http.get("/v1/datasets").json()["total"] == 0


def test_an_offer_to_upgrade_is_declined_and_the_body_is_read(server):
    with connect(server) as connection:
        for _ in range(2):
            assert post(connection, ONE, KEY | {"Connection": "Upgrade", "Upgrade": "h2c"})[0] == 200


def test_pipelined_requests_are_answered_in_order_and_a_close_is_heeded(server):
    def request(applicant, *headers):
        body = records(APPLICANT | {"application": applicant})
        head = [f"POST {PREDICT} HTTP/1.1", "Host: stolp", f"Authorization: {KEY['Authorization']}", *headers]
        return "\r\n".join([*head, f"Content-Length: {len(body)}", "", ""]).encode() + body

    with connect(server) as connection:
        for _ in ("cold", "warm"):
            assert post(connection)[0] == 200
        connection.send(request("first") + request("second") + request("third", "Connection: close"))
        with connection.sock.makefile("rb") as replies:
            assert re.findall(rb'"id":"(\w+)"', replies.read()) == [b"first", b"second", b"third"]


@pytest.mark.parametrize("header", [{"Connection": "close"}, {"Expect": "100-continue"}])
def test_a_warm_connection_heeds_what_the_client_asks_of_it(server, header):
    with connect(server) as connection:
        assert post(connection)[0] == 200
        with connection.sock.dup() as raw, raw.makefile("rb") as reply:
            raw.settimeout(60)
            announce(connection, len(ONE), KEY | header)
            if "Expect" in header:
                assert reply.readline().startswith(b"HTTP/1.1 100 ")
            else:
                connection.send(ONE)
                assert b'"predictions"' in reply.read()


@pytest.mark.parametrize("hosts", [0, 2])
def test_a_warm_connection_needs_one_host_as_any_other_does(server, hosts):
    with connect(server) as connection:
        assert post(connection)[0] == 200
        connection.putrequest("POST", PREDICT, skip_host=True)
        for name, value in [*KEY.items(), ("Content-Length", len(ONE)), *[("Host", "stolp")] * hosts]:
            connection.putheader(name, value)
        connection.endheaders(ONE)
        with connection.getresponse() as reply:
            assert reply.status == 400


def test_a_client_that_leaves_before_its_reply_harms_no_other(server):
    for sent in (ONE[:10], ONE):
        with connect(server) as connection:
            assert post(connection)[0] == 200
            announce(connection, len(ONE), KEY)
            connection.send(sent)
    assert server.http.post(PREDICT, content=ONE).status_code == 200
    assert '"level": "error"' not in server.output()


def test_a_quick_client_reaches_the_lane_after_a_reply_from_flask(server):
    with connect(server) as connection:
        assert post(connection)[0] == 200
        for _ in range(50):
            assert post(connection, iter([ONE]))[0] == 200
            connection.request("POST", PREDICT, ONE, KEY)
            with connection.getresponse() as reply:
                assert "X-Request-Id" in dict(reply.headers)  # Flask's come in lower case
                reply.read()


def test_unfinished_uploads_hold_up_neither_scoring_nor_health(server):
    with ExitStack() as stack:
        for length in [100, MAX_BYTES + 1] * 20:
            announce(stack.enter_context(connect(server)), length, KEY, "/v1/datasets")
        key = server.http.post("/v1/keys", json={"name": "passing", "role": "scorer"}).json()
        server.http.delete(f"/v1/keys/{key['id']}").raise_for_status()
        for _ in range(8):
            with connect(server) as connection:
                assert post(connection)[0] == 200
                connection.request("GET", "/health/ready")
                assert connection.getresponse().status == 200


def test_batches_whose_clients_have_left_are_not_scored(server, flask):
    database, batch = flask.extensions["database"], records(*[APPLICANT] * 100)
    before = logged(database)
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(server)) for _ in range(30)]
        assert {post(connection, b"{}")[0] for connection in connections} == {422}
        with locked_log(database):
            for number, connection in enumerate(connections):
                connection.request("POST", PREDICT, batch, KEY | {"Idempotency-Key": f"left-{number}"})
                connection.sock.shutdown(socket.SHUT_WR)
                assert connection.sock.recv(1) == b""
    with connect(server) as connection:
        assert post(connection, batch)[0] == 200
    assert 1 <= logged(database) - before <= 1 + 2 * batches.THREADS


@pytest.mark.parametrize(
    "start",
    [
        b"GET /health/live HTTP/1.1\r\n",
        b"POST /v1/keys HTTP/1.1\r\nHost: stolp\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n",
    ],
    ids=["headers", "trailers"],
)
def test_endless_headers_are_refused(server, start):
    with connect(server) as connection:
        connection.send(start + b"Padding: ")
        with pytest.raises(ConnectionError):
            any(connection.send(b"a" * 2**16) for _ in range(1000))


def test_a_stop_finishes_the_requests_in_flight(tmp_path, model_files, database_url):
    with stocked(tmp_path, model_files, database_url=database_url, workers=1) as server:
        with connect(server) as busy, connect(server) as idle:
            assert post(idle)[0] == 200
            announce(busy, len(ONE), KEY)
            assert post(idle)[0] == 200
            server.process.send_signal(signal.SIGTERM)
            until(lambda: idle.sock.recv(1) == b"")
            busy.send(ONE)
            assert busy.getresponse().status == 200
        assert server.process.wait() == 0
        assert '"level": "error"' not in server.output()
    with closing(Database(database_url)) as database:
        assert logged(database) == 3
