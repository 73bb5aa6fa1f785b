"""The application factory."""

from flask import Flask

from stolp_core import kernels
from stolp_service.api import access, context, openapi, problems, telemetry
from stolp_service.settings import Settings


def create_app(settings: Settings) -> Flask:
    """The application, with its scoring kernels loaded. Call it in the process that will serve."""
    kernels.load(kernels.SCORING)
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    context.attach(app, settings)
    openapi.publish(app)
    problems.install(app)
    telemetry.install(app)
    app.before_request(access.guard)
    return app
