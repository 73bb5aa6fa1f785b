"""The worker's handle on the process that does the jobs. The other end is `runner`.

They exchange lines of JSON. The worker sends attempts; the runner answers `[progress, stage]` while it works,
and `null` whenever it is ready for more.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from threading import Event, Thread

from stolp_service.database import Database
from stolp_service.jobs.attempts import Attempt


class Died(Exception):
    """The fit process ended unasked."""


class FitProcess:
    """A fresh interpreter, as threads and locks do not survive a fork."""

    def __init__(self, database: Database) -> None:
        self.progress = 0.0
        self.stage: str | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "stolp_service.jobs.runner"],
            env=os.environ
            | {"STOLP_DATABASE_URL": database.engine.url.render_as_string(hide_password=False)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._idle = Event()
        self._died = False
        self._listener = Thread(target=self._listen)
        self._listener.start()

    def begin(self, attempt: Attempt) -> None:
        assert self._process.stdin
        self.progress, self.stage = 0.0, None
        self._idle.clear()
        with suppress(BrokenPipeError):  # `wait` tells
            self._process.stdin.write(json.dumps(attempt).encode() + b"\n")

    def wait(self, seconds: float) -> bool:
        """Whether the process is ready for a job, now or within the time."""
        idle = self._idle.wait(seconds)
        if self._died:
            raise Died
        return idle

    def close(self) -> None:
        """Kill the process, whatever it is doing."""
        with self._process:
            self._process.kill()
            self._listener.join()

    def _listen(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            if report := json.loads(line):
                self.progress, self.stage = report
            else:
                self._idle.set()
        self._died = True
        self._idle.set()
