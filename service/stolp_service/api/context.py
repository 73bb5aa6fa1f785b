"""What the views of one application share."""

from typing import cast

from flask import Flask, current_app

from stolp_service.database import Database
from stolp_service.model_cache import ModelCache


def attach(app: Flask, database: Database) -> None:
    """Give the application its database and an empty cache of models."""
    app.extensions["database"] = database
    app.extensions["model_cache"] = ModelCache(database)


def database() -> Database:
    """The current application's database."""
    return cast(Database, current_app.extensions["database"])


def model_cache() -> ModelCache:
    """The current application's fitted models."""
    return cast(ModelCache, current_app.extensions["model_cache"])
