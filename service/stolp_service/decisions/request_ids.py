"""Request ids, which sort by time: 14 hexadecimal digits of microseconds since 1970, then 18 random ones.

The log's indexes therefore grow only at their ends, and a span of time is a range of ids.
"""

import random
import re
import time
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_TIME_DIGITS = 14
END = "f" * _TIME_DIGITS  # after every id, until the year 4253

is_valid = re.compile(r"[0-9a-f]{32}").fullmatch


def new() -> str:
    """An id for a request that arrives now. It is no secret, and `random` seeds itself anew after a fork."""
    return f"{time.time_ns() // 1000:014x}{random.getrandbits(72):018x}"


def moment_of(request_id: str) -> datetime:
    """When the request arrived."""
    return _EPOCH + int(request_id[:_TIME_DIGITS], 16) * _MICROSECOND


def bound(moment: datetime) -> str:
    """A text above the ids of all earlier requests, and below all others."""
    microseconds = min(max((moment - _EPOCH) // _MICROSECOND, 0), int(END, 16))
    return f"{microseconds:014x}"
