"""The admin console: pages over the API's use cases, as a Flask application of its own at /admin.

Being apart, its cookie means nothing to the API, and a worker loads it only when a page is first asked for.
"""

from collections.abc import Iterable
from functools import cache
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from stolp_service.api import problems
from stolp_service.decisions import request_ids
lazy from stolp_service.console.app import create_console


def mount(api: Flask) -> None:
    """Serve the console beside the API, with its database and its models."""

    @cache
    def load() -> Flask:
        return create_console(api)

    def console(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            app = load()
        except SQLAlchemyError as error:
            return problems.response(error, request_ids.new())(environ, start_response)
        return app(environ, start_response)

    api.wsgi_app = DispatcherMiddleware(api.wsgi_app, {"/admin": console})  # type: ignore[method-assign]
