"""JSON records: `[{...}, ...]` or `{"records": [{...}, ...]}`."""

import codecs
import json
import re
from typing import Any

import msgspec

from stolp_core.errors import Fault, refusal, refuse_any
from stolp_service.tables.sheet import NOT_UTF8, check_distinct, check_size

MAX_NESTING = 32

_TOO_DEEP = f"The JSON is nested more than {MAX_NESTING} levels deep, which is the limit."
# A bracket alone is not enough: a delimited file may start with a name such as [id].
_starts_as_json = re.compile(rb'(?:\xef\xbb\xbf)?\s*+(?:\{|\[\s*+(?:[\[\]{"0-9-]|null|\Z))').match


def is_json(body: bytes) -> bool:
    """Whether the body is JSON, by its content: clients often send a wrong Content-Type."""
    return bool(_starts_as_json(body))


def json_records(body: bytes) -> list[dict[str, object]]:
    """The body's records: one or more."""
    body = body.removeprefix(codecs.BOM_UTF8)
    document = _decode(body)
    records = document.get("records") if isinstance(document, dict) else document
    if not isinstance(records, list) or not records:
        raise refusal('Expected one or more records, as in {"records": [{"income": 1200.5}]}.', "records")
    check_size(len(records), 1)
    refuse_any(
        Fault("Expected an object of names and values.", row=row)
        for row, record in enumerate(records, 1)
        if not isinstance(record, dict)
    )
    check_size(len(records), max(map(len, records)))
    # Counting punctuation clears the usual, flat body of both slower checks.
    if body.count(b"{") + body.count(b"[") > len(records) + 2:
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
        raise refusal(f"The body is not valid JSON ({error}). JSON has no NaN: a blank is null.") from None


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
