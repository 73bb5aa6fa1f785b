"""The registry: the models, and one model's versions, aliases, policy and history."""

from functools import partial

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stolp_core.errors import refusal
from stolp_service import policies, registry
from stolp_service.api.access import requires
from stolp_service.api.context import database
from stolp_service.console.access import may
from stolp_service.console.pages import paged
from stolp_service.keys import Role
from stolp_service.schema import Json, Version

blueprint = Blueprint("models", __name__)

MAX_COMPARED = 6
SHORT_PAGE = 10


@blueprint.get("/")
@requires(Role.SCORER)
def index() -> ResponseReturnValue:
    """A scorer's key may not list the models, so it is asked for the name of one to try."""
    name = request.args.get("name", "").strip()
    if not may(Role.MODELLER):
        if not name:
            return render_template("models/ask.html")
        registry.check_name(name)
        return redirect(url_for("trial.form", name=name))
    models = paged(partial(registry.list_models, database(), part=name))
    champions = registry.champions(database(), [model.name for model in models.items])
    return render_template("models/index.html", models=models, champions=champions, name=name)


@blueprint.get("/models/<name>")
@requires(Role.MODELLER)
def overview(name: str) -> str:
    return render_template(
        "models/overview.html",
        model=registry.get_model(database(), name),
        champion=registry.champions(database(), [name]).get(name),
        policy=policies.get(database(), name),
        versions=paged(partial(registry.list_versions, database(), name), SHORT_PAGE),
        events=paged(partial(registry.list_events, database(), name), SHORT_PAGE, "history"),
    )


@blueprint.get("/models/<name>/side-by-side")
@requires(Role.MODELLER)
def side_by_side(name: str) -> str:
    refs = request.args.getlist("version")
    if not 2 <= len(refs) <= MAX_COMPARED:
        raise refusal(f"Tick from 2 to {MAX_COMPARED} versions to see them side by side.")
    versions = [registry.get_version(database(), name, ref) for ref in refs]
    parts = [_parts(version) for version in versions]
    tables = {title: _aligned([one[title] for one in parts]) for title in parts[0]}
    return render_template("models/side_by_side.html", name=name, versions=versions, tables=tables)


def _parts(version: Version) -> dict[str, Json]:
    """What may differ between versions, by topic."""
    details = version.details
    training = ("method", "target", "positive_class", "rows", "scale", "seed")
    return {
        "On held-out rows": details["metrics"] or {},
        "Training": {name: details[name] for name in training}
        | {"dataset_sha256": str(version.lineage.get("dataset_sha256", ""))[:12] or None},
        "Parameters": details["params"],
        "What it learned": details["summary"],
        "Columns": {column["name"]: column["type"] for column in details["columns"]},
        "Tags": version.tags,
    }


def _aligned(mappings: list[Json]) -> dict[str, list[object]]:
    """For each name that has a single value in some mapping, its value in every one."""
    names = [name for one in mappings for name, value in one.items() if isinstance(value, str | int | float)]
    return {name: [one.get(name) for one in mappings] for name in names}
