"""JSON records as a sheet: a column for each key."""

from collections.abc import Sequence
from itertools import chain, repeat

import polars as pl

from stolp_core.cells import Lookup, tidy, to_text
from stolp_core.errors import Fault, refusal, refuse_any, rows_after
from stolp_core.sheets import Sheet, typed
from stolp_service.tables.limits import LONG_CELL, MAX_CELL_CHARACTERS, check_distinct, check_size
from stolp_service.tables.records import json_parts, json_records

Record = dict[str, object]

_UNNAMED = "Every value in a record needs a name, and there must be at least one."


def read(body: bytes, wanted: Sequence[str]) -> Sheet:
    """The records' cells."""
    return _wanted(body, wanted) if wanted else _all(body)


def _all(body: bytes) -> Sheet:
    """Every key's column, in which an absent key is a blank. Few records are held as objects at a time."""
    parts: list[tuple[int, dict[str, pl.Series]]] = []
    first_gaps: dict[str, int] = {}  # by name: the first row that lacks it, or 0
    widths: list[int] = []
    for part in json_parts(body):
        start = len(widths)
        with rows_after(start):
            records, names = _tidied(json_records(part))
            first_gaps |= {name: min(start, 1) for name in names if name not in first_gaps}
            check_size(start + len(records), len(first_gaps))
            filled = (name for name in names if any(record.get(name) is not None for record in records))
            cells = {name: _cells(records, name) for name in filled}
        parts.append((len(records), cells))
        widths += map(len, records)
        if min(widths[start:]) < len(first_gaps):
            for name in [name for name, row in first_gaps.items() if not row]:
                lacking = (row for row, record in enumerate(records, start + 1) if name not in record)
                first_gaps[name] = next(lacking, 0)
    if not first_gaps:
        raise refusal(_UNNAMED)
    warnings = []
    if short := sum(width < len(first_gaps) for width in widths):
        name = min((name for name, row in first_gaps.items() if row), key=first_gaps.__getitem__)
        message = f"An absent key was read as a blank. Records that lack a key: {short}."
        warnings.append(Fault(message, name, first_gaps[name]))
    return Sheet(list(first_gaps), len(widths), lambda name: _joined(parts, name), warnings=warnings)


def _joined(parts: list[tuple[int, dict[str, pl.Series]]], name: str) -> pl.Series:
    """One column from all the parts: texts, unless each has numbers or blanks alone."""
    pieces = [
        cells[name] if name in cells else pl.Series([None] * rows, dtype=pl.Float64) for rows, cells in parts
    ]
    if any(piece.dtype == pl.String for piece in pieces):
        pieces = [one if one.dtype == pl.String else pl.Series(list(map(to_text, one))) for one in pieces]
    return _checked(pl.concat(pieces, rechunk=True), name)


def _wanted(body: bytes, wanted: Sequence[str]) -> Sheet:
    """The cells when names are wanted. Those are matched in each record alone, and none may be absent."""
    records, names = _tidied(json_records(body))
    if uneven := min(map(len, records)) < len(names):
        records = [_matched(record, wanted) for record in records]
        names = list(dict.fromkeys(chain.from_iterable(records)))

    def column(name: str) -> pl.Series:
        if uneven and name in wanted:
            refuse_any(
                Fault("The record lacks this key. Send null for a blank.", name, row)
                for row, record in enumerate(records, 1)
                if name not in record
            )
        return _checked(_cells(records, name), name)

    return Sheet(names, len(records), column)


def _matched(record: Record, wanted: Sequence[str]) -> Record:
    keys = Lookup((key, key) for key in record)
    return record | {name: record[key] for name in wanted if (key := keys.get(name))}


def _tidied(records: list[Record]) -> tuple[list[Record], list[str]]:
    """The records with tidy keys, and all those keys."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(len(records), len(keys))
    names = list(dict.fromkeys(map(tidy, keys)))
    if "" in names:
        raise refusal(_UNNAMED)
    if names != list(keys):
        for row, record in enumerate(records, 1):
            check_distinct(own := list(map(tidy, record)), row)
            records[row - 1] = dict(zip(own, record.values(), strict=True))
    return records, names


def _cells(records: list[Record], name: str) -> pl.Series:
    return typed.of_values(list(map(dict.get, records, repeat(name))), name)


def _checked(cells: pl.Series, name: str) -> pl.Series:
    if cells.dtype == pl.String:
        long = cells.str.len_chars() > MAX_CELL_CHARACTERS
        refuse_any(Fault(LONG_CELL, name, position + 1) for position in long.arg_true())
    return cells
