"""`stolp train` and `stolp methods`."""

import json
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, Any

import click

from stolp_service.commands import display
from stolp_service.commands.client import Client, connected, route
from stolp_service.commands.failures import Exit, Failure, Json
from stolp_service.commands.reports import show_version

TRAIN_ROUTE = "/v1/models/{name}/train/"


def _names(_context: object, _option: object, values: Iterable[str]) -> list[str] | None:
    return [name for value in values for name in value.split(",") if name] or None


def _columns(name: str, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, multiple=True, callback=_names, metavar="A,B", help=help)


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise click.BadParameter(f"Expected NAME=VALUE, but got {text!r}.")
    return name, value


def _value(text: str) -> object:
    """A number, true, false or null as JSON has them, and otherwise the text. The service judges it."""
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return int(number) if number.is_integer() and abs(number) < 2**53 else number
    return json.loads(text) if text in ("true", "false", "null") else text


def _params(_context: object, _option: object, values: Iterable[str]) -> Json:
    return {name.replace("-", "_"): _value(value) for name, value in map(_pair, values)}


def _special_values(_context: object, _option: object, values: Iterable[str]) -> Json:
    special: Json = {}
    for name, codes in map(_pair, values):
        special.setdefault(name, []).extend(map(_value, codes.split(",")))
    return special


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--model", "-m", required=True, help="The name in the registry.")
@click.option("--target", "-t", help="The column to predict. Without it, `pillars` clusters the rows.")
@click.option("--method", default="auto", show_default=True, help="See `stolp methods`.")
@click.option(
    "--param",
    "-p",
    "params",
    multiple=True,
    callback=_params,
    metavar="NAME=VALUE",
    help="A parameter of the method. See `stolp methods METHOD`.",
)
@click.option("--positive-class", help="The adverse class. By default the champion's, or else 1 or true.")
@click.option("--id-column", help="Echoed with each prediction, and never a feature.")
@_columns("--features", "Exactly the columns to learn from.")
@_columns("--ignore", "Columns to leave out.")
@_columns("--categorical", "Columns whose numbers are codes.")
@_columns("--protected", "Columns that must never be features, such as sex.")
@click.option(
    "--special-values",
    multiple=True,
    callback=_special_values,
    metavar="COLUMN=-9,-8",
    help="A column's numbers that are codes, not amounts.",
)
@click.option("--weight-column", help="Each row's weight.")
@click.option("--membership-column", help="For `fuzzy-tree`: how surely each row is of its class.")
@click.option("--time-column", help="The metrics then come from the latest period.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--dataset", metavar="ID", help="An uploaded data set, in place of FILE.")
@connected
def train(
    client: Client, as_json: bool, file: IO[bytes] | None, model: str, method: str, **fields: Any
) -> None:
    """Train a model's next version on a file, and show how good it is. Ctrl-C cancels it."""
    if (file is None) == (fields["dataset"] is None):
        raise click.UsageError("Give either a FILE or --dataset.")
    if method != "auto":
        _method(_described_methods(client), method)
    path = route("models", model, "train", method)
    request = {name: value for name, value in fields.items() if value is not None}
    if file:
        dataset = client.upload(file.read())
        display.warn(dataset["warnings"])
        request["dataset"] = dataset["id"]
    try:
        job = client.finish(client.call("POST", path, json=request))
    except Failure as failure:
        if file and failure.code != Exit.UNAVAILABLE:  # if only the connection broke, the job needs it
            client.discard(route("datasets", request["dataset"]))
        raise
    version = client.call("GET", route("models", model, "versions", job["version"]))
    if as_json:
        return display.document(version)
    show_version(version)
    if not version["aliases"]:
        display.note(f"To put it to use: stolp promote {model} {job['version']}")


@click.command()
@click.argument("method", required=False)
@connected
def methods(client: Client, as_json: bool, method: str | None) -> None:
    """List the methods, or the parameters of one."""
    described = _described_methods(client)
    if as_json:
        display.document(_method(described, method) if method else described)
    elif method:
        rows = (
            (name, one.get("default"), _allowed(one), one["description"])
            for name, one in _method(described, method)["params"].items()
        )
        display.table(("parameter", "default", "values", "meaning"), rows)
    else:
        display.table(("method", "what it is"), ((name, one["title"]) for name, one in described.items()))


def _described_methods(client: Client) -> Json:
    """The service's own methods, which may be newer than this command."""
    description = client.call("GET", "/openapi.json")
    schemas = description["components"]["schemas"]
    return {
        (name := path.removeprefix(TRAIN_ROUTE)): {
            "title": operations["post"]["summary"].partition(": ")[2].rstrip("."),
            "params": schemas[f"{name.title().replace('-', '')}Params"]["properties"],
        }
        for path, operations in description["paths"].items()
        if path.startswith(TRAIN_ROUTE)
    }


def _method(described: dict[str, Json], name: str) -> Json:
    if name not in described:
        raise Failure(Exit.INVALID, f"There is no method {name!r}. Choose from: {', '.join(described)}.")
    return described[name]


def _allowed(param: Json) -> object:
    if "minimum" in param:
        return f"{param['minimum']:g} to {param['maximum']:g}"
    return [choice for choice in param.get("enum", (True, False)) if choice is not None]
