"""How a command fails: a problem document for the reader, and an exit code for the script."""

from enum import IntEnum
from typing import Any

Json = dict[str, Any]


class Exit(IntEnum):
    """click itself exits with 2 for a wrong command line."""

    FAILED = 1
    INVALID = 3
    DENIED = 4
    NOT_FOUND = 5
    CONFLICT = 6
    UNAVAILABLE = 7
    INTERRUPTED = 130


EXIT_BY_STATUS = {
    status: code
    for code, statuses in {
        Exit.INVALID: (400, 413, 422),
        Exit.DENIED: (401, 403),
        Exit.NOT_FOUND: (404,),
        Exit.CONFLICT: (409,),
        Exit.UNAVAILABLE: (502, 503, 504),
    }.items()
    for status in statuses
}


class Failure(Exception):
    """`problem` is the service's own document, or one with only a `detail`."""

    def __init__(self, code: Exit, detail: str, problem: Json | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.problem = (problem or {}) | {"detail": detail}
