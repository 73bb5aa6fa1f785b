"""The classes of a table, and which of them is the adverse one."""

from dataclasses import dataclass

import numpy as np

from stolp_core.arrays import Indices
from stolp_core.cells import Label, Lookup, plain, to_text
from stolp_core.columns import UNSEEN, Column
from stolp_core.errors import Fault, refusal, refuse_any
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.table import Numbers, Series

MAX_CLASSES = 100
MAX_LABEL = 200  # characters; every answer repeats one


@dataclass(frozen=True)
class Target:
    """The classes, sorted; none for a clustering. `positive` is the place of the adverse one, if known."""

    name: str | None = None
    classes: tuple[Label, ...] = ()
    positive: int | None = None

    @property
    def coded(self) -> bool:
        """Whether the classes are numbers."""
        return not any(isinstance(label, bool | str) for label in self.classes)

    def places_of(self, series: Series) -> Indices:
        """Each row's class, matched as a category is, or `UNLABELLED` for a blank. Others are refused."""
        levels = tuple(map(to_text, self.classes))
        cells = Column(self.name or "", "category", levels, coded=self.coded).encode_series(series)
        unknown = f"This is not one of the model's classes: {_told(self.classes)}."
        refuse_any(Fault(unknown, self.name, int(row) + 1) for row in np.flatnonzero(cells == UNSEEN))
        return np.where(np.isnan(cells), UNLABELLED, cells).astype(np.int64)


def read_labels(series: Series, rows: Indices) -> tuple[tuple[Label, ...], Indices]:
    """The classes among the given rows, in the type they had in the data, and each row's place among them."""
    labelled = ~series.blanks[rows]
    values = (series.values if isinstance(series, Numbers) else series.codes)[rows]
    distinct, places = np.unique(values[labelled], return_inverse=True)
    if len(distinct) > MAX_CLASSES:
        raise refusal(
            f"A target may have {MAX_CLASSES} classes, and this has {len(distinct):,} different values. "
            "Is it an amount or an identifier?",
            "target",
        )
    labels = np.full(len(rows), UNLABELLED)
    labels[labelled] = places
    if isinstance(series, Numbers):
        return tuple(map(to_text if series.quoted else plain, distinct.tolist())), labels
    levels = [series.levels[code] for code in distinct]
    if any(len(level) > MAX_LABEL for level in levels):
        raise refusal(f"A class may have {MAX_LABEL} characters. Is this column free text?", "target")
    return tuple(level == "true" if series.kind == "boolean" else level for level in levels), labels


def find_positive(classes: tuple[Label, ...], stated: Label | None, usual: Label | None) -> int | None:
    """The adverse class of two: as stated, else as usual for this model, else 1 or true. Never a guess."""
    places = Lookup((to_text(label), place) for place, label in enumerate(classes))
    if stated is not None and places.get(to_text(stated)) is None:
        raise refusal(f"This is not one of the target's classes: {_told(classes)}.", "positive_class")
    if len(classes) != 2:
        return None
    for label in (stated, usual):
        if label is not None and (place := places.get(to_text(label))) is not None:
            return place
    return 1 if tuple(places.exact) in {("0", "1"), ("false", "true")} else None


def _told(classes: tuple[Label, ...]) -> str:
    # Many classes may be a mistaken target's values, such as surnames, which no error may repeat.
    return " and ".join(map(to_text, classes)) if len(classes) == 2 else f"it has {len(classes)}"
