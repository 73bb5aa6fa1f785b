"""What the commands show. Results go to standard output, all else to standard error.

Names and messages come from other people's files, so every text passes through `printable`.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from stolp_service.commands.failures import Json

UNWRAPPED = 10_000  # the width of a pipe: one row stays one line, for grep


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal obeys none of them."""
    return "".join(one if one.isprintable() else repr(one)[1:-1] for one in text)


def shown(value: object) -> str:
    """A JSON value in a few characters."""
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    if isinstance(value, dict):
        return ", ".join(f"{shown(name)}={shown(one)}" for name, one in value.items() if one is not None)
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else printable(str(value))


def moment(time: str) -> str:
    """One of the API's times, which are in UTC, to the minute."""
    return time[:16].replace("T", " ")


def document(content: object) -> None:
    click.echo(json.dumps(content, indent=2))


def say(text: str, style: str = "") -> None:
    _console().print(Text(printable(text), style))


def note(text: str, style: str = "dim") -> None:
    _console(stderr=True).print(Text(printable(text), style))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}", "yellow")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], stderr: bool = False) -> None:
    """Rows under a header, which is left out if it is empty. No cell is ever cut short."""
    columns = (Column(Text(printable(name)), overflow="fold") for name in header)
    grid = Table(*columns, box=None, pad_edge=False, show_header=any(header))
    for row in rows:
        grid.add_row(*(Text(shown(cell)) for cell in row))
    console = _console(stderr)
    with console.capture() as captured:
        console.print(grid)
    click.echo("\n".join(map(str.rstrip, captured.get().splitlines())), err=stderr)


def problem(problem: Json, as_json: bool) -> None:
    """A problem document, with a row for each of several faults."""
    faults = problem.get("errors") or []
    if as_json:
        click.echo(json.dumps(problem, indent=2), err=True)
    elif len(faults) < 2:
        note(f"Error: {problem['detail']}", "red")
    else:
        note("Error: the service refused this.", "red")
        parts = [part for part in ("row", "field", "message") if any(one.get(part) for one in faults)]
        table(parts, ([fault.get(part) for part in parts] for fault in faults), stderr=True)


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """A bar that is moved by a stage and a fraction, and leaves no trace. It shows on a terminal only."""
    console = _console(stderr=True)
    parts = (TextColumn("{task.description:<16}", markup=False), BarColumn(), TaskProgressColumn())
    with Progress(
        *parts, TimeElapsedColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, fraction: bar.update(task, description=printable(stage), completed=fraction)


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr)
    if not console.is_terminal:
        console.width = UNWRAPPED
    return console
