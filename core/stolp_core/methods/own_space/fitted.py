"""Fitted own spaces: what is stored, how it answers and how it is told."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.checks import moderate, within
from stolp_core.errors import refusal, require
from stolp_core.methods.own_space.balls import Balls, addends, covers, margins, margins_at
from stolp_core.methods.own_space.compactness import Step
from stolp_core.methods.own_space.params import MAX_OBJECTS, Criterion
from stolp_core.methods.own_space.search import FIGURES, RADIUS, VALUE, Path
from stolp_core.methods.protocol import Json, Legend, Page, Sample, Verdict

NO_ANCHOR = -1
BALLS_SHOWN = 5
TABLES = {
    "compactness": ("value", "radius", "ball", "shell", "connected", "noise"),
    "stability": ("value", "radius", "ball", "enemies"),
    "residuals": ("value", "radius"),
}


class Space(NamedTuple):
    """One object's ball. An anchor measures along one coordinate, its column's evidence."""

    row: int  # the place in the sample
    path: Path
    radius: float
    edge: float
    anchor: int = NO_ANCHOR


@dataclass(frozen=True)
class OwnSpaces:
    """Objects, each with a ball on its own features, and the balls' votes."""

    criterion: Criterion
    every_row: bool  # each training row has a ball, as under `published`
    caps: Vector  # (coordinates,)
    owners: Indices  # (terms,) as in `Balls`
    coordinates: Indices
    centres: Vector
    labels: Indices
    rows: Indices  # the place in the user's table, from 0
    starts: Indices  # (objects + 1,) where each object's search begins in `columns`, `cells` and `steps`
    columns: Indices
    cells: Vector
    steps: Matrix
    sizes: Indices  # how many of each object's `columns` are its own
    radii: Vector
    edges: Vector
    anchors: Indices  # an anchor's coordinate, else NO_ANCHOR
    votes: Matrix  # (classes, objects)
    intercepts: Vector

    @classmethod
    def of(
        cls, sample: Sample, spaces: Sequence[Space], criterion: Criterion, *, every_row: bool = False
    ) -> OwnSpaces:
        """These balls, with no votes yet."""
        rows, paths, radii, edges, anchors = zip(*spaces, strict=True)
        places, lengths = np.array(rows), [len(path.columns) for path in paths]
        columns = np.concatenate([path.columns for path in paths])
        owners, coordinates = _terms(spaces, sample.sources)
        return cls(
            criterion=criterion,
            every_row=every_row,
            caps=sample.caps,
            owners=owners,
            coordinates=coordinates,
            centres=sample.points[places[owners], coordinates],
            labels=sample.labels[places],
            rows=sample.rows[places],
            starts=np.cumsum([0, *lengths]),
            columns=columns,
            cells=sample.cells[np.repeat(places, lengths), columns],
            steps=np.concatenate([path.steps for path in paths]),
            sizes=np.array([path.size for path in paths]),
            radii=np.array(radii),
            edges=np.array(edges),
            anchors=np.array(anchors),
            votes=np.zeros((sample.classes, len(spaces))),
            intercepts=np.zeros(sample.classes),
        )

    @cached_property
    def balls(self) -> Balls:
        return Balls(self.owners, self.coordinates, self.centres, self.caps, self.radii, self.edges)

    @cached_property
    def _searched(self) -> tuple[Indices, Vector, Vector, Matrix]:
        """Each ball's number among those that are no anchors, or -1; then their radii, edges and votes."""
        kept = self.anchors == NO_ANCHOR
        votes = np.ascontiguousarray(self.votes[:, kept])
        return np.where(kept, kept.cumsum() - 1, -1), self.radii[kept], self.edges[kept], votes

    def judge(self, points: Matrix) -> Verdict:
        return Verdict(margins(points, *self.balls, self.votes, self.intercepts))

    def addends(self, point: Vector) -> Matrix:
        """Each coordinate's part in the searched balls' distances, then in the anchors' votes by class."""
        slots, radii, *_ = self._searched
        return addends(point, self.balls, self.votes, slots, len(radii))

    def margins(self, sums: Matrix) -> Matrix:
        return margins_at(sums, *self._searched[1:], self.intercepts)

    @cached_property
    def _sway(self) -> Vector:
        """How far each ball's votes set the classes apart."""
        sway: Vector = np.ptp(self.votes, axis=0)
        return sway

    def evidence(self, point: Vector, legend: Legend, confidential: bool) -> Json:
        """How many voting balls cover the point, and those that sway its score most."""
        covered = covers(point[None], self.balls)[0]
        sway = covered * self._sway
        (covering,) = sway.nonzero()
        balls = []
        for place in covering[(-sway[covering]).argsort(kind="stable")[:BALLS_SHOWN]].tolist():
            told = self._outline(place, legend) if confidential else self.tell(place, legend)
            told["favours"] = legend.label(int(self.votes[:, place].argmax()))
            balls.append(told if confidential else told | {"cover": float(covered[place])})
        return {"covering": len(covering), "balls": balls}

    def summary(self) -> Json:
        return {
            "objects": len(self.rows),
            "anchors": int((self.anchors != NO_ANCHOR).sum()),
            "criterion": self.criterion,
            "mean_features": float(self.sizes.mean()),
        }

    def warnings(self) -> list[str]:
        if self.every_row and not self.votes.any(axis=1).all():
            return [
                f"The {self.criterion} of every row of some class is 0, as the classes overlap, "
                "so that class gets no votes. Try the `robust` variant."
            ]
        return []

    def structure(self, legend: Legend, page: Page) -> Json:
        shown = page.matching(self.rows)
        if not len(shown):
            raise refusal(
                "This version was not trained on that row: it is past the table's end, or was left out."
                if self.every_row
                else "That row is not one of this version's centres. Leave `row` out to list them, or train "
                "with `params.variant` set to `published` to get the own space of every row.",
                "row",
            )
        objects = []
        for place in shown[page.offset :][: page.limit].tolist():
            told = self.tell(place, legend)
            objects.append(told if page.row is None else told | {"steps": self._table(place, legend)})
        return {
            "total": len(self.rows),
            "criterion": self.criterion,
            "objects": objects,
            "classes": [self._recurring(label, legend) for label in range(len(self.intercepts))],
        }

    @cached_property
    def _features(self) -> list[list[int]]:
        """Each object's own columns, in the order they were found."""
        spans = zip(self.starts[:-1].tolist(), self.sizes.tolist(), strict=True)
        return [self.columns[first : first + size].tolist() for first, size in spans]

    def _outline(self, place: int, legend: Legend) -> Json:
        return {
            "class": legend.label(int(self.labels[place])),
            "features": [legend.feature(column) for column in self._features[place]],
        }

    def tell(self, place: int, legend: Legend) -> Json:
        """One object, as the structure lists it."""
        first, end = self.starts[place], self.starts[place] + self.sizes[place]
        cells = zip(self._features[place], self.cells[first:end].tolist(), strict=True)
        last = self.steps[end - 1]
        told = {
            "row": int(self.rows[place]) + 1,
            **self._outline(place, legend),
            "value": float(last[VALUE]),
            "radius": float(last[RADIUS]),
            "values": {legend.feature(own): legend.value(own, cell) for own, cell in cells},
        }
        if not self.every_row:
            anchor = bool(self.anchors[place] != NO_ANCHOR)
            told |= {"anchor": anchor, "edge": float(self.edges[place])}
            told["votes"] = self.votes[:, place].tolist()
        return told

    def _table(self, place: int, legend: Legend) -> list[Json]:
        """The search step by step. The paper's search starts from a pair, the robust one from a feature."""
        first, end = self.starts[place : place + 2].tolist()
        kind = self.criterion if self.every_row or self.criterion == "compactness" else "residuals"
        opening = first if kind == "residuals" else min(first + 1, end - 1)
        table = []
        for step in range(opening, end):
            added = self.columns[first if step == opening else step : step + 1].tolist()
            figures = Step(*self.steps[step].tolist())._asdict()
            figures["noise"] = int(figures["noise"]) or None
            table.append(
                {"added": [legend.feature(column) for column in added]}
                | {name: figures[name] for name in TABLES[kind]}
                | {"selected": step - first + 1 == int(self.sizes[place])}
            )
        return table

    def _recurring(self, label: int, legend: Legend) -> Json:
        """The features of one class's own spaces, commonest first. Anchors were not searched for."""
        members: Mask = (self.labels == label) & (self.anchors == NO_ANCHOR)
        uses = Counter(
            column for place in np.flatnonzero(members).tolist() for column in self._features[place]
        )
        count = int(members.sum())
        return {
            "class": legend.label(label),
            "objects": count,
            "features": [
                {"feature": legend.feature(column), "objects": uses[column], "share": uses[column] / count}
                for column in sorted(uses, key=lambda column: (-uses[column], column))
            ],
        }

    def kept_cells(self) -> tuple[Vector, Indices]:
        return self.cells, self.columns

    def check(self, columns: int, coordinates: int, classes: int) -> None:
        count, lengths = len(self.rows), np.diff(self.starts)
        per_object = (self.labels, lengths, self.sizes, self.radii, self.edges, self.anchors)
        require(count and all(len(part) == count for part in per_object), "objects")
        require(len(self.owners) == len(self.coordinates) == len(self.centres), "terms")
        require(within(self.owners, 0, count) and within(self.coordinates, 0, coordinates), "terms")
        require(len(self.caps) == coordinates and (self.caps >= 0).all(), "coordinates")
        require(len(self.cells) == len(self.columns) and within(self.columns, 0, columns), "features")
        require(within(self.anchors, NO_ANCHOR, coordinates) and within(self.labels, 0, classes), "objects")
        require(self.steps.shape == (len(self.columns), FIGURES) and within(lengths, 1, columns + 1), "steps")
        require(self.starts[0] == 0 and self.starts[-1] == len(self.columns), "steps")
        require(((self.sizes > 0) & (self.sizes <= lengths)).all(), "steps")
        require(self.votes.shape == (classes, count) and len(self.intercepts) == classes, "votes")
        require((self.anchors == NO_ANCHOR).sum() <= MAX_OBJECTS and within(self.rows, 0, 2**53), "objects")
        require(
            moderate(self.centres, self.steps, self.radii, self.edges, self.votes, self.intercepts), "numbers"
        )
        require((self.edges > 0).all(), "balls")


def _terms(spaces: Sequence[Space], sources: Indices) -> tuple[Indices, Indices]:
    """The ball and the coordinate of each term. A column's coordinates are neighbours in `sources`."""
    firsts = np.searchsorted(sources, np.arange(sources[-1] + 2)).tolist()
    pairs = sorted(
        (coordinate, ball)
        for ball, (_, path, _, _, anchor) in enumerate(spaces)
        for column in path.columns[: path.size].tolist()
        for coordinate in (range(firsts[column], firsts[column + 1]) if anchor == NO_ANCHOR else [anchor])
    )
    coordinates, owners = np.array(pairs, np.int64).T.copy()
    return owners, coordinates
