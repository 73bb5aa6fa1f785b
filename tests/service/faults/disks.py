"""Places that cannot be written to: a full disk, and all that belongs to another user."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

STRANGER = 54321  # in no list of users, and so without a home


def _run_or_skip(command, advice):
    """Root is not enough: a container may lack the program, or the capability."""
    if not shutil.which(command[0]) or subprocess.run(command).returncode:
        pytest.skip(advice)


def as_stranger():
    """What to put before a command. The user may read every file, as Python itself may lie in root's home."""
    user = [f"--reuid={STRANGER}", f"--regid={STRANGER}", "--clear-groups"]
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    prefix = ["setpriv", *user, *reading, "env", "-u", "HOME", "-u", "XDG_CACHE_HOME"]
    _run_or_skip([*prefix, "true"], "run as root with `setpriv`, to become another user")
    return prefix


@contextmanager
def small_disk(folder, megabytes):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    _run_or_skip(mount, "run as a user who may `mount` a tmpfs")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk):
    """Take all the free space for a while."""
    ballast = disk / "ballast"
    with pytest.raises(OSError, match="No space left"):
        ballast.write_bytes(bytes(shutil.disk_usage(disk).total + 1))
    try:
        yield
    finally:
        ballast.unlink()
