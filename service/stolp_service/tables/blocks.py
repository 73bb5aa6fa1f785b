"""A table as it is stored: a head, and blocks of rows that can be read apart from each other.

A block holds one column after another, in 8 little-endian bytes a cell: a float, or a level's position.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from stolp_core.table import Numbers, Series, Table, Texts

Cells = np.ndarray[tuple[int], np.dtype[Any]]


@dataclass(frozen=True)
class Heading:
    """A series without its rows. Numbers have no `kind`."""

    kind: Any = None
    levels: tuple[str, ...] = ()
    quoted: bool = False

    @property
    def dtype(self) -> str:
        return "<i8" if self.kind else "<f8"

    def series(self, cells: Cells) -> Series:
        return Texts(cells, self.levels, self.kind) if self.kind else Numbers(cells, self.quoted)


@dataclass(frozen=True)
class Head:
    headings: dict[str, Heading]
    block_rows: int

    def read(self, block: Callable[[int], bytes], rows: range) -> Table:
        """These consecutive rows, given a way to fetch a block by its number."""
        headings = self.headings.values()
        columns = [np.empty(len(rows), heading.dtype) for heading in headings]
        for first in range(rows.start - rows.start % self.block_rows, rows.stop, self.block_rows):
            stored = np.frombuffer(block(first // self.block_rows), "<i8").reshape(len(columns), -1)
            stored = stored[:, max(rows.start - first, 0) : rows.stop - first]
            at = max(first - rows.start, 0)
            for column, cells in zip(columns, stored, strict=True):
                column[at : at + len(cells)] = cells.view(column.dtype)
        series = map(Heading.series, headings, columns, strict=True)
        return Table(dict(zip(self.headings, series, strict=True)))


def split(table: Table, block_bytes: int) -> tuple[bytes, Iterator[bytes]]:
    """The head, and the blocks, each made when it is asked for."""
    headings, columns = {}, []
    cells: Cells
    for name, series in table.series.items():
        if isinstance(series, Numbers):
            headings[name], cells = Heading(quoted=series.quoted), series.values
        else:
            headings[name], cells = Heading(series.kind, series.levels), series.codes
        columns.append(np.asarray(cells, headings[name].dtype))
    rows = max(block_bytes // (8 * len(columns)), 1)
    starts = range(0, len(table), rows)
    blocks = (b"".join(column[start : start + rows].tobytes() for column in columns) for start in starts)
    return msgspec.json.encode(Head(headings, rows)), blocks


def head_of(data: bytes) -> Head:
    return msgspec.json.decode(data, type=Head)
