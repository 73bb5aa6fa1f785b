"""The files through which web workers share their metrics.

prometheus-client maps sparse files, so on a full disk a new count would kill its process with SIGBUS. On
Linux the folder therefore holds only links to files in memory, which last while a process has them open.
"""

import ctypes
import os
import sys
from pathlib import Path

from prometheus_client import values

KINDS = ("counter", "histogram")
MFD_CLOEXEC = 1


def create(folder: Path, slots: int) -> None:
    """Start from zero, for so many children of this process."""
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    for stale in folder.glob("*.db"):
        stale.unlink()
    if sys.platform == "linux":
        for name in (f"{kind}_{slot}.db" for kind in KINDS for slot in range(slots)):
            (folder / name).symlink_to(f"/proc/self/fd/{_in_memory(name)}")


def use(slot: int) -> None:
    """Count on from where the slot's last holder ended. Files named by process id would pile up."""
    values.ValueClass = values.MultiProcessValue(lambda: slot)  # type: ignore[no-untyped-call]


def _in_memory(name: str) -> int:
    """`os.memfd_create`, which Pythons built for old C libraries lack, as conda-forge's does."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
