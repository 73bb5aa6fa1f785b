import json
import random
from compression import zstd
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial

import msgspec
import pytest
from sqlalchemy import event, func, select, text, update

from stolp_service.database import postgresql
from stolp_service.decisions import request_ids, storage
from stolp_service.errors import NotFound, Unauthenticated
from stolp_service.model_cache import ModelCache
from stolp_service.replies import Request
from stolp_service.schema import Decision, DecisionCount, Mention, now
from stolp_service.scoring import Scorer
from tests.service.api.clients import (
    ADMIN_KEY,
    APPLICANT,
    LOANS,
    body,
    new_key,
    predict,
    store,
    together,
    with_role,
)

pytestmark = pytest.mark.usefixtures("two_versions")

LOG = "/v1/decisions"
OTHER = {"application": 18, "income": "2000", "home": " Boat", "debt": 300, "score": -9}


def search(admin, **query):
    return body(admin.get(LOG, query_string=query))


def replay(admin, reply):
    return body(admin.post(f"{LOG}/{reply['request_id']}/replay"))


def erase(admin, applicant):
    return body(admin.delete(LOG, query_string={"model": "loans", "id": applicant}))


def keyed(client, *records, key="k1"):
    return client.post(f"{LOANS}/predict", json=records, headers={"Idempotency-Key": key})


def request(*records, at=None, key=ADMIN_KEY, model="loans", **options):
    request_id = request_ids.new() if at is None else request_ids.bound(at) + request_ids.new()[14:]
    return Request(request_id, f"Bearer {key}", model, msgspec.json.encode(records), **options)


@pytest.fixture
def scorer(database):
    return Scorer(database, ModelCache(database), logged=True)


def test_an_entry_holds_the_models_columns_as_sent_and_no_other_key(admin, database):
    before = now()
    reply = predict(with_role(admin, "scorer"), APPLICANT | {"surname": "marker"}, OTHER)
    entry = body(admin.get(f"{LOG}/{reply['request_id']}"))
    assert (entry["records"], entry["predictions"]) == ([APPLICANT, OTHER], reply["predictions"])
    assert (entry["model"], entry["version"], entry["policy"], entry["author"]) == (
        "loans",
        1,
        None,
        "scorer",
    )
    assert before <= datetime.fromisoformat(entry["created_at"]) <= now()
    with database.read() as session:
        assert "marker" not in str(session.execute(select(Decision.__table__)).all())
    body(admin.get(f"{LOG}/{request_ids.new()}"), 404)


def test_a_files_rows_are_logged_and_replayed_too(admin):
    reply = body(
        admin.post(f"{LOANS}/predict", data="note,score,debt,HOME,income\nmarker,640,,boat,1200.5\n")
    )
    assert search(admin)["items"][0]["records"] == [APPLICANT | {"home": "boat", "application": None}]
    assert replay(admin, reply)["identical"]


def test_no_score_leaves_if_the_log_cannot_be_written(admin, database):
    with database.write() as session:
        session.execute(text("ALTER TABLE decision_counts RENAME TO away"))
    assert "probab" not in str(predict(admin, status=503))
    with database.write() as session:
        session.execute(text("ALTER TABLE away RENAME TO decision_counts"))
    predict(admin)
    found = search(admin)
    assert found["total"] == len(found["items"]) == 1


def test_with_the_log_off_nothing_is_stored_and_nothing_is_promised(admin, database):
    unlogged = Scorer(database, ModelCache(database), logged=False)
    reply, refused = unlogged.predict([request(APPLICANT), request(APPLICANT, idempotency_key="k")])
    assert reply.rows == 1
    assert "switched off" in str(refused)
    assert search(admin) == {"items": [], "total": 0}


def test_requests_in_flight_share_one_look_and_one_commit_but_no_fate(admin, database, scorer):
    till = new_key(admin, "scorer")["key"]
    requests = [
        request(APPLICANT),
        request(APPLICANT, key="wrong"),
        request(OTHER, APPLICANT, key=till),
        request(APPLICANT, model="absent"),
        request(OTHER, ref="2"),
        request(OTHER, explain=True, key=till),
        request(OTHER, explain=True),
    ]
    outcomes = scorer.predict(requests)
    assert [type(outcomes[place]) for place in (1, 3)] == [Unauthenticated, NotFound]
    sound = [0, 2, 4, 5, 6]
    for place in sound:
        one = requests[place]
        query = {"version": one.ref, "explain": one.explain}
        headers = {"Authorization": one.authorization}
        alone = body(admin.post(f"{LOANS}/predict", data=one.body, query_string=query, headers=headers))
        assert msgspec.json.decode(outcomes[place].body) == alone | {"request_id": one.id}

    seen = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: seen.append(call[2].split()[0]))
    event.listen(database.engine, "commit", lambda _: seen.append("COMMIT"))
    scorer.predict([request(APPLICANT, key=till) for _ in range(20)])
    assert (seen.count("SELECT"), seen.count("COMMIT")) == (1, 1)


def test_a_warm_scorer_drops_a_revoked_key_and_a_deleted_alias(admin, scorer):
    till = new_key(admin, "scorer")
    assert scorer.predict([request(APPLICANT, key=till["key"])])[0].version == 1
    admin.delete(f"/v1/keys/{till['id']}")
    revoked, allowed = scorer.predict([request(APPLICANT, key=till["key"]), request(APPLICANT)])
    assert (type(revoked), allowed.version) == (Unauthenticated, 1)
    admin.delete(f"{LOANS}/aliases/champion")
    assert isinstance(scorer.predict([request(APPLICANT)])[0], NotFound)


def test_a_search_finds_and_counts_what_a_plain_filter_does(admin, database, scorer, model_files):
    store(admin, model_files[0], "/v1/models/cards")
    draw = random.Random(0)
    start = datetime(2026, 3, 1, tzinfo=UTC)
    times = [start + timedelta(seconds=10 ** draw.uniform(-2, 6)) for _ in range(150)]
    logged = [(at, draw.choice(["loans", "cards"]), draw.choice("abc")) for at in sorted(times, reverse=True)]
    scorer.predict([request(APPLICANT | {"application": id}, at=at, model=name) for at, name, id in logged])
    for purged_before in (start, sorted(times)[40]):
        while storage.purge(database, purged_before):
            pass
        for _ in range(25):
            since, until = sorted(draw.sample(times, 2))
            asked = {"model": "loans", "id": "a", "since": since.isoformat(), "until": until.isoformat()}
            query = {name: value for name, value in asked.items() if draw.random() < 0.5}
            expected = [
                at.isoformat()
                for at, name, id in logged
                if (name, id) == (query.get("model", name), query.get("id", id))
                and at >= max(purged_before, since if "since" in query else start)
                and ("until" not in query or at < until)
            ]
            found = search(admin, limit=3, offset=1, **query)
            assert found["total"] == len(expected)
            assert [item["created_at"] for item in found["items"]] == expected[1:4]
    while storage.purge(database, now() + timedelta(days=2)):
        pass
    with database.read() as session:
        for table in (Decision, Mention, DecisionCount):
            assert session.scalar(select(func.count()).select_from(table)) == 0


@pytest.mark.parametrize("database_url", ["danish"], indirect=True)
def test_the_log_keeps_the_order_of_time_in_a_language_that_sorts_aa_last(admin, database, scorer):
    old, edge, *newer = (
        request_ids.moment_of(f"066{digits}000000000") for digits in ("a9", "aa", "ab", "f0")
    )
    scorer.predict([request(APPLICANT, at=at) for at in (old, *newer)])
    for query in ({}, {"id": "A-17"}):
        found = search(admin, since=edge.isoformat(), **query)
        assert (found["total"], len(found["items"])) == (2, 2)
    while storage.purge(database, edge):
        pass
    found = search(admin)
    assert [item["created_at"] for item in found["items"]] == [at.isoformat() for at in reversed(newer)]
    assert found["total"] == 2


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_loading_a_model_and_repeating_an_answer_wait_for_no_session(admin, database, scorer, monkeypatch):
    body(admin.put(f"{LOANS}/policy", json={"approve_at": 500}))
    monkeypatch.setattr(postgresql, "WAIT_SECONDS", 0.01)
    with ExitStack() as held:
        for _ in range(postgresql.SESSIONS):
            held.enter_context(database.read())
        (first,), (again,) = (scorer.predict([request(APPLICANT, idempotency_key="k")]) for _ in range(2))
    assert (again.body, again.repeated) == (first.body, True)


def test_a_search_by_id_shows_that_applicants_rows_of_a_batch(admin):
    reply = predict(admin, APPLICANT, OTHER)
    (item,) = search(admin, id="18")["items"]
    assert (item["records"], item["predictions"]) == ([OTHER], reply["predictions"][1:])
    assert "records" not in search(admin)["items"][0]
    body(admin.get(f"{LOG}?modle=loans"), 422)


def test_replay_uses_the_version_and_policy_of_that_day(admin):
    body(admin.put(f"{LOANS}/policy", json={"approve_at": 2000, "decline_below": 2000}))
    clients = [admin, with_role(admin, "scorer")]
    replies = [
        predict(one, APPLICANT, OTHER, explain=explain) for one in clients for explain in (False, True)
    ]
    body(admin.put(f"{LOANS}/policy", json={"approve_at": 1, "decline_below": 1}))
    body(admin.put(f"{LOANS}/aliases/champion", json={"version": 2}))
    body(admin.post(f"{LOANS}/versions/1/archive"))
    for reply in replies:
        again = replay(admin, reply)
        assert (again["identical"], again["predictions"]) == (True, reply["predictions"])
    assert search(admin)["total"] == len(replies)


def test_replay_names_what_differs(admin, database):
    reply = predict(admin)
    (answer,) = reply["predictions"]
    with database.write() as session:
        session.execute(update(Decision).values(answers=msgspec.json.encode([answer | {"points": 1}])))
    again = replay(admin, reply)
    assert not again["identical"]
    assert again["differences"] == [{"row": 1, "field": "points", "logged": 1, "replayed": answer["points"]}]


def test_an_idempotency_key_gives_the_first_answer_to_its_own_api_key(admin, start_worker):
    first = keyed(admin, APPLICANT)
    body(admin.put(f"{LOANS}/aliases/champion", json={"version": 2}))
    again = keyed(start_worker(), APPLICANT)
    assert (again.data, again.headers["Idempotent-Replayed"]) == (first.data, "true")
    assert again.headers["X-Request-Id"] == first.json["request_id"]
    body(keyed(admin, OTHER), 409)
    assert body(keyed(with_role(admin, "scorer"), OTHER))["version"] == 2
    body(keyed(admin, OTHER, key="k" * 256), 422)
    assert search(admin)["total"] == 2


def test_of_racing_requests_with_one_key_one_is_stored(admin, start_worker, scorer):
    drafts = scorer.draft([request(one, idempotency_key="k") for one in (APPLICANT, APPLICANT, OTHER)])
    first, same, other = scorer.commit(drafts)
    assert (same.body, same.repeated) == (first.body, True)
    assert "another" in str(other)

    workers = [admin, start_worker(), start_worker()]
    for key in "abcde":
        calls = [lambda one=one, key=key: body(keyed(one, APPLICANT, key=key)) for one in workers]
        assert len({reply["request_id"] for reply in together(*calls)}) == 1
    assert search(admin)["total"] == len(search(admin, id="A-17")["items"]) == 6


def test_erasure_takes_one_applicant_out_of_batches_and_outcomes(admin):
    alone, batch = predict(admin), body(keyed(admin, APPLICANT, OTHER, APPLICANT))
    assert admin.post(f"{LOANS}/outcomes", json={"records": [{"id": "A-17", "outcome": 1}]}).status_code < 300
    assert erase(admin, "A-17") == {"requests": 2, "rows": 3, "outcomes": 1, "results": 0}
    assert erase(admin, "A-17") == {"requests": 0, "rows": 0, "outcomes": 0, "results": 0}

    body(admin.get(f"{LOG}/{alone['request_id']}"), 404)
    assert search(admin, id="A-17")["total"] == 0
    (left,) = search(admin)["items"]
    assert (left["records"], left["predictions"], left["erased"]) == ([OTHER], batch["predictions"][1:2], 2)
    assert replay(admin, batch)["identical"]
    body(keyed(admin, APPLICANT, OTHER, APPLICANT), 409)
    events = admin.get(f"{LOANS}/events")
    assert body(events)["items"][0]["kind"] == "applicant_erased"
    assert "A-17" not in events.text


def stored_columns(database):
    with database.engine.connect() as connection:
        return connection.exec_driver_sql("SELECT inputs, answers FROM decisions").one()


def test_a_batch_is_stored_compressed_and_reads_whole_before_and_after_an_erasure(admin, scorer, database):
    people = [APPLICANT | {"application": f"id-{n}", "income": 1000 + n} for n in range(300)]
    (reply,) = scorer.predict([request(*people)])
    predictions = json.loads(reply.body)["predictions"]
    for gone in (0, 1):
        inputs, answers = stored_columns(database)
        assert len(json.loads(zstd.decompress(inputs))) == len(people) - gone
        assert json.loads(zstd.decompress(answers)) == predictions[gone:]
        logged = body(admin.get(f"{LOG}/{reply.request_id}?limit=1000"))
        assert (logged["records"], logged["predictions"]) == (people[gone:], predictions[gone:])
        erase(admin, "id-0")


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_compressed_batch_that_held_an_erased_applicant_is_gone_too(admin, scorer, database, tmp_path):
    scorer.predict([request(*(APPLICANT | {"application": f"id-{n}", "income": n} for n in range(300)))])
    starts = [frame[:24] for frame in stored_columns(database)]
    assert all(start in sqlite_bytes(tmp_path) for start in starts)
    erase(admin, "id-7")
    assert not any(start in sqlite_bytes(tmp_path) for start in starts)


def sqlite_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.glob("stolp.db*"))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_an_erased_applicant_is_gone_from_sqlites_files(admin, scorer, tmp_path):
    stored = partial(sqlite_bytes, tmp_path)
    draw = random.Random(0)
    people = [APPLICANT | {"application": f"id-{n}-", "home": f"home-{n}-"} for n in range(200)]
    scorer.predict([request(*draw.sample(people, draw.choice([1, 1, 1, 1, 3, 40]))) for _ in range(400)])
    erased = [person for person in draw.sample(people, 150) if person["home"].encode() in stored()]
    assert len(erased) > 100
    for person in erased:
        erase(admin, person["application"])
        left = stored()
        assert [value for value in (person["application"], person["home"]) if value.encode() in left] == []
