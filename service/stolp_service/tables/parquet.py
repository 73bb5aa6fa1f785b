"""Parquet. Its footer settles most limits before a page is unpacked, and only needed columns are read.

pyarrow reads it: polars does not show the footer's unpacked sizes, and so could not refuse a small file
that unpacks to more than the memory.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from stolp_core.cells import Lookup, tidy
from stolp_core.errors import Fault, InputError, refusal, refuse_any
from stolp_core.sheets import Sheet, typed
from stolp_service.tables import limits
from stolp_service.tables.limits import check_distinct, check_size, check_unpacked

_PANDAS_INDEX = "__index_level_"
_TEXTS = pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view, pa.types.is_dictionary
_OTHER_CELLS = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_decimal,
    pa.types.is_boolean,
    pa.types.is_date,
    pa.types.is_timestamp,
    pa.types.is_time,
    pa.types.is_null,
)


def read(body: bytes, wanted: Sequence[str]) -> Sheet:
    """The file's cells. A column of another type than a cell can hold is left out, unless it is `wanted`."""
    with _decoding():
        file = _File(body)
    names = [tidy(field.name) or f"column_{place}" for place, field in enumerate(file.fields, 1)]
    check_distinct(names)
    fields, unread = {}, []
    for name, field in zip(names, file.fields, strict=True):
        if objection := _objection(field):
            unread.append(Fault(objection, name))
        else:
            fields[name] = field
    needed = set(map(Lookup(zip(names, names, strict=True)).get, wanted))
    refuse_any(fault for fault in unread if fault.field in needed or not fields)
    if not file.rows or not fields:
        raise refusal(limits.NO_ROWS)
    warnings = [Fault(f"{fault.message} It was left out.", fault.field) for fault in unread]
    return Sheet(list(fields), file.rows, lambda name: file.cells(fields[name], name), warnings=warnings)


def _objection(field: pa.Field) -> str | None:
    if field.name.startswith(_PANDAS_INDEX):
        return "The column is a pandas index without a name."
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if kind == pa.uuid() or any(test(kind) for test in (*_TEXTS, *_OTHER_CELLS)):
        return None
    what = "lists or records" if pa.types.is_nested(kind) else f"values of the type {kind}"
    return f"The column holds {what}. Only numbers, texts, booleans, dates and times are read."


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException:
        raise refusal("The Parquet file is damaged, cut short or encrypted. Write it again.") from None


class _File:
    """A Parquet file within the limits, which counts its texts as they are read."""

    def __init__(self, body: bytes) -> None:
        self._open = partial(pq.ParquetFile, pa.BufferReader(body), coerce_int96_timestamp_unit="us")
        file = self._open()
        self._footer = file.metadata
        self.fields: list[pa.Field] = list(file.schema_arrow)
        groups = [self._footer.row_group(number) for number in range(self._footer.num_row_groups)]
        self.rows: int = sum(max(group.num_rows, 0) for group in groups)
        check_size(self.rows, len(self.fields))
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks))
        # No text is longer than its chunk, so a batch of this many rows is within the limit.
        self._delta_rows = {
            chunk.path_in_schema: limits.MAX_UNPACKED_BYTES // max(chunk.total_uncompressed_size, 1)
            for chunk in sorted(chunks, key=lambda chunk: chunk.total_uncompressed_size)
            if {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"} & set(chunk.encodings)
        }
        self._text_bytes = 0

    def cells(self, field: pa.Field, name: str) -> pl.Series:
        with _decoding():
            parts = [self._counted(_series(array), name) for array in self._arrays(field)]
            if sum(map(len, parts)) != self.rows:
                raise ValueError("The footer and the pages disagree.")
            return typed.of_series(pl.concat(parts))

    def _arrays(self, field: pa.Field) -> Iterator[pa.Array]:
        """Texts come as a dictionary, in which a repeated one costs nothing, if their encoding allows."""
        as_dictionary = field.name not in self._delta_rows and any(test(field.type) for test in _TEXTS)
        file = self._open(metadata=self._footer, read_dictionary=[field.name] if as_dictionary else None)
        rows = min(self._delta_rows.get(field.name, self.rows), self.rows)
        for group in range(self._footer.num_row_groups):
            for batch in file.iter_batches(rows, [group], [field.name], use_threads=False):
                batch.validate(full=True)
                yield batch.column(field.name)

    def _counted(self, cells: pl.Series, name: str) -> pl.Series:
        if cells.dtype == pl.String:
            self._text_bytes += int(cells.str.len_bytes().cast(pl.Int64).sum())
            check_unpacked(self._text_bytes)
            if (cells.str.len_chars() > limits.MAX_CELL_CHARACTERS).any():
                raise refusal(limits.LONG_CELL, name)
        return cells


def _series(array: pa.Array) -> pl.Series:
    if pa.types.is_dictionary(array.type):
        return pl.Series(array.dictionary).gather(pl.Series(array.indices))
    if array.type == pa.uuid():
        return pl.Series([value and str(value) for value in array.to_pylist()], dtype=pl.String)
    if pa.types.is_timestamp(array.type):  # Arrow keeps UTC, whatever zone it names
        array = array.cast(pa.timestamp(array.type.unit))
    if pa.types.is_decimal(array.type):  # polars has one width, of 38 digits
        digits = array.type.precision
        array = array.cast(pa.decimal128(digits, array.type.scale) if digits <= 38 else pa.string())
    if pa.types.is_float32(array.type):  # by its digits: widened, 0.1 would be 0.10000000149
        array = array.cast(pa.string()).cast(pa.float64())
    return pl.Series(array)
