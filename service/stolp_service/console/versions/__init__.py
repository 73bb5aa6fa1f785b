"""A version's two pages: its card, and the drawing of what its method has learned."""

from flask import Blueprint, render_template, request

from stolp_core import validation
from stolp_core.errors import InputError
from stolp_core.methods import METHODS
from stolp_core.methods.own_space.fitted import OwnSpaces
from stolp_core.methods.pillars.fitted import Pillars
from stolp_core.methods.trees.fitted import Trees
from stolp_service import evaluation, policies, registry
from stolp_service.api.access import requires
from stolp_service.api.context import database, model_cache
from stolp_service.console import cut_off_form
from stolp_service.console.versions import curves, cutoffs, own_spaces, pillars, regions, report, trees
from stolp_service.console.versions.objects import sample
from stolp_service.keys import Role

blueprint = Blueprint("versions", __name__, url_prefix="/models/<name>/versions/<ref>")


@blueprint.get("")
@requires(Role.MODELLER)
def card(name: str, ref: str) -> tuple[str, int]:
    """With cut-offs in the query, it also shows what they would do. Nothing is stored."""
    version = evaluation.restated(database(), registry.get_version(database(), name, ref))
    model = model_cache().get(version.id)
    policy = policies.in_force(database(), name)
    metrics, tried, fault = version.details["metrics"] or {}, None, None
    try:
        tried = cutoffs.effect(metrics, cut_off_form.read(request.args, policy))
    except InputError as error:
        fault = error.faults[0]
    in_force = cutoffs.effect(metrics, policy)
    if shown := tried or in_force:
        metrics = validation.restate(metrics, policy.points, shown.read_at[0])
    page = render_template(
        "versions/card.html",
        version=version,
        titles={method.name: method.title for method in METHODS.values()},
        metrics=metrics,
        figures=report.figures(metrics, shown.read_at if shown else []),
        policy=policy,
        in_force=in_force,
        tried=tried,
        fault=fault,
        scale=curves.told(model),
    )
    return page, 422 if fault else 200


@blueprint.get("/drawing")
@requires(Role.MODELLER)
def drawing(name: str, ref: str) -> str:
    """The query chooses a `pillar`, a tree's `node` or an object's `row`."""
    version = registry.get_version(database(), name, ref)
    model = model_cache().get(version.id)
    fitted = model.fitted
    if isinstance(fitted, Pillars):
        objects = sample(database(), version, model)
        told = pillars.told(model, fitted, objects, request.args.get("pillar", type=int))
        return render_template("versions/pillars.html", version=version, note=objects.note, **told)
    if isinstance(fitted, Trees):
        template, told = "trees", trees.told(model, fitted, request.args.get("node", type=int))
    else:
        assert isinstance(fitted, OwnSpaces)
        template, told = "own_spaces", own_spaces.told(model, fitted, request.args.get("row", type=int))
    if len(model.columns) == 2:
        objects = sample(database(), version, model)
        told |= {"regions": regions.figure(model, objects), "note": objects.note}
    return render_template(f"versions/{template}.html", version=version, **told)
