"""The `stolp` command. Those that run the service import it when called, so that the rest start at once."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stolp_service import loading
from stolp_service.loan_book_command import print_loan_book
from stolp_service.settings import POSTGRES_WORKERS, Settings

if TYPE_CHECKING:
    from stolp_service.database import Database


def setting(name: str, **attributes: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """An option that the environment can set too: `--data-dir` is STOLP_DATA_DIR."""
    variable = "STOLP_" + name.removeprefix("--").replace("-", "_").upper()
    return click.option(name, envvar=variable, show_envvar=True, show_default=True, **attributes)


data_dir_option = setting(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=Settings.data_dir,
    help="Folder for the SQLite files and working state.",
)
database_url_option = setting(
    "--database-url",
    default="",
    help="postgresql://user@host/name or sqlite:///file. By default, SQLite in the data folder.",
)
job_seconds_option = setting(
    "--job-seconds",
    type=click.FloatRange(min=0, min_open=True),
    default=6 * 3600,
    help="A job that runs longer fails.",
)
retention_option = setting(
    "--retention-days",
    type=click.FloatRange(0, 36_500, min_open=True),
    help="The worker deletes logged decisions that are older. By default they are kept for ever.",
)


class Commands(click.Group):
    """Loads the client's commands only if one is wanted, so that a server never holds their libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._add_client()
        return super().list_commands(ctx)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            self._add_client()
        return super().get_command(ctx, cmd_name)

    def _add_client(self) -> None:
        from stolp_service.commands import COMMANDS

        for command in COMMANDS:
            self.add_command(command)


@click.group(
    cls=Commands, commands=[print_loan_book], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="stolp")
def main() -> None:
    """Train, version and serve geometric classifiers.

    `serve` runs the service. Commands such as `train` and `predict` call the one at STOLP_URL, with the key
    in STOLP_KEY.
    """


@main.command()
@setting("--host", default=Settings.host, help="Address to listen on.")
@setting("--port", type=click.IntRange(0, 65535), default=Settings.port, help="0 takes any free port.")
@setting(
    "--workers",
    type=click.IntRange(min=0),
    default=Settings.workers,
    help=f"Web processes. 0 is one for each core, but at most {POSTGRES_WORKERS} on PostgreSQL.",
)
@data_dir_option
@database_url_option
@job_seconds_option
@setting(
    "--decision-log", type=bool, default=Settings.decision_log, help="Store each answer before it leaves."
)
@retention_option
@click.option("--no-worker", is_flag=True, help="Leave the jobs to `stolp worker` elsewhere.")
@click.option("--demo", is_flag=True, help="Train on a synthetic loan book, and print a request to try.")
def serve(job_seconds: float, no_worker: bool, demo: bool, **options: Any) -> None:
    """Migrate the database, then run the API and a worker.

    The admin key is STOLP_ADMIN_KEY, or else is generated at the first start and shown once.
    """
    with loading.for_good():
        from stolp_service import keys, logs, server

    logs.unbuffer()
    settings = Settings(admin_key=os.environ.get("STOLP_ADMIN_KEY", "").strip() or None, **options)
    try:
        settings = replace(settings, port=server.check_port(settings.host, settings.port))
    except OSError as error:
        place = f"{settings.host} port {settings.port}"
        raise click.ClickException(
            f"Cannot listen on {place}: {error.strerror}. See --host and --port."
        ) from None
    with loading.for_good(), _prepared(settings) as database:
        new_key = keys.ensure_admin_key(database, settings)
    if new_key:
        click.echo(f"Admin key, shown only this once: {new_key}")
    with suppress(OSError):  # a full log is no reason not to serve
        click.echo("Starting. The first start compiles the kernels, which can take a minute or two.")
    greet = partial(_greet, settings, new_key, demo)
    if not server.serve(settings, None if no_worker else job_seconds, greet):
        raise click.ClickException("The web server stopped; the log above says why.")


@main.command()
@data_dir_option
@database_url_option
@job_seconds_option
@retention_option
def worker(job_seconds: float, **options: Any) -> None:
    """Run a worker alone. It does one job at a time, on all cores."""
    from stolp_service import server

    settings = Settings(**options)
    with _prepared(settings):
        server.work(settings, job_seconds)


@main.command()
@data_dir_option
@database_url_option
def migrate(**options: Any) -> None:
    """Bring the database up to date."""
    with _prepared(Settings(**options)):
        click.echo("The database is up to date.")


@main.command()
def openapi() -> None:
    """Print the OpenAPI description, as YAML."""
    from stolp_service.api.openapi import render

    click.echo(render(), nl=False)


@main.command("compile")
def compile_kernels() -> None:
    """Compile the kernels into their cache, so that the next start is quick."""
    from stolp_service.jobs.kinds import warm_up

    warm_up()


@contextmanager
def _prepared(settings: Settings) -> Iterator[Database]:
    """Set up the log, the data folder, the schema and the queue, or say what stands in the way."""
    from sqlalchemy.exc import DBAPIError

    from stolp_service import database as databases
    from stolp_service.errors import Conflict
    from stolp_service.jobs.queue import Queue
    from stolp_service.logs import configure_logs

    configure_logs()
    _check_url(settings.database_url)
    with closing(databases.Database(settings.database_url)) as database:
        try:
            _make_private(settings.data_dir)
            databases.migrate(database)
            Queue(database).set_up()
        except OSError as error:
            raise click.ClickException(f"Cannot use {settings.data_dir}: {error.strerror}.") from None
        except DBAPIError as error:
            place = database.engine.url.set(query={})  # a query's password would not be hidden
            raise click.ClickException(f"Cannot use the database {place}: {error.orig}") from None
        except Conflict as error:
            raise click.ClickException(str(error)) from None
        yield database


def _make_private(folder: Path) -> None:
    """Applicants' data is for the owner alone. A folder that holds other things already keeps its mode."""
    os.umask(0o077)
    folder.mkdir(parents=True, exist_ok=True)
    if folder.stat().st_uid == os.getuid() and not any(folder.iterdir()):
        folder.chmod(0o700)


def _check_url(text: str) -> None:
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(text)
    except ArgumentError, ValueError:
        usable = False
    else:
        on_disk = url.drivername == "sqlite" and url.database not in (None, "", ":memory:")
        usable = on_disk or url.drivername in ("postgres", "postgresql", "postgresql+psycopg")
    if not usable:  # the text is not repeated, as it may hold a password
        raise click.ClickException(
            "The database URL must be like postgresql://user@host/name or sqlite:///file."
        )


def _greet(settings: Settings, new_key: str | None, demo: bool) -> None:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    address = f"http://{replace(settings, host=host).address}"
    click.echo(f"Stolp is ready at {address}, with its console at /admin and its API described at /docs")
    if demo:
        from stolp_service.demo import present

        for text in present(settings, address, new_key):
            click.echo(text)
