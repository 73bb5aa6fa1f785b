"""What a user may set, and the tables that are too large for `published`."""

from dataclasses import dataclass
from typing import Literal

from stolp_core.errors import refusal
from stolp_core.methods.params import Params, param
from stolp_core.methods.protocol import Shape

Criterion = Literal["compactness", "stability"]

MAX_CENTRES = 4096
MAX_OBJECTS = 20_000
MAX_COMPACT_COLUMNS = 100  # under `robust`
# Each object ranks every row for about columns^2 subsets. Compactness may also measure, at each step, from
# every friend to every enemy. Either limit is about a minute of one core.
MAX_RANKING = 1e10  # rows^2 * columns * coordinates
MAX_CONNECTING = 1e13  # rows^3 * columns * coordinates


@dataclass(frozen=True, kw_only=True)
class OwnSpaceParams(Params):
    """The parameters of the search for own spaces."""

    criterion: Criterion | None = param(  # noqa: RUF009  (it returns a field)
        None,
        "What an object's features are chosen for. By default `compactness` under `published`, "
        "and `stability` under `robust`.",
    )
    max_centres: int = param(
        1024, "The most balls that `robust` searches for; it chooses how many.", within=(2, MAX_CENTRES)
    )

    @property
    def chosen_criterion(self) -> Criterion:
        return self.criterion or ("compactness" if self.variant == "published" else "stability")


def admit(shape: Shape, params: OwnSpaceParams) -> None:
    """Refuse a search of every object that would take more than about a minute."""
    if params.variant == "robust":
        if params.criterion == "compactness" and shape.columns > MAX_COMPACT_COLUMNS:
            raise refusal(
                f"`compactness` takes at most {MAX_COMPACT_COLUMNS} columns: use `stability`.",
                "params.criterion",
            )
        return
    subsets = shape.columns * shape.coordinates
    most = min((MAX_RANKING / subsets) ** (1 / 2), MAX_OBJECTS)
    if params.chosen_criterion == "compactness":
        most = min(most, (MAX_CONNECTING / subsets) ** (1 / 3))
    if shape.rows > most:
        raise refusal(
            f"`published` searches every row's own space, and with {shape.columns:,} columns takes at most "
            f"{int(most):,} rows. Use the `robust` variant, or fewer rows or columns.",
            "params.variant",
        )
