"""flask-smorest's blueprint, with strict JSON bodies and our errors."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NoReturn

import flask_smorest
import msgspec
from marshmallow import ValidationError
from webargs.flaskparser import FlaskParser

from stolp_core.errors import Fault, refusal, refuse_any
from stolp_service import registry
from stolp_service.api.bodies import MAX_JSON_BYTES, read_body
from stolp_service.nesting import TOO_DEEP, check_nesting

View = Callable[..., Any]
Decorator = Callable[[View], View]

PATH_PARTS: dict[str, dict[str, object]] = {
    "name": {"description": "A model's name.", "pattern": f"^{registry.NAME}$", "examples": ["loans"]},
    "ref": {
        "description": "A version's number or an alias.",
        "minLength": 1,
        "examples": [registry.CHAMPION],
    },
    "alias": {"pattern": f"^{registry.ALIAS}$", "examples": [registry.CHAMPION]},
}


class Parser(FlaskParser):
    """Reads JSON whatever the Content-Type, without the NaN, 1e999 and lone surrogates that Flask allows."""

    def load_json(self, req: object, schema: object) -> object:
        if not (body := read_body(MAX_JSON_BYTES)):  # as `{}`, a forgotten body would lift a policy
            raise refusal("The body is empty. Send a JSON object.")
        try:
            document = msgspec.json.decode(body)
        except RecursionError as error:
            raise refusal(TOO_DEEP) from error
        except ValueError as error:
            raise refusal("The body is not valid JSON in UTF-8.") from error
        check_nesting(document)
        return document

    def handle_error(self, error: ValidationError, *_request: Any, **_options: Any) -> NoReturn:
        (messages,) = error.messages_dict.values()  # keyed by where the arguments came from
        refuse_any(_faults(messages, ()))
        raise error


class Blueprint(flask_smorest.Blueprint):  # type: ignore[misc]
    """A view's name becomes its `operationId`, which client generators turn into a function's name."""

    ARGUMENTS_PARSER = Parser()

    # The library has no annotations.
    route: Callable[..., Decorator]
    get: Callable[..., Decorator]
    post: Callable[..., Decorator]
    put: Callable[..., Decorator]
    patch: Callable[..., Decorator]
    delete: Callable[..., Decorator]
    arguments: Callable[..., Decorator]
    response: Callable[..., Decorator]
    alt_response: Callable[..., Decorator]
    after_app_request: Decorator
    doc: ClassVar[Callable[..., Decorator]]

    def add_url_rule(self, rule: str, endpoint: str | None, view_func: View, **options: Any) -> None:
        named = Blueprint.doc(operationId=endpoint or view_func.__name__)(view_func)
        options["parameters"] = [
            {"in": "path", "name": name, "schema": {"type": "string"} | schema}
            for name, schema in PATH_PARTS.items()
            if f"<{name}>" in f"{self.url_prefix}{rule}"
        ] + (options.get("parameters") or [])
        super().add_url_rule(rule, endpoint, named, **options)


def _faults(messages: object, path: tuple[str, ...]) -> Iterator[Fault]:
    """marshmallow's nested messages, with fields named as in `params.variant`."""
    if isinstance(messages, dict):
        for key, nested in messages.items():
            yield from _faults(nested, path if key == "_schema" else (*path, str(key)))
    elif isinstance(messages, list):
        for nested in messages:
            yield from _faults(nested, path)
    else:
        yield Fault(str(messages), ".".join(path) or None)
