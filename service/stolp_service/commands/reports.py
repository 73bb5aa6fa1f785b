"""A version, for a person to read."""

from stolp_service.commands import display
from stolp_service.commands.failures import Json

FIGURES = {
    "auc": "AUC",
    "gini": "Gini",
    "ks": "KS",
    "accuracy": "accuracy",
    "log_loss": "log loss",
    "brier": "Brier",
}
SPLITS = {"time": "the latest period", "stratified": "a stratified holdout"}


def figure(metrics: Json | None, name: str) -> str:
    value = (metrics or {}).get(name)
    return "" if value is None else f"{value:.3f}"


def show_version(version: Json) -> None:
    """Its facts, its held-out metrics beside the baseline's, and its warnings."""
    aliases = f" ({display.shown(version['aliases'])})" if version.get("aliases") else ""
    display.say(f"{version['model']}, version {version['version']}{aliases}", "bold")
    facts = [(name, value) for name, value in _facts(version).items() if display.shown(value)]
    display.table(("", ""), facts)
    if metrics := version.get("metrics"):
        _show_metrics(metrics)
    display.warn(version.get("warnings", ()))


def _facts(version: Json) -> Json:
    """A scorer's key is shown only the method, the classes and the columns."""
    return {
        "method": [version["method"], *filter(None, [version.get("params", {}).get("variant")])],
        "scale": version.get("scale"),
        "summary": version.get("summary"),
        "rows": version.get("rows"),
        "features": len(version["columns"]),
        "target": version.get("target"),
        "classes": version["classes"],
        "positive class": version["positive_class"],
        "id column": version["id_column"],
        "description": version.get("description"),
        "tags": version.get("tags"),
        "approved by": version.get("approved_by"),
        "archived": display.moment(version.get("archived_at") or ""),
    }


def _show_metrics(metrics: Json) -> None:
    display.say("")
    display.say(f"Measured on {metrics['rows']:,} unseen rows, {SPLITS.get(metrics['split'], '')}", "bold")
    scored = {"this version": metrics, "logistic regression": metrics.get("baseline")}
    names = [name for name in FIGURES if figure(metrics, name)]
    rows = ([who, *(figure(own, name) for name in names)] for who, own in scored.items() if own)
    display.table(["", *(FIGURES[name] for name in names)], rows)
    if metrics.get("note"):
        display.say(metrics["note"])
