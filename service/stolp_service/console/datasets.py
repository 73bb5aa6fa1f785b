"""Data sets: uploading one, its columns, and training on it."""

from functools import partial

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stolp_core.errors import InputError
from stolp_service import datasets, registry
from stolp_service.api import bodies
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database
from stolp_service.console import train_form
from stolp_service.console.access import takes
from stolp_service.console.pages import confirmed, paged
from stolp_service.jobs import training
from stolp_service.keys import Role

blueprint = Blueprint("datasets", __name__, url_prefix="/datasets")

SUGGESTED_MODELS = 200


@blueprint.get("")
@requires(Role.MODELLER)
def index() -> str:
    return _list()


@blueprint.post("")
@requires(Role.MODELLER)
@takes(bodies.MAX_UPLOAD_BYTES)
def upload() -> ResponseReturnValue:
    try:
        dataset = datasets.create(database(), *bodies.read_file(bodies.MAX_UPLOAD_BYTES), caller())
    except InputError as error:
        return _list(faults=error.faults), 422
    return redirect(url_for(".show", id=dataset.id), 303)


@blueprint.get("/<id>")
@requires(Role.MODELLER)
def show(id: str) -> str:
    return render_template("datasets/show.html", dataset=datasets.get(database(), id))


@blueprint.route("/<id>/train", methods=["GET", "POST"])
@requires(Role.MODELLER)
def train(id: str) -> ResponseReturnValue:
    dataset = datasets.get(database(), id)
    page = partial(
        render_template,
        "datasets/train.html",
        dataset=dataset,
        models=registry.list_models(database(), SUGGESTED_MODELS, 0).items,
        **train_form.CHOICES,
    )
    if request.method != "POST":
        return page(faults=())
    try:
        wanted = train_form.read(request.form, dataset)
        job = training.submit(database(), request.form.get("name", "").strip(), wanted, caller())
    except InputError as error:
        return page(faults=error.faults), 422
    return redirect(url_for("jobs.show", id=job.id), 303)


@blueprint.route("/<id>/delete", methods=["GET", "POST"])
@requires(Role.MODELLER)
def delete(id: str) -> ResponseReturnValue:
    dataset = datasets.get(database(), id)
    change = partial(datasets.delete, database(), id)
    done = "The data set is deleted."
    return confirmed("datasets/delete.html", change, done, url_for(".index"), dataset=dataset)


def _list(**outcome: object) -> str:
    found = paged(partial(datasets.list_datasets, database()))
    return render_template("datasets/index.html", datasets=found, **outcome)
