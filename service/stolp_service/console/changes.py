"""An admin's changes to a model. Each asks first, and names its version by number, as an alias can move."""

from collections.abc import Callable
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
    change = partial(registry.set_alias, database(), name, registry.CHAMPION, number, caller())
    champion = registry.champions(database(), [name]).get(name)
    return _change_version("models/promote.html", name, number, change, "now the champion", champion=champion)


@blueprint.route("/versions/<int:number>/approve", methods=ASK_AND_DO)
@requires(Role.ADMIN)
def approve(name: str, number: int) -> ResponseReturnValue:
    change = partial(registry.approve_version, database(), name, str(number), caller())
    return _change_version("models/approve.html", name, number, change, "approved")


@blueprint.route("/versions/<int:number>/archive", methods=ASK_AND_DO)
@requires(Role.ADMIN)
def archive(name: str, number: int) -> ResponseReturnValue:
    change = partial(registry.archive_version, database(), name, str(number), caller())
    return _change_version("models/archive.html", name, number, change, "archived")


@blueprint.route("/cut-offs", methods=ASK_AND_DO)
@requires(Role.ADMIN)
def cut_offs(name: str) -> ResponseReturnValue:
    """The policy's points scale and wording stay as they are."""
    policy = policies.in_force(database(), name)

    def change() -> None:
        policies.put(database(), name, cut_off_form.read(request.form, policy), caller())

    then = url_for("models.overview", name=name)
    return confirmed("models/cut_offs.html", change, "The cut-offs are set.", then, name=name, policy=policy)


def _change_version(
    template: str, name: str, number: int, change: Callable[[], object], state: str, **context: object
) -> ResponseReturnValue:
    version = registry.get_version(database(), name, str(number))
    then = url_for("models.overview", name=name)
    return confirmed(template, change, f"Version {number} is {state}.", then, version=version, **context)
