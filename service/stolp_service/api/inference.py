"""The Open Inference Protocol, version 2, over REST."""

from importlib.metadata import version
from typing import get_args

import msgspec
from flask import Response, request
from marshmallow import Schema, fields, validate

from stolp_core.errors import Fault
from stolp_core.model import Model
from stolp_service import inference, registry
from stolp_service.api import bodies, examples, operations, predictions, problems
from stolp_service.api.access import requires
from stolp_service.api.context import database, model_cache, scorer
from stolp_service.api.routing import Blueprint, Decorator, View
from stolp_service.api.schemas import Open, about
from stolp_service.keys import Role
from stolp_service.registry import CHAMPION
from stolp_service.schema import Json
from stolp_service.state import Serving

PREFIX = "/v2"
LISTED_VERSIONS = 100

blueprint = Blueprint("inference", __name__, description="The Open Inference Protocol, version 2.")


class InferenceError(Schema):
    error = fields.String(required=True)


class Readiness(Schema):
    name = fields.String()
    live = fields.Boolean()
    ready = fields.Boolean()


class ServerMetadata(Schema):
    name = fields.String(required=True)
    version = fields.String(required=True)
    extensions = fields.List(fields.String(), required=True)


class TensorMetadata(Open):
    name = fields.String(required=True)
    datatype = fields.String(required=True, validate=validate.OneOf(get_args(inference.Datatype)))
    shape = fields.List(fields.Integer(), required=True, validate=validate.Length(1, 2))
    optional = fields.Boolean()


class ModelMetadata(Schema):
    name = fields.String(required=True)
    versions = fields.List(fields.String(), required=True)
    platform = fields.String(required=True)
    inputs = fields.List(fields.Nested(TensorMetadata), required=True)
    outputs = fields.List(fields.Nested(TensorMetadata), required=True)


class Tensor(TensorMetadata):
    data = fields.List(fields.Raw(allow_none=True), required=True, metadata=about("In row-major order."))


class WantedTensor(Open):
    name = fields.String(required=True)


class InferenceRequest(Open):
    id = fields.String(allow_none=True, metadata=about("Echoed in the answer."))
    inputs = fields.List(fields.Nested(Tensor), required=True, validate=validate.Length(1))
    outputs = fields.List(fields.Nested(WantedTensor), allow_none=True, metadata=about("By default, all."))


class InferenceAnswer(Schema):
    model_name = fields.String(required=True)
    model_version = fields.String(required=True)
    id = fields.String(required=True)
    parameters = fields.Dict(required=True, metadata=about("`request_id` finds the decision in the log."))
    outputs = fields.List(fields.Nested(Tensor), required=True)


TENSORS = {
    "required": True,
    "content": {"application/json": {"schema": InferenceRequest, "example": examples.TENSORS}},
}


def _route(method: str, path: str, role: Role | None, answer: type[Schema]) -> Decorator:
    """Add a route. One that is about a model gets a twin that names the version."""

    def add(view: View) -> View:
        guarded = requires(role)(blueprint.response(200, answer)(view))
        paths = {view.__name__: path}
        if "<name>" in path:
            guarded = blueprint.alt_response(409, "CONFLICT")(guarded)  # the version is archived
            paths[f"{view.__name__}_by_version"] = path.replace("<name>", "<name>/versions/<ref>")
        for endpoint, rule in paths.items():
            blueprint.route(PREFIX + rule, methods=[method], endpoint=endpoint)(guarded)
        return view

    return add


def as_error(response: Response) -> Response:
    """A problem document as the protocol's error, which is one string."""
    problem = response.get_json()
    faults = [str(Fault(**fault)) for fault in problem.get("errors", ())]
    response.set_data(msgspec.json.encode({"error": "\n".join(faults) or problem["detail"]}))
    response.content_type = "application/json"
    return response


@blueprint.after_app_request
def _reshape_problem(response: Response) -> Response:
    """Also for a path that no route matches."""
    ours = f"{request.path}/".startswith(f"{PREFIX}/")
    return as_error(response) if ours and response.mimetype == problems.MEDIA_TYPE else response


@_route("GET", "", Role.SCORER, ServerMetadata)
def get_server_metadata() -> Json:
    """Name the server."""
    return {"name": "stolp", "version": version("stolp"), "extensions": []}


@_route("GET", "/health/live", None, Readiness)
def check_server_live() -> Json:
    """Say that the process answers."""
    return {"live": True}


@_route("GET", "/health/ready", None, Readiness)
def check_server_ready() -> Json:
    """Say that the server can score."""
    operations.require_ready()
    return {"live": True, "ready": True}  # the specification names the first, KServe's client the second


@_route("GET", "/models/<name>/ready", Role.SCORER, Readiness)
def check_model_ready(name: str, ref: str = CHAMPION) -> Json:
    """Load a version, and say that it can score."""
    _load(name, ref)
    return {"name": name, "ready": True}


@_route("GET", "/models/<name>", Role.SCORER, ModelMetadata)
def get_model_metadata(name: str, ref: str = CHAMPION) -> Json:
    """Show a version's input and output tensors."""
    serving, model = _load(name, ref)
    newest = registry.list_versions(database(), name, LISTED_VERSIONS, 0).items
    return {
        "name": name,
        "versions": [str(one.number) for one in reversed(newest) if not one.archived_at],
        "platform": f"stolp_{model.method}",
        "inputs": inference.inputs(model),
        "outputs": inference.outputs(model, serving.policy),
    }


@_route("POST", "/models/<name>/infer", Role.SCORER, InferenceAnswer)
@blueprint.doc(requestBody=TENSORS)
def infer(name: str, ref: str = CHAMPION) -> Response:
    """Score tensors: one for each column, or one matrix. The answer is logged before it is sent."""
    return predictions.respond(name, bodies.read_body(bodies.MAX_PREDICT_BYTES), ref, "tensors")


def _load(name: str, ref: str) -> tuple[Serving, Model]:
    serving = scorer().state().serving(name, ref)
    return serving, model_cache().get(serving.version_id)
