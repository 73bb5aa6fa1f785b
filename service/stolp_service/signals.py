"""When a server's processes stop. A terminal or systemd signals all of them at once; a kill tells none."""

import os
import signal
import time
from collections.abc import Callable
from threading import Thread

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
CHECK_SECONDS = 1.0


def on_stop(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            signal.signal(number, handler)


def follow(parent: int) -> None:
    """Have this process sent SIGTERM when its parent has died, even by SIGKILL."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(CHECK_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    Thread(target=watch, daemon=True).start()
