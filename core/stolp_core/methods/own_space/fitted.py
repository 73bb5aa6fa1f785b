"""Fitted own spaces: what is stored, how it answers and how it is told."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.errors import refusal, require
from stolp_core.methods.own_space.balls import Balls, covers, margins, margins_at
from stolp_core.methods.own_space.compactness import Step
from stolp_core.methods.own_space.params import Criterion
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
    every_row: bool  # `published`
    caps: Vector  # (coordinates,)
    sources: Indices  # (coordinates,)
    points: Matrix  # (objects, coordinates)
    cells: Matrix  # (objects, columns)
    labels: Indices
    rows: Indices  # the place in the user's table, from 0
    starts: Indices  # (objects + 1,) where each object's search begins in `columns` and `steps`
    columns: Indices
    steps: Matrix
    sizes: Indices
    radii: Vector
    edges: Vector
    anchors: Indices
    votes: Matrix  # (classes, objects)
    intercepts: Vector

    @classmethod
    def of(
        cls, sample: Sample, spaces: Sequence[Space], criterion: Criterion, *, every_row: bool = False
    ) -> "OwnSpaces":
        """These balls, with no votes yet."""
        rows, paths, radii, edges, anchors = zip(*spaces, strict=True)
        return cls(
            criterion=criterion,
            every_row=every_row,
            caps=sample.caps,
            sources=sample.sources,
            points=sample.points[list(rows)],
            cells=sample.cells[list(rows)],
            labels=sample.labels[list(rows)],
            rows=sample.rows[list(rows)],
            starts=np.cumsum([0, *(len(path.columns) for path in paths)]),
            columns=np.concatenate([path.columns for path in paths]),
            steps=np.concatenate([path.steps for path in paths]),
            sizes=np.array([path.size for path in paths]),
            radii=np.array(radii),
            edges=np.array(edges),
            anchors=np.array(anchors),
            votes=np.zeros((sample.classes, len(spaces))),
            intercepts=np.zeros(sample.classes),
        )

    @cached_property
    def _own(self) -> np.ndarray[tuple[int, int], np.dtype[np.bool_]]:
        """Which columns are each object's own: (objects, columns)."""
        owners = np.repeat(np.arange(len(self.rows)), np.diff(self.starts))
        kept = np.arange(len(owners)) - self.starts[owners] < self.sizes[owners]
        own = np.zeros(self.cells.shape, np.bool_)
        own[owners[kept], self.columns[kept]] = True
        return own

    @cached_property
    def balls(self) -> Balls:
        along = np.arange(len(self.caps))[:, None] == self.anchors
        used = np.where(self.anchors == NO_ANCHOR, self._own.T[self.sources], along)
        caps = np.ascontiguousarray(np.where(used, self.caps[:, None], 0.0))
        return Balls(np.ascontiguousarray(self.points.T), caps, self.radii, self.edges)

    def judge(self, points: Matrix) -> Verdict:
        return Verdict(margins(points, *self.balls, self.votes, self.intercepts))

    def addends(self, point: Vector) -> Matrix:
        """To the distance from each ball's centre."""
        return np.minimum(np.abs(self.balls.centres - point[:, None]), self.balls.caps)

    def margins(self, sums: Matrix) -> Matrix:
        return margins_at(sums, self.radii, self.edges, self.votes, self.intercepts)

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
        shown = np.arange(len(self.rows)) if page.row is None else np.flatnonzero(self.rows == page.row - 1)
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
        cells, last = self.cells[place].tolist(), self.steps[self.starts[place] + self.sizes[place] - 1]
        told = {
            "row": int(self.rows[place]) + 1,
            **self._outline(place, legend),
            "value": float(last[VALUE]),
            "radius": float(last[RADIUS]),
            "values": {legend.feature(own): legend.value(own, cells[own]) for own in self._features[place]},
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
        uses, count = self._own[members].sum(axis=0).tolist(), int(members.sum())
        return {
            "class": legend.label(label),
            "objects": count,
            "features": [
                {"feature": legend.feature(column), "objects": uses[column], "share": uses[column] / count}
                for column in sorted(range(len(uses)), key=lambda column: -uses[column])
                if uses[column]
            ],
        }

    def check(self, columns: int, coordinates: int, classes: int) -> None:
        count, lengths = len(self.rows), np.diff(self.starts)
        per_object = (self.labels, lengths, self.sizes, self.radii, self.edges, self.anchors)
        require(count and all(len(part) == count for part in per_object), "objects")
        require(self.points.shape == (count, coordinates) and self.cells.shape == (count, columns), "objects")
        require(len(self.caps) == len(self.sources) == coordinates and (self.caps >= 0).all(), "coordinates")
        require(_within(self.sources, 0, columns) and _within(self.columns, 0, columns), "features")
        require(_within(self.anchors, NO_ANCHOR, coordinates) and _within(self.labels, 0, classes), "objects")
        require(
            self.steps.shape == (len(self.columns), FIGURES) and _within(lengths, 1, columns + 1), "steps"
        )
        require(self.starts[0] == 0 and self.starts[-1] == len(self.columns), "steps")
        require(((self.sizes > 0) & (self.sizes <= lengths)).all(), "steps")
        require(self.votes.shape == (classes, count) and len(self.intercepts) == classes, "votes")
        require(self.criterion in get_args(Criterion) and (self.edges > 0).all(), "balls")
        numbers = (self.points, self.steps, self.radii, self.edges)
        require(all(np.isfinite(part).all() for part in numbers), "numbers")
        require(all((np.abs(part) < 1e100).all() for part in (self.votes, self.intercepts)), "votes")


def _within(indices: Indices, low: int, end: int) -> bool:
    return bool(((indices >= low) & (indices < end)).all())
