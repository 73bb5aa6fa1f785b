"""Fitted models kept in memory. A version never changes, so an entry is never stale."""

import threading
from collections import OrderedDict
from weakref import WeakValueDictionary

import structlog

from stolp_core import artifact
from stolp_core.errors import InputError
from stolp_core.model import Model
from stolp_service.database import Database
from stolp_service.errors import Unavailable
from stolp_service.schema import Artifact

log = structlog.get_logger(__name__)

CAPACITY_BYTES = 512 * 2**20
LIGHT_BYTES = 4 * 2**20


def read_stored(database: Database, version_id: str) -> tuple[Model, bytes]:
    """A version's model and its file, or `Unavailable` if that is damaged."""
    with database.read() as session:
        data = session.get_one(Artifact, version_id).data
    try:
        return artifact.load(data)[0], data
    except InputError as error:
        log.error("stored model unreadable", version_id=version_id)
        raise Unavailable(f"The stored version cannot be loaded. {error}") from error


class ModelCache:
    """Models by version id. Past the capacity the least recently used go, but never the newest."""

    def __init__(self, database: Database, capacity: int = CAPACITY_BYTES) -> None:
        self._database = database
        self._capacity = capacity
        self._entries: OrderedDict[str, tuple[Model, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def get(self, version_id: str) -> Model:
        """The version's model, read from the database if it is not held."""
        with self._lock:
            if version_id in self._entries:
                self._entries.move_to_end(version_id)
                return self._entries[version_id][0]
            loading = self._loading.setdefault(version_id, threading.Lock())
        with loading:  # other models go on scoring, and this one is loaded once for all who wait
            entry = self._entries.get(version_id) or self._load(version_id)
            self._keep(version_id, entry)
        return entry[0]

    def is_light(self, version_id: str) -> bool:
        """Whether the model is held, and small enough to score a few rows in a moment."""
        entry = self._entries.get(version_id)
        return entry is not None and entry[1] <= LIGHT_BYTES

    def _keep(self, version_id: str, entry: tuple[Model, int]) -> None:
        with self._lock:
            self._entries[version_id] = entry
            held = sum(size for _, size in self._entries.values())
            while held > self._capacity and len(self._entries) > 1:
                _, (_, size) = self._entries.popitem(last=False)
                held -= size

    def _load(self, version_id: str) -> tuple[Model, int]:
        """The model and its size, taken as that of its file, which is not compressed."""
        model, data = read_stored(self._database, version_id)
        _ = model.reader  # built here, so that a held model has nothing slow left to do
        return model, len(data)
