"""An install that its user cannot write to."""

import os
from tempfile import TemporaryDirectory

import psutil
import pytest

from stolp_service.jobs.kinds import warm_up
from tests.service.faults.disks import STRANGER, as_stranger
from tests.service.running import LOANS, ROLES, serving

pytestmark = pytest.mark.slow


@pytest.fixture
def data():
    """Not under `tmp_path`, whose parents are closed to others."""
    with TemporaryDirectory() as folder:
        yield folder


def test_a_user_with_no_home_trains_and_scores_from_kernels_compiled_by_another(tmp_path, data):
    prefix = [*as_stranger(), "NUMBA_DEBUG_CACHE=1", "PYTHONUNBUFFERED=1"]
    os.chown(data, STRANGER, STRANGER)
    warm_up()
    with serving(tmp_path, prefix=prefix, data_dir=data) as server:
        assert psutil.Process(server.process.pid).uids().effective == STRANGER
        assert "[cache] data loaded" in server.output()
        server.train("loans", dataset=server.upload(LOANS), **ROLES)
        assert len(server.predict("loans", LOANS)) == 200
        assert 'stolp_predictions_total{model="loans"}' in server.http.get("/metrics").text
        assert server.stop() == 0
        assert '"level": "error"' not in server.output()
