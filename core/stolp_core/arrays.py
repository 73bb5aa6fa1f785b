"""Array types. Kernel signatures and the checks on a stored model both derive from them."""

from typing import Any, get_args

import numpy as np

Vector = np.ndarray[tuple[int], np.dtype[np.float64]]
Matrix = np.ndarray[tuple[int, int], np.dtype[np.float64]]
Vector32 = np.ndarray[tuple[int], np.dtype[np.float32]]
Matrix32 = np.ndarray[tuple[int, int], np.dtype[np.float32]]
Indices = np.ndarray[tuple[int], np.dtype[np.int64]]
IndexMatrix = np.ndarray[tuple[int, int], np.dtype[np.int64]]
Bytes = np.ndarray[tuple[int], np.dtype[np.uint8]]
Mask = np.ndarray[tuple[int], np.dtype[np.bool_]]


def layout(array_type: Any) -> tuple[np.dtype[Any], int]:
    """The element type and the number of dimensions of one of the types above."""
    shape, dtype = get_args(array_type)
    return np.dtype(get_args(dtype)[0]), len(get_args(shape))
