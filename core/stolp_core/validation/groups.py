"""The groups of a protected column: its values if they are few, and otherwise bands of even weight."""

from collections.abc import Iterator

import numpy as np

from stolp_core.arrays import Indices, Mask, Vector
from stolp_core.cells import plain
from stolp_core.credit.binning import Spell, bin_levels, bin_numbers
from stolp_core.table import Numbers, Series

BANDS = 5
MOST_CODES = 10  # up to this many different numbers are codes for groups, not a quantity


def groups_of(series: Series, places: Indices, weights: Vector) -> Iterator[tuple[str, Mask]]:
    """Each group's name and its members, among the rows at `places`."""
    spell: Spell = plain
    if isinstance(series, Numbers):
        cells, ordered = series.values[places], series.distinct > MOST_CODES
    else:
        cells, ordered = np.where(series.blanks, np.nan, series.codes)[places], series.kind == "date"
        spell = lambda code: series.levels[int(code)]  # noqa: E731
    binning = bin_numbers(cells, weights, BANDS, spell) if ordered else bin_levels(cells, weights, spell)
    bins = binning.place(cells)
    for place in np.flatnonzero(np.bincount(bins)).tolist():
        yield binning.names[place], bins == place
