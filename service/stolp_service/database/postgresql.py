"""What is particular to PostgreSQL: few connections, the settings that Stolp relies on, and time limits."""

import os
import threading
import time
from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Engine, create_engine, event, exc

from stolp_service.errors import Conflict

CONNECTIONS = 5  # of one process
SESSIONS = 3  # of those; the rest are always there for scoring
WAIT_SECONDS = 30  # for a connection of the pool, or a lock
QUIET_SECONDS = 2  # of waiting for a reply, after which the server is asked whether it is there
CONNECT_SECONDS = 5

# Either end gives up on a machine that has vanished. The server then frees the locks that it held.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4}
_CLIENT_DEFAULTS = _KEEPALIVES | {"tcp_user_timeout": WAIT_SECONDS * 1000}
_SERVER_DEFAULTS = {f"tcp_{name}": value for name, value in _KEEPALIVES.items()} | {
    "lock_timeout": WAIT_SECONDS * 1000
}
_WHOLE_ENCODINGS = ("UTF8", "SQL_ASCII")  # the second stores whatever bytes it is given
_SET_DEFAULT = "SELECT set_config(name, %s, false) FROM pg_settings WHERE name = %s AND source = 'default'"
_SET_REQUIRED = """
    SET DateStyle = ISO;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


def engine_for(address: URL) -> Engine:
    """A pool that replaces a lost connection before it lends it."""
    engine = create_engine(
        address.set(drivername="postgresql+psycopg"),
        hide_parameters=True,
        pool_size=CONNECTIONS,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
        pool_pre_ping=True,
    )
    event.listen(engine, "do_connect", lambda _dialect, _record, _arguments, parameters: connect(parameters))
    return engine


def connect(parameters: Mapping[str, Any]) -> psycopg.Connection[Any]:
    """Open a connection. A time limit that the URL, the role or the server sets is left as it is."""
    defaults = _CLIENT_DEFAULTS | {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", CONNECT_SECONDS)}
    connection = _Watchful.connect(**dict[str, Any](defaults, **{**parameters, "client_encoding": "UTF8"}))
    try:
        if (encoding := connection.info.parameter_status("server_encoding")) not in _WHOLE_ENCODINGS:
            raise Conflict(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
        connection.cursor().executemany(
            _SET_DEFAULT, [(str(value), name) for name, value in _SERVER_DEFAULTS.items()]
        )
        connection.execute(_SET_REQUIRED)
        connection.commit()
    except psycopg.Error, Conflict:
        connection.close()
        raise
    return connection


class Turn:
    """Held for the length of a session, so that slow reports and searches cannot take the whole pool."""

    def __init__(self) -> None:
        self._free = threading.Semaphore(SESSIONS)

    def __enter__(self) -> None:
        if not self._free.acquire(timeout=WAIT_SECONDS):
            raise exc.TimeoutError(f"No connection came free in {WAIT_SECONDS} seconds.")

    def __exit__(self, *_: object) -> None:
        self._free.release()


class _Watchful(psycopg.Connection[Any]):
    """Waits as long as a statement takes, but not for a server that has frozen.

    TCP's time limits miss that case, as the server's kernel goes on acknowledging.
    """

    def wait[Result](self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched[Result](self, exchange: PQGen[Result]) -> PQGen[Result]:
        """psycopg resumes an exchange when its socket is ready, and with nothing ten times a second."""
        heard = time.monotonic()
        try:
            wanted = next(exchange)
            while True:
                ready = yield wanted
                if ready:
                    heard = time.monotonic()
                elif time.monotonic() > heard + QUIET_SECONDS:
                    self._require_server()
                    heard = time.monotonic()
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: Result = end.value
            return result

    def _require_server(self) -> None:
        """Close this connection if a new one to the same server gets no answer."""
        info = self.info
        place = {"host": info.host, "hostaddr": info.hostaddr, "port": info.port}
        try:
            psycopg.connect(info.dsn, password=info.password, **place).close()  # type: ignore[arg-type]
        except psycopg.errors.ConnectionTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError("the server has stopped answering") from None
        except psycopg.OperationalError:
            pass  # a refusal, such as of one client too many, is an answer
