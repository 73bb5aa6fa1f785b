"""Learning scales from training rows. What two scales have in common is computed once."""

from collections.abc import Iterator
from threading import Lock

import numpy as np

from stolp_core.arrays import Matrix
from stolp_core.methods.params import ScaleName
from stolp_core.methods.protocol import Sample
from stolp_core.rows import Rows
from stolp_core.scales import plain
from stolp_core.scales.evidence import evidence_curves
from stolp_core.scales.profile import Profile, profile
from stolp_core.scales.scale import Curve, Scale

SURVEYED_ROWS = 100_000
SPREAD_ROWS = 2_000

_NUMBER_CURVES = {
    "raw": plain.raw_curves,
    "range": plain.range_curves,
    "rank": plain.rank_curves,
    "standard": plain.standard_curves,
}


class Survey:
    """The scales of one set of training rows. Of a large set, a seeded sample is looked at."""

    def __init__(self, rows: Rows, seed: int) -> None:
        self.rows = rows
        self._seed = seed
        self._surveyed = rows.thin(SURVEYED_ROWS, seed)
        # Threads share a survey. `cached_property` has no lock.
        self._profiling, self._weighing = Lock(), Lock()
        self._profiled: list[Profile] = []
        self._weighed: list[Curve] = []

    def scale(self, name: ScaleName, linear: bool) -> Scale:
        """The named scale. For a `linear` method, categories become indicators instead of codes."""
        if name == "evidence":
            curves = self._evidence
        elif name == "blend":
            ranks = self.scale("rank", linear)
            factor = self._spread(self.scale("evidence", linear)) / self._spread(ranks)
            curves = self._evidence + [plain.stretched(curve, factor) for curve in ranks.curves]
        else:
            curves = [curve for one in self._profiles for curve in self._plain(one, name, linear)]
        return Scale(name, self.rows.columns, tuple(sorted(curves, key=lambda curve: curve.source)))

    def sample(self, scale: Scale) -> Sample:
        """All the rows on a scale, as a method takes them."""
        rows = self.rows
        return Sample(
            points=scale.apply(rows.cells),
            caps=scale.caps,
            sources=scale.packed.sources,
            labels=rows.labels,
            classes=rows.classes,
            weights=rows.weights,
            rows=rows.places,
            cells=rows.cells,
            memberships=rows.memberships,
            additive=self._additive(scale) if scale.name in ("evidence", "blend") else None,
        )

    def _additive(self, scale: Scale) -> Matrix:
        parts = [
            [curve.kind == "evidence" and curve.subject == subject for curve in scale.curves]
            for _, subject in plain.contrasts(self.rows.classes)
        ]
        return np.array(parts, dtype=np.float64)

    @property
    def _profiles(self) -> list[Profile]:
        with self._profiling:
            if not self._profiled:
                self._profiled = [profile(self._surveyed, source) for source in range(len(self.rows.columns))]
        return self._profiled

    @property
    def _evidence(self) -> list[Curve]:
        with self._weighing:
            if not self._weighed:
                self._weighed = list(evidence_curves(self._profiles, self._surveyed))
        return self._weighed

    def _plain(self, profile: Profile, name: ScaleName, linear: bool) -> Iterator[Curve]:
        if not profile.categorical:
            return _NUMBER_CURVES[name](profile)
        if name == "standard" and self.rows.classes >= 2:
            return plain.weight_of_evidence_curves(profile, self._surveyed)
        return plain.nominal_curves(profile, linear)

    def _spread(self, scale: Scale) -> float:
        """The mean city-block distance between two rows."""
        cells = self._surveyed.cells
        drawn = np.random.default_rng(self._seed).permutation(len(cells))[:SPREAD_ROWS]
        gaps = np.abs(np.diff(scale.apply(cells[drawn]), axis=0))
        return max(float(np.minimum(gaps, scale.caps).sum(axis=1).mean()), 1e-6)
