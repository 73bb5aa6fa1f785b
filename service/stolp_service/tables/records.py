"""JSON records: `[{...}, ...]` or `{"records": [{...}, ...]}`."""

import codecs
import json
import re
from typing import Any

import msgspec

from stolp_core.errors import Fault, refusal, refuse_any
from stolp_service.tables.sheet import NOT_UTF8, check_distinct, check_size

MAX_NESTING = 32
SHORT_BYTES = 2**20

_TOO_DEEP = f"The JSON is nested more than {MAX_NESTING} levels deep, which is the limit."
_RULES = (
    "JSON has no comments, single quotes, trailing commas or NaN. "
    "A blank is null, and the records go in one list, not one on each line."
)
_COMMENTS = rb"(?:\s++|(?://|#)[^\n]*+|/\*(?s:.*?)\*/)*+"
# A bracket alone is not enough: a delimited file may start with a name such as [id].
_starts_as_json = re.compile(
    rb'(?:\xef\xbb\xbf)?%b(?:\{|\[%b(?:[\[\]{"0-9-]|null|\Z))' % (_COMMENTS, _COMMENTS)
).match


def is_json(body: bytes, media_type: str | None = None) -> bool:
    """Whether the body is JSON, by its content: clients often send a wrong Content-Type."""
    # A header may start with a bracket too, so text/csv settles a body that does not end with one.
    return bool(_starts_as_json(body)) and (media_type != "text/csv" or body.rstrip()[-1:] in b"]}")


def json_records(body: bytes) -> list[dict[str, object]]:
    """The body's records: one or more."""
    body = body.removeprefix(codecs.BOM_UTF8)
    containers = body.count(b"{") + body.count(b"[")
    if len(body) > SHORT_BYTES:  # decoded, punctuation alone would take thirty times its size
        check_size(rows=containers - 2, cells=body.count(b","))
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
        _check_nesting(document)
    if body.count(b":") > sum(map(len, records)) + isinstance(document, dict):
        # msgspec would keep the last of two equal keys, unsaid.
        json.loads(body, object_pairs_hook=_check_keys, parse_int=len, parse_float=len)
    return records


def _decode(body: bytes) -> Any:
    try:
        return msgspec.json.decode(body.decode())
    except UnicodeDecodeError:
        raise refusal(NOT_UTF8) from None
    except RecursionError:
        raise refusal(_TOO_DEEP) from None
    except msgspec.DecodeError as error:
        raise refusal(f"The body is not valid JSON ({error}). {_RULES}") from None


def _check_nesting(document: object) -> None:
    level = [document]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    if level:
        raise refusal(_TOO_DEEP)


def _check_keys(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        check_distinct([key for key, _ in pairs])
