"""A model's input columns, and how records and tables become its matrix of *cells*.

A cell holds a number as it is, a date in days since 1970, a category's position among the column's levels
(`UNSEEN` for a new one), and NaN for a blank. Every way into a model goes through `Column.encode`.
"""

import difflib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import Any, Literal

import numpy as np

from stolp_core.arrays import Matrix, Vector
from stolp_core.cells import BLANK_WORDS, Cell, Lookup, plain, tidy, to_number, to_text
from stolp_core.dates import to_iso
from stolp_core.errors import MAX_FAULTS, Fault, InputError, refuse_any
from stolp_core.table import Numbers, Series, Table

UNSEEN = -1.0

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_has_leading_zero = re.compile(r"[+-]?0[0-9]").match


@dataclass(frozen=True)
class Column:
    """One feature. `coded` marks a category whose levels were numbers in training."""

    name: str
    type: Literal["number", "category", "date"]
    levels: tuple[str, ...] = ()
    special_values: tuple[float, ...] = ()
    coded: bool = False

    def encode(self, value: object) -> float:
        """The cell for a value. The `ValueError` says why there is none."""
        if self.type == "number":
            return to_number(value)
        text = to_text(value)
        if not text:
            return math.nan
        return _days(text) if self.type == "date" else self._level(text)

    def decode(self, cell: float) -> Cell:
        """The value for a cell, as the user wrote it."""
        if math.isnan(cell):
            return None
        if self.type == "category":
            level = self.levels[int(cell)] if 0 <= cell < len(self.levels) else None
            return plain(float(level)) if level and self.coded else level
        if self.type == "date":
            return (_EPOCH + cell * _DAY).isoformat().removesuffix("T00:00:00")
        return plain(float(cell))

    def encode_series(self, series: Series) -> Vector:
        """The cells for a whole series, each distinct value encoded once."""
        distinct: Sequence[Cell]
        if isinstance(series, Numbers):
            if self.type == "number":
                return series.values
            numbers, codes = np.unique(series.values, return_inverse=True)
            distinct = numbers.tolist()
        else:
            distinct, codes = [*series.levels, None], series.codes
        cells = np.empty(len(distinct))
        objections = {}
        for code, value in enumerate(distinct):
            try:
                cells[code] = self.encode(value)
            except ValueError as error:
                objections[code] = str(error)
        if objections:
            rows = np.flatnonzero(np.isin(codes, list(objections)))
            refuse_any(Fault(objections[codes[row]], self.name, int(row) + 1) for row in rows)
        return cells[codes]

    def describe(self) -> dict[str, Any]:
        described: dict[str, Any] = {"name": self.name, "type": self.type}
        if self.type == "category":
            described["levels"] = [self.decode(code) for code in range(len(self.levels))]
        if self.special_values:
            described["special_values"] = [plain(value) for value in self.special_values]
        return described

    @cached_property
    def _codes(self) -> Lookup[float]:
        return Lookup((level, float(code)) for code, level in enumerate(self.levels))

    def _level(self, text: str) -> float:
        code = self._codes.get(text)
        if code is None and (self.coded or not _has_leading_zero(text)):
            with suppress(ValueError):  # a spreadsheet may have written the level 12 as 12.0
                number = to_number(text)
                if math.isnan(number) and self.coded:
                    return math.nan
                code = self._codes.exact.get(to_text(number))
        return UNSEEN if code is None else code


@dataclass(frozen=True)
class Columns:
    """The features of a model, in the order of its cells."""

    all: tuple[Column, ...]

    def __len__(self) -> int:
        return len(self.all)

    def encode_records(self, records: Sequence[Mapping[str, object]]) -> Matrix:
        """Cells of shape (records, columns). Keys that name no feature are ignored."""
        cells = np.empty((len(records), len(self)))
        refuse_any(self._fill(cells, records))
        return cells

    def encode_table(self, table: Table) -> Matrix:
        """Cells of shape (rows, columns)."""
        keys = self.keys_in(table.series)
        refuse_any(self._absences(keys, table.series))
        cells = np.empty((len(table), len(self)))
        faults: list[Fault] = []
        for place, (column, key) in enumerate(zip(self.all, keys, strict=True)):
            try:
                cells[:, place] = column.encode_series(table.series[key or ""])
            except InputError as error:
                faults += error.faults
        refuse_any(sorted(faults, key=lambda fault: fault.row or 0))
        return cells

    def warnings(self, cells: Matrix) -> dict[int, list[str]]:
        """What to tell the caller about each row that needs it, by row from 0."""
        found: dict[int, list[str]] = {}
        if (unseen := cells == UNSEEN).any():
            for row, place in np.argwhere(unseen & self._categorical).tolist():
                found.setdefault(row, []).append(
                    f"{self.all[place].name}: a category not seen in training, scored as neutral."
                )
        return found

    def values(self, cells: Vector) -> dict[str, Cell]:
        """One row of cells as the user wrote it."""
        return {
            column.name: column.decode(cell) for column, cell in zip(self.all, cells.tolist(), strict=True)
        }

    @cached_property
    def _categorical(self) -> Any:
        return np.array([column.type == "category" for column in self.all])

    @cached_property
    def _names(self) -> dict[str, None]:
        return dict.fromkeys(column.name for column in self.all)

    def keys_in(self, given: Mapping[str, object]) -> list[str | None]:
        """The key that holds each feature, or None. One feature's exact name serves no other."""
        if self._names.keys() <= given.keys():
            return list(self._names)
        keys = Lookup((tidy(key), key) for key in given)
        found = [keys.get(name) for name in self._names]
        return [
            key if key is None or tidy(key) == name or found.count(key) == 1 else None
            for name, key in zip(self._names, found, strict=True)
        ]

    def _absences(
        self, keys: list[str | None], given: Iterable[str], row: int | None = None
    ) -> Iterator[Fault]:
        advice = "add its column, even if it is blank" if row is None else "send null for a blank"
        for name, key in zip(self._names, keys, strict=True):
            if key is None:
                hint = near_miss(name, (other for other in given if other not in self._names))
                yield Fault(f"This feature is absent; {advice}.{hint}", name, row)

    def _fill(self, cells: Matrix, records: Sequence[Mapping[str, object]]) -> Iterator[Fault]:
        for row, record in enumerate(records):
            keys = self.keys_in(record)
            if None in keys:
                yield from self._absences(keys, record, row + 1)
            for place, (column, key) in enumerate(zip(self.all, keys, strict=True)):
                try:
                    cells[row, place] = math.nan if key is None else column.encode(record[key])
                except ValueError as error:
                    yield Fault(str(error), column.name, row + 1)


def near_miss(name: str, others: Iterable[str]) -> str:
    """A sentence that offers the closest of the other names, or nothing."""
    short = (other for other in others if len(other) <= 2 * len(name) + 2)
    spellings = {other.casefold(): other for other in islice(short, 40 * MAX_FAULTS)}
    closest = difflib.get_close_matches(name.casefold()[:200], spellings, n=1, cutoff=0.7)
    return f" The closest to '{name}' is '{spellings[closest[0]]}'." if closest else ""


def _days(text: str) -> float:
    if text.lower() in BLANK_WORDS:
        return math.nan
    return (datetime.fromisoformat(to_iso(text)) - _EPOCH) / _DAY
