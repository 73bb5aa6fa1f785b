"""A short soak. `soak` runs a longer one."""

import numpy as np
import pytest

from stolp_core.methods import METHODS
from tests.service.faults.soak import play, usage
from tests.service.running import serving

ROUNDS = 7


@pytest.mark.slow
def test_no_process_gains_memory_or_files_round_after_round(tmp_path):
    """The median round is judged, as a new thread or connection makes a step that is no leak."""
    with serving(tmp_path) as server:
        samples = []
        for number in range(len(METHODS) + ROUNDS):
            play(server, number)
            samples.append(usage(server))
        assert '"level": "error"' not in server.output()
    for name in samples[0]:
        gains = np.diff([sample[name] for sample in samples[-ROUNDS - 1 :]], axis=0)
        mebibytes, files = np.median(gains, axis=0)
        assert mebibytes < 2, (name, gains)
        assert files < 2, (name, gains)
