"""What the cells of a file or a data frame mean. Both become a `Sheet`, and `series` reads that.

polars starts threads, which do not survive a fork, so only the modules that read a sheet import it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stolp_core.errors import Fault
from stolp_core.table import Table

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Sheet:
    """Named cells, before they have a meaning.

    `column(name)` gives texts or, where the source has them, floats. It is called one column at a time, so
    that the source is never held twice. `separator` is None unless the source is delimited text.
    """

    names: Sequence[str]
    rows: int
    column: Callable[[str], pl.Series]
    separator: str | None = None
    warnings: Sequence[Fault] = ()


@dataclass(frozen=True)
class Inferred(Table):
    """A sheet's table. A column with `faults` is meant as numbers, but has cells that are none.

    It is kept as texts, so that a column which nobody needs stops nothing.
    """

    faults: Mapping[str, Sequence[Fault]]
