"""gunicorn, as `stolp serve` configures it."""

import ctypes
import gc
import logging
import platform
import signal
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger
from sqlalchemy.orm import configure_mappers
from uvicorn_worker import UvicornWorker

from stolp_service import console, metric_files, signals
from stolp_service.api import create_app
from stolp_service.lane import Lane
from stolp_service.lane.connection import Connection
from stolp_service.settings import Settings

SHARES_PORT = sys.platform == "linux"  # on one socket, the first worker to wake takes every client
GRACE_SECONDS = 30  # for the requests in flight at a stop
SWITCH_SECONDS = 0.001  # the longest that a busy thread keeps the event loop from the GIL
M_ARENA_MAX = -8
YOUNG_OBJECTS = 50_000  # between collections; a batch makes many, and no cycles


class JsonLogger(Logger):  # type: ignore[misc]
    """Passes gunicorn's warnings and errors to our own log."""

    def setup(self, _config: object) -> None:
        self.error_log.propagate = True


class LaneWorker(UvicornWorker):  # type: ignore[misc]
    """uvicorn, with nothing that Stolp does not use."""

    CONFIG_KWARGS = {  # noqa: RUF012
        "loop": "uvloop",
        "http": Connection,
        "ws": "none",
        "lifespan": "off",
        "access_log": False,
        "proxy_headers": False,
        "server_header": False,
        "timeout_graceful_shutdown": GRACE_SECONDS,  # there may be no master left to enforce it
    }
    SIGNALS = tuple(set(UvicornWorker.SIGNALS) - {signal.SIGHUP})  # which stays ignored, as in the master
    slot: int

    def run(self) -> None:
        signals.follow(self.ppid)
        metric_files.use(self.slot)
        logging.getLogger("uvicorn.error").propagate = True
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.set_threshold(YOUNG_OBJECTS)
        if platform.libc_ver()[0] == "glibc":  # threads take turns under the GIL, so one heap serves them all
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
        super().run()


class Web(BaseApplication):  # type: ignore[misc]
    """Holds all that web workers can share. They alone connect to the database."""

    def __init__(self, settings: Settings, folder: Path, on_boot: Callable[[], None]) -> None:
        self._folder = folder
        self._options = {
            "bind": settings.address,
            "reuse_port": SHARES_PORT,
            "workers": settings.workers,
            "worker_class": LaneWorker,
            "worker_tmp_dir": str(folder),
            "timeout": 120,
            "graceful_timeout": GRACE_SECONDS,
            "keepalive": 75,  # outlasts the idle time of usual proxies and clients, so that they close first
            "logger_class": JsonLogger,
            "control_socket_disable": True,
            "when_ready": _leave_signals_to_supervisor,
            "pre_fork": _give_slot,
            "post_worker_init": lambda _worker: on_boot(),
        }
        configure_mappers()
        self._app = create_app(settings)
        console.mount(self._app)
        super().__init__()

    def run(self) -> None:
        """Be gunicorn's master."""
        metric_files.create(self._folder, self.cfg.workers)
        super().run()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Lane:
        return Lane(self._app)


def _leave_signals_to_supervisor(_master: Arbiter) -> None:
    """It sends SIGTERM. gunicorn would take these two for a hasty stop and a reload."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)


def _give_slot(master: Arbiter, worker: LaneWorker) -> None:
    taken = {other.slot for other in master.WORKERS.values()}
    worker.slot = next(slot for slot in count() if slot not in taken)
