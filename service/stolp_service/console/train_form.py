"""The form that asks for a training: what it offers, and the train request that its inputs make.

A column's inputs are named by its place, and a parameter's by its method. A blank input asks for the default.
"""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from stolp_core.cells import plain, to_number
from stolp_core.errors import Fault, refusal, refuse_any
from stolp_core.methods import TRAINERS
from stolp_core.methods.params import Declared, Params, declared
from stolp_service.api.schemas import MAX_INTEGER
from stolp_service.schema import Dataset, Json

Form = Mapping[str, str]

LIST_ROLES = {"features": "Feature", "ignore": "Ignore", "protected": "Protected"}
SINGLE_ROLES = {
    "id_column": "Id",
    "time_column": "Time",
    "weight_column": "Weight",
    "membership_column": "Membership",
}
SEED = Declared("seed", int, 0, "The same table, request and seed give the same model.", (), (0, MAX_INTEGER))
COMMON = declared(Params)
OWN = {
    name: [one for one in declared(method.params) if one.name not in {common.name for common in COMMON}]
    for name, method in TRAINERS.items()
}
CHOICES: Json = {
    "roles": LIST_ROLES | SINGLE_ROLES,
    "methods": TRAINERS,
    "common": COMMON,
    "own": OWN,
    "seed": SEED,
}


def read(form: Form, dataset: Dataset) -> Json:
    """The request for `jobs.training.submit`, which checks all that the form's own shape does not."""
    method = form.get("method", "")
    if method not in TRAINERS:
        raise refusal("Choose one of the methods.", "method")
    names = {str(place): column["name"] for place, column in enumerate(dataset.columns)}
    inputs = [(one, one.name) for one in COMMON] + [(one, f"{method}.{one.name}") for one in OWN[method]]
    request = {
        "method": method,
        "dataset": dataset.id,
        "target": names.get(form.get("target", "")),
        "positive_class": form.get("positive_class", "").strip() or None,
        "seed": _value(SEED, form.get("seed", "")),
        "params": {one.name: _value(one, form.get(name, "")) for one, name in inputs},
    }
    faults = [*_add_roles(request, form, names), *_add_special_values(request, form, dataset.columns)]
    if objection := SEED.objection(request["seed"]):
        faults.append(Fault(objection, "seed"))
    refuse_any(dict.fromkeys(faults))
    return request


def _add_roles(request: Json, form: Form, names: dict[str, str]) -> Iterator[Fault]:
    for place, name in names.items():
        role = form.get(f"role-{place}", "")
        if role in LIST_ROLES:
            request.setdefault(role, []).append(name)
        elif role in SINGLE_ROLES and request.setdefault(role, name) != name:
            yield Fault(f"Only one column can have this role, and '{request[role]}' has it.", name)
        if f"categorical-{place}" in form:
            request.setdefault("categorical", []).append(name)


def _add_special_values(request: Json, form: Form, columns: list[Json]) -> Iterator[Fault]:
    """A column's own, or else those that are given for all columns of numbers."""
    for place, column in enumerate(columns):
        own = form.get(f"special-{place}", "").strip()
        text = own or (form.get("special", "") if column["type"] == "number" else "")
        try:
            if codes := [_code(word) for word in re.findall(r"[^\s,;]+", text)]:
                request.setdefault("special_values", {})[column["name"]] = codes
        except ValueError:
            yield Fault(
                "Expected numbers between commas, such as -9, -8.", column["name"] if own else "special"
            )


def _code(text: str) -> float:
    if math.isnan(number := to_number(text)):
        raise ValueError("A blank is no special value.")
    return plain(number)


def _value(param: Declared, text: str) -> object:
    """Text that is not of the parameter's type stays text, to which the parameter then objects."""
    if not (text := text.strip()):
        return param.default
    if param.type is bool:
        return {"true": True, "false": False}.get(text, text)
    if param.within:
        with suppress(ValueError):
            return plain(float(text)) if param.type is int else float(text)
    return text
