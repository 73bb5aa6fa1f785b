"""Output that appears whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import click

from stolp_service.commands.display import printable
from stolp_service.commands.failures import Exit, Failure

OUTPUT = click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path)
STANDARD = Path("-")


@contextmanager
def whole(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the path's place once the block has succeeded. A bad folder fails at the start."""
    is_stream = path == STANDARD or (path.exists() and not path.is_file())
    try:
        with _spooled(path) if is_stream else _renamed(path.resolve()) as file:
            yield file
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        raise Failure(Exit.FAILED, f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _renamed(path: Path) -> Iterator[IO[bytes]]:
    with TemporaryDirectory(dir=path.parent, prefix=".stolp-") as folder:
        draft = Path(folder, path.name)
        with draft.open("w+b") as file:
            yield file
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


@contextmanager
def _spooled(path: Path) -> Iterator[IO[bytes]]:
    with TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        with click.open_file(path, "wb") as stream:
            if stream.isatty():
                for line in draft:
                    stream.write(printable(line.decode(errors="replace").rstrip("\r\n")).encode() + b"\n")
            else:
                shutil.copyfileobj(draft, stream)
            stream.flush()
