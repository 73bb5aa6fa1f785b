"""Loading what a server keeps for good, in little time and memory."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# structlog and huey import these wherever they are installed, for features that no server here uses.
UNUSED = ("rich", "gevent")


@contextmanager
def for_good() -> Iterator[None]:
    """Hide the unused libraries meanwhile, and keep the garbage collector from all that gets loaded.

    Its visits slow the start, and after a fork they make each process copy the pages that all could share.
    """
    hidden = [name for name in UNUSED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]
