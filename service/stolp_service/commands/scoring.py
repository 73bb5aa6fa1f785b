"""`stolp predict`."""

import codecs
import csv
import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import click

from stolp_service.commands import display, files
from stolp_service.commands.client import Client, connected, route

REQUEST_BYTES = 64 * 2**20  # the most that the service scores in one request


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--model", "-m", required=True, help="The name in the registry.")
@click.option("--version", "-v", default="champion", show_default=True, help="A number or an alias.")
@click.option("--output", "-o", type=files.OUTPUT, default="-", help="By default, standard output.")
@click.option("--explain", is_flag=True, help="Add reasons, contributions and evidence to every row.")
@click.option("--job", is_flag=True, help="Score as a job, outside the decision log, as a large file is.")
@connected
def predict(
    client: Client,
    as_json: bool,
    file: IO[bytes],
    model: str,
    version: str,
    output: Path,
    explain: bool,
    job: bool,
) -> None:
    """Score a file's rows, and write the answers as CSV, in the same order."""
    if output != files.STANDARD and output.resolve() == Path(getattr(file, "name", "-")).resolve():
        raise click.UsageError("The output would replace FILE.")
    data = file.read()
    job = job or len(data) > REQUEST_BYTES
    if job and as_json:
        raise click.UsageError("A job, which any file over 64 MiB needs, answers in CSV. Leave out --json.")
    with files.whole(output) as answers:
        if job:
            number = _as_job(client, data, answers, model, version, explain)
        else:
            number = _as_request(client, data, answers, model, version, explain, as_json)
        warnings = [] if as_json else _warnings(answers)
    display.warn(warnings)
    if output != files.STANDARD and not as_json:
        display.note(f"Wrote {output}, with the answers of {model}, version {number}.")


def _warnings(answers: IO[bytes], most: int = 5) -> list[str]:
    """The commonest of the rows' warnings, which nobody would find in a long file."""
    answers.seek(0)
    usual_limit = csv.field_size_limit(2**31 - 1)  # a wide table's evidence is one cell
    rows = csv.reader(codecs.iterdecode(answers, "utf-8"))
    place = next(rows).index("warnings")
    counts = Counter(row[place] for row in rows if row[place])
    csv.field_size_limit(usual_limit)
    return [f"{warning} Rows: {count:,}." for warning, count in counts.most_common(most)]


def _as_request(
    client: Client, data: bytes, answers: IO[bytes], model: str, version: str, explain: bool, as_json: bool
) -> str:
    headers = client.download(
        answers,
        "POST",
        route("models", model, "predict"),
        content=data,
        params={"version": version, "explain": explain},
        headers={"Accept": "application/json" if as_json else "text/csv"},
    )
    if not as_json:
        display.warn(json.loads(headers.get("X-Warnings", "[]")))
    return headers["X-Model-Version"]


def _as_job(client: Client, data: bytes, answers: IO[bytes], model: str, version: str, explain: bool) -> str:
    """Score through a data set, and leave neither the rows nor the answers on the server."""
    number = client.call("GET", route("models", model, "versions", version))["version"]
    display.note("Scoring as a job: these answers will not be in the decision log.")
    with ExitStack() as leftovers:
        uploaded = client.upload(data)
        dataset = uploaded["id"]
        leftovers.callback(client.discard, route("datasets", dataset))
        display.warn(uploaded["warnings"])  # among them, the rows and sheets that were left out
        request = {"dataset": dataset, "version": number, "explain": explain}
        job = client.finish(client.call("POST", route("models", model, "score"), json=request))
        result = route("jobs", job["id"], "result")
        leftovers.callback(client.discard, result)
        client.download(answers, "GET", result)
    return str(number)
