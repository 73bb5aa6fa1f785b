"""How a model came to be, and the form in which a stored model must say so."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from stolp_core.cells import Cell, Label
from stolp_core.credit.baseline import Baseline
from stolp_core.errors import require
from stolp_core.methods.protocol import Json
from stolp_core.target import Target

_Figure: Any = Annotated[float, Meta(ge=-1e18, le=1e18)]
_Count: Any = Annotated[int, Meta(ge=0, le=2**53)]
_Limit: Any = Annotated[float, Meta(gt=1e-305, lt=1)]  # a probability with finite odds


@dataclass(frozen=True)
class Report:
    """`metrics` are from held-out rows, and None if there were too few.

    The last three fields let the same report be made on another table.
    """

    rows: int
    seed: int
    metrics: Json | None = None
    selection: Json | None = None
    warnings: tuple[str, ...] = ()
    weight_column: str | None = None
    protected: tuple[str, ...] = ()
    baseline: Baseline | None = None

    def check(self, target: Target) -> None:
        """Refuse figures that could not be shown, or restated in other points."""
        require(_fits(self.rows, _Count) and self.rows, "rows")
        if (selection := self.selection) is not None:
            require(all(_fits(selection, form) for form in _selection_forms()), "candidates")
        if (metrics := self.metrics) is None:
            return
        classes, adverse = len(target.classes), target.positive is not None
        require(classes and _fits(metrics, _metrics_form(classes == 2, adverse)), "metrics")
        matrix = metrics["confusion"]["matrix"]
        require({*map(len, [metrics["confusion"]["classes"], matrix, *matrix])} == {classes}, "metrics")
        if roc := metrics.get("roc"):
            require(len(roc["false_positive_rate"]) == len(roc["true_positive_rate"]), "metrics")
        if adverse:
            groups = (group for column in metrics["protected"] for group in column["groups"])
            require(all(len(one["approval_rates"]) == len(metrics["cutoffs"]) for one in groups), "metrics")


class _Candidate(msgspec.Struct):
    method: str
    log_loss: _Figure
    auc: _Figure | None = None


@cache
def _selection_forms() -> list[Any]:
    """A candidate has a few known fields, and others that its method names. All hold single values."""
    return [
        _object({"chosen": one, "tried": _some(one), "rows": _Count}, leaderboard=_some(one))
        for one in (_Candidate, dict[str, Cell])
    ]


@cache
def _metrics_form(ranked: bool, adverse: bool) -> Any:
    """What `validation.figures.report` gives: more for two classes, and more again if one is adverse."""
    figures = {"rows": _Count} | _figures("accuracy log_loss")
    group: Json = {"group": str}
    column: Json = {"column": str}
    whole: Json = {
        "split": str,
        "confusion": _object({"classes": list[Label], "matrix": _some(_some(_Figure))}),
    }
    if ranked:
        figures |= _figures("brier bad_rate predicted" if adverse else "brier")
        figures |= dict.fromkeys(("auc", "gini", "ks"), _Figure | None)
        figures["auc_interval"] = tuple[_Figure, _Figure] | None
        whole["roc"] = (
            _object(dict.fromkeys(("false_positive_rate", "true_positive_rate"), _some(_Figure))) | None
        )
        whole["calibration"] = _some(_object(_figures("predicted observed rows")))
        whole |= {"baseline": _object(figures, note=str) | None, "bands": None, "cutoffs": None}
    if adverse:
        band = _figures("min_probability max_probability min_points max_points rows share predicted bad_rate")
        cutoff = _figures("points approval_rate") | {"max_probability": _Limit, "bad_rate": _Figure | None}
        whole |= {"bands": _some(_object(band)), "cutoffs": _some(_object(cutoff))}
        whole["points_scale"] = _object(_figures("base_points base_goods_per_bad pdo"))
        group |= {"approval_rate": _Figure, "approval_rates": _some(_Figure)}
        column["cutoff"] = _Figure
    protected = _object(column | {"groups": _some(_object(figures | group, note=str))})
    return _object(figures | whole | {"protected": _some(protected, least=0)}, note=str)


def _figures(names: str) -> Json:
    return dict.fromkeys(names.split(), _Figure)


def _some(item: Any, least: int = 1) -> Any:
    return Annotated[list[item], Meta(min_length=least)]


def _object(required: Json, **optional: Any) -> Any:
    fields: list[Any] = [*required.items(), *((name, form, None) for name, form in optional.items())]
    return msgspec.defstruct("Figures", fields, forbid_unknown_fields=True)


def _fits(value: object, form: Any) -> bool:
    with suppress(msgspec.ValidationError):
        msgspec.convert(value, form)
        return True
    return False
