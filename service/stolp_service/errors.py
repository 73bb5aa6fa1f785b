"""Why a use case says no. Unusable content is the core's `InputError` instead."""


class Refused(Exception):
    """A request that cannot be met. Its message is shown to the caller."""


class Unauthenticated(Refused):
    """The key is missing, unknown or revoked."""


class Forbidden(Refused):
    """The key's role does not allow this."""


class NotFound(Refused):
    """What the request names does not exist."""


class Conflict(Refused):
    """The present state does not allow this."""


class Unavailable(Refused):
    """The service cannot do this now, though the request is sound."""
