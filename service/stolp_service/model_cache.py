"""Fitted models kept in memory. A version never changes, so an entry is never stale."""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import structlog
from sqlalchemy import select

from stolp_core import artifact
from stolp_core.errors import InputError
from stolp_core.model import Model
from stolp_service.database import Database
from stolp_service.errors import Unavailable
from stolp_service.schema import Artifact

log = structlog.get_logger(__name__)

CAPACITY_BYTES = 512 * 2**20
LIGHT_BYTES = 4 * 2**20
IDLE_SECONDS = 60
KEPT_IDLE = 16


def read_stored(database: Database, version_id: str) -> tuple[Model, bytes]:
    """A version's model and its file, or `Unavailable` if that is damaged."""
    with database.engine.connect() as connection:
        data = connection.execute(select(Artifact.data).filter_by(version_id=version_id)).scalar_one()
    try:
        return artifact.load(data)[0], data
    except InputError as error:
        log.error("stored model unreadable", version_id=version_id)
        raise Unavailable(f"The stored version cannot be loaded. {error}") from error


@dataclass
class _Entry:
    model: Model
    size: int  # that of its file, which is not compressed
    used_at: float = field(default_factory=time.monotonic)


class ModelCache:
    """Models by version id. A new one drives out the least recently used, if idle or past the capacity."""

    def __init__(self, database: Database, capacity: int = CAPACITY_BYTES) -> None:
        self._database = database
        self._capacity = capacity
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def get(self, version_id: str) -> Model:
        """The version's model, read from the database if it is not held."""
        with self._lock:
            if entry := self._entries.get(version_id):
                self._entries.move_to_end(version_id)
                entry.used_at = time.monotonic()
                return entry.model
            loading = self._loading.setdefault(version_id, threading.Lock())
        with loading:  # other models go on scoring, and this one is loaded once for all who wait
            entry = self._entries.get(version_id) or self._load(version_id)
            self._keep(version_id, entry)
        return entry.model

    def is_light(self, version_id: str) -> bool:
        """Whether the model is held, and small enough to score a few rows in a moment."""
        entry = self._entries.get(version_id)
        return entry is not None and entry.size <= LIGHT_BYTES

    def _keep(self, version_id: str, entry: _Entry) -> None:
        with self._lock:
            self._entries[version_id] = entry
            held = sum(one.size for one in self._entries.values())
            for oldest_id, oldest in list(self._entries.items())[:-1]:
                is_idle = oldest.used_at < entry.used_at - IDLE_SECONDS
                if held <= self._capacity and not (is_idle and len(self._entries) > KEPT_IDLE):
                    break
                held -= self._entries.pop(oldest_id).size

    def _load(self, version_id: str) -> _Entry:
        model, data = read_stored(self._database, version_id)
        _ = model.reader  # built here, so that a held model has nothing slow left to do
        return _Entry(model, len(data))
