"""A kernel cache that cannot be written or read. It costs a compilation, and never the start."""

import os
import subprocess
import sys

import pytest

from tests.service.faults.disks import STRANGER, as_stranger, full, small_disk

pytestmark = pytest.mark.slow

PROGRAM = """
from stolp_core import kernels

@kernels.scoring_kernel
def doubled(value: int) -> int:
    return 2 * value

@kernels.fitting_kernel
def tripled(value: int) -> int:
    return 3 * value

kernels.load([doubled, tripled])
print(doubled(tripled(7)), len(doubled.stats.cache_hits) + len(tripled.stats.cache_hits))
"""


def cache_hits(folder, *prefix, cwd=None):
    printed = subprocess.check_output([*prefix, sys.executable, folder / "program.py"], cwd=cwd, text=True)
    answer, hits = map(int, printed.split())
    assert answer == 42
    return hits


@pytest.fixture(autouse=True)
def _cache_beside_the_code(monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)


def test_kernels_run_on_a_full_disk(tmp_path):
    with small_disk(tmp_path / "disk", 1) as disk:
        (disk / "program.py").write_text(PROGRAM)
        with full(disk):
            assert cache_hits(disk) == 0


def test_a_cache_cut_short_by_a_power_failure_is_written_anew(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    assert cache_hits(tmp_path) == 0
    for pattern, size in [("*doubled*.nbi", 0), ("*tripled*.nbc", 100)]:
        (file,) = tmp_path.glob(f"__pycache__/{pattern}")
        os.truncate(file, size)
    assert [cache_hits(tmp_path), cache_hits(tmp_path)] == [0, 2]


def test_a_user_with_no_home_and_no_cache_compiles_and_leaves_no_litter(tmp_path):
    stranger = as_stranger()
    (tmp_path / "program.py").write_text(PROGRAM)
    (own := tmp_path / "own").mkdir()
    os.chown(own, STRANGER, STRANGER)
    assert cache_hits(tmp_path, *stranger, cwd=own) == 0
    assert list(own.iterdir()) == []
