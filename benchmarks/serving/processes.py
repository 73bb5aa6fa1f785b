"""A server's processes: started, watched and stopped as one."""

import subprocess
import time
from contextlib import suppress

import psutil
from click import ClickException

from benchmarks.serving import load
from tests.service.running import has_ended

START_SECONDS = 120
STOP_SECONDS = 2
GLANCE = 0.1  # seconds
QUIET = 0.15  # of one core


class Running:
    """A command that listens on `port`."""

    def __init__(self, command, folder, environment, port):
        self.port = port
        self._log = folder / "server.log"
        self._born = time.perf_counter()
        with self._log.open("w") as log:
            self.root = psutil.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        processes = self.processes()
        self.root.terminate()
        with suppress(psutil.TimeoutExpired):
            self.root.wait(STOP_SECONDS)
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def processes(self):
        return [one for one in (self.root, *self.root.children(recursive=True)) if not has_ended(one)]

    def first_answer(self, path, body):
        """Seconds from the start until this request is answered."""
        while True:
            try:
                with load.connect(self.port) as connection:
                    load.post(connection, path, body)
                return time.perf_counter() - self._born
            except (OSError, ClickException) as error:
                if has_ended(self.root) or time.perf_counter() - self._born > START_SECONDS:
                    raise ClickException(f"No answer: {error}\n{self._log.read_text()[-3000:]}") from error
                time.sleep(0.02)

    def settle(self):
        """Wait, for ten seconds at most, until it has finished starting or has worked off its queue."""
        processes = self.processes()
        for _ in range(round(10 / GLANCE)):
            before = _cpu_seconds(processes)
            time.sleep(GLANCE)
            if _cpu_seconds(processes) - before < QUIET * GLANCE:
                return


def megabytes(processes):
    """PSS, which divides each shared page among the processes that share it."""
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def _cpu_seconds(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total
