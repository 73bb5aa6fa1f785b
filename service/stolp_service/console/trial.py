"""Try it: one applicant, typed into a form that is made from a version's columns."""

from contextlib import suppress

import msgspec
from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from stolp_core.cells import Cell, plain, to_number, to_text
from stolp_core.columns import Column
from stolp_core.credit.references import TYPICAL
from stolp_core.errors import InputError
from stolp_core.model import Model
from stolp_service import registry
from stolp_service.api import predictions
from stolp_service.api.access import caller, requires
from stolp_service.api.context import database, model_cache, scorer
from stolp_service.console import answers
from stolp_service.console.access import may
from stolp_service.errors import Conflict, NotFound
from stolp_service.keys import Role
from stolp_service.replies import Request
from stolp_service.schema import Json

blueprint = Blueprint("trial", __name__, url_prefix="/models/<name>/try")

MOST_CHOICES = 200  # a category with more levels is typed


@blueprint.route("", methods=["GET", "POST"])
@requires(Role.SCORER)
def form(name: str) -> ResponseReturnValue:
    ref = request.args.get("version") or registry.CHAMPION
    page: Json = {"registered": registry.get_model(database(), name), "ref": ref, "logged": scorer().logged}
    try:
        serving = scorer().state().serving(name, ref)
    except (NotFound, Conflict) as error:
        return render_template("trial/form.html", unserved=error, **page)
    model = model_cache().get(serving.version_id)
    page |= {"number": serving.version, "id_column": model.id_column, "fields": _fields(model)}
    if request.method != "POST":
        return render_template("trial/form.html", **page)
    record = _record(model)
    try:
        reply = _score(name, serving.version, record)
    except InputError as error:
        return render_template("trial/form.html", faults=error.faults, **page), 422
    answer = answers.shown(reply | {"records": [record]})
    return render_template("trial/form.html", answer=answer, request_id=reply["request_id"], **page)


def _fields(model: Model) -> list[Json]:
    """Levels, special codes and typical values come from borrowers' rows, so a scorer sees none of them."""
    fields: list[Json] = [{"name": column.name, "type": column.type} for column in model.columns.all]
    if not may("modeller"):
        return fields
    for place, (field, column) in enumerate(zip(fields, model.columns.all, strict=True)):
        field["choices"] = column.levels if len(column.levels) <= MOST_CHOICES else ()
        field["special"] = [*map(to_text, column.special_values)]
        if model.references and "blank" not in request.args:
            field["typical"] = to_text(column.decode(model.references.cells[TYPICAL, place]))
    return fields


def _record(model: Model) -> Json:
    """Inputs are named by place, since a browser may rewrite a name, and a column may be called anything."""
    identity = {model.id_column: request.form.get("id", "").strip() or None} if model.id_column else {}
    return identity | {
        column.name: _value(column, request.form.get(f"column-{place}", "").strip())
        for place, column in enumerate(model.columns.all)
    }


def _value(column: Column, text: str) -> Cell:
    """What a program would send. Text that is no number goes as it is, for scoring to refuse."""
    if column.type == "number" or column.coded:
        with suppress(ValueError):
            return plain(to_number(text))  # a blank is NaN, which is written as null
    return text or None


def _score(name: str, version: int, record: Json) -> Json:
    asked = Request(
        id=g.request_id,
        authorization=None,
        signed_in=caller(),
        model=name,
        ref=str(version),
        body=msgspec.json.encode({"records": [record]}),
        explain=True,
    )
    return msgspec.json.decode(predictions.score(asked).body, type=Json)
