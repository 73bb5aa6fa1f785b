"""What a method provides. It sees coordinates only: columns, scales and calibration are shared."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.cells import Cell, Label
from stolp_core.methods.params import Params, ScaleName

UNLABELLED = -1

Json = dict[str, Any]
Setting = dict[str, int | float | str]


@dataclass(frozen=True)
class Sample:
    """Training rows on one scale. Every class has a row, and every weight is positive.

    Along coordinate j, two points are `min(|a - b|, caps[j])` apart. A number's cap is infinite. A category
    holds its level's code, and its cap is the cost of differing; a `linear` method gets indicators instead.
    """

    points: Matrix  # (rows, coordinates), finite
    caps: Vector  # (coordinates,)
    sources: Indices  # (coordinates,) the column of each coordinate, ascending
    labels: Indices  # (rows,) the class, or UNLABELLED
    classes: int  # 0 when no row is labelled; 1 only beside unlabelled rows
    weights: Vector  # (rows,) a weight of 2 is a repeated row
    rows: Indices  # (rows,) the place in the user's table, from 0
    cells: Matrix  # (rows, columns) the unscaled values, for `Legend.values`
    memberships: Vector | None = None  # (rows,) in (0, 1], how surely each row is of its own class
    # (1 for two classes, else classes; coordinates): `points @ additive.T` is the log-odds of the evidence
    # scale's own model, up to a constant. None on a scale without it.
    additive: Matrix | None = None


@dataclass(frozen=True)
class Shape:
    """The size of a job, known before any fit."""

    rows: int
    columns: int
    coordinates: int  # an upper bound, on the `range` scale
    class_rows: tuple[int, ...]


class Verdict(NamedTuple):
    """A fitted method's answers. Each row's answer depends on that row alone, to the last bit."""

    margins: Matrix  # (rows, classes), finite; calibration gives softmax(slope * margins + offsets)
    labels: Indices | None = None  # the class by the paper's own rule, or the cluster from 0
    similarity: Vector | None = None  # clusterings only
    new_class: Mask | None = None  # the row falls in a candidate new class


class Trial(NamedTuple):
    """One setting, tried on held-out rows."""

    setting: Setting
    size: float  # the cost of scoring a row; of two settings that do equally well, the smaller wins
    margins: Matrix  # (held-out rows, classes)


@dataclass(frozen=True)
class Page:
    """The part of a structure that is asked for. `row` counts from 1."""

    offset: int = 0
    limit: int = 100
    row: int | None = None

    def matching(self, rows: Indices) -> Indices:
        """The places of the stored objects asked for, before paging. Their `rows` count from 0."""
        return np.arange(len(rows)) if self.row is None else np.flatnonzero(rows == self.row - 1)


class Legend(Protocol):
    """Tells a structure in the user's names and units."""

    def label(self, index: int) -> Label:
        """The class with this index."""

    def values(self, cells: Vector) -> dict[str, Cell]:
        """A row of `Sample.cells`, by column name."""

    def value(self, column: int, cell: float) -> Cell:
        """One cell of such a row."""

    def feature(self, column: int) -> str:
        """The name of the column with this index."""

    def plane(self, intercept: float, coefficients: Vector) -> Json:
        """A linear function of the coordinates as `{intercept, coefficients}`, by term."""

    def terms(self) -> list[Json]:
        """How each term of a `plane` is computed from its column."""


class Fitted(Protocol):
    """What a method has learned: a frozen dataclass of typed arrays and JSON values, stored as it is."""

    def judge(self, points: Matrix) -> Verdict:
        """Answer for points of shape (rows, coordinates)."""

    def addends(self, point: Vector) -> Matrix:
        """What each coordinate adds to the sums that decide a point's margins: (coordinates, sums).

        The sums are the method's distances, or its planes' values.
        """

    def margins(self, sums: Matrix) -> Matrix:
        """The margins of `judge`, up to rounding, from sums of shape (rows, sums), which it may overwrite."""

    def evidence(self, point: Vector, legend: Legend, confidential: bool) -> Json:
        """What the method went by at one point.

        If `confidential`, it holds no stored row's number or values, and no distance or plane's value either:
        a few of those would locate the row.
        """

    def summary(self) -> Json:
        """A few figures that describe the whole, such as its size."""

    def warnings(self) -> list[str]:
        """What the user should know about this fit."""

    def structure(self, legend: Legend, page: Page) -> Json:
        """The pillars, tree, own spaces or planes, with their `total` count."""

    def kept_cells(self) -> tuple[Vector | Matrix, Indices]:
        """The cells that it keeps of training rows, and their columns, which broadcast against them."""

    def check(self, columns: int, coordinates: int, classes: int) -> None:
        """`require` every shape and index that the other methods rely on: a model file is untrusted."""


@dataclass(frozen=True)
class Method[OwnParams: Params]:
    """An algorithm.

    `explore(sample, held_out_points, params, seed)` serves `robust`. It lazily yields *rungs* of growing
    size, each a list of trials that share their work, the same for every fold; the caller may stop early.
    `fit(sample, params, setting, seed)` gets the winner, or None when nothing was explored: under
    `published`, or with too few labels to hold some out. `admit(shape, params)` refuses, at once and with
    the way out, a job that the method cannot do within its limits.
    """

    name: str
    title: str
    params: type[OwnParams]
    fitted: type[Fitted]
    admit: Callable[[Shape, OwnParams], None]
    explore: Callable[[Sample, Matrix, OwnParams, int], Iterator[list[Trial]]]
    fit: Callable[[Sample, OwnParams, Setting | None, int], Fitted]
    scales: tuple[ScaleName, ...]  # those that `robust` chooses among
    plain_scale: ScaleName  # what `robust` takes when it cannot choose
    linear: bool = False  # it draws planes, so a category cannot be a code
    takes_unlabelled: bool = False
    takes_memberships: bool = False
    alternatives: Callable[[OwnParams], list[OwnParams]] = lambda params: []  # for `robust` to try as well

    def entries(self, params: OwnParams) -> tuple[Entry, ...]:
        return tuple(Entry(self, one) for one in (params, *self.alternatives(params)))


class Entry(NamedTuple):
    """A method with its parameters, as a training may choose it."""

    method: Method[Any]
    params: Params


@dataclass(frozen=True)
class Auto:
    """Stands where a method would in a request, and enters every one of `methods` with its defaults."""

    methods: tuple[Method[Any], ...]
    name = "auto"
    title = "The best of all methods"
    params = Params
    takes_unlabelled = False
    takes_memberships = False

    def entries(self, params: Params) -> tuple[Entry, ...]:
        return tuple(
            entry for method in self.methods for entry in method.entries(method.params(**asdict(params)))
        )


Trainer = Method[Any] | Auto
