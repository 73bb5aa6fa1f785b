"""The fit process: it loads every kernel once, then does the attempts that its worker sends.

It lives exactly as long as its standard input, which the worker holds. `fit_process` has the protocol.
"""

import json
import logging
import os
import signal
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from stolp_service import signals

NICENESS = 10


def main() -> None:
    _yield_to_scoring()  # before any thread starts, as each keeps the priority that it was born with
    signals.on_stop(signal.SIG_IGN)  # they may reach the whole group, and the worker decides
    reports = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library that prints must not garble the reports
    orders: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        with os.fdopen(sys.stdin.fileno()) as lines:  # not `sys.stdin`, whose lock Python needs at exit
            for line in lines:
                orders.put(line)
        os._exit(0)

    def report(message: tuple[float, str] | None) -> None:
        os.write(reports, json.dumps(message).encode() + b"\n")  # one write, so threads cannot interleave

    Thread(target=listen, daemon=True).start()

    from stolp_service.database import Database
    from stolp_service.jobs.attempts import Attempt
    from stolp_service.jobs.kinds import perform, warm_up
    from stolp_service.logs import configure_logs

    configure_logs()
    # Python's own report would quote the messages, which may hold an applicant's value.
    sys.excepthook = lambda *failure: logging.critical("fit process failed", exc_info=failure)
    database = Database(os.environ["STOLP_DATABASE_URL"])
    warm_up()
    while True:
        report(None)
        attempt = Attempt(*json.loads(orders.get()))
        perform(database, attempt, lambda fraction, stage: report((fraction, stage)))


def _yield_to_scoring() -> None:
    """A nice thread may use up its time slice while a request waits. Linux's idle class gives way at once."""
    os.nice(NICENESS)
    if sys.platform == "linux":
        with suppress(OSError):  # some sandboxes have no such class
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


if __name__ == "__main__":
    main()
