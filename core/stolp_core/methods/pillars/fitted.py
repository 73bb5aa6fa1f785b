"""A fitted set of pillars: what is stored, how it answers and how it is told."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.checks import moderate, within
from stolp_core.errors import require
from stolp_core.methods.distances import EDGE, DistanceName, Frame
from stolp_core.methods.pillars.params import MAX_PILLARS
from stolp_core.methods.pillars.scoring import Scorer
from stolp_core.methods.pillars.stopping import peaks
from stolp_core.methods.protocol import Json, Legend, Page, Verdict
from stolp_core.methods.votes import Votes

NEAREST_SHOWN = 3


@dataclass(frozen=True)
class Pillars:
    """The pillars, in the order they were chosen."""

    distance: DistanceName
    origin: Vector  # (coordinates,) with `unit` and `caps`, the frame
    unit: float
    caps: Vector
    classes: int  # 0 for a clustering
    points: Matrix  # (pillars, coordinates)
    labels: Indices  # (pillars,) zeros in a clustering
    rows: Indices  # (pillars,) the place in the user's table, from 0
    cells: Matrix  # (pillars, columns)
    members: Indices  # (pillars,) how many training rows are nearest to each
    new_class: Mask  # (pillars,)
    votes: Matrix  # (0, pillars) under the rule `nearest`
    intercepts: Vector
    reach: float  # this and `nearness` are the `Scorer`'s
    nearness: float
    curve: Matrix  # (pillars grown, 2) Q and G after each, kept or not
    stop: str
    rival_distance: float | None  # r*, in the scale's units
    fris_compactness: float
    notes: list[str]

    @cached_property
    def _scorer(self) -> Scorer:
        frame = Frame(self.origin, self.unit, self.caps, self.distance)
        pillars = frame.targets(frame.place(self.points))
        return Scorer(
            frame,
            pillars,
            self.labels,
            self.classes,
            Votes(self.votes, self.intercepts),
            self.reach,
            self.nearness,
        )

    @cached_property
    def _has_new_class(self) -> bool:
        return bool(self.new_class.any())

    def judge(self, points: Matrix) -> Verdict:
        margins, nearest, similarity = self._scorer.answer(points)
        if not self.classes:
            return Verdict(margins, nearest, similarity)
        new_class = self.new_class[nearest] if self._has_new_class else None
        return Verdict(margins, self.labels[nearest], None, new_class)

    def nearest(self, points: Matrix) -> Indices:
        """Each point's cluster, from 0."""
        return self._scorer.answer(points)[1]

    @cached_property
    def _placed(self) -> tuple[Matrix, Matrix]:
        """The pillars in the frame, (coordinates, pillars), and the caps, (coordinates, 1)."""
        placed = self._scorer.frame.place(self.points)[:, : len(self.caps)]
        caps = self._scorer.pillars.caps[: len(self.caps), None]
        return np.ascontiguousarray(placed.T, np.float64), caps.astype(np.float64)

    def addends(self, point: Vector) -> Matrix:
        """Each coordinate's part in the distance to each pillar, or in its square if it is Euclidean."""
        pillars, caps = self._placed
        gaps: Matrix = np.minimum(
            np.abs(pillars - self._scorer.frame.place(point[None]).T[: len(caps)]), caps
        )
        return gaps * gaps if self.distance == "euclidean" else gaps

    def margins(self, sums: Matrix) -> Matrix:
        distances = sums.astype(np.float32)
        np.abs(distances, out=distances)  # rounding can leave a sum just below 0
        return self._scorer.margins(np.sqrt(distances) if self.distance == "euclidean" else distances)

    def evidence(self, point: Vector, legend: Legend, confidential: bool) -> Json:
        """The nearest pillars, nearest first."""
        distances = self._scorer.pillars.distances(self._scorer.frame.place(point[None]))[0]
        return {
            "pillars": [
                self._outline(pillar, legend)
                if confidential
                else self.tell(pillar, legend) | {"distance": float(distances[pillar]) * self.unit}
                for pillar in distances.argsort(kind="stable")[:NEAREST_SHOWN].tolist()
            ]
        }

    def summary(self) -> Json:
        return {
            "pillars": len(self.rows),
            "rule": "votes" if len(self.votes) else "nearest",
            "stop": self.stop,
            "quality": float(self.curve[len(self.rows) - 1, 0]),
            "fris_compactness": self.fris_compactness,
            "rival_distance": self.rival_distance,
            "new_classes": int(self.new_class.sum()),
        }

    def warnings(self) -> list[str]:
        return list(self.notes)

    def structure(self, legend: Legend, page: Page) -> Json:
        shown = page.matching(self.rows)
        told = {
            "total": len(self.rows),
            "pillars": [self.tell(pillar, legend) for pillar in shown[page.offset :][: page.limit].tolist()],
            "fris_compactness": self.fris_compactness,
        }
        return told if page.offset or page.row else told | self._growth()

    def _growth(self) -> Json:
        first = max(self.classes, 2)
        return {
            "curve": [
                {"pillars": size, "quality": quality, "compactness": compactness}
                for size, (quality, compactness) in enumerate(self.curve[first - 1 :].tolist(), first)
            ],
            "peaks": peaks(self.curve[:, 1].tolist(), self.classes) if self.stop == "compactness" else [],
        }

    def _outline(self, pillar: int, legend: Legend) -> Json:
        return {
            "cluster": pillar + 1,
            "class": legend.label(int(self.labels[pillar])) if self.classes else None,
            "members": int(self.members[pillar]),
            "new_class": bool(self.new_class[pillar]),
        }

    def tell(self, pillar: int, legend: Legend) -> Json:
        """One pillar, as the structure lists it."""
        values = legend.values(self.cells[pillar])
        told = {"row": int(self.rows[pillar]) + 1, **self._outline(pillar, legend), "values": values}
        return told | {"votes": self.votes[:, pillar].tolist()} if len(self.votes) else told

    def kept_cells(self) -> tuple[Matrix, Indices]:
        return self.cells, np.arange(self.cells.shape[1])

    def check(self, columns: int, coordinates: int, classes: int) -> None:
        count, voting = len(self.rows), len(self.votes)
        per_pillar = (self.labels, self.members, self.new_class)
        require(0 < count <= MAX_PILLARS and all(len(part) == count for part in per_pillar), "pillars")
        require(self.points.shape == (count, coordinates) and self.cells.shape == (count, columns), "pillars")
        require(self.classes == classes and set(self.labels.tolist()) == set(range(classes or 1)), "classes")
        require(len(self.origin) == len(self.caps) == coordinates and (self.caps >= 0).all(), "coordinates")
        require(self.unit > 0 and moderate(self.unit), "distances")
        require(voting in (0, 1 if classes == 2 else classes) and self.votes.shape[1] == count, "votes")
        farthest = 2 * EDGE * (coordinates**0.5 if self.distance == "euclidean" else coordinates)
        require(len(self.intercepts) == voting and 0 <= self.reach <= 2 * farthest, "votes")
        require(within(self.rows, 0, 2**53) and within(self.members, 0, 2**53), "pillars")
        require(0 <= self.nearness <= EDGE, "rules")
        require(len(self.curve) >= count and self.curve.shape[1] == 2, "curves")
        require(moderate(self.origin, self.points, self.votes, self.intercepts, self.curve), "numbers")
