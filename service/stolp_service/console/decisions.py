"""The decision log: searching it, one entry, and its replay."""

from collections.abc import Iterator
from functools import partial
from itertools import zip_longest

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stolp_core.errors import Fault
from stolp_service import replay
from stolp_service.api.access import requires
from stolp_service.api.context import database, model_cache
from stolp_service.api.decisions import DecisionQuery
from stolp_service.console import answers, queries
from stolp_service.console.pages import PAGE_SIZE, Paged, paged
from stolp_service.decisions import request_ids, search
from stolp_service.keys import Role
from stolp_service.schema import Json

blueprint = Blueprint("decisions", __name__, url_prefix="/decisions")


@blueprint.get("")
@requires(Role.ADMIN)
def index() -> ResponseReturnValue:
    filters, faults = queries.read(DecisionQuery(exclude=["limit", "offset"]))
    if request_id := request.args.get("request", "").strip():
        if request_ids.is_valid(request_id):
            return redirect(url_for(".show", request_id=request_id))
        faults.append(Fault("A request's id is 32 of 0-9 and a-f.", "request"))
    if faults:
        return render_template("decisions/index.html", faults=faults), 422
    found = paged(partial(search.search, database(), model_cache(), search.Query(**filters)))
    return render_template("decisions/index.html", entries=found, filters=filters)


@blueprint.route("/<request_id>", methods=["GET", "POST"])
@requires(Role.ADMIN)
def show(request_id: str) -> str:
    """One row in full, among a page of its request's rows. A POST also replays the request."""
    rows, place = _chosen_row(request_id)
    page, within = divmod(place, PAGE_SIZE)
    start = page * PAGE_SIZE
    replayed = replay.replay(database(), model_cache(), request_id) if request.method == "POST" else None
    entry = search.show(database(), model_cache(), request_id, slice(start, start + PAGE_SIZE))
    return render_template(
        "decisions/show.html",
        entry=entry,
        rows=Paged(entry["predictions"], rows, page + 1, PAGE_SIZE, "page"),
        row=place + 1,
        record=entry["records"][within],
        answer=answers.shown(entry, within),
        replayed=replayed,
        differences=_differences(replayed) if replayed else [],
    )


def _differences(replayed: Json) -> list[Json]:
    """Each value that a replay gives otherwise, with its row."""
    return [
        part | {"row": one["row"]}
        for one in replayed["differences"]
        for part in _unequal(one["field"], one["logged"], one["replayed"])
    ]


def _unequal(path: str, logged: object, replayed: object) -> Iterator[Json]:
    """The smallest parts that differ: nobody finds one changed digit in two long lists."""
    if isinstance(logged, dict) and isinstance(replayed, dict):
        for name in logged | replayed:
            yield from _unequal(f"{path}.{name}", logged.get(name), replayed.get(name))
    elif isinstance(logged, list) and isinstance(replayed, list):
        for place, pair in enumerate(zip_longest(logged, replayed)):
            yield from _unequal(f"{path}[{place}]", *pair)
    elif logged != replayed:
        yield {"field": path, "logged": logged, "replayed": replayed}


def _chosen_row(request_id: str) -> tuple[int, int]:
    """The number of rows, and the place of the first on `page`, of `row`, or of the applicant `id`."""
    entry = search.get(database(), request_id)
    if page := request.args.get("page", type=int):
        place = (page - 1) * PAGE_SIZE
    elif applicant := request.args.get("id"):
        place = next(iter(entry.places_of(applicant)), 0)
    else:
        place = request.args.get("row", 1, int) - 1
    return entry.rows, min(max(place, 0), entry.rows - 1)
