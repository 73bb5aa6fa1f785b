"""Versions as lists show them: without levels, curves, tables, warnings and the candidates tried.

Those parts are most of a version's details, so they are passed over in the stored text and never built.
"""

from functools import cache
from typing import TypedDict

import msgspec
from sqlalchemy import Select, Text, cast
from sqlalchemy.orm import Session, defer
from sqlalchemy.orm.attributes import set_committed_value

from stolp_service.schema import Json, Version

AT_ONCE = 50
_LEFT_OUT = ("selection", "warnings", "columns", "metrics")


class _Column(TypedDict):
    name: str
    type: str


_parts = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_report = msgspec.json.Decoder(dict[str, msgspec.Raw] | None).decode


def fetch(session: Session, query: Select[Version]) -> list[Version]:
    """The query's versions, whose `details` hold each column's name and type, and the single figures."""
    columns = cache(msgspec.json.Decoder(list[_Column]).decode)  # most versions of a model have the same
    query_with_text = query.options(defer(Version.details)).add_columns(cast(Version.details, Text))
    versions = []
    for version, text in session.execute(query_with_text.execution_options(yield_per=AT_ONCE)):
        parts = _parts(text)
        details = {name: msgspec.json.decode(part) for name, part in parts.items() if name not in _LEFT_OUT}
        details |= {"columns": columns(bytes(parts["columns"])), "metrics": _figures(parts["metrics"])}
        set_committed_value(version, "details", details)
        versions.append(version)
    return versions


def _figures(metrics: msgspec.Raw) -> Json | None:
    """Those that are no list, object or null."""
    parts = _report(metrics)
    return parts and {
        name: msgspec.json.decode(part) for name, part in parts.items() if memoryview(part)[0] not in b"[{n"
    }
