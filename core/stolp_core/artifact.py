"""Models as bytes, for the registry and for export."""

from dataclasses import dataclass, fields
from typing import Any

from stolp_core import archive
from stolp_core.errors import refusal, require
from stolp_core.methods import METHODS
from stolp_core.methods.protocol import Json
from stolp_core.model import Model, Trained

MODEL_FORMAT = 1
LINEAGE_DEPTH = 16  # lists and objects within each other


@dataclass(frozen=True)
class _ModelFile[Stored]:
    model: Stored
    lineage: Json


@dataclass(frozen=True)
class _Named:
    method: str


def dump(model: Model, lineage: Json) -> bytes:
    """One file that scores identically wherever it is loaded. `lineage` says where the model came from."""
    return archive.pack("model", MODEL_FORMAT, _ModelFile(model, lineage))


def load(data: bytes) -> tuple[Model, Json]:
    """The model in a file, and its lineage. The file is untrusted, so all of it is checked."""
    opened = archive.unpack("model", MODEL_FORMAT, data)
    method = METHODS.get(opened.read(_ModelFile[_Named]).model.method)
    if method is None:
        raise refusal("The model file names a method that this release does not have.")
    trained: Any = Trained
    file: Any = _ModelFile
    stored = opened.read(file[trained[method.fitted]])
    if not _is_shallow(stored.lineage, LINEAGE_DEPTH):
        raise refusal(f"The model file is damaged: its lineage is more than {LINEAGE_DEPTH} levels deep.")
    require(stored.model.params.keys() <= {one.name for one in fields(method.params)}, "parameters")
    stored.model.check()
    return stored.model, stored.lineage


def _is_shallow(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    parts = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_shallow(part, depth - 1) for part in parts)
