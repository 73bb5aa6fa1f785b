"""JSON records as a sheet: a column for each key."""

from collections.abc import Sequence
from itertools import chain

import polars as pl

from stolp_core.cells import Lookup, tidy
from stolp_core.errors import Fault, refusal, refuse_any
from stolp_core.sheets import Sheet, typed
from stolp_service.tables.records import json_records
from stolp_service.tables.sheet import LONG_CELL, MAX_CELL_CHARACTERS, check_distinct, check_size

Record = dict[str, object]


def read(body: bytes, wanted: Sequence[str]) -> Sheet:
    """The records' cells. A `wanted` name is matched in each record alone."""
    records = json_records(body)
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(len(records), len(keys))
    if any(key != tidy(key) for key in keys):
        records = [_tidied(record, row) for row, record in enumerate(records, 1)]
    names = list(dict.fromkeys(map(tidy, keys)))
    if not names or "" in names:
        raise refusal("Every value in a record needs a name, and there must be at least one.")
    lacking = [row for row, record in enumerate(records, 1) if len(record) < len(names)]
    warnings = []
    if lacking and wanted:
        records = [_matched(record, wanted) for record in records]
        names = list(dict.fromkeys(chain.from_iterable(records)))
    elif lacking:
        name = next(name for name in names if name not in records[lacking[0] - 1])
        message = f"An absent key was read as a blank. Records that lack a key: {len(lacking)}."
        warnings.append(Fault(message, name, lacking[0]))

    def column(name: str) -> pl.Series:
        if lacking and name in wanted:
            refuse_any(
                Fault("The record lacks this key. Send null for a blank.", name, row)
                for row in lacking
                if name not in records[row - 1]
            )
        cells = typed.of_values([record.get(name) for record in records], name)
        if cells.dtype == pl.String:
            long = cells.str.len_chars() > MAX_CELL_CHARACTERS
            refuse_any(Fault(LONG_CELL, name, position + 1) for position in long.arg_true())
        return cells

    return Sheet(names, len(records), column, warnings=warnings)


def _tidied(record: Record, row: int) -> Record:
    names = list(map(tidy, record))
    check_distinct(names, row)
    return dict(zip(names, record.values(), strict=True))


def _matched(record: Record, wanted: Sequence[str]) -> Record:
    keys = Lookup((key, key) for key in record)
    return record | {name: record[key] for name in wanted if (key := keys.get(name))}
