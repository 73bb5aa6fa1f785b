"""The kernel that turns values into cells, against `Column.encode`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stolp_core.columns import Column, Columns
from stolp_core.packed import Encoder

EDGES = [
    sign * 2**bits + step
    for sign in (1, -1)
    for bits in (0, 5, 7, 8, 15, 16, 31, 32, 53)
    for step in (-1, 0, 1)
]
LEVELS = ("é", "true", "12", *("x" * size for size in (1, 31, 32, 255, 256, 65_535, 65_536)))
COLUMNS = Columns(
    (
        Column("amount", "number"),
        Column("kind", "category", LEVELS),
        Column("same levels in another order", "category", LEVELS[::-1]),
        Column("code", "category", (*dict.fromkeys(map(str, EDGES[:8])), "2.5"), coded=True),
    )
)
NUMBERS = st.sampled_from([*EDGES, 10**18, -(10**18), 2.5, None]) | st.floats(-1e18, 1e18)
CATEGORIES = st.sampled_from([*LEVELS, True, False]) | NUMBERS | st.text(max_size=3)


def check(columns, rows):
    expected = [column.encode(value) for row in rows for column, value in zip(columns.all, row, strict=True)]
    np.testing.assert_array_equal(Encoder(columns).encode([value for row in rows for value in row]), expected)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(NUMBERS, CATEGORIES, CATEGORIES, CATEGORIES), max_size=6))
def test_any_values_give_the_cells_of_their_columns(rows):
    check(COLUMNS, rows)


def test_whole_numbers_of_every_packed_width_keep_their_sign_and_size():
    check(Columns((Column("amount", "number"),)), [[number] for number in EDGES])


@pytest.mark.parametrize("count", [15, 16, 65_535, 65_536])
def test_many_levels_in_arrays_of_every_packed_width_are_told_apart(count):
    levels = tuple(f"k{level}" for level in range(5000))
    check(Columns((Column("kind", "category", levels),)), [[f"k{row % 6000}"] for row in range(count)])
