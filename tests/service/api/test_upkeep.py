import os
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

from stolp_service.jobs import upkeep
from tests.service.api.clients import body, predict
from tests.service.running import until

SPIN = "import os; os.nice(-os.nice(0)); print(flush=True)\nwhile True: pass"


@pytest.mark.slow
def test_no_core_is_spare_while_processes_of_normal_priority_keep_each_one_busy():
    if (os.nice(0) > 0 and os.geteuid()) or len(os.sched_getaffinity(0)) < os.cpu_count():
        pytest.skip("these tests cannot keep the whole machine busy")
    with ExitStack() as stack:
        # Linux shares the cores among sessions, whatever their priority, and another test's may hold a fit.
        for _ in range(4 * os.cpu_count()):
            spinner = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", SPIN], stdout=subprocess.PIPE, start_new_session=True)
            )
            stack.callback(spinner.kill)
            spinner.stdout.readline()
        assert min(upkeep.spare_cores() for _ in range(5)) < upkeep.LEAST_SPARE_CORES


def test_retention_goes_on_while_counting_waits_for_a_core(admin, two_versions, database, monkeypatch):
    waiting, stopped, others = threading.Event(), threading.Event(), set(threading.enumerate())
    monkeypatch.setattr(upkeep, "spare_cores", lambda: waiting.set() or 0)
    monkeypatch.setattr(upkeep, "BUSY_REST_SECONDS", None)
    monkeypatch.setattr(upkeep, "REST_SECONDS", 0.01)
    predict(admin)
    upkeep.start(database, 0.5 / 86_400, stopped)
    chores = set(threading.enumerate()) - others
    try:
        until(lambda: waiting.is_set() or not predict(admin))
        until(lambda: body(admin.get("/v1/decisions"))["total"] == 0)
        assert body(admin.get("/v1/decisions"))["items"] == []
    finally:
        stopped.set()
        for chore in chores:
            chore.join()
