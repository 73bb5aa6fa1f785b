"""The registry: the models, and one model's versions, aliases, policy and history."""

from functools import partial

from flask import Blueprint, render_template

from stolp_service import registry
from stolp_service.api.access import requires
from stolp_service.api.context import database
from stolp_service.console.pages import paged
from stolp_service.keys import Role

blueprint = Blueprint("models", __name__)


@blueprint.get("/")
@requires(Role.MODELLER)
def index() -> str:
    return render_template("base.html", models=paged(partial(registry.list_models, database())))


@blueprint.get("/models/<name>")
@requires(Role.MODELLER)
def overview(name: str) -> str:
    return render_template("base.html", model=registry.get_model(database(), name))
