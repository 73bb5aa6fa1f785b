"""What a lender does with a score: the cut-offs, the points scale, and the wording of reasons."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Literal

from stolp_core.arrays import Indices
from stolp_core.credit.points import DEFAULT_POINTS, PointsScale
from stolp_core.errors import Fault, refuse_any

Decision = Literal["approve", "refer", "decline"]

LARGEST = 1e9  # keeps every score well within a whole number's range
LONGEST_CODE = 64
LONGEST_TEXT = 500
MAX_WORDINGS = 10_000


@dataclass(frozen=True)
class ReasonText:
    """How one feature is cited. Whatever is left out gets the default wording."""

    code: str | None = None
    text: str | None = None
    blank: str | None = None
    special: str | None = None
    unseen: str | None = None


@dataclass(frozen=True)
class Policy:
    """Approve from `approve_at` up, decline below `decline_below`, else refer. One alone serves as both."""

    approve_at: float | None = None
    decline_below: float | None = None
    points: PointsScale = DEFAULT_POINTS
    reasons: dict[str, ReasonText] = field(default_factory=dict)

    def __post_init__(self) -> None:
        refuse_any(self._number_faults())
        refuse_any(self._wording_faults())

    def decide(self, points: Indices) -> list[Decision] | None:
        """The decision for each score as it is shown, or None without cut-offs."""
        cut_offs = self.cut_offs
        if not cut_offs:
            return None
        return [
            "approve" if score >= cut_offs[0] else "decline" if score < cut_offs[-1] else "refer"
            for score in points.tolist()
        ]

    def shortfall(self, points: int) -> float:
        """How many more points an approval would take: 0 for one, and without cut-offs."""
        return float(max([points, *self.cut_offs]) - points)

    @property
    def cut_offs(self) -> list[float]:
        """Those that are set, the higher first."""
        return [cut_off for cut_off in (self.approve_at, self.decline_below) if cut_off is not None]

    def _number_faults(self) -> Iterator[Fault]:
        for name, lowest, value in (
            ("approve_at", -LARGEST, self.approve_at),
            ("decline_below", -LARGEST, self.decline_below),
            ("points.base_points", -LARGEST, self.points.base_points),
            ("points.base_goods_per_bad", 1 / LARGEST, self.points.base_goods_per_bad),
            ("points.pdo", 1 / LARGEST, self.points.pdo),
        ):
            if value is not None and not lowest <= value <= LARGEST:
                yield Fault(f"Must be a number from {lowest:g} to {LARGEST:g}.", name)
        if (cut_offs := self.cut_offs) and cut_offs[0] < cut_offs[-1]:
            yield Fault("Must not be above `approve_at`: higher points are safer.", "decline_below")

    def _wording_faults(self) -> Iterator[Fault]:
        if len(self.reasons) > MAX_WORDINGS:
            yield Fault(f"At most {MAX_WORDINGS:,} features can be worded.", "reasons")
        for feature, wording in self.reasons.items():
            for name, text in asdict(wording).items():
                longest = LONGEST_CODE if name == "code" else LONGEST_TEXT
                if text is not None and not (text.strip() and len(text) <= longest):
                    yield Fault(f"Must have 1 to {longest} characters.", f"reasons.{feature}.{name}")
