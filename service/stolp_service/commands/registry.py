"""`stolp models`, `inspect`, `promote`, `export` and `import`."""

from pathlib import Path
from typing import IO

import click

from stolp_service.commands import display, files
from stolp_service.commands.client import Client, connected, route
from stolp_service.commands.failures import Json
from stolp_service.commands.reports import figure, show_version


@click.command()
@click.argument("model", required=False)
@connected
def models(client: Client, as_json: bool, model: str | None) -> None:
    """List the models, or the versions of one."""
    found = client.listing(route("models") if model is None else route("models", model, "versions"))
    if as_json:
        display.document(found)
    elif not found["items"]:
        display.note("There are none yet. See `stolp train --help`.")
    elif model is None:
        rows = (
            (one["name"], one["latest_version"], one["aliases"], one["description"]) for one in found["items"]
        )
        display.table(("model", "latest", "aliases", "description"), rows)
    else:
        header = ("version", "status", "method", "AUC", "accuracy", "author", "created (UTC)")
        display.table(header, map(_version_row, found["items"]))


def _version_row(version: Json) -> tuple[object, ...]:
    states = [state for state in ("approved", "archived") if version[f"{state}_at"]]
    return (
        version["version"],
        version["aliases"] + states,
        version["method"],
        figure(version["metrics"], "auc"),
        figure(version["metrics"], "accuracy"),
        version["author"],
        display.moment(version["created_at"]),
    )


@click.command()
@click.argument("model")
@click.argument("version", default="champion")
@click.option("--structure", is_flag=True, help="Print what the method learned, as JSON.")
@click.option("--offset", type=int, default=0, help="Where the structure's page of 100 starts.")
@connected
def inspect(client: Client, as_json: bool, model: str, version: str, structure: bool, offset: int) -> None:
    """Show a version's metrics and columns. VERSION is a number or an alias, by default champion."""
    path = route("models", model, "versions", version)
    if structure:
        return display.document(client.call("GET", f"{path}/structure", params={"offset": offset}))
    found = client.call("GET", path)
    if as_json:
        return display.document(found)
    show_version(found)
    display.say("")
    display.table(("feature", "type", "values"), map(_column_row, found["columns"]))


def _column_row(column: Json, most: int = 5) -> tuple[object, ...]:
    levels = column.get("levels", [])
    values = levels[:most] + ([f"and {len(levels) - most:,} more"] if len(levels) > most else [])
    special = column.get("special_values")
    return column["name"], column["type"], f"special: {display.shown(special)}" if special else values


@click.command()
@click.argument("model")
@click.argument("version")
@click.option("--alias", default="champion", show_default=True)
@click.option("--approve", is_flag=True, help="Sign the version off first. Its author's key cannot.")
@connected
def promote(client: Client, as_json: bool, model: str, version: str, alias: str, approve: bool) -> None:
    """Point an alias at a version. Roll back the same way."""
    number = client.call("GET", route("models", model, "versions", version))["version"]
    if approve:
        client.call("POST", route("models", model, "versions", number, "approve"))
    moved = client.call("PUT", route("models", model, "aliases", alias), json={"version": number})
    if as_json:
        return display.document(moved)
    display.say(f"The {alias} of {model} is version {number}.")


@click.command()
@click.argument("model")
@click.argument("version", default="champion")
@click.option(
    "--output", "-o", type=files.OUTPUT, help="By default MODEL-NUMBER.stolp; - is standard output."
)
@connected
def export(client: Client, as_json: bool, model: str, version: str, output: Path | None) -> None:
    """Save a version, by default the champion, as one file that scores identically elsewhere."""
    number = int(client.call("GET", route("models", model, "versions", version))["version"])
    output = output or Path(f"{model}-{number}.stolp")
    with files.whole(output) as file:
        client.download(file, "GET", route("models", model, "versions", number, "export"))
    if output == files.STANDARD:
        return None
    if as_json:
        return display.document({"model": model, "version": number, "file": str(output)})
    display.say(f"Wrote {output}.")


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--model", "-m", required=True, help="The name in the registry.")
@connected
def import_(client: Client, as_json: bool, file: IO[bytes], model: str) -> None:
    """Store an exported or saved file as a model's next version."""
    version = client.call("POST", route("models", model, "import"), content=file.read())
    (display.document if as_json else show_version)(version)
