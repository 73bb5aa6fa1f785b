"""A request to score, and its reply in each form. A reply is made from the entry that the log keeps."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from stolp_core.credit.policy import Policy
from stolp_core.model import Model
from stolp_service import answers, inference
from stolp_service.decisions.entries import Entry
from stolp_service.keys import Caller
from stolp_service.registry import CHAMPION
from stolp_service.schema import Json

Form = Literal["json", "csv", "tensors"]


class Request(msgspec.Struct, frozen=True, gc=False):
    """Rows to score, as JSON records, a file or tensors. `id` is one of `request_ids.new`."""

    id: str
    authorization: str | None
    model: str
    body: bytes
    ref: str = CHAMPION
    media_type: str | None = None
    form: Form = "json"  # of the reply; tensors answer tensors
    explain: bool = False
    idempotency_key: str | None = None
    signed_in: Caller | None = None  # a key that the console has checked, in place of `authorization`


class Reply(msgspec.Struct, frozen=True, gc=False):
    """A `repeated` reply is that of an earlier request, and has that request's id."""

    request_id: str
    body: bytes
    media_type: str
    version: int
    rows: int
    warnings: Sequence[str]  # about the file that was sent
    repeated: bool = False


class Tensors(NamedTuple):
    """A request in the Open Inference Protocol, and the outputs that answer it."""

    asked: inference.Inference
    outputs: list[Json]


def tensors_of(request: Request, model: Model, policy: Policy) -> Tensors | None:
    """None for a request of another form."""
    if request.form != "tensors":
        return None
    asked = inference.parse(request.body)
    return Tensors(asked, inference.outputs(model, policy, asked.outputs))


def reply(
    request: Request, model: Model, entry: Entry, tensors: Tensors | None, warnings: Sequence[str]
) -> Reply:
    """The entry's answers, in the form that was asked for."""
    media_type = "application/json"
    if tensors:
        body = inference.reply(*tensors, entry)
    elif request.form == "csv":
        body, media_type = answers.as_csv(model, answers.decode_predictions(entry.answers)), "text/csv"
    else:
        document = {
            "model": entry.model,
            "version": entry.version,
            **({"policy": entry.policy} if entry.policy else {}),
            "request_id": entry.request_id,
            "classes": model.classes,
            **({"warnings": warnings} if warnings else {}),
            "predictions": msgspec.Raw(entry.answers),
        }
        body = msgspec.json.encode(document)
    return Reply(entry.request_id, body, media_type, entry.version, entry.rows, warnings)
