import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from stolp_service.jobs import upkeep

SPIN = "import os; os.nice(-os.nice(0)); print(flush=True)\nwhile True: pass"


@pytest.mark.slow
def test_no_core_is_spare_while_processes_of_normal_priority_keep_each_one_busy():
    if (os.nice(0) > 0 and os.geteuid()) or len(os.sched_getaffinity(0)) < os.cpu_count():
        pytest.skip("these tests cannot keep the whole machine busy")
    with ExitStack() as stack:
        for _ in range(2 * os.cpu_count()):
            spinner = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", SPIN], stdout=subprocess.PIPE)
            )
            stack.callback(spinner.kill)
            spinner.stdout.readline()
        assert min(upkeep.spare_cores() for _ in range(5)) < upkeep.LEAST_SPARE_CORES
