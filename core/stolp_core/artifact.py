"""Models and tables as bytes, for the registry and for export."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from stolp_core import archive
from stolp_core.errors import refusal, require
from stolp_core.methods import METHODS
from stolp_core.methods.protocol import Json
from stolp_core.model import Model, Trained
from stolp_core.table import Numbers, Table, Texts

MODEL_FORMAT = 1
TABLE_FORMAT = 1

Stored = TypeVar("Stored")


@dataclass(frozen=True)
class _ModelFile(Generic[Stored]):
    model: Stored
    lineage: Json


@dataclass(frozen=True)
class _Named:
    method: str


@dataclass(frozen=True)
class _TableFile:
    names: list[str]
    numbers: dict[str, Numbers]
    texts: dict[str, Texts]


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
    require(stored.model.params.get("variant") in ("robust", "published"), "parameters")
    stored.model.check()
    return stored.model, stored.lineage


def dump_table(table: Table) -> bytes:
    numbers = {name: series for name, series in table.series.items() if isinstance(series, Numbers)}
    texts = {name: series for name, series in table.series.items() if isinstance(series, Texts)}
    return archive.pack("table", TABLE_FORMAT, _TableFile(list(table.series), numbers, texts))


def load_table(data: bytes) -> Table:
    stored = archive.unpack("table", TABLE_FORMAT, data).read(_TableFile)
    series = stored.numbers | stored.texts
    return Table({name: series[name] for name in stored.names})
