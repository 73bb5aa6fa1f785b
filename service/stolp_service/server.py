"""`stolp serve`: a small supervisor, with gunicorn, the worker and the demo as its children.

The supervisor loads the application and its kernels, once, and its children share those pages. It has no
threads and no connection to the database, so it can fork safely.
"""

import multiprocessing
import os
import shutil
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from multiprocessing.process import BaseProcess
from threading import Thread

import structlog

from stolp_service import loading
from stolp_service.database import Database
from stolp_service.settings import Settings

CHECK_SECONDS = 1.0
STOP_SECONDS = 35  # longer than gunicorn gives the requests in flight
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

log = structlog.get_logger(__name__)


def check_port(host: str, port: int) -> int:
    """The port, or any free one for 0. Workers share theirs, so only this `OSError` says it is taken."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((host, port))
        return int(probe.getsockname()[1])


def serve(
    settings: Settings,
    job_seconds: float | None,
    on_ready: Callable[[], None],
) -> bool:
    """Run until a signal comes (True) or gunicorn fails (False). Without `job_seconds` there is no worker.

    `on_ready` runs in a process of its own. It and the worker start once a web worker is taking requests.
    """
    _on_stop_signals(lambda *_: os._exit(0))  # nothing to undo yet, and the compiler may swallow an exception
    metrics = settings.data_dir.resolve() / f"metrics-{settings.host}-{settings.port}"
    shutil.rmtree(metrics, ignore_errors=True)
    metrics.mkdir()
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics)
    booted, boot_signal = multiprocessing.Pipe(duplex=False)
    with loading.for_good():
        from stolp_service.web import Web  # prometheus-client must first be imported after its folder is set

        web = Web(settings, partial(boot_signal.send_bytes, b""))
    _on_stop_signals(signal.default_int_handler)

    children: dict[str, BaseProcess] = {}
    with suppress(KeyboardInterrupt), ExitStack() as at_exit:
        at_exit.callback(shutil.rmtree, metrics, ignore_errors=True)
        at_exit.callback(_stop, children)
        children["web"] = _start(web.run)
        while children["web"] in (alive := multiprocessing.active_children()):  # this also reaps the dead
            if booted.poll(CHECK_SECONDS):
                booted.recv_bytes()
                if "greeter" not in children:
                    children["greeter"] = _start(on_ready)
            if job_seconds and "greeter" in children and children.get("worker") not in alive:
                if dead := children.get("worker"):
                    log.error("worker died and is restarted", status=dead.exitcode)
                children["worker"] = _start(partial(work, settings, job_seconds))
        return children["web"].exitcode == 0
    return True


def work(settings: Settings, job_seconds: float) -> None:
    """Be a worker until a signal comes."""
    from stolp_service.jobs.worker import Worker

    with closing(Database(settings.database_url)) as database:
        worker = Worker(database, job_seconds, settings.retention_days)
        _on_stop_signals(lambda *_: worker.stop())
        worker.run()


def _start(target: Callable[[], None]) -> BaseProcess:
    """Fork a child that is sent SIGTERM if this process dies, even by SIGKILL."""
    supervisor = os.getpid()

    def follow_supervisor() -> None:
        while os.getppid() == supervisor:
            time.sleep(CHECK_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    def run() -> None:
        _on_stop_signals(signal.SIG_DFL)
        Thread(target=follow_supervisor, daemon=True).start()
        target()

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    return child


def _stop(children: dict[str, BaseProcess]) -> None:
    _on_stop_signals(signal.SIG_IGN)
    deadline = time.monotonic() + STOP_SECONDS
    for child in children.values():
        child.terminate()
    for child in children.values():
        child.join(max(deadline - time.monotonic(), 0))
        child.kill()


def _on_stop_signals(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            signal.signal(number, handler)
