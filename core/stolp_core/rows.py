"""Training rows before any scale, and the seeded ways to split them."""

from dataclasses import dataclass, replace

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Vector
from stolp_core.columns import Columns
from stolp_core.methods.protocol import UNLABELLED

NO_FOLD = -1


@dataclass(frozen=True)
class Rows:
    """Encoded rows with their labels and weights."""

    columns: Columns
    cells: Matrix  # (rows, columns)
    labels: Indices  # (rows,) the class, or UNLABELLED
    classes: int
    weights: Vector  # (rows,) positive
    places: Indices  # (rows,) where each stands in the user's table, from 0
    memberships: Vector | None = None  # (rows,) how surely each row is of its own class

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, chosen: Mask | Indices) -> Rows:
        return replace(
            self,
            cells=self.cells[chosen],
            labels=self.labels[chosen],
            weights=self.weights[chosen],
            places=self.places[chosen],
            memberships=None if self.memberships is None else self.memberships[chosen],
        )

    def class_rows(self) -> Indices:
        """How many rows each class has."""
        return np.bincount(self.labels[self.labels != UNLABELLED], minlength=self.classes)

    def has_two_classes_of(self, rows: int) -> bool:
        return int((self.class_rows() >= rows).sum()) >= 2

    def deal(self, folds: int, seed: int) -> Indices:
        """Each row's stratified fold. An unlabelled row, or the only one of its class, is in `NO_FOLD`."""
        shuffled = np.random.default_rng(seed).permutation(len(self))
        order = shuffled[np.argsort(self.labels[shuffled], kind="stable")]
        can_go = np.append(self.class_rows() > 1, False)[self.labels[order]]
        fold = np.full(len(self), NO_FOLD)
        fold[order[can_go]] = np.arange(can_go.sum()) % folds
        return fold

    def thin(self, limit: int, seed: int) -> Rows:
        """About `limit` rows that stand for all: rare classes stay whole; weights keep class shares."""
        if len(self) <= limit:
            return self
        groups = self.labels + 1
        sizes = np.bincount(groups)
        quotas = np.minimum(sizes, np.maximum(sizes * limit // len(self), limit // (4 * len(sizes))))
        random = np.random.default_rng(seed)
        drawn = [
            random.choice(np.flatnonzero(groups == group), quota, replace=False)
            for group, quota in enumerate(quotas)
        ]
        thinned = self.take(np.sort(np.concatenate(drawn)))
        stands_for = sizes / np.maximum(quotas, 1) * (len(thinned) / len(self))
        return replace(thinned, weights=thinned.weights * stands_for[thinned.labels + 1])
