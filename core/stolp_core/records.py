"""The quick way from records to cells, for those that spell each feature exactly and have its usual type.

It declines all else, and `Columns.encode_records` then gives the same cells or says what is wrong.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import astuple

from stolp_core.arrays import Matrix
from stolp_core.cells import LARGEST_NUMBER, Cell
from stolp_core.columns import Columns
from stolp_core.packed import Encoder

LONG_BYTES = 8192  # from here on, NumPy counts a byte sooner than `bytes.count`

_DECLINED = ValueError, OverflowError, RecursionError
_NUMBER: Any = (
    Annotated[int, msgspec.Meta(ge=-int(LARGEST_NUMBER), le=int(LARGEST_NUMBER))]
    | Annotated[float, msgspec.Meta(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]
    | None
)


class Applicants(msgspec.Struct, frozen=True, gc=False):
    """Rows to score. Unlike `cells`, `values` are as they were sent, and so keep a new category."""

    cells: Matrix  # (rows, the model's columns)
    ids: list[Cell] | None  # None if the model has no id column
    values: Sequence[object]  # row after row, in the model's columns and no others
    warnings: Sequence[str] = ()  # about the file that held them

    def values_by_row(self) -> list[Sequence[object]]:
        rows, width = self.cells.shape
        return [self.values] if rows == 1 else list(zip(*[iter(self.values)] * width, strict=True))


class RecordReader:
    """One model's features as a msgspec struct. The `ValueError` says that a name cannot be a field's."""

    def __init__(self, columns: Columns, id_column: str | None) -> None:
        usual = {column.name: _NUMBER if column.type == "number" else Cell for column in columns.all}
        identity = {} if id_column is None else {id_column: Cell}
        self._features = _list_of(usual)
        self._decode = msgspec.json.Decoder(_struct({"records": _list_of(usual | identity)})).decode
        self._decode_values = msgspec.json.Decoder(_list_of(usual, array_like=True)).decode
        self._width, self._has_id = len(columns), bool(identity)
        self._encoder = Encoder(columns)

    def of_json(self, body: bytes) -> Applicants | None:
        """The rows of `{"records": [...]}`, if each holds the features, any id, and nothing else."""
        try:
            values = _values(self._decode(body).field0)
            # A colon to spare may be a repeated key, of which msgspec would keep the last, unsaid.
            if not values or _colons(body) != len(values) + 1:
                return None
            if not self._has_id:
                return self._encode(values)
            ids = values[self._width :: self._width + 1]
            del values[self._width :: self._width + 1]
            return self._encode(values, ids)
        except _DECLINED:
            return None

    def of_records(self, records: Sequence[Mapping[str, object]]) -> Applicants | None:
        """The rows of decoded records, without their ids."""
        with suppress(*_DECLINED):
            return self._encode(_values(msgspec.convert(records, self._features)))
        return None

    def of_values(self, arrays: Iterable[bytes]) -> Applicants | None:
        """The rows of JSON arrays that each hold some `values_by_row`, without their ids."""
        with suppress(*_DECLINED):
            return self._encode(_values(chain.from_iterable(map(self._decode_values, arrays))))
        return None

    def _encode(self, values: list[Cell], ids: list[Cell] | None = None) -> Applicants:
        return Applicants(self._encoder.encode(values).reshape(-1, self._width), ids, values)


def _values(records: Iterable[msgspec.Struct]) -> list[Cell]:
    values: list[Cell] = []
    for record in records:
        values += astuple(record)
    return values


def _colons(body: bytes) -> int:
    if len(body) < LONG_BYTES:
        return body.count(b":")
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord(":")))


def _struct(types: dict[str, Any], array_like: bool = False) -> Any:
    names = {f"field{place}": name for place, name in enumerate(types)}
    fields = [(field, types[name]) for field, name in names.items()]
    return msgspec.defstruct("Record", fields, rename=names, array_like=array_like, gc=False)


def _list_of(types: dict[str, Any], array_like: bool = False) -> Any:
    return list[_struct(types, array_like)]  # type: ignore[misc]
