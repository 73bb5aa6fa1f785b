"""A table in memory: named series of numbers or texts, before any column has a role."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stolp_core.arrays import Indices, Mask, Vector


@dataclass(frozen=True)
class Numbers:
    """Finite numbers, with NaN for a blank. `quoted` ones came as JSON strings; as labels they stay so."""

    values: Vector
    quoted: bool = False

    def __len__(self) -> int:
        return len(self.values)

    @property
    def type(self) -> Literal["number"]:
        return "number"

    @property
    def blanks(self) -> Mask:
        return np.isnan(self.values)

    @property
    def distinct(self) -> int:
        return len(np.unique(self.values[~self.blanks]))

    def take(self, rows: Indices | slice) -> Numbers:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Texts:
    """Texts as positions in `levels`, with -1 for a blank.

    Levels are distinct, sorted, in use, and `cells.tidy`. Dates are spelled in ISO 8601, so that they sort
    by time; booleans are spelled `false` and `true`.
    """

    codes: Indices
    levels: tuple[str, ...]
    kind: Literal["text", "boolean", "date"] = "text"

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def type(self) -> Literal["category", "date"]:
        return "date" if self.kind == "date" else "category"

    @property
    def blanks(self) -> Mask:
        return self.codes < 0

    @property
    def distinct(self) -> int:
        return len(self.levels)

    def take(self, rows: Indices | slice) -> Texts:
        """These rows, with only the levels that they use: an id column has a level for every row."""
        used, codes = np.unique(np.append(self.codes[rows], -1), return_inverse=True)
        return Texts(codes[:-1] - 1, tuple(map(self.levels.__getitem__, used[1:].tolist())), self.kind)


Series = Numbers | Texts


@dataclass(frozen=True)
class Table:
    """One or more series of equal length, by their distinct, tidy names."""

    series: dict[str, Series]

    def __len__(self) -> int:
        return len(next(iter(self.series.values())))

    def take(self, rows: Indices | slice) -> Table:
        return Table({name: series.take(rows) for name, series in self.series.items()})
