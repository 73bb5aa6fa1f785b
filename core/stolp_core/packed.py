"""Cells from values that msgspec has packed as MessagePack, which a kernel can walk and Python objects not.

A category is found by its packed bytes, in a hash table of all the columns' levels.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from stolp_core.arrays import Bytes, Indices, Mask, Vector
from stolp_core.cells import Cell
from stolp_core.columns import Columns
from stolp_core.kernels import inlined, scoring_kernel

UNKNOWN = np.inf  # no cell is infinite
EMPTY = -1

# The first bytes of MessagePack's forms. UNSIGNED, SIGNED, TEXT and ARRAY each begin a run of widths.
FIXED_TEXT, NIL, TRUE = 0xA0, 0xC0, 0xC3
FLOAT, UNSIGNED, SIGNED, TEXT, ARRAY, FIXED_NEGATIVE = 0xCB, 0xCC, 0xD0, 0xD9, 0xDC, 0xE0

_pack = msgspec.msgpack.Encoder().encode


class Encoder:
    """`Column.encode` for many values at once. A numeric column's must be numbers or None."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns.all
        self._numeric = np.array([column.type == "number" for column in columns.all])
        known = [
            (place, _pack(value), column.encode(value))
            for place, column in enumerate(columns.all)
            for value in dict.fromkeys([*column.levels, *map(column.decode, range(len(column.levels)))])
        ]
        self._levels = np.frombuffer(bytearray().join(packed for _, packed, _ in known), np.uint8)
        self._starts = np.cumsum([0, *(len(packed) for _, packed, _ in known)])
        self._places = np.array([place for place, _, _ in known], np.int64)
        self._cells = np.array([cell for _, _, cell in known], np.float64)
        self._slots = _slots(self._levels, self._starts, self._places)

    def encode(self, values: Sequence[Cell]) -> Vector:
        """The cells of values that are listed row after row. Raises `ValueError` or `OverflowError`."""
        packed, cells = bytearray(_pack(values)), np.empty(len(values))
        table = self._slots, self._levels, self._starts, self._places, self._cells
        if _fill(cells, np.frombuffer(packed, np.uint8), self._numeric, *table):
            (unknown,) = np.nonzero(cells == UNKNOWN)
            columns, width = self._columns, len(self._columns)
            cells[unknown] = [columns[at % width].encode(values[at]) for at in unknown.tolist()]
        return cells


@inlined
def _byte(packed: Bytes, at: int) -> int:
    return int(np.int64(packed[np.uint64(at)]))  # unsigned, so that no index is checked for a sign


@inlined
def _big_endian(packed: Bytes, start: int, size: int) -> int:
    number = 0
    for at in range(start, start + size):
        number = number << 8 | _byte(packed, at)
    return number


@inlined
def _size(packed: Bytes, at: int) -> int:
    """The bytes of the value that starts here, with its first."""
    first = _byte(packed, at)
    if FIXED_TEXT <= first < NIL:
        return 1 + first - FIXED_TEXT
    if first <= TRUE or first >= FIXED_NEGATIVE:
        return 1
    if first < TEXT:
        return 9 if first == FLOAT else 1 + (1 << (first - UNSIGNED) % 4)
    digits = 1 << first - TEXT
    return 1 + digits + _big_endian(packed, at + 1, digits)


@inlined
def _number(packed: Bytes, at: int, size: int) -> float:
    first = _byte(packed, at)
    if size == 1:
        return float(first if first < FIXED_NEGATIVE else first - 256)
    bits = _big_endian(packed, at + 1, size - 1)
    if first == FLOAT:
        return float(np.int64(bits).view(np.float64))
    spare = 0 if first < SIGNED else 64 - 8 * (size - 1)  # shifted out and back, they take the sign
    return float(bits << spare >> spare)


@inlined
def _hash(packed: Bytes, start: int, end: int, place: int) -> int:
    digest = place
    for at in range(start, end):
        digest = (digest * 0x01000193 + _byte(packed, at)) & 0xFFFFFFFF
    return (digest * 0x3779B1F5) >> 24


@scoring_kernel
def _slots(levels: Bytes, starts: Indices, places: Indices) -> Indices:
    """An open-addressed table of the levels' numbers, at most a quarter full. Its size is a power of 2."""
    size = 1
    while size <= 4 * len(places):
        size *= 2
    slots = np.full(size, EMPTY)
    for level in range(len(places)):
        slot = _hash(levels, starts[level], starts[level + 1], places[level])
        while slots[slot & size - 1] != EMPTY:
            slot += 1
        slots[slot & size - 1] = level
    return slots


@scoring_kernel
def _fill(
    out: Vector,
    packed: Bytes,
    numeric: Mask,
    slots: Indices,
    levels: Bytes,
    starts: Indices,
    places: Indices,
    cells: Vector,
) -> bool:
    """Write the cell of each value of a packed array, and say whether any is `UNKNOWN`."""
    at = 1 if packed[0] < ARRAY else 3 if packed[0] == ARRAY else 5
    place, unknown, last = 0, False, len(slots) - 1
    for index in range(len(out)):
        size = _size(packed, at)
        if _byte(packed, at) == NIL:
            out[index] = np.nan
        elif numeric[place]:
            out[index] = _number(packed, at, size)
        else:
            cell, slot = UNKNOWN, _hash(packed, at, at + size, place) & last
            while cell == UNKNOWN and slots[slot] != EMPTY:
                level, same = slots[slot], 0
                if places[level] == place and starts[level + 1] - starts[level] == size:
                    while same < size and _byte(levels, starts[level] + same) == _byte(packed, at + same):
                        same += 1
                if same == size:
                    cell = cells[level]
                slot = (slot + 1) & last
            out[index] = cell
            unknown |= cell == UNKNOWN
        at, place = at + size, place + 1 if place + 1 < len(numeric) else 0
    return unknown
