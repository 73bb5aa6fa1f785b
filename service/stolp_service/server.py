"""`stolp serve`: a small supervisor, with gunicorn, the worker and the demo as its children.

The supervisor loads the application and its kernels, once, and its children share those pages. It has no
threads and no connection to the database, so it can fork safely.
"""

import multiprocessing
import os
import shutil
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from multiprocessing.process import BaseProcess

import structlog

from stolp_service import loading, signals
from stolp_service.database import Database
from stolp_service.settings import Settings

STOP_SECONDS = 35  # longer than gunicorn gives the requests in flight

log = structlog.get_logger(__name__)


def check_port(host: str, port: int) -> int:
    """The port, or any free one for 0. Workers share theirs, so only this `OSError` says it is taken."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((host, port))
        return int(probe.getsockname()[1])


def serve(settings: Settings, job_seconds: float | None, on_ready: Callable[[], None]) -> bool:
    """Run until a signal comes (True) or gunicorn fails (False). Without `job_seconds` there is no worker.

    `on_ready` runs in a process of its own. It and the worker start once a web worker is taking requests.
    """
    signals.on_stop(lambda *_: os._exit(0))  # nothing to undo yet, and the compiler may swallow an exception
    folder = settings.data_dir.resolve() / f"web-{settings.host}-{settings.port}"
    booted, boot_signal = multiprocessing.Pipe(duplex=False)
    with loading.for_good():
        from stolp_service.web import Web

        web = Web(settings, folder, partial(boot_signal.send_bytes, b""))
    signals.on_stop(signal.default_int_handler)

    children: dict[str, BaseProcess] = {}
    with suppress(KeyboardInterrupt), _claim(settings.address), ExitStack() as at_exit:
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            sys.exit(f"Cannot use {settings.data_dir}: {error.strerror}.")
        at_exit.callback(shutil.rmtree, folder, ignore_errors=True)
        at_exit.callback(_stop, children)
        children["web"] = _start(web.run)
        while (status := children["web"].exitcode) is None or status < 0:  # running, or killed
            if booted.poll(signals.CHECK_SECONDS):
                booted.recv_bytes()
                if "greeter" not in children:
                    children["greeter"] = _start(on_ready)
            alive = multiprocessing.active_children()  # this also reaps the dead
            if status:
                _restart(children, "web", web.run)
            if job_seconds and "greeter" in children and children.get("worker") not in alive:
                _restart(children, "worker", partial(work, settings, job_seconds))
        return status == 0
    return True


def work(settings: Settings, job_seconds: float) -> None:
    """Be a worker until a signal comes."""
    from stolp_service.jobs.worker import Worker

    with closing(Database(settings.database_url)) as database:
        worker = Worker(database, job_seconds, settings.retention_days)
        signals.on_stop(lambda *_: worker.stop())
        worker.run()


@contextmanager
def _claim(address: str) -> Iterator[None]:
    """Hold a name for the address. Two servers that start together would otherwise share its port, unsaid."""
    with socket.socket(socket.AF_UNIX) as claim:
        if sys.platform == "linux":
            try:
                claim.bind(f"\0stolp {address}"[:100])
            except OSError:
                sys.exit(f"Another Stolp is starting or stopping on {address}.")
        yield


def _restart(children: dict[str, BaseProcess], name: str, target: Callable[[], None]) -> None:
    if dead := children.get(name):
        log.error("process died and is restarted", process=name, status=dead.exitcode)
    children[name] = _start(target)


def _start(target: Callable[[], None]) -> BaseProcess:
    """Fork a child that ends with this process."""
    supervisor = os.getpid()

    def run() -> None:
        signals.on_stop(signal.SIG_DFL)
        signals.follow(supervisor)
        target()

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    return child


def _stop(children: dict[str, BaseProcess]) -> None:
    signals.on_stop(signal.SIG_IGN)
    deadline = time.monotonic() + STOP_SECONDS
    for child in children.values():
        child.terminate()
    for child in children.values():
        child.join(max(deadline - time.monotonic(), 0))
        child.kill()
