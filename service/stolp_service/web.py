"""gunicorn, as `stolp serve` configures it."""

import ctypes
import gc
import logging
import platform
import socket
import sys
from collections.abc import Callable
from contextlib import nullcontext

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from prometheus_client.multiprocess import mark_process_dead
from sqlalchemy.orm import configure_mappers
from uvicorn_worker import UvicornWorker

from stolp_service import console
from stolp_service.api import create_app
from stolp_service.lane import Lane
from stolp_service.lane.connection import Connection
from stolp_service.settings import Settings

SHARES_PORT = sys.platform == "linux"  # on one socket, the first worker to wake takes every client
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
    }

    def run(self) -> None:
        logging.getLogger("uvicorn.error").propagate = True
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.set_threshold(YOUNG_OBJECTS)
        if platform.libc_ver()[0] == "glibc":  # threads take turns under the GIL, so one heap serves them all
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
        super().run()


class Web(BaseApplication):  # type: ignore[misc]
    """Holds all that web workers can share. They alone connect to the database."""

    def __init__(self, settings: Settings, on_boot: Callable[[], None]) -> None:
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self._address = f"{host}:{settings.port}"
        self._options = {
            "bind": self._address,
            "reuse_port": SHARES_PORT,
            "workers": settings.workers,
            "worker_class": LaneWorker,
            "timeout": 120,
            "keepalive": 75,  # outlasts the idle time of usual proxies and clients, so that they close first
            "logger_class": JsonLogger,
            "control_socket_disable": True,
            "post_worker_init": lambda _worker: on_boot(),
            "child_exit": lambda _master, worker: mark_process_dead(worker.pid),  # type: ignore[no-untyped-call]
        }
        configure_mappers()
        self._app = create_app(settings)
        console.mount(self._app)
        super().__init__()

    def run(self) -> None:
        """Be gunicorn's master."""
        with _claim(self._address) if SHARES_PORT else nullcontext():
            super().run()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Lane:
        return Lane(self._app)


def _claim(address: str) -> socket.socket:
    """Hold a name for the address. Two servers that start together would otherwise share its port, unsaid."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0stolp {address}"[:100])
    except OSError:
        sys.exit(f"Another Stolp is starting on {address}.")
    return claim
