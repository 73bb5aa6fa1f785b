"""The column that identifies an applicant: echoed with each answer, and never a feature."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from stolp_core.cells import Cell, Lookup, plain, tidy, to_text
from stolp_core.errors import refusal
from stolp_core.table import Numbers, Table


@dataclass(frozen=True)
class Identity:
    """`numeric` ids were numbers in training, so a file's text is echoed as a number, as JSON would be."""

    name: str
    numeric: bool

    def of_records(self, records: Sequence[Mapping[str, object]]) -> list[Cell]:
        """Each record's id as it was sent, or None."""
        ids: list[Cell] = []
        for row, record in enumerate(records, 1):
            value = record[self.name] if self.name in record else self._find(record)
            if not isinstance(value, str | int | float | None):
                raise refusal("An id must be text or a number.", self.name, row)
            ids.append(value)
        return ids

    def of_table(self, table: Table) -> list[Cell]:
        """Each row's id, or None."""
        series = Lookup(table.series.items()).get(self.name)
        if series is None:
            return [None] * len(table)
        if isinstance(series, Numbers):
            numbers = [None if math.isnan(value) else plain(value) for value in series.values.tolist()]
            return [*numbers] if self.numeric else [to_text(number) or None for number in numbers]
        levels = [*(map(_as_number, series.levels) if self.numeric else series.levels), None]
        return [levels[code] for code in series.codes.tolist()]

    def _find(self, record: Mapping[str, object]) -> object:
        return Lookup((tidy(key), value) for key, value in record.items()).get(self.name)


def _as_number(text: str) -> Cell:
    with suppress(ValueError):
        if str(number := int(text)) == text:
            return number
    return text
