"""Jobs: the list, one job's progress, and cancelling it."""

from functools import partial

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stolp_service.api import batches
from stolp_service.api.access import requires
from stolp_service.api.context import database
from stolp_service.console.pages import confirmed, paged
from stolp_service.jobs import records
from stolp_service.keys import Role

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")
blueprint.add_url_rule("/<id>/result", "result", batches.get_result)


@blueprint.get("")
@requires(Role.MODELLER)
def index() -> str:
    status = request.args.get("status")
    status = status if status in records.STATUSES else None
    found = paged(partial(records.list_jobs, database(), status=status))
    return render_template("jobs/index.html", jobs=found, status=status, statuses=records.STATUSES)


@blueprint.get("/<id>")
@requires(Role.MODELLER)
def show(id: str) -> str:
    return render_template("jobs/show.html", job=records.get(database(), id))


@blueprint.route("/<id>/cancel", methods=["GET", "POST"])
@requires(Role.MODELLER)
def cancel(id: str) -> ResponseReturnValue:
    job = records.get(database(), id)
    change = partial(records.cancel, database(), id)
    return confirmed("jobs/cancel.html", change, "The job is cancelled.", url_for(".show", id=id), job=job)
