"""JSON records: `[{...}, ...]` or `{"records": [{...}, ...]}`."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from stolp_core.errors import Fault, refusal, refuse_any
from stolp_service.nesting import TOO_DEEP, check_nesting
from stolp_service.tables.limits import NOT_UTF8, check_distinct, check_size

SHORT_BYTES = 2**20
PART_ROWS = 2000

_RULES = (
    "JSON has no comments, single quotes, trailing commas or NaN. "
    "A blank is null, and the records go in one list, not one on each line."
)
_COMMENTS = rb"(?:\s++|(?://|#)[^\n]*+|/\*(?s:.*?)\*/)*+"
# A bracket alone is not enough: a delimited file may start with a name such as [id].
_starts_as_json = re.compile(
    rb'(?:\xef\xbb\xbf)?%b(?:\{|\[%b(?:[\[\]{"0-9-]|null|\Z))' % (_COMMENTS, _COMMENTS)
).match
_opening = re.compile(rb'(?:\xef\xbb\xbf)?\s{0,99}(\{\s{0,99}"records"\s{0,99}:)?').match


def is_json(body: bytes, media_type: str | None = None) -> bool:
    """Whether the body is JSON, by its content: clients often send a wrong Content-Type."""
    # A header may start with a bracket too, so text/csv settles a body that does not end with one.
    return bool(_starts_as_json(body)) and (media_type != "text/csv" or body.rstrip()[-1:] in b"]}")


def json_records(body: bytes) -> list[dict[str, object]]:
    """The body's records: one or more."""
    body = body.removeprefix(codecs.BOM_UTF8)
    containers = _containers(body)
    document = _decode(body)
    records = document.get("records") if isinstance(document, dict) else document
    if not isinstance(records, list) or not records:
        raise refusal('Expected one or more records, as in {"records": [{"income": 1200.5}]}.', "records")
    check_size(rows=len(records))
    refuse_any(
        Fault("Expected an object of names and values.", row=row)
        for row, record in enumerate(records, 1)
        if not isinstance(record, dict)
    )
    check_size(len(records), max(map(len, records)))
    # Counting punctuation clears the usual, flat body of both slower checks.
    if containers > len(records) + 2:
        check_nesting(document)
    if body.count(b":") > sum(map(len, records)) + isinstance(document, dict):
        # msgspec would keep the last of two equal keys, unsaid.
        json.loads(body, object_pairs_hook=_check_keys, parse_int=len, parse_float=len)
    return records


def json_parts(body: bytes) -> Iterator[bytes]:
    """The body as several of its own shape that share out its records, which as objects are far larger.

    A body of another shape, or a malformed one, comes whole, for `json_records` to read or refuse.
    """
    _containers(body)
    opening = _opening(body)
    assert opening  # it may be empty
    end = body.rfind(b"]") + 1
    closing = b"}" if opening[1] else b""
    records: list[msgspec.Raw] = []
    if body[end:].strip() == closing:
        with suppress(ValueError, RecursionError):
            records = msgspec.json.decode(memoryview(body)[opening.end() : end], type=list[msgspec.Raw])
    if not records:
        yield body
    for start in range(0, len(records), PART_ROWS):
        yield b"%b[%b]%b" % (opening[0], b",".join(records[start : start + PART_ROWS]), closing)


def _containers(body: bytes) -> int:
    """A bound on the lists and objects, within the limits: decoded, they take thirty times their size."""
    containers = body.count(b"{") + body.count(b"[")
    if len(body) > SHORT_BYTES:
        check_size(rows=containers - 2, cells=body.count(b","))
    return containers


def _decode(body: bytes) -> Any:
    try:
        return msgspec.json.decode(body.decode())
    except UnicodeDecodeError:
        raise refusal(NOT_UTF8) from None
    except RecursionError:
        raise refusal(TOO_DEEP) from None
    except msgspec.DecodeError as error:
        raise refusal(f"The body is not valid JSON ({error}). {_RULES}") from None


def _check_keys(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        check_distinct([key for key, _ in pairs])
