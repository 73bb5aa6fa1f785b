"""The keys, aliases and policies that scoring needs, remembered while the database's revision stands.

A change raises the revision in its own transaction, and the revision is read after a request has arrived. So
once a change has been answered, no worker serves the old state.
"""

from dataclasses import dataclass

from stolp_core.credit.policy import Policy
from stolp_service import keys, policies, registry
from stolp_service.database import Database
from stolp_service.errors import Conflict
from stolp_service.keys import Caller

MAX_CALLERS = 1024  # one key can be spelt in many headers

_REVISION = "SELECT number FROM revision"


@dataclass(frozen=True)
class Serving:
    """The version that a reference names, and its model's policy."""

    version_id: str
    version: int
    policy_number: int | None
    policy: Policy


class State:
    """What has been looked up since a revision. Refusals are not kept, so callers cannot make it grow."""

    def __init__(self, database: Database, revision: int | None = None) -> None:
        self._database = database
        self._revision = revision
        self._callers: dict[str | None, Caller] = {}
        self._servings: dict[tuple[str, str], Serving] = {}

    def refreshed(self) -> State:
        """This state if nothing has changed, or else an empty one. It costs one query."""
        with self._database.engine.connect() as connection:
            revision = connection.exec_driver_sql(_REVISION).scalar_one()
        return self if revision == self._revision else State(self._database, revision)

    def plainly_stands(self) -> bool:
        """Whether the database says at once that nothing has changed. It never waits."""
        return bool(self._database.glance(_REVISION) == (self._revision,))

    def known_caller(self, authorization: str | None) -> Caller | None:
        """What `caller` gives, if it needs no query."""
        return self._callers.get(authorization)

    def known_serving(self, name: str, ref: str) -> Serving | None:
        """What `serving` gives, if it needs no query."""
        return self._servings.get((name, ref))

    def caller(self, authorization: str | None) -> Caller:
        """The key that an `Authorization` header names."""
        caller = self._callers.get(authorization)
        if caller is None:
            caller = keys.identify(self._database, keys.digest_of_header(authorization))
            if len(self._callers) >= MAX_CALLERS:
                self._callers.clear()
            self._callers[authorization] = caller
        return caller

    def serving(self, name: str, ref: str) -> Serving:
        """What answers for a version's number or an alias."""
        if (name, ref) not in self._servings:
            with self._database.engine.connect() as connection:
                version = registry.resolve(connection, name, ref)
                if version.archived_at:
                    raise Conflict(f"Version {version.number} is archived and gives no predictions.")
                self._servings[name, ref] = Serving(
                    version.id, version.number, *policies.current(connection, name)
                )
        return self._servings[name, ref]
