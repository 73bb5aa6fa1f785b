"""A stored model that has gone bad."""

from contextlib import closing

import pytest
from sqlalchemy import select

from stolp_service.database import Database
from stolp_service.schema import Artifact, Version
from tests.service.running import LOANS, ROLES, serving

pytestmark = pytest.mark.slow

MODEL = "/v1/models/loans"


def flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


DAMAGE = {1: flip_a_bit, 2: lambda data: data[:-100], 3: lambda _data: b""}


def test_a_damaged_version_says_so_and_harms_no_other(tmp_path, database_url):
    with serving(tmp_path, database_url=database_url) as server, closing(Database(database_url)) as database:
        http, dataset = server.http, server.upload(LOANS)
        server.train("sound", dataset=dataset, **ROLES)
        sound = http.get("/v1/models/sound/versions/1/export").raise_for_status().content
        expected = server.predict("sound", LOANS)
        for _ in range(4):
            http.post(f"{MODEL}/import", content=sound).raise_for_status()
        with database.write() as session:
            for number, damage in DAMAGE.items():
                stored = session.scalar(
                    select(Artifact).join(Version).where(Version.model == "loans", Version.number == number)
                )
                stored.data = damage(stored.data)

        for number in DAMAGE:
            for reply in (
                http.post(f"{MODEL}/predict", content=LOANS, params={"version": number}),
                http.post(f"{MODEL}/score", json={"dataset": dataset, "version": number}),
                http.get(f"{MODEL}/versions/{number}/export"),
                http.put(f"{MODEL}/aliases/challenger", json={"version": number}),
            ):
                assert reply.status_code == 503, (reply.request, reply.text[:200])
                assert "The stored version cannot be loaded" in reply.json()["detail"]
        assert server.predict("sound", LOANS) == expected
        assert http.get(f"{MODEL}/versions").json()["total"] == 4
        assert http.get("/health/ready").status_code == 200
        http.put(f"{MODEL}/aliases/champion", json={"version": 4}).raise_for_status()
        assert server.predict("loans", LOANS) == expected
