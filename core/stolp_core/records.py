"""The quick way from records to cells, for those that spell each feature exactly and have its usual type.

It declines all else, and `Columns.encode_records` then gives the same cells or says what is wrong.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, cycle
from operator import getitem
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import astuple

from stolp_core.arrays import Matrix
from stolp_core.cells import LARGEST_NUMBER, Cell
from stolp_core.columns import Column, Columns

MANY_ROWS = 64  # from here on, it is quicker to go by column

_NUMBER: Any = (
    Annotated[int, msgspec.Meta(ge=-int(LARGEST_NUMBER), le=int(LARGEST_NUMBER))]
    | Annotated[float, msgspec.Meta(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]
    | None
)


class Applicants(NamedTuple):
    """Rows to score. Unlike `cells`, `values` are as they were sent, and so keep a new category."""

    cells: Matrix  # (rows, the model's columns)
    ids: list[Cell] | None  # None if the model has no id column
    values: Sequence[Sequence[object]]  # by row, in the model's columns and no others


class _Numbers(dict[Cell, float]):
    __missing__ = float


class _Levels(dict[Cell, float]):
    """A column's cells by value: those of training are looked up, and others worked out each time."""

    def __init__(self, column: Column) -> None:
        known = [None, *column.levels, *map(column.decode, range(len(column.levels)))]
        super().__init__((value, column.encode(value)) for value in known)
        self._column = column

    def __missing__(self, value: Cell) -> float:
        return self._column.encode(value)


class RecordReader:
    """One model's features as a msgspec struct. The `ValueError` says that a name cannot be a field's."""

    def __init__(self, columns: Columns, id_column: str | None) -> None:
        usual = {column.name: _usual_type(column) for column in columns.all}
        known = {column.name: _known_type(column) for column in columns.all}
        identity = {} if id_column is None else {id_column: Cell}
        self._features = _list_of(usual)
        self._values: Any = list[tuple[tuple(usual.values())]]  # type: ignore[misc]
        self._decode_usual, self._decode_known = _decoder(usual | identity), _decoder(known | identity)
        self._width, self._has_id = len(usual | identity), bool(identity)
        self._cells = [
            _Numbers({None: math.nan}) if column.type == "number" else _Levels(column)
            for column in columns.all
        ]

    def of_json(self, body: bytes) -> Applicants | None:
        """The rows of `{"records": [...]}`, if each holds the features, any id, and nothing else."""
        try:
            rows = list(map(astuple, self._decode(body)))
            # A colon to spare may be a repeated key, of which msgspec would keep the last, unsaid.
            if not rows or body.count(b":") != len(rows) * self._width + 1:
                return None
            if self._has_id:
                return self._encode([row[:-1] for row in rows], [row[-1] for row in rows])
            return self._encode(rows, None)
        except (ValueError, RecursionError):
            return None

    def of_records(self, records: Sequence[Mapping[str, object]]) -> Applicants | None:
        """The rows of decoded records, without their ids."""
        with suppress(ValueError):
            return self._encode(list(map(astuple, msgspec.convert(records, self._features))), None)
        return None

    def of_values(self, rows: Sequence[Sequence[object]]) -> Applicants | None:
        """The rows of which these are the `values`, without their ids."""
        with suppress(ValueError):
            return self._encode(msgspec.convert(rows, self._values), None)
        return None

    def _decode(self, body: bytes) -> Any:
        try:
            return self._decode_known(body).field0
        except msgspec.ValidationError:
            return self._decode_usual(body).field0

    def _encode(self, rows: list[tuple[Cell, ...]], ids: list[Cell] | None) -> Applicants:
        if len(rows) < MANY_ROWS:
            flat = map(getitem, cycle(self._cells), chain.from_iterable(rows))
            return Applicants(np.fromiter(flat, np.float64).reshape(len(rows), -1), ids, rows)
        columns = (
            values if isinstance(cell_of, _Numbers) else map(cell_of.__getitem__, values)
            for cell_of, values in zip(self._cells, zip(*rows, strict=True), strict=True)
        )
        count = len(rows) * len(self._cells)
        by_column = np.fromiter(chain.from_iterable(columns), np.float64, count)  # None is read as NaN
        return Applicants(by_column.reshape(-1, len(rows)).T.copy(), ids, rows)


def _usual_type(column: Column) -> Any:
    if column.type == "number":
        return _NUMBER
    # Never numbers and booleans together: as keys, 1 and True are the same.
    return str | int | float | None if column.coded else str | bool | None


def _known_type(column: Column) -> Any:
    """A category's levels alone, which msgspec finds without making a new string for each cell."""
    return Literal[(None, *column.levels)] if column.levels and not column.coded else _usual_type(column)


def _decoder(types: dict[str, Any]) -> Callable[[bytes], Any]:
    return msgspec.json.Decoder(_struct({"records": _list_of(types)})).decode


def _struct(types: dict[str, Any]) -> Any:
    names = {f"field{place}": name for place, name in enumerate(types)}
    fields = [(field, types[name]) for field, name in names.items()]
    return msgspec.defstruct("Record", fields, rename=names, gc=False)


def _list_of(types: dict[str, Any]) -> Any:
    return list[_struct(types)]  # type: ignore[misc]
