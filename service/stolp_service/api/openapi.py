"""The routes, and their description: /openapi.json, /docs and the file openapi.yaml."""

import json
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import flask_smorest
import yaml
from apispec import BasePlugin
from flask import Flask
from flask_swagger_ui import get_swaggerui_blueprint
from marshmallow import fields

from stolp_service.api import (
    batches,
    datasets,
    decisions,
    evaluation,
    inference,
    jobs,
    keys,
    models,
    monitoring,
    operations,
    policies,
    predictions,
    problems,
    training,
    versions,
)

RESOURCES = (
    datasets,
    training,
    jobs,
    predictions,
    batches,
    inference,
    policies,
    decisions,
    monitoring,
    models,
    versions,
    evaluation,
    keys,
    operations,
)
INTRODUCTION = """\
Train, version and serve geometric classifiers: upload a table, train a model on it, and score rows.

Send `Authorization: Bearer KEY`. Each operation's `x-role` is the least role that may call it: `scorer`,
then `modeller`, then `admin`. Errors are RFC 9457 problem documents, except under `/v2`.
"""


class Api(flask_smorest.Api):  # type: ignore[misc]
    """Describes errors as problem documents."""

    def _register_responses(self) -> None:
        titles = {status.name: status.phrase for status in HTTPStatus if status >= 400}
        titles |= {"UNPROCESSABLE_CONTENT": "Invalid content", "TOO_LARGE": "The body is too large"}
        titles |= {"DEFAULT_ERROR": "Any other problem"}
        for name, title in titles.items():
            content = {problems.MEDIA_TYPE: {"schema": problems.ProblemSchema}}
            self.spec.components.response(name, {"description": title, "content": content}, lazy=True)
        plain = {"application/json": {"schema": inference.InferenceError}}
        self.spec.components.response("INFERENCE_ERROR", {"description": "An error", "content": plain})


class Refusals(BasePlugin):
    """Adds the errors that follow from an operation's form. A view declares only those of its own."""

    def operation_helper(self, path: str | None = None, operations: Any = None, **_options: Any) -> None:
        assert path
        for operation in operations.values():
            responses = {str(status): response for status, response in operation["responses"].items()}
            for applies, names in (
                ("x-role" in operation, {"401": "UNAUTHORIZED", "403": "FORBIDDEN"}),
                ("{" in path, {"404": "NOT_FOUND"}),
                ("requestBody" in operation, {"413": "TOO_LARGE", "422": "UNPROCESSABLE_CONTENT"}),
            ):
                if applies:
                    responses.update(names)
            if path.startswith(inference.PREFIX):
                responses.update(dict.fromkeys(responses.keys() - {"200"}, "INFERENCE_ERROR"))
            operation["responses"] = dict(sorted(responses.items()))


def _key_rules(converter: Any, field: object, **_options: Any) -> dict[str, object]:
    """apispec describes only the values of a `Dict`."""
    if isinstance(field, fields.Dict) and field.key_field and field.key_field.validators:
        return {"propertyNames": converter.field2property(field.key_field)}
    return {}


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, the way it reads."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def publish(app: Flask) -> Api:
    """Register every resource, and the pages that describe them."""
    app.config.update(
        API_TITLE="Stolp", API_VERSION=version("stolp"), OPENAPI_VERSION="3.1.0", OPENAPI_URL_PREFIX="/"
    )
    app.url_map.strict_slashes = False  # /docs answers without a redirect
    app.url_map.merge_slashes = False  # its redirect says http://, even behind a TLS proxy
    spec = {"info": {"description": INTRODUCTION}, "security": [{"key": []}], "extra_plugins": [Refusals()]}
    api = Api(app, spec_kwargs=spec)
    api.ma_plugin.converter.add_attribute_function(_key_rules)
    api.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    for resource in RESOURCES:
        api.register_blueprint(resource.blueprint)
    # Swagger UI's default layout would load a validator's badge from the internet.
    page = {"app_name": "Stolp API", "layout": "BaseLayout", "validatorUrl": None, "showExtensions": True}
    app.register_blueprint(get_swaggerui_blueprint("/docs", "/openapi.json", page))
    return api


def render() -> str:
    """The text of openapi.yaml."""
    # Through JSON, so that shared parts are written out and not as YAML anchors.
    described = json.dumps(publish(Flask(__name__)).spec.to_dict())
    return yaml.dump(json.loads(described), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
