"""Logs as one JSON object a line on standard error, ours and the libraries' alike."""

import io
import logging
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

LINES_PER_WRITE = 12  # a pipe keeps a write of up to 4 KiB apart from those of other workers

_log = logging.getLogger(__name__)
_encode_lines = msgspec.json.Encoder().encode_lines


def unbuffer() -> None:
    """Drop output that cannot be written. Left in a buffer, it would fail the flush before each fork."""
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.FileIO(stream.fileno(), "w", closefd=False), "utf-8", stream.errors, write_through=True
        )
        for stream in (sys.stdout, sys.stderr)
    )


def configure_logs() -> None:
    """Route `structlog` and `logging` through one formatter. Call once in each process."""
    stamps: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*stamps, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )
    rendering = [formatter.remove_processors_meta, _trace_without_values, structlog.processors.JSONRenderer()]
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(foreign_pre_chain=stamps, processors=rendering))  # type: ignore[arg-type]
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("stolp_service").setLevel(logging.INFO)


def write(events: Sequence[EventDict]) -> None:
    """Log complete events at level INFO. Through `logging`, a request's line costs more than its score."""
    if _log.isEnabledFor(logging.INFO):
        for start in range(0, len(events), LINES_PER_WRITE):
            with suppress(OSError):  # as in `logging`, a full disk or a closed pipe fails no request
                sys.stderr.write(_encode_lines(events[start : start + LINES_PER_WRITE]).decode())


def _trace_without_values(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    """Keep an exception's type and frames but not its message, which may quote an applicant's value."""
    if not (given := event.pop("exc_info", None)):
        return event
    error = sys.exception() if given is True else given[1] if isinstance(given, tuple) else given
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)
        event["exception"] = f"{type(error).__module__}.{type(error).__qualname__}"
        event["frames"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return event
