"""Signing in and out, and who may see a page.

A view declares its role with `api.access.requires`, as in the API. One that does not is for admins only.
"""

from flask import Blueprint, Flask, current_app, g, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from stolp_service import sign_ins
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database
from stolp_service.api.routing import Decorator, View
from stolp_service.errors import Unauthenticated
from stolp_service.keys import Role

blueprint = Blueprint("access", __name__)

FILES = {"static", "plotly"}


class Cookies(SecureCookieSessionInterface):
    """Flask's signed cookie, sent back only to the console, and only over TLS if it was set over TLS."""

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root

    def get_cookie_secure(self, app: Flask) -> bool:
        # Any sender may be believed here: the header can only make its own cookie stricter.
        return request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")


def install(app: Flask) -> None:
    """Give the application its cookie, and guard every view."""
    app.secret_key = sign_ins.cookie_secret(app.extensions["database"])
    app.session_interface = Cookies()
    app.config.update(SESSION_COOKIE_NAME="stolp_console", SESSION_COOKIE_SAMESITE="Lax")
    app.before_request(_guard)


def takes(max_bytes: int) -> Decorator:
    """Let a view's form be larger than the usual 1 MiB. The CSRF check reads it before the view runs."""

    def decorate(view: View) -> View:
        view.__dict__["max_bytes"] = max_bytes
        return view

    return decorate


def may(role: str) -> bool:
    """Whether the signed-in key has this role, or a greater one."""
    return "caller" in g and caller().role.covers(Role(role))


@blueprint.route("/sign-in", methods=["GET", "POST"])
@requires(None)
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html")
    try:
        token = sign_ins.begin(database(), request.form.get("key", ""))
    except Unauthenticated as error:
        return render_template("sign_in.html", error=error), 422
    _forget()
    session["token"] = token
    wanted = request.args.get("next", "")
    return redirect(url_for("models.index") + (wanted if wanted.isprintable() else ""), 303)


@blueprint.post("/sign-out")
@requires(Role.SCORER)
def sign_out() -> ResponseReturnValue:
    _forget()
    return redirect(url_for(".sign_in"), 303)


def _forget() -> None:
    if "token" in session:
        sign_ins.end(database(), session["token"])
    session.clear()


def _guard() -> ResponseReturnValue | None:
    """Check the sign-in before anything of the request's body is read."""
    if request.endpoint in FILES:
        return None
    if "token" in session and (found := sign_ins.identify(database(), session["token"])):
        g.caller = found
    if request.endpoint is None or "\0" in request.path:
        raise request.routing_exception or NotFound()
    view = current_app.view_functions[request.endpoint]
    if role := getattr(view, "role", Role.ADMIN):
        if "caller" not in g:
            wanted = request.url.removeprefix(request.root_url) if request.method == "GET" else ""
            return redirect(url_for("access.sign_in", next=wanted or None), 303)
        caller().require(role)
    request.max_content_length = getattr(view, "max_bytes", None)
    return None
