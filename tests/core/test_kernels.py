import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from stolp_core import artifact, kernels
from stolp_core.credit.policy import Policy
from stolp_core.credit.reasons import explain
from stolp_core.methods import METHODS
from tests.core.tables import fit, loans

HELPER = """
from stolp_core.kernels import subroutine

@subroutine
def offset() -> int:
    return {offset}
"""
CALLER = """
from helper import offset
from stolp_core import kernels

@kernels.scoring_kernel
def shifted(value: int) -> int:
    return value + offset()

kernels.load(kernels.SCORING)
print(shifted(1), sum(shifted.stats.cache_hits.values()))
"""
SCORER = """
import sys
from pathlib import Path
import numpy as np
from stolp_core import artifact, kernels
from stolp_core.credit.policy import Policy
from stolp_core.credit.reasons import explain

kernels.load(kernels.SCORING)
for path in sys.argv[1:]:
    model, _ = artifact.load(Path(path).read_bytes())
    cells = np.zeros((1, len(model.columns)))
    print(model.predict(cells).probability.item(), explain(model, cells, Policy()))
print({"numba.np.linalg", "scipy.linalg"} & set(sys.modules))
"""


@pytest.mark.slow
def test_a_cached_kernel_is_reused_until_a_helper_in_another_file_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    printed = []
    for offset in (1, 1, 5):
        (tmp_path / "helper.py").write_text(HELPER.format(offset=offset))
        printed.append(
            subprocess.check_output([sys.executable, tmp_path / "caller.py"], env=environment).split()
        )
    assert printed == [[b"2", b"0"], [b"2", b"1"], [b"6", b"0"]]


@pytest.mark.slow
def test_cached_scoring_kernels_answer_alike_without_the_compiler(tmp_path):
    kernels.load(kernels.SCORING)
    expected = []
    for method in METHODS:
        model = fit(loans(), method)
        (tmp_path / method).write_bytes(artifact.dump(model, {}))
        cells = np.zeros((1, len(model.columns)))
        expected.append(f"{model.predict(cells).probability.item()} {explain(model, cells, Policy())}")
    printed = subprocess.check_output([sys.executable, "-c", SCORER, *METHODS], cwd=tmp_path, text=True)
    *answers, compiler_modules = printed.splitlines()
    assert answers == expected
    assert compiler_modules == "set()"


@pytest.mark.parametrize("method", METHODS)
def test_eight_threads_score_as_one_does_and_start_no_pool_of_numbas(method):
    model = fit(loans(), method)
    batches = [model.columns.encode_table(loans(500, seed)) for seed in range(8)] * 4

    def score(cells):
        return model.predict(cells).probability.tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(score, batches)) == list(map(score, batches))
    with pytest.raises(ValueError, match="not initialized"):
        numba.threading_layer()
