"""Creating and revoking API keys."""

from functools import partial

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from marshmallow import EXCLUDE, ValidationError

from stolp_service import keys
from stolp_service.api.access import requires
from stolp_service.api.context import database
from stolp_service.api.keys import KeyRequest
from stolp_service.console.pages import confirmed, paged
from stolp_service.keys import Role

blueprint = Blueprint("keys", __name__, url_prefix="/keys")


@blueprint.get("")
@requires(Role.ADMIN)
def index() -> str:
    return _page()


@blueprint.post("")
@requires(Role.ADMIN)
def create() -> ResponseReturnValue:
    """The secret is in this answer alone: a redirect would have to carry it in the cookie."""
    try:
        wanted = KeyRequest(unknown=EXCLUDE).load(request.form)
    except ValidationError as error:
        return _page(
            error=" ".join(f"{field}: {causes[0]}" for field, causes in error.messages_dict.items())
        ), 422
    created, secret = keys.create(database(), **wanted)
    return _page(created=created, secret=secret)


@blueprint.route("/<id>/revoke", methods=["GET", "POST"])
@requires(Role.ADMIN)
def revoke(id: str) -> ResponseReturnValue:
    key = keys.get(database(), id)
    change = partial(keys.revoke, database(), id)
    return confirmed(
        "keys/revoke.html", change, f"The key {key.name} is revoked.", url_for(".index"), key=key
    )


def _page(**outcome: object) -> str:
    return render_template("keys/index.html", keys=paged(partial(keys.list_keys, database())), **outcome)
