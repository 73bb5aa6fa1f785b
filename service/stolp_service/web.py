"""gunicorn, as `stolp serve` configures it."""

import gc
import logging
import socket
import sys
from collections.abc import Callable

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from prometheus_client.multiprocess import mark_process_dead
from uvicorn_worker import UvicornWorker

from stolp_core import kernels
from stolp_service.api import create_app
from stolp_service.lane import Lane
from stolp_service.lane.connection import Connection
from stolp_service.settings import Settings

SWITCH_SECONDS = 0.001  # the longest that a busy thread keeps the event loop from the GIL
YOUNG_OBJECTS = 50_000  # between collections; a batch makes many, and no cycles


class JsonLogger(Logger):  # type: ignore[misc]
    """Passes gunicorn's warnings and errors to our own log."""

    def setup(self, _config: object) -> None:
        self.error_log.propagate = True


class LaneWorker(UvicornWorker):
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
        super().run()


class Web(BaseApplication):  # type: ignore[misc]
    """The master loads the scoring kernels before it listens; each forked worker opens its own database."""

    def __init__(self, settings: Settings, listener: socket.socket, on_boot: Callable[[], None]) -> None:
        self._settings = settings
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": settings.workers,
            "worker_class": LaneWorker,
            "timeout": 120,
            "keepalive": 75,  # outlasts the idle time of usual proxies and clients, so that they close first
            "logger_class": JsonLogger,
            "control_socket_disable": True,
            "post_worker_init": lambda _worker: on_boot(),
            "child_exit": lambda _master, worker: mark_process_dead(worker.pid),  # type: ignore[no-untyped-call]
        }
        kernels.load(kernels.SCORING)
        gc.freeze()  # so that a collection in a worker does not copy the pages that all share
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Lane:
        return Lane(create_app(self._settings))
