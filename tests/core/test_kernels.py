import os
import subprocess
import sys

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
