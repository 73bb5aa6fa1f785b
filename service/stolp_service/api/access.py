"""Who may call a view. One that does not say is for admins only."""

from typing import cast

from flask import current_app, g, request
from werkzeug.exceptions import NotFound

from stolp_service import keys
from stolp_service.api.context import database
from stolp_service.api.routing import Blueprint, Decorator, View
from stolp_service.keys import Caller, Role

DOCS_BLUEPRINTS = {"api-docs", "swagger_ui"}


def requires(role: Role | None) -> Decorator:
    """Declare the least role that may call a view, or None if it needs no key."""
    documentation: dict[str, object] = {"x-role": role.value} if role else {"security": []}

    def decorate(view: View) -> View:
        view.__dict__["role"] = role
        return Blueprint.doc(**documentation)(view)

    return decorate


def guard() -> None:
    """Check the key before anything of the request's body is read."""
    if request.endpoint is None or request.blueprint in DOCS_BLUEPRINTS:
        return
    if role := getattr(current_app.view_functions[request.endpoint], "role", Role.ADMIN):
        g.caller = keys.authorize(database(), request.headers.get("Authorization"), role)
    if "\0" in request.path:  # no name holds one, and PostgreSQL would refuse to look
        raise NotFound


def caller() -> Caller:
    """The key that made this request."""
    return cast(Caller, g.caller)
