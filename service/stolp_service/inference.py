"""The Open Inference Protocol's tensors: as records for the scorer, and from its predictions."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec

from stolp_core.cells import Cell, to_text
from stolp_core.credit.policy import Policy
from stolp_core.errors import refusal
from stolp_core.model import Model
from stolp_service import batch_limits
from stolp_service.answers import Prediction, decode_predictions
from stolp_service.decisions.entries import Entry
from stolp_service.nesting import TOO_DEEP
from stolp_service.schema import Json

MAX_NAME_CHARACTERS = 200_000_000  # records repeat every name in every row
MAX_LISTS = 5_000_000  # decoded, each takes twenty times its bytes
BINARY = "Binary tensors are not supported. Send JSON data: with tritonclient, binary_data=False."

Datatype = Literal[
    "BOOL", "BYTES", "FP16", "FP32", "FP64",
    "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
]  # fmt: skip

_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN', re.DOTALL)
_FIRST_SIZE = re.compile(rb'"shape"\s*:\s*\[\s*([0-9]+)')


class Tensor(msgspec.Struct):
    """`data` is flat in row-major order, or a list for each row."""

    name: str
    datatype: Datatype
    shape: Annotated[list[int], msgspec.Meta(min_length=1, max_length=2)]
    data: list[Cell | list[Cell]]


class Wanted(msgspec.Struct):
    name: str


class Inference(msgspec.Struct):
    """A request. `parameters` are hints that a server may ignore, as this one does."""

    inputs: Annotated[list[Tensor], msgspec.Meta(min_length=1)]
    outputs: list[Wanted] | None = None
    id: str | None = None


def parse(body: bytes) -> Inference:
    """Python's clients write a blank number as NaN, which JSON lacks: it is read as null."""
    if len(body) > MAX_LISTS and body.count(b"[") > MAX_LISTS:
        raise refusal(f"A request may hold {MAX_LISTS:,} lists. Send each tensor's data flat.", "inputs")
    if b"NaN" in body:
        body = _STRING_OR_NAN.sub(lambda found: found[1] or b"null", body)
    try:
        return msgspec.json.decode(body, type=Inference)
    except RecursionError as error:
        raise refusal(TOO_DEEP) from error
    except ValueError as error:
        # The binary extension's header is no sure sign: tritonclient leaves it in its caller's headers.
        if b'"binary_data_size"' in body:
            raise refusal(BINARY) from error
        if isinstance(error, msgspec.ValidationError):
            raise refusal(str(error)[:300]) from error
        raise refusal("The body is not valid JSON in UTF-8. It must not be compressed.") from error


def rows_claimed(body: bytes) -> float:
    """The rows of the first tensor, at a glance. `records` refuses tensors that have other shapes."""
    found = _FIRST_SIZE.search(body)
    return float(found[1]) if found else math.inf


def inputs(model: Model) -> list[Json]:
    """One tensor for each feature, and one for the id, which may be left out."""
    described = [
        _describe(one.name, "FP64" if one.type == "number" else "BYTES") for one in model.columns.all
    ]
    return described + ([_describe(model.id_column, "BYTES") | {"optional": True}] if model.id_column else [])


def outputs(model: Model, policy: Policy, wanted: Sequence[Wanted] | None = None) -> list[Json]:
    """The wanted tensors, by default all. Each is named for its field of a `Prediction`."""
    scored = model.positive_class is not None
    decided = scored and bool(policy.cut_offs)
    kinds = {type(label) for label in model.classes} or {int}
    datatypes = {frozenset({bool}): "BOOL", frozenset({int}): "INT64"}
    offered = {
        name: _describe(name, datatype, *width)
        for applies, name, datatype, *width in (
            (True, "label", datatypes.get(frozenset(kinds), "BYTES" if str in kinds else "FP64")),
            (model.classes, "probabilities", "FP64", len(model.classes)),
            (scored, "probability", "FP64"),
            (scored, "points", "INT64"),
            (decided, "decision", "BYTES"),
            (decided, "reasons", "BYTES"),
            (not model.classes, "similarity", "FP64"),
            (model.finds_new_classes, "new_class", "BOOL"),
            (model.id_column, "id", "BYTES"),
            (True, "warnings", "BYTES"),
        )
        if applies
    }
    names = dict.fromkeys(one.name for one in wanted) if wanted else offered
    if not names.keys() <= offered.keys():
        raise refusal(f"This version's outputs are: {', '.join(offered)}.", "outputs")
    return [offered[name] for name in names]


def records(model: Model, tensors: Sequence[Tensor]) -> bytes:
    """The JSON records that say the same as one tensor for each column, or as one matrix."""
    rows = tensors[0].shape[0]
    batch_limits.check(model, rows)
    if any(tensor.shape[0] != rows for tensor in tensors) or rows < 1:
        raise refusal("Every tensor must have the same number of rows, one or more.", "inputs")
    if len({tensor.name for tensor in tensors}) < len(tensors):
        raise refusal("Two tensors have the same name.", "inputs")
    if len(tensors) == 1 and tensors[0].shape[1:] == [len(model.columns)]:
        columns = _of_matrix(model, tensors[0])
    else:
        columns = {tensor.name: _flat(tensor, 1, len(model.columns)) for tensor in tensors}
    if rows * sum(map(len, columns)) > MAX_NAME_CHARACTERS:
        raise refusal(
            f"With these names, send at most {MAX_NAME_CHARACTERS // sum(map(len, columns)):,} rows.",
            "inputs",
        )
    return msgspec.json.encode(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    )


def reply(asked: Inference, described: Sequence[Json], entry: Entry) -> bytes:
    """The protocol's answer, with the `outputs` that are described."""
    predictions = decode_predictions(entry.answers)
    answer = {
        "model_name": entry.model,
        "model_version": str(entry.version),
        "id": entry.request_id if asked.id is None else asked.id,
        "parameters": {"request_id": entry.request_id},
        "outputs": [_filled(output, predictions) for output in described],
    }
    return msgspec.json.encode(answer)


def _filled(output: Json, predictions: Sequence[Prediction]) -> Json:
    data = [getattr(row, output["name"], None) for row in predictions]
    if output["name"] == "probabilities":
        data = [value for row in data for value in row or ()]
    elif output["name"] in ("reasons", "warnings"):
        data = [msgspec.json.encode(row or []).decode() for row in data]
    elif output["datatype"] == "BYTES":
        data = [value if isinstance(value, str) else to_text(value) for value in data]
    return output | {"shape": [len(predictions), *output["shape"][1:]], "data": data}


def _describe(name: str, datatype: str, *width: int) -> Json:
    return {"name": name, "datatype": datatype, "shape": [-1, *width]}


def _of_matrix(model: Model, tensor: Tensor) -> dict[str, list[Any]]:
    width = len(model.columns)
    if width > 1 and not all(column.type == "number" or column.coded for column in model.columns.all):
        raise refusal("This version has columns of text, so it needs one tensor for each column.", "inputs")
    data = _flat(tensor, width, width)
    return {column.name: data[place::width] for place, column in enumerate(model.columns.all)}


def _flat(tensor: Tensor, width: int, features: int) -> list[Any]:
    name, data = tensor.name[:200], tensor.data
    if (tensor.shape[1:] or [1]) != [width]:
        raise refusal(f"Expected the shape [rows] or [rows, 1], or a lone matrix [rows, {features}].", name)
    if all(isinstance(row, list) and len(row) == width for row in data):
        data = [value for row in data if isinstance(row, list) for value in row]
    if len(data) != tensor.shape[0] * width or any(isinstance(value, list) for value in data):
        raise refusal("The data do not have the stated shape.", name)
    return data
