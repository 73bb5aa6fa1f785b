"""What the views of one application share."""

from typing import cast

from flask import Flask, current_app

from stolp_service.database import Database
from stolp_service.model_cache import ModelCache
from stolp_service.scoring import Scorer
from stolp_service.settings import Settings


def attach(app: Flask, settings: Settings) -> None:
    """Give the application its database, an empty cache of models and a scorer."""
    database = app.extensions["database"] = Database(settings.database_url)
    models = app.extensions["model_cache"] = ModelCache(database)
    app.extensions["scorer"] = Scorer(database, models, logged=settings.decision_log)


def database() -> Database:
    """The current application's database."""
    return cast(Database, current_app.extensions["database"])


def model_cache() -> ModelCache:
    """The current application's fitted models."""
    return cast(ModelCache, current_app.extensions["model_cache"])


def scorer() -> Scorer:
    """The current application's scorer."""
    return cast(Scorer, current_app.extensions["scorer"])
