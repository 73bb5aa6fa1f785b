"""The benchmark itself. In each round every server is started, checked, timed and stopped in turn."""

import os
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import environments
from benchmarks.cases import public
from benchmarks.service import as_csv
from benchmarks.serving import load, results
from benchmarks.serving.ours import Stolp, Trained
from benchmarks.serving.peers import MODEL_SERVERS, PEERS
from benchmarks.serving.processes import megabytes
from stolp_core.methods import METHODS

OURS = {"log-on": True, "log-off": False}
SERVERS = (*PEERS, *OURS)


def measure(server, case, seconds, figures):
    """One round of one server, with no other alive."""
    one = {route.name: route.body(case.features[:1]) for route in server.routes}
    with server.start() as running:

        def flood(path, body, connections):
            running.settle()
            # A slow server gets longer, so that the requests cut off at the end hardly count.
            longer = 2 if connections > 1 and server.routes[0].name in MODEL_SERVERS else 1
            return load.flood(running.port, path, body, connections, longer * seconds)

        def pace(measure):
            for route in server.routes:
                p99 = load.paced_p99(running.port, route.path, one[route.name])
                figures.add(route.name, measure, p99)

        start = max(running.first_answer(route.path, one[route.name]) for route in server.routes)
        running.settle()
        logged = isinstance(server, Stolp) and server.logged
        for route in server.routes:
            load.check(running.port, route, case)
            name, path = route.name, route.path
            figures.add(name, results.START, start)
            figures.add(name, results.SINGLE, flood(path, one[name], 1).p50)
            if logged:
                figures.add(name, results.REASONS, flood(f"{path}?explain=true", one[name], 1).p50)
            figures.add(name, results.MANY, flood(path, one[name], 64).rate)
            figures.add(name, results.BATCH, flood(path, route.body(case.features), 4).rate)
        running.settle()
        for route in server.routes:
            figures.add(route.name, results.MEMORY, megabytes(server.scoring_processes(running)))
            figures.add(route.name, results.ALL_MEMORY, megabytes(running.processes()))
        if logged:
            server.count_traffic(running)
            pace(results.IDLE)
            with server.training(running):
                pace(results.BUSY)


def prepare(names, methods, folder, case):
    table = folder / "german.csv"
    table.write_bytes(as_csv(case))
    servers = [PEERS[name](folder, table) for name in names if name in PEERS]
    if modes := [OURS[name] for name in names if name in OURS]:
        trained = Trained(folder, table, methods)
        servers += [Stolp(trained, logged) for logged in modes]
    return servers


@click.command(context_settings={"show_default": True})
@click.option("--server", "-s", "names", type=click.Choice(SERVERS), multiple=True, default=SERVERS)
@click.option("--method", "-m", "methods", type=click.Choice([*METHODS]), multiple=True, default=[*METHODS])
@click.option("--rounds", type=click.IntRange(1, 20), default=5)
@click.option("--seconds", type=click.IntRange(1, 30), default=1, help="Of each run of wrk.")
def main(names, methods, rounds, seconds):
    """Time scoring on German credit. It needs wrk, and german.csv and taiwan.csv in STOLP_TEST_DATA."""
    if not shutil.which("wrk"):
        raise click.ClickException("wrk is not installed.")
    case, figures, began = public("german"), results.Results(), time.monotonic()
    # Not in the system's temporary folder, which may be in memory: the log must reach a disk.
    environments.HOME.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=environments.HOME) as folder:
        servers = prepare(names, methods, Path(folder), case)
        for number in range(1, rounds + 1):
            for server in servers:
                click.echo(f"{time.monotonic() - began:3.0f} s, round {number}: {server.name}", err=True)
                measure(server, case, seconds, figures)
    print(f"Medians of {rounds} round(s) on {os.cpu_count()} cores, in {time.monotonic() - began:.0f} s.")
    print("Stolp's start and memory are those of one server, until and after all its models have answered.")
    figures.show("Speed", results.MANY, results.SINGLE, results.BATCH)
    figures.show("Start and memory", results.START, results.MEMORY, results.ALL_MEMORY)
    figures.show(f"Reasons, and {load.PACE} req/s", results.REASONS, results.IDLE, results.BUSY)
    figures.show_targets(methods)
