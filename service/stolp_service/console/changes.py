"""An admin's changes to a model. Each asks first, and names its version by number, as an alias can move."""

from functools import partial

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from stolp_service import policies, registry
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database
from stolp_service.console import cut_off_form
from stolp_service.console.pages import confirmed
from stolp_service.keys import Role

blueprint = Blueprint("changes", __name__, url_prefix="/models/<name>")

ASK_AND_DO = ["GET", "POST"]


@blueprint.route("/versions/<int:number>/promote", methods=ASK_AND_DO)
@requires(Role.ADMIN)
def promote(name: str, number: int) -> ResponseReturnValue:
    """Rolling back is promoting an earlier version."""
    return confirmed(
        "models/promote.html",
        partial(registry.set_alias, database(), name, registry.CHAMPION, number, caller()),
        f"Version {number} is now the champion.",
        url_for("models.overview", name=name),
        version=registry.get_version(database(), name, str(number)),
        champion=registry.champions(database(), [name]).get(name),
    )


@blueprint.route("/versions/<int:number>/approve", methods=ASK_AND_DO)
@requires(Role.ADMIN)
def approve(name: str, number: int) -> ResponseReturnValue:
    return confirmed(
        "models/approve.html",
        partial(registry.approve_version, database(), name, str(number), caller()),
        f"Version {number} is approved.",
        url_for("models.overview", name=name),
        version=registry.get_version(database(), name, str(number)),
    )


@blueprint.route("/versions/<int:number>/archive", methods=ASK_AND_DO)
@requires(Role.ADMIN)
def archive(name: str, number: int) -> ResponseReturnValue:
    return confirmed(
        "models/archive.html",
        partial(registry.archive_version, database(), name, str(number), caller()),
        f"Version {number} is archived.",
        url_for("models.overview", name=name),
        version=registry.get_version(database(), name, str(number)),
    )


@blueprint.route("/cut-offs", methods=ASK_AND_DO)
@requires(Role.ADMIN)
def cut_offs(name: str) -> ResponseReturnValue:
    """The policy's points scale and wording stay as they are."""
    policy = policies.numbered(database(), name, policies.get(database(), name).number)

    def change() -> None:
        policies.put(database(), name, cut_off_form.read(request.form, policy), caller())

    then = url_for("models.overview", name=name)
    return confirmed("models/cut_offs.html", change, "The cut-offs are set.", then, name=name, policy=policy)
