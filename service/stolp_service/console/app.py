"""The console's application factory. Routes are written without the leading /admin."""

from importlib.metadata import distribution
from pathlib import Path

from flask import Flask, Response, g, render_template, send_file
from flask_wtf import CSRFProtect
from flask_wtf.csrf import CSRFError

from stolp_service.api import bodies, problems, telemetry
from stolp_service.console import (
    access,
    changes,
    cut_off_form,
    datasets,
    decisions,
    formats,
    jobs,
    keys,
    models,
    monitoring,
    pages,
    trial,
    versions,
)

BLUEPRINTS = (
    access.blueprint,
    models.blueprint,
    changes.blueprint,
    versions.blueprint,
    trial.blueprint,
    monitoring.blueprint,
    datasets.blueprint,
    jobs.blueprint,
    decisions.blueprint,
    keys.blueprint,
)
HEADERS = {
    # plotly.js styles its charts inline. Scripts have no such leave.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def create_console(api: Flask) -> Flask:
    """The console, sharing what `api.context` gave the API."""
    app = Flask(__package__)
    app.extensions.update(api.extensions)
    app.config.update(MAX_CONTENT_LENGTH=bodies.MAX_JSON_BYTES, WTF_CSRF_TIME_LIMIT=None)
    app.url_map.strict_slashes = app.url_map.merge_slashes = False  # their redirects would leave TLS
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(formats.FILTERS)
    app.jinja_env.globals.update(may=access.may, url_with=pages.url_with, cut_off_labels=cut_off_form.LABELS)
    telemetry.install(app)
    access.install(app)
    CSRFProtect(app)  # it reads the form, so it comes after the check of the sign-in
    app.after_request(_add_headers)
    app.register_error_handler(Exception, _error_page)
    app.add_url_rule("/static/plotly.min.js", "plotly", _plotly)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    return app


def _plotly() -> Response:
    """The library's file is found without importing its Python package."""
    return send_file(Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))))


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _error_page(error: Exception) -> tuple[str, int]:
    status, detail, _ = problems.explain(error, g.request_id)
    if isinstance(error, CSRFError):
        detail = "This form is from an earlier sign-in or from another site, so nothing was changed."
    return render_template("error.html", status=status, detail=detail), status
