"""What a user may set, and the requests that no sample of a given shape can meet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from stolp_core.errors import Fault, refusal
from stolp_core.methods.params import Params, param
from stolp_core.methods.protocol import Shape

MAX_PILLARS = 2048


@dataclass(frozen=True, kw_only=True)
class PillarsParams(Params):
    """The parameters of FRiS-TDR."""

    distance: Literal["city_block", "euclidean"] | None = param(
        None, "How the coordinates' gaps add up. By default `city_block`, unless `robust` chooses otherwise."
    )
    stop: Literal["compactness", "accuracy", "max_pillars"] | None = param(
        None,
        "When growth ends. By default `robust` chooses a size on held-out rows if it can; otherwise "
        "`accuracy` when every row is labelled, else `compactness`.",
    )
    accuracy: float = param(
        0.95, "The share of labelled rows that the `accuracy` rule must recognise.", within=(0, 1)
    )
    max_pillars: int = param(MAX_PILLARS, "The most pillars, under any rule.", within=(1, MAX_PILLARS))
    clusters: int | None = param(
        None, "An exact number of pillars, in place of a stopping rule.", within=(1, MAX_PILLARS)
    )
    rival_distance: float | None = param(
        None,
        "r*, the distance to the virtual rival in the scale's units, used when some rows are unlabelled. "
        "By default the lower quartile of the distances between rows.",
        within=(1e-300, 1e300),
    )
    candidates: int | None = param(
        None,
        "How many rows are tried as pillars. By default all of up to 4,096 rows, and at least 2,048 of more.",
        within=(1, 100_000),
    )
    rule: Literal["nearest", "votes"] | None = param(
        None, "How `robust` scores when it has enough labels to hold some out. By default it chooses."
    )

    def faults(self) -> Iterator[Fault]:
        if faults := list(super().faults()):
            yield from faults
            return
        if self.clusters and self.stop:
            yield Fault("Give either `clusters` or `stop`, not both.", "params.clusters")
        for limit in ("max_pillars", "candidates"):
            if self.clusters and self.clusters > (getattr(self, limit) or MAX_PILLARS):
                yield Fault(f"Must not exceed `{limit}`.", "params.clusters")
        if self.rule == "votes" and self.variant == "published":
            yield Fault("`votes` belongs to the `robust` variant.", "params.rule")


def alternatives(params: PillarsParams) -> list[PillarsParams]:
    """Smooth votes suit the scales on which log-odds are nearly a plane."""
    if params.variant == "published" or params.distance or params.scale or params.rule == "nearest":
        return []
    return [replace(params, distance="euclidean", scale=scale) for scale in ("evidence", "standard")]


def admit(shape: Shape, params: PillarsParams) -> None:
    """Refuse parameters that contradict the sample."""
    classes = len(shape.class_rows)
    for name in ("clusters", "max_pillars"):
        if (getattr(params, name) or classes) < classes:
            raise refusal(f"Each class needs a pillar: ask for at least {classes}.", f"params.{name}")
    if params.clusters and params.clusters > shape.rows:
        raise refusal(f"Must not exceed the number of rows, {shape.rows}.", "params.clusters")
    if not classes and params.stop == "accuracy":
        raise refusal("`accuracy` needs labels: name a `target`, or use another rule.", "params.stop")
    if not classes and params.rule == "votes":
        raise refusal("`votes` needs labels: name a `target`.", "params.rule")
